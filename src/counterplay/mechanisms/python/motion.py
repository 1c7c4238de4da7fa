"""Moves on the grid and under gravity. Positions are whole pixels, and any fraction of a move is lost."""

from counterplay.ir.language import Point, Vector, as_vector, staged, trunc
from counterplay.mechanisms.kinds import CONT, GRAVITY, NONE, RIGHT
from counterplay.mechanisms.physics import length
from counterplay.mechanisms.python.life import book_of, fatal, is_killed
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_NOT_STILL = "has no speed, and so moves whole cells. To keep it still, hold its position or a speed of 0.001"
_MOST_PUSHERS, _LINKS_OF_A_DRIVE = 6, 3


@staged
def unit(vector: Vector) -> Vector:
    """Quirk of tools.unit_vector: no direction at all counts as RIGHT."""
    norm = length(vector)
    return RIGHT if norm == 0 else vector / norm


@staged
def displacement(sprite: Sprite) -> Point:
    return sprite.position - sprite.last_position


@staged
def has_moved(sprite: Sprite) -> bool:
    return sprite.position != sprite.last_position


@staged
def heading(sprite: Sprite) -> Vector:
    return unit(as_vector(displacement(sprite)))


@staged
def faces(world: World, sprite: Sprite) -> bool:
    """Whether it has an orientation. It is fatal to need one that is not there."""
    if not sprite.is_oriented:
        fatal(world, f"'{sprite.kind}' has no orientation")
    return sprite.is_oriented


@staged
def has(world: World, sprite: Sprite, parameter: str) -> bool:
    """As `faces`, for a speed or a strength."""
    if parameter in sprite.kind.lacks:
        fatal(world, f"'{sprite.kind}' has no {parameter}")
    return parameter not in sprite.kind.lacks


@staged
def turn(sprite: Sprite, direction: Vector) -> None:
    sprite.orientation = direction
    sprite.is_oriented = True


def falls(sprite: Sprite) -> bool:
    return sprite.kind.traits.physicstype == GRAVITY


@staged
def prelude(me: Sprite) -> None:
    me.last_position = me.position
    me.since_move += 1


@staged
def put(sprite: Sprite, position: Point, *, at_exit: bool = False) -> None:
    sprite.position = position
    sprite.has_shifted = True
    sprite.has_teleported = at_exit


@staged
def go_back(sprite: Sprite) -> None:
    sprite.position = sprite.last_position
    sprite.has_shifted = False
    sprite.has_teleported = False


@staged
def shift(world: World, sprite: Sprite, direction: Vector, pixels: float, is_forced: bool = False) -> None:
    """Go so many pixels along a direction, if the cooldown allows or the move is forced."""
    if sprite.kind.sprite_class.name == "Immutable":
        fatal(world, f"the Immutable '{sprite.kind}' is moved")
    elif is_forced or sprite.since_move >= sprite.own["cooldown"]:
        put(sprite, sprite.position + trunc(direction * pixels))
        sprite.since_move = 0


@staged
def set_velocity(sprite: Sprite, velocity: Vector) -> None:
    norm = length(velocity)
    sprite.speed = norm
    sprite.orientation = NONE if norm == 0 else velocity / norm


@staged
def push(world: World, sprite: Sprite, force: Vector) -> None:
    if sprite.own["mass"] == 0:
        fatal(world, f"'{sprite.kind}' has a mass of 0")
    elif faces(world, sprite) and has(world, sprite, "speed"):
        set_velocity(sprite, sprite.orientation * sprite.speed + force / sprite.own["mass"])


@staged
def pace(world: World, sprite: Sprite) -> float:
    """Cells to a move."""
    if "speed" not in sprite.kind.lacks:
        return sprite.speed
    world.misreads(sprite, "speed", 0.0, _NOT_STILL)
    return sprite.speed if sprite.speed != 0 else 1.0


@staged
def move(
    world: World, sprite: Sprite, direction: Vector, speed: float | None = None, is_forced: bool = False
) -> None:
    """At the sprite's own speed, unless one is given. Off the grid it is a push."""
    if falls(sprite) or not sprite.kind.on_grid:
        push(world, sprite, direction)
        return
    cells = pace(world, sprite) if speed is None else speed
    if (speed is None and "speed" in sprite.kind.lacks) or cells != 0:
        shift(world, sprite, direction, cells * world.block, is_forced)


@staged
def drift(world: World, me: Sprite, along: Vector | None = None) -> None:
    """The passive move, along the orientation unless another direction is given."""
    if me.is_oriented and not me.own["is_static"] and not me.own["only_active"]:
        if me.kind.traits.physicstype == CONT:
            fatal(world, f"'{me.kind}' moves under ContinuousPhysics")
        elif falls(me):
            push(world, me, Vector(0.0, me.own["mass"]))
        else:
            move(world, me, me.orientation if along is None else along)


@staged
def go_back_with_pushers(world: World, sprite: Sprite) -> None:
    go_back(sprite)
    if world.scene.is_before_pushes or not book_of(world).pushers[sprite.kind]:
        return
    link, links = sprite.pusher, 0
    while link >= 0 and links < _MOST_PUSHERS:
        following = -1
        for other in world.sprites(book_of(world).pushers[sprite.kind]):
            if other.id == link:
                go_back(other)
                following = other.pusher
        link, links = following, links + 1


@staged
def drive(world: World, sprite: Sprite) -> Point:
    """The displacement of the sprite at the head of its chain of pushers."""
    moved, link, links = displacement(sprite), sprite.pusher, 0
    while link >= 0 and links < _LINKS_OF_A_DRIVE:
        following = -1
        for other in world.sprites(book_of(world).pushers[sprite.kind]):
            if other.id == link:
                moved, following = displacement(other), other.pusher
        link, links = following, links + 1
    return moved


@staged
def step_back(world: World, first: Sprite, second: Sprite | None = None) -> None:
    """The dialect's `stepBack`. Quirk of infer-vgdl's: if the first has not moved, the second returns."""
    if not book_of(world).defers:
        go_back(first)
    elif not is_killed(first) and not (second is not None and is_killed(second)):
        if has_moved(first):
            go_back_with_pushers(world, first)
        elif second is not None:
            go_back_with_pushers(world, second)
