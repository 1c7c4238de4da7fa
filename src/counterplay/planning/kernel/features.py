"""What the guided search sees of a state. None of it bears on a proof.

PLACE      where the avatars are and which way they face
STANDING   what they are and hold, and how far the counters are from a win
SITUATION  that, and the number of each kind of landmark
LAYOUT     where the things are that only move when pushed
"""

from counterplay.native.lowlevel import I32, I64, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t
from counterplay.planning.kernel.fingerprint import player_of

_FAR = 255
_MOST_PAIRS = 256
_PER_STAGE = 32


@inline
def _spot(world: int, sprite: int) -> int:
    """A position, to half a cell."""
    scale = 2 * r.PER_PIXEL[world]
    return ((((r.X[sprite] * scale) >> 32) & 1023) << 10) | (((r.Y[sprite] * scale) >> 32) & 1023)


@inline
def _gap(world: int, first: int, second: int) -> int:
    across, down = r.X[first] - r.X[second], r.Y[first] - r.Y[second]
    return ((max(across, -across) + max(down, -down)) * r.PER_PIXEL[world]) >> 32


@native
def _nearest(world: int, sprite: int, pool: int) -> int:
    least, offset = _FAR, r.HEAD[pool]
    while offset:
        if world + offset != sprite:
            least = min(least, _gap(world, sprite, world + offset))
        offset = r.NEXT[world + offset]
    return least


@inline
def _lead_distance(world: int, lead: int, hero: int) -> int:
    movers, targets = world + t.MOVER[lead], world + t.TARGET[lead]
    if t.IS_DIRECT[lead] or r.COUNT[movers] * r.COUNT[targets] > _MOST_PAIRS:
        return _nearest(world, hero, targets)
    total, offset = 0, r.HEAD[movers]
    while offset:
        total += _nearest(world, world + offset, targets)
        offset = r.NEXT[world + offset]
    return 2 * total + _nearest(world, hero, movers)


@inline
def _distance(search: int, world: int, hero: int) -> int:
    """To the nearest useful collision, in the first stage of the leads that has both of its kinds."""
    least, stage = -1, 0
    for lead in range(t.LEADS[search], t.LEADS_END[search], t.LEAD.size):
        if least >= 0 and t.STAGE[lead] != stage:
            break
        if r.COUNT[world + t.MOVER[lead]] and r.COUNT[world + t.TARGET[lead]]:
            distance, stage = _lead_distance(world, lead, hero), t.STAGE[lead]
            least = distance if least < 0 else min(least, distance)
    return _PER_STAGE * stage + least if least >= 0 else _FAR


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
        t.STOCK[search] += I32[sprite + t.OFFSET[row]] * t.MASK[row]
    for row in range(t.FACING[group], t.ROWS_END[group], t.ROW.size):
        real = I64[sprite + t.OFFSET[row]]
        place = mix(place) + (real & t.MASK[row] if real << 1 else 0)
    t.PLACE[search] = mix(t.PLACE[search] + place)
    t.STANDING[search] = mix(t.STANDING[search] + standing)
    t.HERO[search] = t.HERO[search] or sprite


@native
def look(search: int, world: int) -> None:
    t.PLACE[search] = t.STOCK[search] = t.HERO[search] = 0
    t.STANDING[search] = t.REMAINING[search] = _remaining(search, world)
    counts = layout = 0
    for group in range(t.GROUPS[search], t.GROUPS_END[search], t.GROUP.size):
        role = t.ROLE[group]
        if role & t.IS_LANDMARK:
            counts = mix(counts + 1) + r.COUNT[world + t.POOL[group]]
        offset = r.HEAD[world + t.POOL[group]] if role & (t.IS_AVATAR | t.IS_PUSHED) else 0
        while offset:
            sprite = world + offset
            if role & t.IS_PUSHED:
                layout += mix(_spot(world, sprite) + (t.POOL[group] << 20))
            elif r.ALIVE[sprite] and player_of(search, world, sprite):
                _see_avatar(search, world, group, sprite)
            offset = r.NEXT[sprite]
    t.SITUATION[search], t.LAYOUT[search] = mix(t.STANDING[search] + counts), layout


@native
def measure_distance(search: int, world: int) -> None:
    """Call `look` first. This is apart because only states that are kept need it."""
    t.DISTANCE[search] = _distance(search, world, t.HERO[search]) if t.HERO[search] else _FAR
