"""Worlds in native memory, and reading their bytes from Python."""

import ctypes
import sys
import threading
import weakref
from collections.abc import Iterator

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.noise import JavaRandom
from counterplay.native import layout
from counterplay.native.lowlevel import Word
from counterplay.native.machine import Machine
from counterplay.native.runtime import edits, memory
from counterplay.native.runtime import records as r

Bytes = bytes | memoryview

_ROOM_TO_GROW = 6 * 1024


def read_word(data: Bytes, word: Word, base: int = 0) -> int:
    start = base + word.offset
    return int.from_bytes(data[start : start + word.size], sys.byteorder, signed=word.signed)


def write_word(data: bytearray | memoryview, word: Word, value: int, base: int = 0) -> None:
    start = base + word.offset
    data[start : start + word.size] = (value % 256**word.size).to_bytes(word.size, sys.byteorder)


def address_of(data: bytes) -> int:
    return ctypes.cast(ctypes.c_char_p(data), ctypes.c_void_p).value or 0


def slab_bytes(data: bytes) -> int:
    """What `Worlds.fill` takes for each copy."""
    return ((r.PREAMBLE + len(data) + _ROOM_TO_GROW) // 64 * 64) | 64


class Worlds:
    """A table of slots, each empty or owning one world.

    A world moves as it grows, so whoever reads or plays one holds `lock`.
    """

    def __init__(self, machine: Machine, size: int, lock: "threading.RLock | None" = None) -> None:
        self.lock = lock or threading.RLock()
        self._copy = machine.runtime[memory.copy_world]
        self.table = np.zeros(size, dtype=np.int64)
        self.address = self.table.ctypes.data
        self._runtime = machine.runtime
        self._slabs: list[np.ndarray] = []
        free = machine.runtime[memory.free_worlds]
        # The finaliser keeps the table and the slabs alive until it has run.
        kept, address = (self.table, self._slabs), self.address
        weakref.finalize(self, lambda _: free(address, size), kept).atexit = False

    def fill(self, data: bytes) -> None:
        """Put a copy of a world into each slot of a new table.

        They lie in one array, which NumPy asks to have in huge pages, with some room to grow. An odd
        number of cache lines apart, their headers do not compete for the same cache sets.
        """
        size = slab_bytes(data)
        slab = np.empty(size * len(self) + 64, dtype=np.uint8)
        self._slabs.append(slab)
        start = layout.rounded_up(slab.ctypes.data, 64)
        for index in range(len(self)):
            self._runtime[memory.move_to_slab](self.slot(index), start + index * size, size, address_of(data))

    def __len__(self) -> int:
        return len(self.table)

    def slot(self, index: int) -> int:
        return self.address + 8 * range(len(self.table))[index]

    def view(self, index: int) -> memoryview:
        """The world's own memory. It is valid only while `lock` is held and the world does not play."""
        address = int(self.table[index])
        used = ctypes.c_uint32.from_address(address + r.USED.offset).value
        return memoryview((ctypes.c_char * used).from_address(address)).cast("B")

    def save(self, index: int) -> bytes:
        with self.lock:
            address = int(self.table[index])
            return ctypes.string_at(address, ctypes.c_uint32.from_address(address + r.USED.offset).value)

    def read(self, index: int, word: Word) -> int:
        with self.lock:
            start = int(self.table[index]) + word.offset
            return int.from_bytes(ctypes.string_at(start, word.size), sys.byteorder, signed=word.signed)

    def load(self, index: int, data: bytes) -> None:
        with self.lock:
            if not self._copy(self.slot(index), address_of(data)):
                raise MemoryError("there is no room for another world")

    def note_new_box(self, index: int, offset: int) -> None:
        """Call this after writing a sprite's position or size into a world's bytes."""
        with self.lock:
            world = int(self.table[index])
            self._runtime[edits.note_new_box](world, world + offset)

    def allocated_bytes(self) -> int:
        capacities = (
            ctypes.c_int64.from_address(int(each) + r.CAPACITY.offset).value for each in self.table if each
        )
        with self.lock:
            return sum(capacity + r.PREAMBLE for capacity in capacities)


def sprite_offsets(data: Bytes, kind: ir.KindInfo) -> Iterator[int]:
    """Where each sprite of a kind lies, oldest first."""
    words = memoryview(data).cast("I")
    offset = words[(layout.pool_offset(kind) + r.HEAD.offset) // 4]
    while offset:
        yield offset
        offset = words[(offset + r.NEXT.offset) // 4]


def decode(machine: Machine, data: Bytes) -> Snapshot:
    """The same world, for the evaluator."""

    def record(kind: str, shape: layout.Record, names: list[str], base: int, locks: Word) -> Record:
        held = read_word(data, locks, base)
        locked = {name for name in names if shape.locks.get(name, 0) & held} if held else set()
        return Record(kind, {name: shape.read(data, base, name) for name in names}, locked)

    groups = {}
    for kind in machine.kinds:
        names = list(
            dict.fromkeys([*(each.name for each in kind.fields), *(["size"] if kind.is_sprite else [])])
        )
        shape = machine.layout.sprite
        groups[kind.name] = [
            record(kind.name, shape, names, base, r.LOCKS) for base in sprite_offsets(data, kind)
        ]
    fault = read_word(data, r.FAULT)
    stream = JavaRandom(read_word(data, r.STREAM), read_word(data, r.STREAM_STEPS))
    return Snapshot(
        record("", machine.layout.world, list(machine.layout.world.fields), 0, r.WORLD_LOCKS),
        groups,
        read_word(data, r.SEED_KEY) % 2**64,
        stream if read_word(data, r.USES_STREAM) else None,
        ir.Fault(*machine.fault(fault)) if fault else None,
    )
