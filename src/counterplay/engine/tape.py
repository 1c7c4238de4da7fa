"""Moments of play, captured by native code and read as columns. See `native.runtime.tape`."""

import ctypes
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from counterplay.engine.observation.tables import PARTS, life_field
from counterplay.engine.runner import require_memory
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Cursor
from counterplay.ir import journal
from counterplay.ir import nodes as ir
from counterplay.native.block import Block
from counterplay.native.layout import Record
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import columns, memory, records
from counterplay.native.runtime import tape as t

_BUFFERS = (t.MOMENTS, t.SPRITES, t.PAIRS, t.FIRINGS, t.BIRTHS, t.SCRATCH)
_DTYPES = {
    ir.Type.BOOL: "?",
    ir.Type.INT: "i4",
    ir.Type.REAL: "f8",
    ir.Type.POINT: "i4",
    ir.Type.VECTOR: "f8",
}


class Route(NamedTuple):
    """Where one number of a kind's sprites goes: to `column`, or to one `slot_step` further for each slot."""

    kind: ir.KindInfo
    field: str
    part: int
    slice: int
    """0 for the earlier record of a pair, and 1 for the later."""
    column: int
    slot_step: int = 0
    slots: int = 2**32


@dataclass(frozen=True)
class Records:
    """The bytes of some sprites, or of some worlds' headers, a row for each."""

    layout: Record
    rows: np.ndarray
    block: int

    def _column(self, offset: int, dtype: str) -> np.ndarray:
        return self.rows[:, offset : offset + np.dtype(dtype).itemsize].view(dtype)[:, 0]

    def stored(self, name: str, part: int = 0) -> np.ndarray:
        """One number of a field, as the world has it."""
        dtype = _DTYPES[self.layout.fields[name].type]
        return self._column(self.layout.offsets[name] + part * np.dtype(dtype).itemsize, dtype)

    def numbers(self, name: str, part: int = 0) -> np.ndarray:
        """The same in a new array of reals. Points come in cells."""
        stored = self.stored(name, part)
        return stored / self.block if self.layout.fields[name].type is ir.Type.POINT else stored.astype(float)

    def value(self, row: int, name: str) -> ir.Value:
        return self.layout.read(self.rows[row].data, 0, name)

    @property
    def kinds(self) -> np.ndarray:
        return self._column(records.KIND.offset, "u2")

    @property
    def lineages(self) -> np.ndarray:
        return self._column(records.LINEAGE.offset, "u8")

    @property
    def slots(self) -> np.ndarray:
        return self._column(t.SLOT.offset, "u4")


class Tape:
    """It captures the living sprites of some kinds. `homes` has the slots of the level's own, by lineage.

    Moments are known by number. The arrays that it gives are valid while it lives and captures no more.
    """

    start = 0
    """The moment before any episode's first."""

    def __init__(
        self, simulator: Simulator, kinds: Iterable[str], homes: Mapping[str, Mapping[int, int]]
    ) -> None:
        machine, layout = simulator.machine, simulator.machine.layout
        self._layout, self._block_size, self._players = layout, simulator.arena.plan.block, simulator.players
        self._code = machine.library(t.append, t.capture, t.record, columns.scatter)
        self._kind_count = len(machine.kinds)
        infos = [simulator.program.kinds[name] for name in kinds]
        rows = [
            (each.index, layout.sprite.offsets[life_field(each)], len(homes.get(each.name, ())))
            for each in infos
        ]
        table, self._header_at = np.array(rows, np.int64), t.MOMENT.size + 8 * layout.firing_words
        self._moment_size = self._header_at + layout.world.extent
        self._block = block = Block(
            t.TAPE,
            {
                t.KINDS: table,
                t.KINDS_END: table.ctypes.data + table.nbytes,
                t.MOMENT_SIZE: self._moment_size,
                t.FIRED_SIZE: 8 * layout.firing_words,
                t.HEADER_SIZE: layout.world.extent,
            },
        )
        weakref.finalize(self, _release, machine.runtime[memory.free_blocks], block).atexit = False
        own = [(each.index, *home) for each in infos for home in homes.get(each.name, {}).items()]
        first = Records(layout.sprite, np.zeros((1 + len(own), layout.sprite.extent), np.uint8), 1)
        first.kinds[1:], first.lineages[1:], first.slots[1:] = np.array(own, np.uint64).reshape(-1, 3).T
        self._first = first.rows
        self.clear()

    def clear(self) -> None:
        """Forget all moments, and keep the memory."""
        for buffer in _BUFFERS:
            self._empty(buffer)
        self._append(t.SPRITES, self._first[:1])
        self._insert(self._first[1:], np.zeros(self._moment_size, np.uint8))

    def _empty(self, buffer: Word) -> None:
        self._block.words[(buffer.offset + records.LENGTH.offset) // 8] = 0

    def _append(self, buffer: Word, data: np.ndarray) -> None:
        faults = np.zeros(records.POOLS, np.uint8)  # Stands for the world that would be told.
        place = self._block.address + buffer.offset
        require_memory(self._code[t.append](faults.ctypes.data, place, data.ctypes.data, data.nbytes))

    def _insert(self, sprites: np.ndarray, moment: np.ndarray) -> int:
        words, first = moment.copy().view(np.int64), len(self.sprites.rows)
        words[[t.SPRITES_FROM.offset // 8, t.SPRITES_TO.offset // 8]] = first, first + len(sprites)
        self._append(t.SPRITES, sprites)
        self._append(t.MOMENTS, words)
        return len(self._moments) - 1

    def carry_over(self, other: "Tape", moment: int) -> int:
        """Copy a moment from another tape, so that play can go on from it here."""
        return self._insert(other.sprites_at(moment).rows, other._moments[moment])

    def capture(self, cursor: Cursor, earlier: int) -> int:
        """The cursor's world as it is, with the slots that follow from an earlier moment."""
        cursor.context.take_journal()
        world = int(cursor.worlds.table[0])
        moment = self._code[t.capture](self._block.address, cursor.context.address, world, earlier)
        require_memory(cursor.worlds.read(0, records.FAULT) != records.OUT_OF_MEMORY)
        return moment

    def record(self, cursor: Cursor, earlier: int, script: bytes, *, may_pause: bool) -> tuple[range, bytes]:
        """Play on from a moment. Gives the moment after each tick, and the actions after any intervention.

        It stops at the end of the game, before a tick that faults, and if it may, after many sprites.
        """
        codes, first = (
            ctypes.create_string_buffer(script, len(script)),
            self._length(t.MOMENTS) // self._moment_size,
        )
        where = self._block.address, cursor.context.address, cursor.worlds.address
        ticks = self._code[t.record](
            *where, earlier, ctypes.addressof(codes), len(script) // self._players, may_pause
        )
        return range(first, first + ticks), codes.raw[: ticks * self._players]

    def _length(self, buffer: Word) -> int:
        return 8 * int(self._block.words[(buffer.offset + records.LENGTH.offset) // 8])

    def _rows(self, buffer: Word, size: int) -> np.ndarray:
        length = self._length(buffer)
        data: Any = (ctypes.c_char * length).from_address(self._block[buffer]) if length else b""
        return np.frombuffer(data, np.uint8).reshape(-1, size)

    @property
    def _moments(self) -> np.ndarray:
        return self._rows(t.MOMENTS, self._moment_size)

    def _word(self, word: Word) -> np.ndarray:
        return self._moments.view(np.int64)[:, word.offset // 8]

    @property
    def sprite_count(self) -> int:
        return self._length(t.SPRITES) // self._layout.sprite.extent

    @property
    def sprites(self) -> Records:
        """Those of all moments. The first is all zeros, and stands for one that is absent."""
        return Records(
            self._layout.sprite, self._rows(t.SPRITES, self._layout.sprite.extent), self._block_size
        )

    def sprites_at(self, moment: int) -> Records:
        span = slice(self._word(t.SPRITES_FROM)[moment], self._word(t.SPRITES_TO)[moment])
        return Records(self._layout.sprite, self.sprites.rows[span], self._block_size)

    def headers(self, moments: np.ndarray) -> Records:
        return Records(self._layout.world, self._moments[moments, self._header_at :], self._block_size)

    def earlier(self, moments: np.ndarray) -> np.ndarray:
        return self._word(t.EARLIER)[moments]

    def fired(self, moments: np.ndarray) -> np.ndarray:
        """A row for each, as `lookahead.lines_fired` takes it."""
        return self._moments[moments, t.MOMENT.size : self._header_at].view(np.uint64)

    def pairs(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many sprites live in each moment or the one before, and for each its two rows of `sprites`."""
        return self._spans(t.PAIRS, t.PAIR.size, t.PAIRS_FROM, t.PAIRS_TO, moments)

    def firings(self, moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How many rules fired on the way to each moment, and for each its line and two lineages."""
        return self._spans(t.FIRINGS, 8 * t.FIRING_WORDS, t.FIRINGS_FROM, t.FIRINGS_TO, moments)

    def _spans(
        self, buffer: Word, size: int, start: Word, end: Word, moments: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        starts, ends = self._word(start)[moments], self._word(end)[moments]
        counts, rows = ends - starts, self._rows(buffer, size).view(np.int64)
        return counts, rows.take(np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts), axis=0)

    def scatter(
        self, pairs: np.ndarray, places: np.ndarray, routes: Iterable[Route], out: np.ndarray
    ) -> None:
        """Write numbers of each pair of sprites in `out[column, place]`, as `Records.numbers` gives them."""
        record, ordered = self._layout.sprite, sorted(routes, key=lambda each: each.kind.index)
        start, step, rows = out.ctypes.data, out.strides[0], []
        for each in ordered:
            shift, form = PARTS[record.fields[each.field].type][each.part]
            target = start + each.column * step, each.slot_step * step, each.slots
            rows.append((each.slice, record.offsets[each.field] + shift, form, *target))
        table = np.array(rows, np.int64)
        firsts = np.searchsorted([each.kind.index for each in ordered], np.arange(self._kind_count + 1))
        starts = table.ctypes.data + columns.ROUTE.size * firsts.astype(np.int64)
        pairs, places = (np.ascontiguousarray(each, np.int64) for each in (pairs, places))
        sources = self._block[t.SPRITES], record.extent, pairs.ctypes.data, len(pairs), places.ctypes.data
        self._code[columns.scatter](*sources, starts.ctypes.data, self._block_size)

    def take_births(self) -> np.ndarray:
        """The journal's rows for the births since this was last called."""
        births = self._rows(t.BIRTHS, 8 * journal.ROW).view(np.int64).copy()
        self._empty(t.BIRTHS)
        return births


def _release(free_blocks: Callable[[int, int], int], block: Block) -> None:
    for buffer in _BUFFERS:
        free_blocks(block.address + buffer.offset, 1)
