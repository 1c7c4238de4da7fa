"""When a game ends, and who has won."""

from counterplay.ir.language import staged
from counterplay.mechanisms.declarations import termination
from counterplay.mechanisms.effects.spawning import kinds_present
from counterplay.mechanisms.kinds import Kind, Target
from counterplay.mechanisms.rules import Ending, entry, is_true
from counterplay.mechanisms.world import World

LOST, WON = 0, 1


@staged
def living_among(world: World, *kinds: Kind | None) -> int:
    living = 0
    for named in kinds:
        for kind in named.family if named else ():
            if kind.can_exist:
                living += world.count[kind]
    return living


@termination("SpriteCounter")
def sprite_counter(world: World, *, stype: Target, limit: int = 0) -> bool:
    """Holds when `limit` or fewer sprites of the family `stype` are left."""
    return world.may_end and living_among(world, stype) <= limit


@termination("SpriteCounterMore")
def sprite_counter_more(world: World, *, stype: Target, limit: int = 0) -> bool:
    """Holds when there are `limit` or more sprites of the family `stype`."""
    return world.may_end and living_among(world, stype) >= limit


@termination("MultiSpriteCounter")
def multi_sprite_counter(
    world: World,
    *,
    stype1: Target | None = None,
    stype2: Target | None = None,
    stype3: Target | None = None,
    limit: int = 0,
    min: bool = False,
) -> bool:
    """Holds when the three families have exactly `limit` sprites together or, with `min`, at least that."""
    living = living_among(world, stype1, stype2, stype3)
    return world.may_end and (living >= limit if min else living == limit)


@termination("MultiSpriteCounterSubTypes")
def multi_sprite_counter_sub_types(
    world: World, *, stype1: Target | None = None, limit: int = 0, subTypesNum: int = -1
) -> bool:
    """Holds when the family `stype1` has exactly `limit` sprites, of exactly `subTypesNum` types."""
    family = stype1.family if stype1 else ()
    return (
        world.may_end and living_among(world, stype1) == limit and kinds_present(world, family) == subTypesNum
    )


@termination("Timeout")
def timeout(
    world: World, *, limit: int = 0, use_counter: bool = False, compare: bool = False, limits: str = "0"
) -> bool:
    """Holds from tick `limit` on. With `use_counter`, the counters decide who wins."""
    return world.time >= limit


@termination("StopCounter")
def stop_counter(
    world: World,
    *,
    stype1: Target | None = None,
    stype2: Target | None = None,
    stype3: Target | None = None,
    limit: int = 0,
    min: bool = False,
) -> bool:
    """Never holds, but stops the counters from ending the game while the families have `limit` sprites."""
    living = living_among(world, stype1, stype2, stype3)
    world.may_end = living <= limit if min else living != limit
    return False


@staged
def award(world: World, ending: Ending) -> None:
    for player in world.book.players:
        if ending.values.get("use_counter"):
            wins = _wins_on_counters(world, player, ending.values["compare"], ending.values["limits"])
        elif ending.traits.count_score:
            wins = _wins_on_score(world, player)
        else:
            wins = is_true(ending.traits.win, player)
        world.outcome[player] = WON if wins else LOST


@staged
def _wins_on_score(world: World, player: int) -> bool:
    """Quirk of Termination.countScore: a score of 0 counts towards the best only if it is player 0's."""
    best = world.score[0]
    anyone_scored = best != 0
    for other in range(1, len(world.book.players)):
        if world.score[other] != 0:
            best, anyone_scored = max(best, world.score[other]), True
    return anyone_scored and world.score[player] == best


@staged
def _wins_on_counters(world: World, player: int, compare: bool, limits: str) -> bool:
    if compare:
        all_equal = True
        for counter in range(1, len(world.book.counters)):
            all_equal = all_equal and world.counter[counter] == world.counter[0]
        return not all_equal if player == 0 else all_equal
    if len(world.book.counters) != len(world.book.players):
        return False
    # Quirk of Timeout.isDone: the last player's counter decides, and decides for player 0.
    last = len(world.book.players) - 1
    goal = entry(limits, last)
    if goal is None or len(limits.split(",")) <= last:
        world.fault("Timeout needs one whole number in limits for each player")
        return False
    return player == 0 and world.counter[last] == goal
