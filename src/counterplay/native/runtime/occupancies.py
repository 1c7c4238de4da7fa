"""An occupancy says in one word what a cell-sized sprite may touch: fixtures, columns and rows.

A pool's occupancy has at least the bits of all its sprites', so most collision loops need not start.
"""

from counterplay.native.lowlevel import U32, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at, pool_of, scenery_of

BANDS = 16
COLUMNS_FROM, ROWS_FROM = 32, 48
GROUND_BITS, COLUMN_BITS, ROW_BITS = 2**32 - 1, (2**BANDS - 1) << COLUMNS_FROM, (2**BANDS - 1) << ROWS_FROM
"""A band is a column or a row, modulo BANDS."""
LEFT_BITS, BOTH_SIDES = 2**16 - 1, 2**16 + 1
"""The low half of GROUND_BITS is the ground under a box's left side, and the high half under its right.
A bit of the ground map, times BOTH_SIDES, is that bit in both."""
ANYWHERE = -1

# An axis table has a mark for each pixel along one axis at which a box lies wholly on the screen.
MARK = Struct()
POSSIBLE, FIRST_CELL, LAST_CELL = MARK.add(), MARK.add(U32), MARK.add(U32)
"""The bits that an occupancy can have there, and the distances to the box's cells in the ground map."""


@inline
def occupancy(across: int, down: int, marks_across: int, marks_down: int, ground: int, x: int, y: int) -> int:
    """Given the axis tables, their lengths and an unsigned corner. With no `ground` it omits fixtures."""
    if x >= marks_across or y >= marks_down:
        return ANYWHERE
    column, row, bits = across + MARK.size * x, down + MARK.size * y, COLUMN_BITS | ROW_BITS
    if ground:
        bits |= (
            U32[ground + FIRST_CELL[column] + FIRST_CELL[row]]
            | U32[ground + FIRST_CELL[column] + LAST_CELL[row]]
        )
    return bits & POSSIBLE[column] & POSSIBLE[row]


@inline
def _measure(context: int, world: int, sprite: int) -> int:
    across, down, ground = r.TABLE_ACROSS[context], r.TABLE_DOWN[context], r.GROUND[world]
    ground += scenery_of(context, world) if ground >= r.SCENERY_FROM[context] else world
    marks_across, marks_down = r.MARKS_ACROSS[context], r.MARKS_DOWN[context]
    x, y = U32[sprite + r.X.offset], U32[sprite + r.Y.offset]
    bits = r.OCCUPANCY[sprite] = occupancy(across, down, marks_across, marks_down, ground, x, y)
    return bits


@native
def measure(context: int, world: int, sprite: int) -> int:
    return _measure(context, world, sprite)


@native
def locate(context: int, world: int, pool: int, sprite: int) -> None:
    """After a sprite has moved or been born."""
    r.POOL_OCCUPANCY[pool] |= _measure(context, world, sprite)


@native
def locate_all(context: int, world: int) -> None:
    r.STALE[world] = False
    for pool in range(pool_of(world, 0), pool_of(world, r.KINDS[context]), r.POOL_SIZE):
        if r.IS_TRACKED[pool]:
            bits, offset = 0, r.HEAD[pool]
            while offset:
                bits |= _measure(context, world, at(world, offset))
                offset = r.NEXT[at(world, offset)]
            r.POOL_OCCUPANCY[pool] = bits


@inline
def freshen(context: int, world: int) -> None:
    if r.STALE[world]:
        locate_all(context, world)
