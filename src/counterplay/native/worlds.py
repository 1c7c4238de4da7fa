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
from counterplay.native.runtime import memory
from counterplay.native.runtime import records as r

Bytes = bytes | memoryview

_ROOM_TO_GROW = 6 * 1024
_BYTES_START = bytes.__basicsize__ - 1
"""Where CPython keeps the contents of a bytes object. Asking ctypes takes twenty times as long."""


def read_word(data: Bytes, word: Word, base: int = 0) -> int:
    start = base + word.offset
    return int.from_bytes(data[start : start + word.size], sys.byteorder, signed=word.signed)


def write_word(data: bytearray | memoryview, word: Word, value: int, base: int = 0) -> None:
    start = base + word.offset
    data[start : start + word.size] = (value % 256**word.size).to_bytes(word.size, sys.byteorder)


def address_of(data: bytes) -> int:
    return id(data) + _BYTES_START


def slab_bytes(template: bytes) -> int:
    """What `Worlds.set_aside` takes for each world of a level."""
    own, size = read_word(template, r.OWN_END), len(template)
    return ((r.PREAMBLE + min(own + _ROOM_TO_GROW, size)) // 64 * 64 + 64) | 64


def whole(own: bytes, template: bytes) -> bytes:
    """The bytes of a world, from those that `Worlds.save_own` gave."""
    return own + memoryview(template)[len(own) :] if len(own) < len(template) else own


def _word_at(world: int, word: Word) -> int:
    return int.from_bytes(ctypes.string_at(world + word.offset, word.size), sys.byteorder, signed=word.signed)


class Worlds:
    """A table of slots, each empty or owning one world.

    A world moves as it grows, so whoever reads or plays one holds `lock`.
    """

    def __init__(self, machine: Machine, size: int, lock: "threading.RLock | None" = None) -> None:
        self.lock = lock or threading.RLock()
        self._copy = machine.runtime[memory.copy_whole]
        self.table = np.zeros(size, dtype=np.int64)
        self.address = self.table.ctypes.data
        self._runtime = machine.runtime
        self._slabs: list[np.ndarray] = []
        self._templates: dict[int, bytes] = {}
        free = machine.runtime[memory.free_worlds]
        # The finaliser keeps the table and the slabs alive until it has run.
        kept, address = (self.table, self._slabs), self.address
        weakref.finalize(self, lambda _: free(address, size), kept).atexit = False

    def set_aside(self, size: int) -> None:
        """Give each slot of a new table so many bytes. A world must be put there before it is read.

        They lie in one array, which NumPy asks to have in huge pages. An odd number of cache lines
        apart, their headers do not compete for the same cache sets.
        """
        slab = np.empty(size * len(self) + 64, dtype=np.uint8)
        self._slabs.append(slab)
        self._runtime[memory.divide_slab](
            self.address, len(self), layout.rounded_up(slab.ctypes.data, 64), size
        )

    def keep(self, template: bytes) -> None:
        """Call this before a world shares a level's scenery."""
        self._templates[address_of(template)] = template

    def __len__(self) -> int:
        return len(self.table)

    def slot(self, index: int) -> int:
        return self.address + 8 * range(len(self.table))[index]

    def view(self, index: int) -> memoryview:
        """The world's memory, made whole. It is valid only while `lock` is held and nothing is played."""
        address = self._runtime[memory.made_whole](int(self.table[index]))
        if not address:
            raise MemoryError("there is no room for another world")
        self.table[index] = address
        return memoryview((ctypes.c_char * _word_at(address, r.USED)).from_address(address)).cast("B")

    def save(self, index: int) -> bytes:
        with self.lock:
            template = self._templates.get(self.read(index, r.SHARED_FROM), b"")
            return whole(self.save_own(index), template)

    def save_own(self, index: int) -> bytes:
        """Without what the world shares with its template."""
        with self.lock:
            address = int(self.table[index])
            end = r.OWN_END if _word_at(address, r.SHARED_FROM) else r.USED
            return ctypes.string_at(address, _word_at(address, end))

    def read(self, index: int, word: Word) -> int:
        with self.lock:
            return _word_at(int(self.table[index]), word)

    def load(self, index: int, data: bytes) -> None:
        with self.lock:
            if not self._copy(self.slot(index), address_of(data)):
                raise MemoryError("there is no room for another world")

    def exchange(self, other: "Worlds") -> None:
        """Swap all worlds with another table of the same size and levels."""
        for slab in (*self._slabs, *other._slabs):
            for each in (self, other):
                if not any(slab is known for known in each._slabs):
                    each._slabs.append(slab)
        both = np.stack([other.table, self.table])
        # One call does both halves, since Ctrl-C between them would leave two owners of each world.
        list(map(np.copyto, (self.table, other.table), both))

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
