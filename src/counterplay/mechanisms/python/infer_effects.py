"""What infer-vgdl has of its own, or does otherwise than py-vgdl."""

from counterplay.ir.language import Point, as_vector, staged
from counterplay.mechanisms.declarations import effect, sprite_class
from counterplay.mechanisms.kinds import DOWN, Offspring, Resource
from counterplay.mechanisms.physics import overlapping
from counterplay.mechanisms.python import effects, life, motion
from counterplay.mechanisms.python.life import is_killed, kill
from counterplay.mechanisms.python.rulebook import Count
from counterplay.mechanisms.state import ORIGIN, Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks


@sprite_class("Immutable", quirks=Quirks(fatal="in a level that is reset"))
def immutable(world: World, me: Sprite) -> None:
    """Fatal in the engine, so a level that needs one is refused."""


@effect("stepBack", sweeps=(1, 3))
def step_back(world: World, first: Sprite, second: Sprite | None) -> None:
    """Undoes the first sprite's move or, if it made none, the second's; and those of what pushed it."""
    motion.step_back(world, first, second)


@effect("bounceForward", sweeps=(2,), pushes=True)
def bounce_forward(world: World, first: Sprite, second: Sprite) -> None:
    """The second sprite pushes the first. If nothing drives the second, the first pushes it."""
    drive = motion.drive(world, second)
    if drive != ORIGIN:
        motion.move(world, first, motion.unit(as_vector(drive)))
        first.pusher = second.id
    else:
        motion.move(world, second, motion.unit(as_vector(motion.drive(world, first))))
        second.pusher = first.id


@effect("reverseDirection", sweeps=(2,))
def reverse_direction(world: World, first: Sprite) -> None:
    """Undoes the first sprite's move, and turns it round."""
    motion.go_back(first)
    if first.is_oriented:
        first.orientation = -first.orientation


@effect("turnAround", sweeps=(2,))
def turn_around(world: World, first: Sprite) -> None:
    """Undoes the first sprite's move, drops it by a cell and turns it round."""
    motion.go_back(first)
    motion.move(world, first, DOWN, 1.0, is_forced=True)
    if first.is_oriented:
        first.orientation = -first.orientation


@effect("transformTo", stype="wall")
def transform_to(world: World, first: Sprite, *, stype: Offspring) -> None:
    """Kills the first sprite, and spawns `stype` where it is."""
    kill(world, first)
    if stype.problem:
        world.fault(f"cannot create a sprite: {stype.problem}")
    else:
        life.queue_birth(world, stype, first.position, 0, first)


@effect("killIfFromAbove")
def kill_if_from_above(world: World, first: Sprite, second: Sprite | None) -> None:
    """Undoes the first's move. If they still overlap, it dies if the second came down; else `stepBack`."""
    if not is_killed(first) and not (second is not None and is_killed(second)):
        motion.go_back_with_pushers(world, first)
    if second is not None and overlapping(first, second):
        if effects.lands_on(second, first):
            kill(world, first)
        else:
            motion.step_back(world, first, second)


@staged
def _wrapped(place: int, screen: int, block: int) -> int:
    return screen - block if place < 0 else 0 if place + block > screen else place


@effect("wrapAround")
def wrap_around(world: World, first: Sprite, *, offset: float = 0.0) -> None:
    """Moves the first sprite, if it is past an edge of the screen, to the other side."""
    x = _wrapped(first.position.x, world.screen.x, world.block)
    y = _wrapped(first.position.y, world.screen.y, world.block)
    effects.wrap_to(world, first, Point(x, y))


@effect("teleportToExit")
def teleport_to_exit(world: World, first: Sprite, second: Sprite) -> None:
    """Moves the first sprite to a random sprite of the second's `stype`, if there is one."""
    effects.teleport(world, first, second)
    first.since_move = 0


@effect("removeResource", value=-1, summary="As `addResource`, with a `value` that is negative by default.")
@effect("addResource")
def add_resource(
    world: World, first: Sprite, second: Sprite | None, *, resource: Resource, value: int = 1
) -> None:
    """Kills the first sprite, and adds `value` to the second's `resource`."""
    kill(world, first)
    if second is None:
        world.fault(f"{world.current_rule.effect.name} needs a second sprite")
    else:
        life.change_resource(world, second, resource, value)


@effect("killBothIfBHasLess")
def kill_both_if_b_has_less(
    world: World, first: Sprite, second: Sprite | None, *, resource: Resource, limit: Count = 1
) -> None:
    """Kills the first sprite, and the second too if that holds `limit` or less of `resource`."""
    kill(world, first)
    if second is not None and life.stock(second, resource) <= limit:
        kill(world, second)
