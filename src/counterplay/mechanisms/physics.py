"""Moves on the grid and in continuous space. Positions are whole pixels in both."""

import math
from typing import cast

from counterplay.ir.language import Point, Vector, as_vector, lookup, overlap, quotient, single, staged, trunc
from counterplay.mechanisms.kinds import COMPASS, DIRECTIONS, NONE
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_FOR_EVER = 2**29
"""More updates than a game has, and few enough that three times as many fit in an int."""
_NOT_STILL = "takes a speed of 0 for 1, as in GVGAI. To keep it still, hold its position or a speed of 0.001"


@staged
def length(vector: Vector) -> float:
    return math.sqrt(vector.x * vector.x + vector.y * vector.y)


@staged
def unit(vector: Vector) -> Vector:
    norm = length(vector)
    return NONE if norm == 0 else vector / norm


@staged
def sign(number: float) -> float:
    return 1.0 if number > 0 else -1.0 if number < 0 else 0.0


def measured(sprite: Sprite, point: Point) -> Point:
    """The point, as reals in a game whose ints could overflow."""
    return cast(Point, as_vector(point)) if sprite.kind.may_overflow else point


@staged
def heading(sprite: Sprite) -> Vector:
    """The direction in which the sprite has moved in this tick."""
    return unit(as_vector(measured(sprite, sprite.position) - measured(sprite, sprite.last_position)))


@staged
def centre(corner: Point, size: Point) -> Vector:
    return as_vector(corner) + as_vector(size) * 0.5


@staged
def overlapping(first: Sprite, second: Sprite) -> bool:
    """Whether two sprites share a positive area."""
    return overlap(first.position, first.size, second.position, second.size)


@staged
def is_empty(sprite: Sprite) -> bool:
    return sprite.size.x <= 0 or sprite.size.y <= 0


@staged
def has_vacated(sprite: Sprite) -> bool:
    return not overlap(sprite.position, sprite.size, sprite.last_position, sprite.last_size)


@staged
def distance(measurer: Sprite, start: Point, end: Point) -> float:
    if not measurer.on_grid:
        return length(as_vector(measured(measurer, start) - measured(measurer, end)))
    gap = abs(measured(measurer, start) - measured(measurer, end))
    return gap.x + gap.y


@staged
def random_direction(world: World, label: str = "direction") -> Vector:
    """One of the four directions, each as likely. Give each draw of a mechanism its own `label`."""
    return lookup("compass", DIRECTIONS, world.uniform(label, 4, labels=COMPASS))


@staged
def step_back(sprite: Sprite) -> None:
    sprite.position = sprite.last_position
    sprite.size = sprite.last_size


@staged
def begin_update(world: World, me: Sprite) -> None:
    me.last_position = me.position
    me.last_size = me.size
    me.since_move += 1
    if me.traits.orientedImg:
        facing = me.orientation
        if facing.x * facing.y != 0 or abs(facing.x + facing.y) != 1:
            world.fault(f"'{me.kind}' has an orientedImg but faces none of the four directions")


@staged
def _head_start(sprite: Sprite) -> int:
    """`since_move` is never negative, so a negative `lastmove` is added to the first wait."""
    return -max(min(sprite.traits.lastmove, 0), -_FOR_EVER)


@staged
def _has_waited(sprite: Sprite) -> bool:
    if sprite.traits.lastmove > _FOR_EVER:
        # Such a clock can wrap round, which the passes take to be impossible where they see `>=`.
        return sprite.since_move > sprite.traits.cooldown - 1
    return sprite.since_move >= min(sprite.traits.cooldown, 2 * _FOR_EVER) + _head_start(sprite)


@staged
def restart_clock(sprite: Sprite, updates: int = 0) -> None:
    sprite.since_move = min(updates, 2 * _FOR_EVER) + _head_start(sprite)


@staged
def _stretch(sprite: Sprite, stride: Point) -> None:
    """Quirk of VGDLSprite._updatePos: where a corner stops at the end of the range of ints, the box's far
    side goes on.
    """
    size, lost = sprite.size, stride - (sprite.position + stride - sprite.position)
    sprite.size = size + Point(lost.x if size.x >= 0 else 0, lost.y if size.y >= 0 else 0)


@staged
def shift(sprite: Sprite, direction: Vector, pixels: int) -> bool:
    """Move whole pixels along a direction, if the cooldown allows."""
    step = pixels if pixels != 0 else trunc(sprite.speed)
    moves = _has_waited(sprite) and step != 0 and direction != NONE
    if moves:
        if sprite.kind.may_overflow:
            _stretch(sprite, trunc(direction * step))
        sprite.position += trunc(direction * step)
        restart_clock(sprite)
    return moves


@staged
def push(sprite: Sprite, force: Vector, speed: float | None = None) -> None:
    """Change a continuous sprite's velocity.

    Quirk of ContinuousPhysics.activeMovement: the mass is rounded to 32 bits here.
    """
    current = sprite.speed if speed is None or speed == 0 or speed == -1 else speed
    velocity = force / single(sprite.traits.mass) + sprite.orientation * current
    norm = length(velocity)
    sprite.orientation = NONE if norm == 0 else velocity / norm
    sprite.speed = norm if sprite.traits.max_speed == -1 else min(norm, sprite.traits.max_speed)


@staged
def active_move(world: World, sprite: Sprite, direction: Vector, speed: float | None = None) -> bool:
    """Move by choice, at the sprite's own speed unless one is given. True if it moved on the grid."""
    if not sprite.on_grid:
        push(sprite, direction, speed)
        return False
    if sprite.traits.stationary or direction == NONE:
        return False
    if sprite.traits.rotateInPlace and sprite.is_oriented and sprite.orientation != direction:
        sprite.orientation = direction
        return False
    if speed is None:
        # Quirk of GridPhysics.activeMovement: a speed of 0 moves a whole cell.
        world.misreads(sprite, "speed", 0.0, _NOT_STILL)
        cells = sprite.speed if sprite.speed != 0 else 1.0
    else:
        cells = speed if speed != 0 else sprite.speed if sprite.speed > 0 else 1.0
    return shift(sprite, direction, trunc(cells * world.block))


@staged
def passive_move(world: World, me: Sprite) -> None:
    """Keep going. Quirk of GridPhysics.passiveMovement: a new sprite stands still in its first update."""
    if me.traits.is_static or me.traits.only_active:
        return
    if me.is_new:
        me.is_new = False
    elif me.on_grid:
        if me.is_oriented and me.speed != 0:
            cells = 1.0 if me.speed == -1 else me.speed
            shift(me, me.orientation, trunc(cells * world.block))
    elif me.speed != 0:
        shift(me, me.orientation, trunc(me.speed))
        if me.gravity > 0 and me.traits.mass > 0 and not me.on_ground:
            push(me, Vector(0.0, me.gravity * me.traits.mass))
        me.speed *= 1 - me.traits.friction


@staged
def falls_onto(upper: Sprite, lower: Sprite) -> bool:
    """Whether `upper` came down in this tick, from above the other's top."""
    return (
        lower.last_position.y > measured(upper, upper.last_position).y + quotient(upper.size.y, 2)
        and upper.position.y > upper.last_position.y
    )


@staged
def make_flush(first: Sprite, second: Sprite) -> None:
    """Put `first` against the side of `second` that it came from."""
    moved = centre(first.position, first.size) - centre(first.last_position, first.last_size)
    if moved.x != 0 and moved.y == 0:
        x = second.position.x - first.size.x if moved.x > 0 else second.position.x + second.size.x
        first.position = Point(x, first.position.y)
    elif moved.y != 0 and moved.x == 0:
        y = second.position.y - first.size.y if moved.y > 0 else second.position.y + second.size.y
        first.position = Point(first.position.x, y)
    else:
        step_back(first)
