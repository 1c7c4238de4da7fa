"""The effects that both dialects have alike. A rule pays its score whether or not a condition holds."""

from counterplay.ir.language import Point, Vector, as_vector, lookup, staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import Offspring, Resource
from counterplay.mechanisms.physics import random_direction
from counterplay.mechanisms.python import life, motion
from counterplay.mechanisms.python.life import clamped, fatal, is_killed, is_listed, kill, spawn, stock
from counterplay.mechanisms.python.motion import displacement, faces, has, move, turn, unit
from counterplay.mechanisms.python.rulebook import Count
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_GUSTS = (0.0, 1.0, -1.0)


@staged
def kill_if(world: World, victim: Sprite, condition: bool) -> None:
    if condition:
        kill(world, victim)


@staged
def lacks_second(world: World, second: Sprite | None) -> bool:
    """For an effect that has done part of its work by the time that it needs a second sprite."""
    if second is None:
        fatal(world, f"{world.current_rule.effect.name} needs a second sprite")
    return second is None


@effect("killSprite")
def kill_sprite(world: World, first: Sprite) -> None:
    """Kills the first sprite."""
    kill(world, first)


@effect("killBoth")
def kill_both(world: World, first: Sprite, second: Sprite | None) -> None:
    """Kills both sprites."""
    kill(world, first)
    if second is not None:
        kill(world, second)
    elif life.book_of(world).defers or not world.scene.forgives:
        world.fault("killBoth needs a second sprite")


@effect("killIfAlive")
def kill_if_alive(world: World, first: Sprite, second: Sprite | None) -> None:
    """Kills the first sprite unless the second has been killed in this tick."""
    kill_if(world, first, second is None or not is_killed(second))


@effect("killIfHasMore")
def kill_if_has_more(world: World, first: Sprite, *, resource: Resource, limit: Count = 1) -> None:
    """Kills the first sprite if it holds `limit` or more of `resource`."""
    kill_if(world, first, stock(first, resource) >= limit)


@effect("killIfHasLess")
def kill_if_has_less(world: World, first: Sprite, *, resource: Resource, limit: Count = 1) -> None:
    """Kills the first sprite if it holds `limit` or less of `resource`."""
    kill_if(world, first, stock(first, resource) <= limit)


@effect("killIfOtherHasMore")
def kill_if_other_has_more(
    world: World, first: Sprite, second: Sprite, *, resource: Resource, limit: Count = 1
) -> None:
    """Kills the first sprite if the second holds `limit` or more of `resource`."""
    kill_if(world, first, stock(second, resource) >= limit)


@effect("killIfOtherHasLess")
def kill_if_other_has_less(
    world: World, first: Sprite, second: Sprite, *, resource: Resource, limit: Count = 1
) -> None:
    """Kills the first sprite if the second holds `limit` or less of `resource`."""
    kill_if(world, first, stock(second, resource) <= limit)


@effect("killIfSlow")
def kill_if_slow(world: World, first: Sprite, second: Sprite, *, limitspeed: float = 1.0) -> None:
    """Kills the first sprite if the one that is not static is slower than `limitspeed`."""
    if first.own["is_static"]:
        kill_if(world, first, has(world, second, "speed") and second.speed < limitspeed)
    elif second.own["is_static"]:
        kill_if(world, first, has(world, first, "speed") and first.speed < limitspeed)
    else:
        fatal(world, "killIfSlow needs one of its sprites to be static")


@effect("cloneSprite", clones=True)
def clone_sprite(world: World, first: Sprite) -> None:
    """Spawns the type that the first sprite's parameter `name` gives, where that sprite is."""
    spawn(world, first.own["name"], first.position)


@effect("spawnIfHasMore")
def spawn_if_has_more(
    world: World, first: Sprite, *, resource: Resource, stype: Offspring, limit: Count = 1
) -> None:
    """Spawns `stype` on the first sprite if that holds `limit` or more of `resource`."""
    if stock(first, resource) >= limit:
        spawn(world, stype, first.position)


@effect("changeResource")
def change_resource(world: World, first: Sprite, *, resource: Resource, value: int = 1) -> None:
    """Adds `value` to the first sprite's `resource`, between 0 and its limit."""
    life.change_resource(world, first, resource, value)


@staged
def is_collectable(world: World, sprite: Sprite) -> bool:
    if "res_type" not in sprite.own:
        fatal(world, f"'{sprite.kind}' is collected, and is no Resource")
    return "res_type" in sprite.own


@effect("collectResource", collects=True)
def collect_resource(world: World, first: Sprite, second: Sprite) -> None:
    """At once, the second sprite gains the `value` of the first, a Resource, which is not killed."""
    if is_collectable(world, first):
        name = first.own["res_type"]
        second.resource[name] = clamped(world, name, stock(second, name) + first.own["value"])


@effect("undoAll")
def undo_all(world: World) -> None:
    """Every sprite returns to its last position."""
    for sprite in world.sprites(world.book.order):
        if life.book_of(world).defers or sprite.alive:
            motion.go_back(sprite)


@effect("conveySprite")
def convey_sprite(world: World, first: Sprite, second: Sprite) -> None:
    """Moves the first sprite along the second's orientation, at the second's `strength`."""
    if faces(world, second) and has(world, second, "strength"):
        move(world, first, unit(second.orientation), second.own["strength"])


@effect("windGust")
def wind_gust(world: World, first: Sprite, second: Sprite) -> None:
    """As `conveySprite`, at a strength that is 0, 1 or -1 more, each as likely."""
    if faces(world, second) and has(world, second, "strength"):
        gust = lookup("gust", _GUSTS, world.uniform("gust", 3, labels=("0", "1", "-1")))
        move(world, first, unit(second.orientation), second.own["strength"] + gust)


@effect("slipForward")
def slip_forward(world: World, first: Sprite, *, prob: float = 0.5) -> None:
    """With chance `prob`, moves the first sprite a cell along its orientation."""
    if world.flip("slip", prob) and faces(world, first):
        move(world, first, unit(first.orientation), 1.0)


@effect("attractGaze")
def attract_gaze(world: World, first: Sprite, second: Sprite, *, prob: float = 0.5) -> None:
    """With chance `prob`, the first sprite takes the second's orientation."""
    if world.flip("gaze", prob) and faces(world, second):
        turn(first, second.orientation)


@effect("flipDirection")
def flip_direction(world: World, first: Sprite) -> None:
    """Gives the first sprite a random one of the four directions."""
    turn(first, random_direction(world))


@staged
def _is_first_time(sprite: Sprite, what: str) -> bool:
    is_first = not sprite.has_had[what]
    sprite.has_had[what] = True
    return is_first


@effect("pullWithIt")
def pull_with_it(world: World, first: Sprite, second: Sprite | None) -> None:
    """Once a tick, the second sprite carries the first along. One that has not moved pulls to the right."""
    if not _is_first_time(first, "pull") or lacks_second(world, second):
        return
    assert second is not None
    if has(world, second, "speed"):
        motion.shift(world, first, motion.heading(second), second.speed * world.block)
        if motion.falls(first):
            first.speed = second.speed
            turn(first, as_vector(displacement(second)))


@effect("wallBounce")
def wall_bounce(world: World, first: Sprite, second: Sprite | None, *, friction: float = 0.0) -> None:
    """Once a tick, the first sprite slows by `friction`, steps back and is reflected along one axis."""
    if _is_first_time(first, "bounce") and has(world, first, "speed"):
        first.speed *= 1 - friction
        motion.step_back(world, first, second)
        if not lacks_second(world, second) and faces(world, first):
            assert second is not None
            gap, facing = abs(first.position - second.position), first.orientation
            first.orientation = Vector(-facing.x, facing.y) if gap.x > gap.y else Vector(facing.x, -facing.y)


@effect("bounceDirection")
def bounce_direction(world: World, first: Sprite, second: Sprite | None, *, friction: float = 0.0) -> None:
    """The first sprite steps back, is reflected off the second as off a ball, and slows by `friction`."""
    motion.step_back(world, first, second)
    if not lacks_second(world, second) and faces(world, first):
        assert second is not None
        normal, facing = unit(as_vector(second.position - first.position)), first.orientation
        first.orientation = normal * (-2 * (normal.x * facing.x + normal.y * facing.y)) + facing
        if has(world, first, "speed"):
            first.speed *= 1 - friction


@effect("wallStop")
def wall_stop(world: World, first: Sprite, second: Sprite, *, friction: float = 0.0) -> None:
    """Once a tick for each axis, puts the first sprite, which is under gravity, flush against the second."""
    if motion.has_moved(first):
        gap = abs(first.last_position - second.position)
        if gap.x > gap.y:
            _stop(world, first, second, "x")
        else:
            _stop(world, first, second, "y")


@staged
def _stop(world: World, first: Sprite, second: Sprite, axis: str) -> None:
    if not _is_first_time(first, f"stop_{axis}"):
        return
    moved, velocity = displacement(first), first.orientation * first.speed
    if not motion.falls(first) or (moved.x if axis == "x" else moved.y) == 0:
        fatal(world, f"wallStop needs '{first.kind}' to be under gravity, and to have moved towards the wall")
    elif axis == "x":
        x = second.position.x - world.block if velocity.x > 0 else second.position.x + world.block
        motion.put(first, Point(x, first.position.y))
        motion.set_velocity(first, Vector(0.0, velocity.y))
    else:
        y = second.position.y - world.block if velocity.y > 0 else second.position.y + world.block
        motion.put(first, Point(first.position.x, y))
        motion.set_velocity(first, Vector(velocity.x, 0.0))
        first.is_airborne = False


@staged
def lands_on(upper: Sprite, lower: Sprite) -> bool:
    return upper.last_position.y < lower.last_position.y and displacement(upper).y > 0


@staged
def wrap_to(world: World, sprite: Sprite, position: Point) -> None:
    """Quirk of effects.wrapAround: it alters a box in place, which a sprite may share."""
    if sprite.has_teleported and position != sprite.position:
        world.fault(
            "wrapAround after teleportToExit in one tick would move the exit, which is not reproduced"
        )
    if not sprite.has_shifted:
        sprite.last_position = position
    sprite.position = position
    sprite.since_move = 0


@staged
def teleport(world: World, traveller: Sprite, portal: Sprite) -> bool:
    """Whether the portal has an exit. The types of a group are none."""
    exits = portal.own["stype"]
    if exits is None or not exits.can_exist:
        return False
    for door in world.sprites(exits):
        if is_listed(world, door):
            world.offer(door.id, door)
    chosen = world.pick("exit")
    for door in world.sprites(exits):
        if door.id == chosen:
            motion.put(traveller, door.position, at_exit=True)
    return chosen >= 0
