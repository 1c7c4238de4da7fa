"""Avatars that move along the four directions."""

from counterplay.mechanisms.declarations import avatar
from counterplay.mechanisms.kinds import NONE, Brood, Offspring, Resource, Resources
from counterplay.mechanisms.life import create, may_create, try_create
from counterplay.mechanisms.physics import has_vacated, passive_move, unit
from counterplay.mechanisms.sprites.controls import (
    ARROWS,
    ORIENTED,
    Keys,
    drift,
    fire,
    is_loaded,
    shoot,
    walk,
    walk_and_face,
)
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_WEAPON_KEYS = ("LEFT", "UP", "RIGHT", "DOWN", "USE")


@avatar("NullAvatar", "NIL", summary="Does nothing.")
@avatar("VerticalAvatar", "UP DOWN", summary="Walks up and down.")
@avatar("HorizontalAvatar", "LEFT RIGHT", summary="Walks left and right.")
@avatar("MovingAvatar", ARROWS)
def moving_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Walks in the direction pressed, without turning."""
    walk(world, me, keys.direction)


@avatar("FlakAvatar", "USE LEFT RIGHT")
def flak_avatar(
    world: World,
    me: Sprite,
    keys: Keys,
    *,
    stype: Offspring,
    ammo: Resource | None = None,
    minAmmo: int = -1,
    ammoCost: int = 1,
) -> None:
    """Walks left and right, and creates `stype` where it stands while it has more than `minAmmo`."""
    walk(world, me, keys.direction)
    is_armed = ammo is None or me.resource[ammo] > max(minAmmo, 0)
    if keys.pressed("USE") and is_armed and may_create(world, stype):
        create(world, stype, me.position)
        if ammo is not None:
            me.resource[ammo] -= ammoCost


@avatar("OrientedAvatar", ARROWS, **ORIENTED)
def oriented_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Spends a tick turning to the direction pressed, and walks if it already faces it."""
    walk_and_face(world, me, keys.direction)


@avatar("ShootAvatar", f"USE {ARROWS}", **ORIENTED)
def shoot_avatar(world: World, me: Sprite, keys: Keys, *, stype: Brood, ammo: Resources = ()) -> None:
    """An OrientedAvatar that creates the first of `stype` that it has `ammo` for, one step ahead."""
    walk_and_face(world, me, keys.direction)
    if keys.pressed("USE"):
        fire(world, me, unit(me.orientation), stype, ammo)


@avatar("ShootOnlyAvatar", " ".join(_WEAPON_KEYS), **ORIENTED)
def shoot_only_avatar(world: World, me: Sprite, keys: Keys, *, stype: Brood, ammo: Resources = ()) -> None:
    """Never walks. Each action shoots its own entry of `stype`."""
    drift(world, me)
    for weapon in range(min(len(stype), len(_WEAPON_KEYS))):
        if keys.pressed(_WEAPON_KEYS[weapon]) and is_loaded(me, weapon, ammo):
            shoot(world, me, unit(me.orientation), weapon, stype, ammo, 0)


@avatar("MissileAvatar", ARROWS, **ORIENTED)
def missile_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Flies along its orientation, whatever is pressed."""
    passive_move(world, me)


@avatar("OngoingAvatar", ARROWS, **ORIENTED)
def ongoing_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Keeps moving, and turns at once to the direction pressed."""
    if me.is_oriented and keys.direction != NONE:
        me.orientation = keys.direction
    passive_move(world, me)


@avatar("OngoingShootAvatar", f"USE {ARROWS}", **ORIENTED)
def ongoing_shoot_avatar(world: World, me: Sprite, keys: Keys, *, stype: Brood, ammo: Resources = ()) -> None:
    """An OngoingAvatar that shoots as a ShootAvatar does."""
    ongoing_avatar(world, me, keys)
    if keys.pressed("USE"):
        fire(world, me, unit(me.orientation), stype, ammo)


@avatar("OngoingTurningAvatar", ARROWS, **ORIENTED)
def ongoing_turning_avatar(
    world: World, me: Sprite, keys: Keys, *, spawnBehind: Offspring | None = None
) -> None:
    """An OngoingAvatar that cannot reverse, and leaves a trail of `spawnBehind`."""
    turn = keys.direction
    if me.is_oriented and turn != NONE and turn.x * me.orientation.x + turn.y * me.orientation.y == 0:
        me.orientation = turn
    passive_move(world, me)
    if has_vacated(me):
        # Quirk of OngoingTurningAvatar.copyTo: it forgets the trail's type, which leaves type 0.
        if spawnBehind is None or me.is_copy:
            try_create(world, world.book.kind("wall"), me.last_position)
        else:
            try_create(world, spawnBehind, me.last_position)
