"""The routes of `ir.routes`, searched from a cell when it is first asked about."""

from counterplay.ir.routes import ID_COLUMN, KEY_START, NO_ROUTE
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
"""TABLES has a slot for each start, shared by all threads. A table has a first step for each goal's id."""

_UNCLAIMED = 255
_WRAP = 2**32
_LOW_HALF = _WRAP - 1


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


@inline
def _place(rows: int, column: int, row: int) -> int:
    """Where a table has a cell's id. It leaves out the ids that no cell has."""
    return column * min(rows, ID_COLUMN) + row


@native
def _search(level: int, columns: int, rows: int, start: int, table: int, heap: int) -> None:
    """After the heap there is room for a byte for each cell."""
    claims = heap + 8 * columns * rows
    fill(table, NO_ROUTE, columns * rows)
    fill(claims, _UNCLAIMED, columns * rows)
    U8[claims + start], I64[heap], length = NO_ROUTE, start, 1
    while length:
        length -= 1
        entry = _pop(heap, length)
        cell = entry & _LOW_HALF
        U8[table + _place(rows, cell % columns, cell // columns)] = U8[claims + cell]
        # Up, down, left and right are steps 0, 2, 1 and 3.
        for turn in range(2 * SIDEWAYS_ONLY[level], 4):
            step = ((turn & 1) << 1) | (turn >> 1)
            column, row = (
                cell % columns + (step == 3) - (step == 1),
                cell // columns + (step == 2) - (step == 0),
            )
            other = row * columns + column
            inside = 0 <= column < columns and 0 <= row < rows
            if inside and U8[FREE_CELLS[level] + other] and U8[claims + other] == _UNCLAIMED:
                U8[claims + other] = step if cell == start else U8[claims + cell]
                I64[heap + 8 * length] = (((entry >> 32) + 1) << 32) | other
                length += 1


@inline
def _filed_step(level: int, world: int, column: int, row: int, goal_id: int) -> int:
    columns, rows = r.COLUMNS[world], r.ROWS[world]
    start = row * columns + column
    if column >= columns or goal_id % ID_COLUMN >= rows or not U8[FREE_CELLS[level] + start]:
        return NO_ROUTE
    slot = TABLES[level] + 8 * start
    if not load_shared(slot):
        table, heap = allocate(columns * rows), allocate(9 * columns * rows)
        if table and heap:
            _search(level, columns, rows, start, table, heap)
        if not (table and heap and exchange_if(slot, 0, table)):
            release(table)
        release(heap)
        if not load_shared(slot):
            r.FAULT[world] = r.OUT_OF_MEMORY
            return NO_ROUTE
    return U8[load_shared(slot) + _place(rows, goal_id // ID_COLUMN, goal_id % ID_COLUMN)]


@native
def first_step(context: int, world: int, column: int, row: int, goal_column: int, goal_row: int) -> int:
    """In a level of up to 100 cells a side, each loop runs at most once."""
    level, rows = r.ROUTES[context], r.ROWS[world]
    if not level:
        return NO_ROUTE
    key = (column * ID_COLUMN + row) * KEY_START + goal_column * ID_COLUMN + goal_row
    last, found, latest = (r.COLUMNS[world] - 1) * ID_COLUMN + rows - 1, NO_ROUTE, -1
    for total in range(key & _LOW_HALF, last * KEY_START + last + 1, _WRAP):
        for goal_id in range(total % KEY_START, min(last, total) + 1, KEY_START):
            start_id = (total - goal_id) // KEY_START
            for y in range(start_id % ID_COLUMN, min(rows, start_id + 1), ID_COLUMN):
                x = (start_id - y) // ID_COLUMN
                if x * rows + y > latest:
                    step = _filed_step(level, world, x, y, goal_id)
                    if step != NO_ROUTE:
                        found, latest = step, x * rows + y
    return found
