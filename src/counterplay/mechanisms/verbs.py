"""What users' own mechanisms do to the world. Each verb means what it does in the game's dialect."""

from typing import Any, cast

from counterplay.ir.language import Point, Vector, staged
from counterplay.mechanisms import life, physics
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.python import life as python_life
from counterplay.mechanisms.python import motion
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World


def _is_python(world: World) -> bool:
    return world.book.game.python is not None


@staged
def kill(world: World, sprite: Sprite) -> None:
    """Kill a sprite, as `killSprite` does. One that is dead stays so."""
    if not _is_python(world):
        life.kill(world, sprite)
    elif sprite.alive:
        python_life.kill(world, sprite)


@staged
def spawn(world: World, kind: Kind, position: Point, occurrence: int = 0) -> None:
    """Create a sprite at a pixel. Give each birth in one call of a mechanism its own `occurrence`."""
    if _is_python(world):
        python_life.spawn(world, kind, position, occurrence)
    else:
        life.try_create(world, kind, position, occurrence)


@staged
def move(world: World, sprite: Sprite, direction: Vector, speed: float | None = None) -> None:
    """Move a sprite if its cooldown allows, by its own speed or by `speed` cells."""
    if _is_python(world):
        motion.move(world, sprite, direction, speed)
    else:
        physics.active_move(world, sprite, direction, speed)


@staged
def drift(world: World, me: Sprite) -> None:
    """Move a sprite along its orientation, as a Missile moves in its update."""
    if _is_python(world):
        motion.drift(world, me)
    else:
        physics.passive_move(world, me)


@staged
def step_back(world: World, sprite: Sprite) -> None:
    """Undo the move that a sprite has made in this tick."""
    if _is_python(world):
        motion.go_back(sprite)
    else:
        physics.step_back(sprite)


@staged
def change_resource(world: World, sprite: Sprite, resource: str, amount: int) -> None:
    """Add to a sprite's stock of a resource, as `changeResource` does."""
    if _is_python(world):
        python_life.change_resource(world, sprite, resource, amount)
    elif sprite.resource[resource] + amount <= world.book.limit_of(resource):
        sprite.resource[resource] = max(sprite.resource[resource] + amount, 0)


@staged
def count(world: World, kind: Kind) -> int:
    """How many sprites of a type, or of the types below it, are alive."""
    found = 0
    for sprite in sprites_of(world, kind):
        found += 1 if is_alive(sprite) else 0
    return found


@staged
def is_alive(sprite: Sprite) -> bool:
    """Whether a sprite is in the game, and has not been killed in this tick."""
    return sprite.alive and sprite.present and not sprite.is_queued


def sprites_of(world: World, kind: Kind) -> Any:
    """For a `for` loop: the sprites of a type, or of the types below it, with those killed in this tick."""
    return cast(Any, world.sprites(kind.family))
