"""Quicker forms of `index.gather`, for when the box and the sprites are all one cell in size."""

from counterplay.ir.arithmetic import INT_MAX, INT_MIN
from counterplay.native.lowlevel import I32, U32, Struct, inline, lanes_within, lowest_bit, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.index import MOST_TO_SORT, add_hits, gather
from counterplay.native.runtime.memory import at

LANES = 16
ROSTER_ROOM = 64
ROSTER = Struct()
XS, YS, OFFSETS = (ROSTER.add(I32, ROSTER_ROOM) for _ in range(3))
LISTED, POOL_OFFSET = ROSTER.add(), ROSTER.add()
"""A roster holds a pool's corners side by side. LISTED is 0 if it was not worth filling."""
_WORTH_A_ROSTER = 5


@inline
def _scan(world: int, pool: int, x: int, y: int, end: int) -> int:
    offset, reach = r.HEAD[pool], r.BLOCK[world] - 1
    while offset:
        sprite = at(world, offset)
        across, down = r.X[sprite] - x, r.Y[sprite] - y
        U32[end] = offset
        end += 4 * (max(max(across, -across), max(down, -down)) <= reach)
        offset = r.NEXT[sprite]
    return end


@native
def gather_loose(world: int, pool: int, x: int, y: int, start: int) -> int:
    if r.GRID[pool]:
        return gather(world, pool, x, y, r.BLOCK[world], r.BLOCK[world], start)
    return _scan(world, pool, x, y, start)


@inline
def gather_tiles_inline(world: int, pool: int, x: int, y: int, end: int) -> int:
    """Where each sprite fills a cell of its own, the hits are whatever is under the box's corners."""
    far_x, far_y = x + r.BLOCK[world] - 1, y + r.BLOCK[world] - 1
    outside = x | y | r.SCREEN_WIDTH[world] - 1 - far_x | r.SCREEN_HEIGHT[world] - 1 - far_y
    if outside | r.LAST_TILE[pool] - 1 < 0:
        return gather_loose(world, pool, x, y, end)
    scale = r.PER_PIXEL[world]
    left, top = x * scale >> 32, y * scale >> 32
    across, down = (far_x * scale >> 32) - left, (far_y * scale >> 32) - top
    upper = r.GRID[pool] + 4 * (top * r.COLUMNS[world] + left)
    lower = upper + 4 * down * r.COLUMNS[world]
    first, second = U32[at(world, upper)], U32[at(world, upper + 4 * across)]
    third, fourth = U32[at(world, lower)], U32[at(world, lower + 4 * across)]
    if first | second | third | fourth:
        U32[end] = first
        end += 4 * (first != 0)
        U32[end] = second
        end += 4 * (across & (second != 0))
        U32[end] = third
        end += 4 * (down & (third != 0))
        U32[end] = fourth
        end += 4 * (across & down & (fourth != 0))
    return end


@native
def gather_tiles(world: int, pool: int, x: int, y: int, start: int) -> int:
    return gather_tiles_inline(world, pool, x, y, start)


@native
def touched(world: int, pool: int, others: int, start: int, end: int) -> int:
    """As `index.gather_touched`."""
    offset = r.HEAD[others]
    while offset and end:
        other = at(world, offset)
        found = gather_tiles_inline(world, pool, r.X[other], r.Y[other], end)
        if found != end:
            end = add_hits(world, start, end, found) if found - start <= MOST_TO_SORT else 0
        offset = r.NEXT[other]
    return end


@native
def call_roll(world: int, pool: int, roster: int, askers: int) -> None:
    LISTED[roster], POOL_OFFSET[roster] = 0, pool - world
    if askers >= _WORTH_A_ROSTER and _WORTH_A_ROSTER <= r.COUNT[pool] <= ROSTER_ROOM:
        LISTED[roster], offset, entry = r.COUNT[pool], r.HEAD[pool], roster
        while offset:
            sprite = at(world, offset)
            XS[entry], YS[entry], OFFSETS[entry] = r.X[sprite], r.Y[sprite], offset
            offset, entry = r.NEXT[sprite], entry + 4


@native
def relist(roster: int, offset: int, sprite: int) -> None:
    """Copy a sprite's new corner to the roster, if it is listed."""
    found = 0
    for first in range(0, LISTED[roster], LANES):
        found |= lanes_within(roster + OFFSETS.offset + 4 * first, offset, offset) << first
    if found:
        # Stale entries lie past the listed ones, so the first match is the right one or is harmless.
        entry = roster + 4 * lowest_bit(found)
        XS[entry], YS[entry] = r.X[sprite], r.Y[sprite]


@native
def gather_listed(world: int, roster: int, x: int, y: int, end: int, subject: int) -> int:
    """It may leave out the subject."""
    if not LISTED[roster]:
        return gather_loose(world, world + POOL_OFFSET[roster], x, y, end)
    reach, near = r.BLOCK[world] - 1, 0
    for first in range(0, LISTED[roster], LANES):
        entry = roster + 4 * first
        across = lanes_within(entry + XS.offset, max(x - reach, INT_MIN), min(x + reach, INT_MAX))
        down = lanes_within(entry + YS.offset, max(y - reach, INT_MIN), min(y + reach, INT_MAX))
        near |= (across & down & (lanes_within(entry + OFFSETS.offset, subject, subject) ^ -1)) << first
    near &= -1 >> ROSTER_ROOM - LISTED[roster]
    while near:
        U32[end] = OFFSETS[roster + 4 * lowest_bit(near)]
        end, near = end + 4, near & near - 1
    return end
