"""Where the parts of one level's world lie, and its bytes before any sprite is placed."""

import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.native.axis_tables import is_divided_exactly
from counterplay.native.layout import pool_offset, rounded_up
from counterplay.native.machine import Machine
from counterplay.native.runtime import ground, rosters
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import write_word

_STILL, _CHANGING, _FEW_AND_RESTLESS, _RESTLESS = range(4)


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
    """What a reset can skip lies together in the middle: dormant grids, and all that no rule writes."""

    def __init__(self, machine: Machine, plan: Plan) -> None:
        self._machine, self._layout, self._plan = machine, machine.layout, plan
        layout, stride, cells = machine.layout, machine.layout.sprite.size, plan.columns * plan.rows
        counts = Counter(each.kind for each in plan.placements)
        copied = {kind for kind in layout.indexed & layout.changing if counts[kind] >= self._index_from(kind)}
        gridded = sorted(
            layout.indexed, key=lambda kind: (kind not in copied, kind not in layout.changing, kind)
        )
        ground_size, grid_size = rounded_up(ground.CELL_BYTES * cells, 64), rounded_up(4 * cells, 64)
        self._spare = layout.world.size + (ground_size if layout.ground_changes else 0)
        grids = self._spare + stride
        self._grids = {kind: grids + place * grid_size for place, kind in enumerate(gridded)}
        grids_end = grids + len(gridded) * grid_size
        self._ground = layout.world.size if layout.ground_changes else grids_end
        sprites = grids_end + (0 if layout.ground_changes else ground_size)

        self.placements = np.zeros((len(plan.placements), 5), dtype=np.int64)
        """As `play.build_level` takes them."""
        for row, each in zip(self.placements, plan.placements, strict=True):
            corner = each.column * plan.block, each.row * plan.block
            row[:4] = machine.program.kinds[each.kind].index, *corner, signed(each.lineage)
        ends = self._give_records(sprites)
        self._used = ends[_RESTLESS]
        if self._used > r.MAX_WORLD_BYTES:
            raise LimitError(
                f"one world of this level would take more than the limit of {r.MAX_WORLD_BYTES:,} bytes"
            )
        still_from = grids + len(layout.indexed & layout.changing) * grid_size
        self.ranges = {r.DORMANT_FROM: grids + len(copied) * grid_size, r.STILL_FROM: still_from}
        self.ranges |= {r.STILL_TO: ends[_STILL], r.RESTLESS_FROM: ends[_CHANGING]}

    def _give_records(self, start: int) -> list[int]:
        """Say where each degree of unrest ends. Sprites at rest are packed if that saves half a line."""
        record, indices, ends = self._layout.sprite, self.placements[:, 0], []
        unrest = np.array([self._unrest(kind) for kind in self._machine.kinds])[indices]
        by_kind, is_packed = np.argsort(indices, kind="stable"), record.size - record.extent >= 32
        for degree in (_STILL, _CHANGING, _FEW_AND_RESTLESS, _RESTLESS):
            rows = by_kind[unrest[by_kind] == degree]
            stride = record.extent if is_packed and degree <= _CHANGING else record.size
            self.placements[rows, 4] = start + stride * np.arange(len(rows))
            start = rounded_up(start + stride * len(rows), 64)
            ends.append(start)
        return ends

    def _index_from(self, kind: str) -> int:
        return rosters.ROOM + 1 if kind in self._layout.mobile else 1

    def _unrest(self, kind: ir.KindInfo) -> int:
        if kind.name in self._layout.restless:
            return _FEW_AND_RESTLESS if kind.few else _RESTLESS
        return _CHANGING if kind.name in self._layout.changing else _STILL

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
        header = {r.USED: self._used, r.SPARE: self._spare, r.GROUND: self._ground}
        header |= {r.COLUMNS: plan.columns, r.ROWS: plan.rows, r.PER_PIXEL: 2**32 // plan.block + 1}
        for word, value in header.items():
            write_word(world, word, value)
        write_word(world, r.LEVEL_KEY, zlib.crc32(self.placements.tobytes(), zlib.crc32(world)))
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
