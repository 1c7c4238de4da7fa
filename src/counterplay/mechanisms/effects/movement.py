"""Effects on position, orientation and speed."""

from counterplay.ir.language import Point, Vector, staged, trunc
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import DOWN, LEFT, RIGHT, Kind, Target, Targets
from counterplay.mechanisms.life import kill, warn
from counterplay.mechanisms.physics import (
    active_move,
    heading,
    make_flush,
    random_direction,
    restart_clock,
    shift,
    step_back,
)
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_PIXELS_PER_PULL_IN_CONTINUOUS_SPACE = 10


@effect("stepBack")
def step_back_effect(
    world: World, first: Sprite, second: Sprite | None, *, pixelPerfect: bool = False
) -> None:
    """Undoes the first sprite's move. With `pixelPerfect` it stops flush against the second."""
    if second and pixelPerfect:
        make_flush(first, second)
    else:
        step_back(first)


@effect("undoAll", quirks=Quirks(may_be_undefined=("notStype",)))
def undo_all(world: World, *, notStype: Targets = ()) -> None:
    """Undoes the moves of all sprites but those of exactly the types in `notStype`."""
    for kind in world.book.order:
        if kind not in notStype:
            for sprite in world.sprites(kind):
                step_back(sprite)


@effect("reverseDirection")
def reverse_direction(world: World, first: Sprite) -> None:
    """Turns the first sprite round."""
    first.orientation = -first.orientation


@effect("flipDirection")
def flip_direction(world: World, first: Sprite) -> None:
    """Gives the first sprite a random one of the four directions."""
    first.orientation = random_direction(world)


@effect("turnAround")
def turn_around(world: World, first: Sprite) -> None:
    """Undoes the first sprite's move, drops it by two steps and turns it round."""
    step_back(first)
    for _ in range(2):
        restart_clock(first, first.traits.cooldown)
        active_move(world, first, DOWN)
    first.orientation = -first.orientation


@effect("wrapAround")
def wrap_around(world: World, first: Sprite, *, offset: float = 0.0) -> None:
    """Moves the first sprite to the side of the screen that its orientation comes from."""
    facing, size = first.orientation, first.size
    if facing.x > 0 or facing.x < 0:
        x = trunc(offset * size.x if facing.x > 0 else world.screen.x - size.x * (1 + offset))
        first.position = Point(x, first.position.y)
    elif facing.y > 0 or facing.y < 0:
        y = trunc(offset * size.y if facing.y > 0 else world.screen.y - size.y * (1 + offset))
        first.position = Point(first.position.x, y)
    restart_clock(first)


@effect("bounceForward")
def bounce_forward(world: World, first: Sprite, second: Sprite) -> None:
    """The second sprite pushes the first, in the direction in which it has moved and at its speed."""
    moved, facing = heading(second), second.orientation
    # Quirk of BounceForward.execute: a component that goes against the pusher's orientation is turned round.
    direction = Vector(
        -moved.x if moved.x * facing.x < 0 else moved.x, -moved.y if moved.y * facing.y < 0 else moved.y
    )
    active_move(world, first, direction, second.speed)
    first.orientation = direction


@effect("pullWithIt")
def pull_with_it(world: World, first: Sprite, second: Sprite, *, pixelPerfect: bool = False) -> None:
    """The second sprite carries the first along, once a tick."""
    if first.pulled[world.line]:
        return
    first.pulled[world.line] = True
    scale = world.block if first.on_grid else _PIXELS_PER_PULL_IN_CONTINUOUS_SPACE
    shift(first, heading(second), trunc(second.speed * scale))
    if not first.on_grid:
        first.position = Point(first.position.x, second.position.y - second.size.y)
        first.orientation = Vector(first.orientation.x, 0.0)
    if pixelPerfect:
        first.position = second.position
        first.size = second.size


@effect("teleportToExit")
def teleport_to_exit(world: World, first: Sprite, second: Sprite) -> None:
    """Moves the first sprite to a random sprite of the second's `stype`. It dies if there is none."""
    if second.product == -1:
        warn(world)
    for kind in _exits(second.kind):
        if second.product == kind.id:
            _teleport(world, first, kind)


def _exits(portal: Kind) -> list[Kind]:
    return [kind for kind in dict.fromkeys((portal.stype, *portal.products)) if kind and kind.is_defined]


@staged
def _teleport(world: World, traveller: Sprite, exits: Kind) -> None:
    for door in world.sprites(exits):
        world.offer(door.id, door)
    chosen = world.pick("exit")
    if world.population(exits) == 0:
        kill(world, traveller)
    for door in world.sprites(exits):
        if door.id == chosen:
            traveller.position = door.position
            traveller.size = door.size
            restart_clock(traveller)
            if door.is_oriented:
                traveller.orientation = door.orientation


@effect("align")
def align_effect(world: World, first: Sprite, second: Sprite, *, orient: bool = True) -> None:
    """The first sprite takes the second's position and, with `orient`, its orientation."""
    if orient:
        first.orientation = second.orientation
    first.position = second.position


@effect("attractGaze")
def attract_gaze(
    world: World, first: Sprite, second: Sprite, *, prob: float = 1.0, align: bool = False
) -> None:
    """With chance `prob`, the first sprite takes the second's orientation, and with `align` its lane."""
    if first.is_oriented and second.is_oriented and world.flip("gaze", prob):
        first.orientation = second.orientation
        if align:
            if second.orientation == LEFT or second.orientation == RIGHT:
                first.position = Point(first.position.x, second.position.y)
            else:
                first.position = Point(second.position.x, first.position.y)


@effect("halfSpeed")
def half_speed(world: World, first: Sprite) -> None:
    """Halves the first sprite's speed."""
    first.speed *= 0.5


@effect("waterPhysics")
def water_physics(world: World, first: Sprite | None) -> None:
    """Sets the first sprite's gravity to 0.2 for good."""
    if first is None:
        world.fault("waterPhysics has no sprite to act on")
    else:
        first.gravity = 0.2


@effect("increaseSpeedToAll")
def increase_speed_to_all(world: World, *, stype: Target, value: float = 0.1) -> None:
    """Adds `value` to the speed of every sprite of the family `stype`."""
    for sprite in world.sprites(stype.family):
        sprite.speed += value


@effect("decreaseSpeedToAll")
def decrease_speed_to_all(world: World, *, stype: Target, value: float = 0.1) -> None:
    """Takes `value` from the speed of every sprite of the family `stype`, down to 0."""
    for sprite in world.sprites(stype.family):
        sprite.speed = max(sprite.speed - value, 0.0)


@effect("setSpeedForAll")
def set_speed_for_all(world: World, *, stype: Target, value: float = 0.0) -> None:
    """Sets the speed of every sprite of the family `stype`."""
    for sprite in world.sprites(stype.family):
        sprite.speed = value
