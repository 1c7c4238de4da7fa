"""What the guided search sees of a state. None of it bears on a proof.

PLACE      where the avatars are and which way they face
STANDING   what they are and hold, and how far the counters are from a win
SITUATION  that, and the number of each kind of landmark
LAYOUT     where the things are that only move when pushed, or that collisions make
SHOTS      how many of each kind the avatar has in the air
"""

from counterplay.native.lowlevel import I32, I64, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t
from counterplay.planning.kernel.fingerprint import player_of

_PER_UNIT, _MOST_UNITS = 3, 12


@inline
def _spot(world: int, sprite: int) -> int:
    """A position, to half a cell. Beyond a cell off the screen, further makes no difference."""
    x = min(max(r.X[sprite] + r.BLOCK[world], 0), r.SCREEN_WIDTH[world] + r.BLOCK[world])
    y = min(max(r.Y[sprite] + r.BLOCK[world], 0), r.SCREEN_HEIGHT[world] + r.BLOCK[world])
    scale = 2 * r.PER_PIXEL[world]
    return ((((x * scale) >> 32) & 1023) << 10) | (((y * scale) >> 32) & 1023)


@inline
def _remaining(search: int, world: int) -> int:
    least = -1
    for goal in range(t.GOALS[search], t.GOALS_END[search], t.GOAL.size):
        excess = -t.LIMIT[goal]
        for pool in range(t.POOLS[goal], t.POOLS_END[goal], 8):
            excess += r.COUNT[world + I64[pool]]
        shortfall = max(excess * t.ABOVE[goal], -excess * t.BELOW[goal])
        least = shortfall if least < 0 else min(least, shortfall)
    return max(least, 0)


@inline
def _see_avatar(search: int, world: int, group: int, sprite: int) -> None:
    place, standing = _spot(world, sprite), group - t.GROUPS[search]
    for row in range(t.STOCKS[group], t.FACING[group], t.ROW.size):
        standing = mix(standing + 1) + I32[sprite + t.OFFSET[row]]
        t.STOCK[search] += _PER_UNIT * min(I32[sprite + t.OFFSET[row]], _MOST_UNITS)
    for row in range(t.FACING[group], t.ROWS_END[group], t.ROW.size):
        real = I64[sprite + t.OFFSET[row]]
        place = mix(place) + (real & t.MASK[row] if real << 1 else 0)
    t.PLACE[search] = mix(t.PLACE[search] + place)
    t.STANDING[search] = mix(t.STANDING[search] + standing)
    if not t.AVATAR[search]:
        t.AVATAR[search], t.AVATAR_GROUP[search] = sprite, group


@native
def look(search: int, world: int) -> None:
    t.PLACE[search] = t.STOCK[search] = t.AVATAR[search] = t.SHOTS[search] = 0
    t.STANDING[search] = t.REMAINING[search] = _remaining(search, world)
    counts = layout = 0
    for group in range(t.GROUPS[search], t.GROUPS_END[search], t.GROUP.size):
        role = t.ROLE[group]
        if role & t.IS_LANDMARK:
            counts = mix(counts + 1) + r.COUNT[world + t.POOL[group]]
        if role & t.IS_SHOT:
            t.SHOTS[search] = 3 * t.SHOTS[search] + min(r.COUNT[world + t.POOL[group]], 2)
        offset = r.HEAD[world + t.POOL[group]] if role & (t.IS_AVATAR | t.IS_PUSHED | t.IS_BUILT) else 0
        while offset:
            sprite = world + offset
            if not role & t.IS_AVATAR:
                layout += mix(_spot(world, sprite) + (t.POOL[group] << 20))
            elif r.ALIVE[sprite] and ((1 << player_of(search, world, sprite)) >> 1) & t.WINNERS[search]:
                _see_avatar(search, world, group, sprite)
            offset = r.NEXT[sprite]
    t.SITUATION[search], t.LAYOUT[search] = mix(t.STANDING[search] + counts), layout
