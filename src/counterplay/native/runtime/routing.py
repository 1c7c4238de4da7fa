"""The routes of `ir.routes`, searched from a cell when it is first asked about."""

from counterplay.ir.routes import NO_ROUTE
from counterplay.native.lowlevel import (
    I64,
    U8,
    Struct,
    allocate,
    exchange_if,
    fill,
    inline,
    load_shared,
    native,
    release,
)
from counterplay.native.runtime import records as r

MAP = Struct()
FREE_CELLS, SIDEWAYS_ONLY, TABLES = (MAP.add() for _ in range(3))
"""TABLES has a slot for each start, shared by all threads."""

_UNCLAIMED = 255
_CELL_MASK = 2**32 - 1


@inline
def _pop(heap: int, length: int) -> int:
    """Take the root of a heap of (depth << 32 | cell) that is left with `length` entries."""
    root, sinking, slot = I64[heap], I64[heap + 8 * length], 0
    while 2 * slot + 1 < length:
        child = 2 * slot + 1
        if child + 1 < length and (I64[heap + 8 * child + 8] >> 32) < (I64[heap + 8 * child] >> 32):
            child += 1
        if (sinking >> 32) <= (I64[heap + 8 * child] >> 32):
            break
        I64[heap + 8 * slot], slot = I64[heap + 8 * child], child
    I64[heap + 8 * slot] = sinking
    return root


@native
def _search(level: int, columns: int, rows: int, start: int, table: int, heap: int) -> None:
    fill(table, _UNCLAIMED, columns * rows)
    U8[table + start], I64[heap], length = NO_ROUTE, start, 1
    while length:
        length -= 1
        entry = _pop(heap, length)
        cell = entry & _CELL_MASK
        # Up, down, left and right are steps 0, 2, 1 and 3.
        for turn in range(2 * SIDEWAYS_ONLY[level], 4):
            step = ((turn & 1) << 1) | (turn >> 1)
            column, row = (
                cell % columns + (step == 3) - (step == 1),
                cell // columns + (step == 2) - (step == 0),
            )
            other = row * columns + column
            inside = 0 <= column < columns and 0 <= row < rows
            if inside and U8[FREE_CELLS[level] + other] and U8[table + other] == _UNCLAIMED:
                U8[table + other] = step if cell == start else U8[table + cell]
                I64[heap + 8 * length] = (((entry >> 32) + 1) << 32) | other
                length += 1


@native
def first_step(context: int, world: int, column: int, row: int, goal_column: int, goal_row: int) -> int:
    level, columns, rows = r.ROUTES[context], r.COLUMNS[world], r.ROWS[world]
    start = row * columns + column
    inside = 0 <= column < columns and 0 <= row < rows and 0 <= goal_column < columns and 0 <= goal_row < rows
    if not (level and inside and U8[FREE_CELLS[level] + start]):
        return NO_ROUTE
    slot = TABLES[level] + 8 * start
    if not load_shared(slot):
        table, heap = allocate(columns * rows), allocate(8 * columns * rows)
        if table and heap:
            _search(level, columns, rows, start, table, heap)
        if not (table and heap and exchange_if(slot, 0, table)):
            release(table)
        release(heap)
        if not load_shared(slot):
            r.FAULT[world] = r.OUT_OF_MEMORY
            return NO_ROUTE
    return min(U8[load_shared(slot) + goal_row * columns + goal_column], NO_ROUTE)
