"""How far a state seems from a win, by the game's subgoals. None of it bears on a proof.

The work that is left is counted as a planner's additive heuristic counts it: a collision takes one *stage*,
and the stages of whatever it needs that is missing. Only one that lacks nothing adds its distance.
"""

from counterplay.native.lowlevel import I32, I64, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.planning.kernel import distances
from counterplay.planning.kernel import tables as t

WALK, PUSH, DRIFT = range(3)
"""The manners in which two sprites come to touch."""

_STAGE_BITS = 20
_STAGE, _NEVER = 1 << _STAGE_BITS, 1 << 40
_MOST_LACKED, _STAGES_WITHOUT_AN_ACHIEVER = 20, 24
_UNGUIDED = 160
"""The distance while something is left to do, and no subgoal says what."""
_MOST_PAIRS = 400
_THREAT, _THREAT_RANGE, _HAZARD_RANGE = 40, 60, 12
_WITHOUT_AVATAR = 8192


@inline
def _distance(search: int, world: int, achiever: int) -> int:
    movers, targets = t.WANTED[t.MOVER[achiever]], t.WANTED[t.TARGET[achiever]]
    if t.MANNER[achiever] == WALK or movers == targets:
        return distances.from_avatar(search, world, targets)
    journey = distances.between(search, world, t.ROUTE[achiever], movers, targets, t.MOVES_ALL[achiever])
    approach = distances.from_avatar(search, world, movers)
    return 2 * journey + (approach if t.MANNER[achiever] == PUSH else approach >> 2)


@native
def _cheapest(search: int, world: int, subgoal: int) -> int:
    least = _NEVER
    for achiever in range(t.ACHIEVERS[subgoal], t.ACHIEVERS_END[subgoal], t.ACHIEVER.size):
        lack = _lack(search, world, t.MOVER[achiever])
        if lack < least:
            lack += _lack(search, world, t.TARGET[achiever]) + _lack(search, world, t.NEED[achiever])
            least = min(least, _STAGE + (lack or _distance(search, world, achiever)))
    return least


@native
def _lack(search: int, world: int, subgoal: int) -> int:
    """What it takes to come by a kind or a resource. An achiever that leads in a circle never does."""
    if not subgoal:
        return 0
    held = (
        r.COUNT[world + t.WANTED[subgoal]]
        if t.IS_KIND[subgoal]
        else I32[t.AVATAR[search] + t.WANTED[subgoal]]
    )
    missing, memo = (
        t.ENOUGH[subgoal] - held if t.ENOUGH[subgoal] else held,
        t.MEMO[search] + 8 * t.NUMBER[subgoal],
    )
    if missing <= 0:
        return 0
    if not I64[memo]:
        I64[memo] = _NEVER
        I64[memo] = _cheapest(search, world, subgoal) + (min(missing, _MOST_LACKED) - 1) * _STAGE
    return I64[memo]


@inline
def _pursue(search: int, world: int) -> None:
    """Set STAGES, for all the aims, and DISTANCE, for the nearest."""
    fill(t.MEMO[search], 0, 8 * t.SUBGOAL_COUNT[search])
    stages, nearest, t.AVATAR_TERRAIN[search] = 0, _NEVER, 0
    for aim in range(t.AIMS[search], t.AIMS_END[search], t.SUBGOAL.size):
        if not t.IS_KIND[aim] or r.COUNT[world + t.WANTED[aim]]:
            work = _cheapest(search, world, aim)
            stages += (
                min((work >> _STAGE_BITS) - 1, _STAGES_WITHOUT_AN_ACHIEVER)
                if t.REMAINING[search] or work < _NEVER
                else 0
            )
            nearest = min(nearest, work)
    t.STAGES[search] = stages
    t.DISTANCE[search] = nearest & (_STAGE - 1) if nearest < _NEVER else _UNGUIDED * (t.REMAINING[search] > 0)


@native
def _nearest(world: int, sprite: int, pool: int) -> int:
    least, offset = distances.FAR, r.HEAD[pool]
    while offset:
        least, offset = min(least, distances.gap(world, sprite, world + offset)), r.NEXT[world + offset]
    return least


@inline
def _danger(search: int, world: int) -> int:
    """Of the threats to what must be kept."""
    total = 0
    for row in range(t.THREATS[search], t.THREATS_END[search], t.ROW.size):
        movers, victims = world + t.OFFSET[row], world + t.MASK[row]
        total += _THREAT * r.COUNT[movers]
        offset = r.HEAD[movers] if r.COUNT[movers] * r.COUNT[victims] <= _MOST_PAIRS else 0
        while offset:
            total += max(_THREAT_RANGE - _nearest(world, world + offset, victims), 0)
            offset = r.NEXT[world + offset]
    return total


@inline
def _exposure(search: int, world: int) -> int:
    """Of the avatar, to what moves and can kill it."""
    least = _HAZARD_RANGE
    for pool in range(t.HAZARDS[search], t.HAZARDS_END[search], 8):
        least = min(least, _nearest(world, t.AVATAR[search], world + I64[pool]))
    return _HAZARD_RANGE - least


@inline
def _assets(search: int, world: int) -> int:
    total = 0
    for row in range(t.ASSETS[search], t.ASSETS_END[search], t.ASSET.size):
        total += t.WORTH[row] * r.COUNT[world + t.ASSET_POOL[row]]
        offset = r.HEAD[world + t.ASSET_POOL[row]] if t.HEALTH_WORTH[row] else 0
        while offset:
            total += t.HEALTH_WORTH[row] * I32[world + offset + t.HEALTH[row]]
            offset = r.NEXT[world + offset]
    return total


@native
def cost(search: int, world: int) -> int:
    """In quarters of a cell. Call `features.look` first."""
    total = t.PER_REMAINING[search] * t.REMAINING[search] - t.PER_STOCK[search] * (
        t.STOCK[search] + _assets(search, world)
    )
    if not t.AVATAR[search]:
        t.STAGES[search] = t.DISTANCE[search] = 0
        return total + _WITHOUT_AVATAR
    _pursue(search, world)
    total += (
        t.PER_STAGE[search] * t.STAGES[search]
        + t.DISTANCE[search]
        + t.PER_DANGER[search] * _danger(search, world)
    )
    return total + (t.FEAR[search] and t.FEAR[search] * _exposure(search, world))
