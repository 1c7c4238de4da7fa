"""A roster holds the corners of a small moving crowd side by side, to be tested sixteen at a time.

Corners are kept modulo 2^16, so what seems near is tested again.
"""

from counterplay.native.lowlevel import U32, Struct, inline, lowest_bit, native, pairs_within
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at
from counterplay.native.runtime.squares import gather_loose, is_within

ROOM = 64
ROSTER = Struct()
CORNERS, OFFSETS = ROSTER.add(U32, ROOM), ROSTER.add(U32, ROOM)
LISTED, POOL_OFFSET, PLACES, WIDTHS = (ROSTER.add() for _ in range(4))
"""LISTED is 0 if the roster was not worth filling. PLACES has a bit for each that is listed."""
ROSTER.size = -(-ROSTER.size // 64) * 64
_LANES, _LOW_HALF = 16, 2**16 - 1


@inline
def _pair(x: int, y: int) -> int:
    return (x & _LOW_HALF) | (y << 16)


@native
def call_roll(world: int, pool: int, roster: int, askers: int) -> None:
    LISTED[roster], POOL_OFFSET[roster] = 0, pool - world
    if askers > 1 and r.COUNT[pool] <= ROOM:
        LISTED[roster], offset, place = r.COUNT[pool], r.HEAD[pool], 0
        width = min(2 * r.BLOCK[world] - 2, _LOW_HALF)
        PLACES[roster], WIDTHS[roster] = -1 >> ((ROOM - r.COUNT[pool]) & 63), _pair(width, width)
        while offset:
            sprite, entry = at(world, offset), roster + 4 * place
            CORNERS[entry], OFFSETS[entry], r.PLACE[sprite] = _pair(r.X[sprite], r.Y[sprite]), offset, place
            offset, place = r.NEXT[sprite], place + 1


@inline
def relist(roster: int, offset: int, sprite: int) -> None:
    """Copy a sprite's new corner to the roster, if it is listed."""
    entry = roster + 4 * r.PLACE[sprite]
    if OFFSETS[entry] == offset:
        CORNERS[entry] = _pair(r.X[sprite], r.Y[sprite])


@inline
def gather_inline(world: int, roster: int, x: int, y: int, end: int, own_bit: int) -> int:
    """As `index.gather`. It may leave out the sprite whose place has `own_bit`."""
    listed, reach = LISTED[roster], r.BLOCK[world] - 1
    if not listed:
        return gather_loose(world, world + POOL_OFFSET[roster], x, y, end)
    low, widths = _pair(x - reach, y - reach), WIDTHS[roster]
    near = pairs_within(roster, low, widths)
    for first in range(_LANES, listed, _LANES):
        near |= pairs_within(roster + 4 * first, low, widths) << first
    near &= PLACES[roster] & (own_bit ^ -1)
    while near:
        offset = U32[end] = OFFSETS[roster + 4 * lowest_bit(near)]
        end, near = end + 4 * is_within(at(world, offset), x, y, reach), near & (near - 1)
    return end


@native
def gather(world: int, roster: int, x: int, y: int, end: int, own_bit: int) -> int:
    return gather_inline(world, roster, x, y, end, own_bit)
