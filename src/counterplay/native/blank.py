"""Where the parts of one level's world lie, and its bytes before any sprite is placed."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.native.axis_tables import is_divided_exactly
from counterplay.native.layout import pool_offset, rounded_up
from counterplay.native.lowlevel import Word
from counterplay.native.machine import Machine
from counterplay.native.runtime import ground, rosters
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import write_word

_SCENERY, _CHANGING, _FEW_AND_RESTLESS, _RESTLESS = range(4)
_LEAST_RESERVE = 8 * 1024


@dataclass(frozen=True)
class Placement:
    kind: str
    column: int
    row: int
    lineage: int


@dataclass(frozen=True)
class Plan:
    """What native code needs to know of a level."""

    columns: int
    rows: int
    block: int
    placements: Sequence[Placement]
    logged: int
    """Messages in the reference's log before any sprite is placed."""


class BlankWorld:
    """The order of the parts is that of `runtime.records`."""

    def __init__(self, machine: Machine, plan: Plan) -> None:
        self._machine, self._layout, self._plan = machine, machine.layout, plan
        layout, self._cells = machine.layout, plan.columns * plan.rows
        self.placements = np.zeros((len(plan.placements), 5), dtype=np.int64)
        """As `play.build_level` takes them."""
        for row, each in zip(self.placements, plan.placements, strict=True):
            corner = each.column * plan.block, each.row * plan.block
            row[:4] = machine.program.kinds[each.kind].index, *corner, signed(each.lineage)
        counts, changing = Counter(each.kind for each in plan.placements), layout.indexed & layout.changing
        dormant = {kind for kind in changing if counts[kind] < self._index_from(kind)}

        self._used, self._grids, self.ranges = layout.world.size, dict[str, int](), dict[Word, int]()
        if layout.ground_changes:
            self._ground = self._take(ground.CELL_BYTES * self._cells)
        self._spare = self._take(layout.sprite.size)
        self._give_grids(changing - dormant)
        self.ranges[r.DORMANT_FROM] = self._used
        self._give_grids(dormant)
        self.ranges[r.DORMANT_TO] = self._used
        self._give_records(_CHANGING)
        self.ranges[r.RESTLESS_FROM] = self._used
        self._give_records(_FEW_AND_RESTLESS)
        self._give_records(_RESTLESS)
        self._own_end = self._take(self._reserve(counts))
        self.ranges[r.SCENERY_FROM] = self._used
        self._give_grids(layout.indexed - changing)
        if not layout.ground_changes:
            self._ground = self._take(ground.CELL_BYTES * self._cells)
        self._give_records(_SCENERY)
        self.ranges[r.SCENERY_TO] = self._used
        if self._used > r.MAX_WORLD_BYTES:
            raise LimitError(
                f"one world of this level would take more than the limit of {r.MAX_WORLD_BYTES:,} bytes"
            )

    def _take(self, size: int) -> int:
        """The start of so many more bytes."""
        start, self._used = self._used, self._used + rounded_up(size, 64)
        return start

    def _reserve(self, counts: Counter[str]) -> int:
        """A world that outgrows it holds a copy of the scenery, which is small beside it by then."""
        scenery = sum(count for kind, count in counts.items() if kind not in self._layout.changing)
        return _LEAST_RESERVE + scenery * self._layout.sprite.extent // 2 if self._layout.created else 0

    def _give_grids(self, kinds: Iterable[str]) -> None:
        for kind in sorted(kinds):
            self._grids[kind] = self._take(4 * self._cells)

    def _give_records(self, degree: int) -> None:
        """To the sprites of one degree of unrest. Those at rest are packed if that saves half a line."""
        record, indices = self._layout.sprite, self.placements[:, 0]
        unrest = np.array([self._unrest(kind) for kind in self._machine.kinds])[indices]
        by_kind = np.argsort(indices, kind="stable")
        rows = by_kind[unrest[by_kind] == degree]
        is_packed = degree <= _CHANGING and record.size - record.extent >= 32
        stride = record.extent if is_packed else record.size
        self.placements[rows, 4] = self._take(stride * len(rows)) + stride * np.arange(len(rows))

    def _index_from(self, kind: str) -> int:
        return rosters.ROOM + 1 if kind in self._layout.mobile else 1

    def _unrest(self, kind: ir.KindInfo) -> int:
        if kind.name in self._layout.restless:
            return _FEW_AND_RESTLESS if kind.few else _RESTLESS
        return _CHANGING if kind.name in self._layout.changing else _SCENERY

    def data(self) -> bytes:
        plan, layout, world = self._plan, self._layout, bytearray(self._used)
        measures = {
            "log": plan.logged,
            "block": plan.block,
            "cell": (plan.block, plan.block),
            "screen": (plan.columns * plan.block, plan.rows * plan.block),
        }
        for name, field in layout.world.fields.items():
            layout.world.write(world, 0, name, measures.get(name, field.default))
        header = {r.USED: self._used, r.OWN_END: self._own_end, r.SPARE: self._spare, r.GROUND: self._ground}
        header |= {r.COLUMNS: plan.columns, r.ROWS: plan.rows, r.PER_PIXEL: 2**32 // plan.block + 1}
        for word, value in header.items():
            write_word(world, word, value)
        write_word(world, r.IS_DOOMED, True, self._spare)
        for kind in self._machine.kinds:
            self._write_pool(world, kind.name, pool_offset(kind))
        return bytes(world)

    def _write_pool(self, world: bytearray, kind: str, pool: int) -> None:
        write_word(world, r.IS_TRACKED, kind in self._layout.tracked, pool)
        if kind in self._grids:
            write_word(world, r.GRID_SPACE, self._grids[kind], pool)
            write_word(world, r.INDEX_FROM, self._index_from(kind), pool)
            write_word(world, r.GROUND_BIT, self._layout.ground_bits.get(kind, 0), pool)
            if not is_divided_exactly(self._plan.columns, self._plan.rows, self._plan.block):
                # A box may then be filed a cell off, so every search also looks one cell back.
                for word, value in ((r.LAST_TILE, r.NOT_TILED), (r.SPAN_X, 1), (r.SPAN_Y, 1)):
                    write_word(world, word, value, pool)
