"""Effects that stop or reflect a sprite at a wall."""

import math

from counterplay.ir.language import Point, Vector, staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import UP, Kind
from counterplay.mechanisms.physics import active_move, centre, length, make_flush, sign, step_back, unit
from counterplay.mechanisms.state import ORIGIN, Sprite
from counterplay.mechanisms.world import World


@staged
def _keep(sprite: Sprite, component: float, along_x: bool) -> None:
    """Keep only one component of the velocity."""
    sprite.orientation = Vector(sign(component), 0.0) if along_x else Vector(0.0, sign(component))
    sprite.speed = max(sprite.speed * abs(component), sprite.gravity)


@effect("wallStop")
def wall_stop(world: World, first: Sprite, second: Sprite) -> None:
    """Stops the first sprite flush against the second, and lets it slide along it."""
    make_flush(first, second)
    apart = centre(first.position, first.size) - centre(second.position, second.size)
    along_x = not abs(apart.x) > abs(apart.y)
    _keep(first, first.orientation.x if along_x else first.orientation.y, along_x)


@staged
def _time_to_wall(start: int, extent: int, wall: int, thickness: int, velocity: float) -> float:
    gap = (
        start + extent - wall if velocity > 0 else wall + thickness - start if velocity < 0 else start - wall
    )
    return abs(abs(gap) / velocity)


@staged
def _classify(sprite: Sprite, corner: Point, size: Point) -> tuple[bool, bool]:
    """Whether a hit on a box is vertical, and whether it is horizontal. At a corner it is neither."""
    inset = sprite.position - corner
    spare = size - sprite.size
    if 0 <= inset.x <= spare.x:
        return True, False
    if 0 <= inset.y <= spare.y:
        return False, True
    velocity = sprite.orientation * sprite.speed
    time_x = _time_to_wall(sprite.last_position.x, sprite.size.x, corner.x, size.x, velocity.x)
    time_y = _time_to_wall(sprite.last_position.y, sprite.size.y, corner.y, size.y, velocity.y)
    return time_y < time_x, time_x < time_y


@staged
def _reflect(sprite: Sprite, corner: Point, size: Point) -> None:
    vertical, horizontal = _classify(sprite, corner, size)
    facing = sprite.orientation
    sprite.orientation = Vector(facing.x if vertical else -facing.x, facing.y if horizontal else -facing.y)
    step_back(sprite)


@staged
def _reverse(sprite: Sprite, corner: Point, size: Point) -> None:
    vertical, _ = _classify(sprite, corner, size)
    _keep(sprite, sprite.orientation.x if vertical else -sprite.orientation.x, True)
    step_back(sprite)


@staged
def merged_wall(world: World, sprite: Sprite, kinds: tuple[Kind, ...]) -> tuple[int, Point, Point]:
    """The one box that stands for all that a sprite touches, after its weight: 0 if it touches nothing."""
    hits, least = 0, math.inf
    first_corner = first_size = last_corner = last_size = near_corner = near_size = ORIGIN
    for wall in world.touching(sprite, sprite.position, sprite.size, kinds):
        if hits == 0:
            first_corner, first_size = wall.position, wall.size
        last_corner, last_size = wall.position, wall.size
        gap = length(
            centre(wall.last_position, wall.last_size) - centre(sprite.last_position, sprite.last_size)
        )
        if gap < least:
            least, near_corner, near_size = gap, wall.position, wall.size
        hits += 1
    apart = centre(first_corner, first_size) - centre(last_corner, last_size)
    if hits == 2 and apart.x == 0:
        return 2, Point(first_corner.x, min(first_corner.y, last_corner.y)), first_size * Point(1, 2)
    if hits == 2 and apart.y == 0:
        return 2, Point(min(first_corner.x, last_corner.x), first_corner.y), first_size * Point(2, 1)
    return min(hits, 1), near_corner, near_size


@effect("wallBounce", inBatch=True, batch=_reflect)
def wall_bounce(world: World, first: Sprite, second: Sprite) -> None:
    """Reflects the first sprite off all that it touches, and undoes their moves and its own."""
    if first.gravity > 0:
        active_move(world, first, UP)
    _reflect(first, second.position, second.size)
    step_back(second)


@effect("wallReverse", inBatch=True, batch=_reverse)
def wall_reverse(world: World, first: Sprite, second: Sprite) -> None:
    """As `wallBounce`, but the first sprite goes on only sideways."""
    _reverse(first, second.position, second.size)
    step_back(second)


@staged
def _time_to_nearer_side(start: int, extent: int, other: int, other_extent: int, velocity: float) -> float:
    return abs(min(abs(start - other - other_extent), abs(start + extent - other)) / velocity)


@effect("bounceDirection")
def bounce_direction(world: World, first: Sprite, second: Sprite, *, maxBounceAngleDeg: float = 60.0) -> None:
    """Sends the first sprite back at an angle that grows with its distance from the second's centre."""
    widest = maxBounceAngleDeg * (math.pi / 180)
    apart = centre(first.position, first.size) - centre(second.position, second.size)
    velocity, start = first.orientation * first.speed, first.last_position
    time_x = _time_to_nearer_side(start.x, first.size.x, second.position.x, second.size.x, velocity.x)
    time_y = _time_to_nearer_side(start.y, first.size.y, second.position.y, second.size.y, velocity.y)
    if time_y < time_x:
        angle = max(min(apart.x / (0.5 * second.size.x), 1.0), -1.0) * widest
        first.orientation = unit(
            Vector(math.sin(angle), -math.cos(angle) if apart.y < 0 else math.cos(angle))
        )
    elif time_x < time_y:
        angle = max(min(-apart.y / (0.5 * second.size.y), 1.0), -1.0) * widest
        first.orientation = unit(
            Vector(math.cos(angle) if apart.x > 0 else -math.cos(angle), -math.sin(angle))
        )
    else:
        first.orientation = Vector(-first.orientation.x, first.orientation.y)
