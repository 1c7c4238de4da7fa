"""Effects that kill."""

import math

from counterplay.ir.language import remainder, staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import NONE, Resource, Target
from counterplay.mechanisms.life import is_marked, kill
from counterplay.mechanisms.physics import falls_onto, heading, length
from counterplay.mechanisms.rules import Gates
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks


@staged
def _kill_if(world: World, victim: Sprite, condition: bool) -> Gates:
    if condition:
        kill(world, victim)
    return Gates(pay=condition)


@effect("killSprite")
def kill_sprite(world: World, first: Sprite) -> None:
    """Kills the first sprite."""
    kill(world, first)


@effect("killBoth")
def kill_both(world: World, first: Sprite, second: Sprite) -> None:
    """Kills both sprites."""
    kill(world, first)
    kill(world, second)


@effect("killAll")
def kill_all(world: World, *, stype: Target) -> None:
    """Kills every sprite of exactly the type `stype`."""
    for victim in world.sprites(stype):
        kill(world, victim)


@effect("killIfHasLess")
def kill_if_has_less(world: World, first: Sprite, *, resource: Resource, limit: int = 0) -> Gates:
    """Kills the first sprite if it holds `limit` or less of `resource`."""
    return _kill_if(world, first, first.resource[resource] <= limit)


@effect("killIfHasMore")
def kill_if_has_more(world: World, first: Sprite, *, resource: Resource, limit: int = 0) -> Gates:
    """Kills the first sprite if it holds `limit` or more of `resource`."""
    return _kill_if(world, first, first.resource[resource] >= limit)


@effect("killIfOtherHasMore", quirks=Quirks(may_be_undefined=("resource",)))
def kill_if_other_has_more(
    world: World, first: Sprite, second: Sprite, *, resource: Resource, limit: int = 0, subtract: bool = False
) -> Gates:
    """Kills the first sprite if the second holds `limit` or more of `resource`, which `subtract` spends."""
    has_enough = second.resource[resource] >= limit
    if subtract and has_enough:
        second.resource[resource] = max(second.resource[resource] - limit, 0)
    return _kill_if(world, first, has_enough)


@effect("killIfFromAbove")
def kill_if_from_above(world: World, first: Sprite, second: Sprite) -> Gates:
    """Kills the first sprite if the second has come down on it."""
    return _kill_if(world, first, falls_onto(second, first))


@effect("killIfFrontal")
def kill_if_frontal(world: World, first: Sprite, second: Sprite) -> Gates:
    """Kills the first sprite if it stands still, or if the two move in opposite directions."""
    return _kill_if(world, first, first.position == first.last_position or _head_on(first, second))


@effect("killIfNotFrontal")
def kill_if_not_frontal(world: World, first: Sprite, second: Sprite) -> Gates:
    """Kills the first sprite if it stands still, or unless the two move in opposite directions."""
    return _kill_if(world, first, first.position == first.last_position or not _head_on(first, second))


@staged
def _head_on(first: Sprite, second: Sprite) -> bool:
    return heading(first) + heading(second) == NONE


@effect("killIfAlive")
def kill_if_alive(world: World, first: Sprite, second: Sprite) -> None:
    """Kills the first sprite unless the second has been killed in this tick. Always pays."""
    _kill_if(world, first, not is_marked(second))


@staged
def _relative_speed(first: Sprite, second: Sprite) -> float:
    if first.traits.is_static:
        return second.speed
    if second.traits.is_static:
        return first.speed
    # Quirk of KillIfFast.execute: between two movers the speeds are ignored.
    return length(first.orientation - second.orientation)


@effect("killIfSlow")
def kill_if_slow(world: World, first: Sprite, second: Sprite, *, limspeed: float = 1.0) -> None:
    """Kills the first sprite if the relative speed is below `limspeed`. Always pays."""
    _kill_if(world, first, _relative_speed(first, second) < limspeed)


@effect("killIfFast")
def kill_if_fast(world: World, first: Sprite, second: Sprite, *, limspeed: float = 1.0) -> None:
    """Kills the first sprite if the relative speed is above `limspeed`. Always pays."""
    _kill_if(world, first, _relative_speed(first, second) > limspeed)


@effect("killIfNotUpright")
def kill_if_not_upright(world: World, first: Sprite | None) -> None:
    """Kills the first sprite unless its rotation points upwards. Always pays."""
    if first is None:
        world.fault("killIfNotUpright has no sprite to act on")
    else:
        _kill_if(world, first, not 4.4 < remainder(first.rotation + math.tau, math.tau) < 5.0)
