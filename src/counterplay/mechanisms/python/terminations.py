"""When a game ends, in both dialects."""

from counterplay.mechanisms import terminations as counting
from counterplay.mechanisms.declarations import termination
from counterplay.mechanisms.kinds import Target, Targets
from counterplay.mechanisms.python.rulebook import Count
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks


@termination("Timeout")
def timeout(world: World, *, limit: Count = 0) -> bool:
    """Holds once `limit` ticks have been played."""
    return world.time >= limit - 1


@termination("SpriteCounter")
def sprite_counter(world: World, *, stype: Target, limit: Count = 0) -> bool:
    """Holds when `limit` or fewer sprites of `stype` are left."""
    return counting.living_among(world, stype) <= limit


@termination("MultiSpriteCounter", win="True", quirks=Quirks(gathers="stypes", lacks=("scoreChange",)))
def multi_sprite_counter(world: World, *, stypes: Targets = (), limit: Count = 0) -> bool:
    """Holds when the types that its other keys name, such as `stype1`, have exactly `limit` sprites."""
    return counting.living_among(world, *stypes) == limit
