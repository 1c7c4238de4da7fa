"""What avatars share: reading the action, walking and shooting."""

from dataclasses import dataclass
from typing import Any

from counterplay.ir.language import Vector, as_vector, lookup, operate, staged, trunc
from counterplay.mechanisms.kinds import ACTIONS, DOWN, LEFT, NONE, RIGHT, SINGLE_KEYS, UP, Kind
from counterplay.mechanisms.life import create, may_create
from counterplay.mechanisms.physics import active_move, heading, passive_move
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

ORIENTED = {"orientation": RIGHT, "is_oriented": True, "rotateInPlace": True}
ARROWS = "LEFT RIGHT DOWN UP"
_ARROW_DIRECTIONS = {"UP": UP, "LEFT": LEFT, "DOWN": DOWN, "RIGHT": RIGHT}
_ARROW_DIRECTIONS |= {"USE_RIGHT": RIGHT, "USE_LEFT": LEFT}


@dataclass(frozen=True)
class Keys:
    """A player's action, as one avatar class sees it: an action that it lacks is NIL."""

    action: int
    available: tuple[str, ...]

    @property
    def direction(self) -> Vector:
        """That of the arrow pressed, or (0, 0)."""
        names = SINGLE_KEYS if set(self.available) <= set(SINGLE_KEYS) else ACTIONS
        table = [_ARROW_DIRECTIONS.get(name, NONE) if name in self.available else NONE for name in names]
        return lookup("arrow", table, self.action, names)

    @property
    def played(self) -> int:
        kept = (*self.available, "ESCAPE")
        return lookup(
            "played", [code if name in kept else 0 for code, name in enumerate(ACTIONS)], self.action
        )

    def pressed(self, name: str) -> Any:
        """Whether the action is this one, such as `USE`."""
        return name in (*self.available, "ESCAPE") and operate("eq", self.action, ACTIONS.index(name))


@staged
def drift(world: World, me: Sprite) -> None:
    if not me.on_grid:
        passive_move(world, me)


@staged
def walk(world: World, me: Sprite, direction: Vector) -> bool:
    drift(world, me)
    return active_move(world, me, direction)


@staged
def walk_and_face(world: World, me: Sprite, direction: Vector) -> None:
    if walk(world, me, direction):
        me.orientation = heading(me)


@staged
def is_loaded(me: Sprite, weapon: int, ammo: tuple[str, ...]) -> bool:
    return weapon >= len(ammo) or me.resource[ammo[weapon]] > 0


@staged
def shoot(
    world: World,
    me: Sprite,
    aim: Vector,
    weapon: int,
    stype: tuple[Kind, ...],
    ammo: tuple[str, ...],
    shot: int,
) -> None:
    if may_create(world, stype[weapon]):
        bullet = create(world, stype[weapon], trunc(as_vector(me.position) + aim * me.last_size), shot)
        if bullet.traits.is_oriented:
            bullet.orientation = aim
        if weapon < len(ammo):
            me.resource[ammo[weapon]] = max(me.resource[ammo[weapon]] - 1, 0)


@staged
def fire(
    world: World, me: Sprite, aim: Vector, stype: tuple[Kind, ...], ammo: tuple[str, ...], shot: int = 0
) -> None:
    """Shoot the first loaded weapon.

    Quirk of ShootAvatar.updateUse: if that is refused, no other is tried.
    """
    for weapon in range(len(stype)):
        if is_loaded(me, weapon, ammo):
            shoot(world, me, aim, weapon, stype, ammo, shot)
            return
