"""The classes that obey the action. All the avatars of a level obey the same one."""

from counterplay.ir.language import Vector, as_vector, staged, trunc
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import CONT, DIRECTIONS, GRAVITY, NONE, RIGHT, Kind, Offspring, Resource
from counterplay.mechanisms.python.life import book_of, create, fatal, may_create, stock
from counterplay.mechanisms.python.motion import (
    displacement,
    drift,
    falls,
    has_moved,
    move,
    prelude,
    push,
    shift,
    unit,
)
from counterplay.mechanisms.python.rulebook import is_oriented_class
from counterplay.mechanisms.sprites.controls import Keys
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_ARROWS = ("UP", "DOWN", "LEFT", "RIGHT")
_WALKING = {"is_avatar": True, "speed": 1.0, "actions": _ARROWS}
_ORIENTED = {**_WALKING, "orientation": RIGHT}
_ARMED = {**_ORIENTED, "actions": (*_ARROWS, "USE")}
_BROKEN = {**_ORIENTED, "quirks": Quirks(fatal="updated")}


@staged
def _walk(world: World, me: Sprite, direction: Vector) -> None:
    if falls(me) or not me.kind.on_grid:
        fatal(world, f"the avatar '{me.kind}' needs GridPhysics to move")
    else:
        move(world, me, direction)


@staged
def _obey(world: World, me: Sprite, keys: Keys) -> None:
    """Quirk of infer-vgdl's MovingAvatar.update: USE is a move by nothing, which restarts the cooldown."""
    if keys.direction != NONE or (book_of(world).defers and Keys(keys.action, ("USE",)).pressed("USE")):
        _walk(world, me, keys.direction)


@sprite_class(
    "InertialAvatar",
    **_ORIENTED,
    physicstype=CONT,
    summary="A MovingAvatar that also drifts along its orientation. It needs `physicstype=GridPhysics`.",
)
@sprite_class("MovingAvatar", **_WALKING)
def moving_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Walks in the direction pressed, without turning."""
    drift(world, me)
    _obey(world, me, keys)


@sprite_class("VerticalAvatar", **_WALKING | {"actions": ("UP", "DOWN")}, summary="Walks up and down.")
@sprite_class("HorizontalAvatar", **_WALKING | {"actions": ("LEFT", "RIGHT")})
def one_axis_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Walks left and right."""
    drift(world, me)
    if keys.direction != NONE:
        _walk(world, me, keys.direction)


@sprite_class("FlakAvatar", **_WALKING | {"actions": ("LEFT", "RIGHT", "USE")})
def flak_avatar(world: World, me: Sprite, keys: Keys, *, stype: Offspring | None = None) -> None:
    """Walks left and right, and creates `stype` where it stands."""
    one_axis_avatar(world, me, keys)
    if stype and keys.pressed("USE") and may_create(world, stype):
        create(world, stype, me.position)


@sprite_class("OrientedAvatar", **_ORIENTED)
def oriented_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Walks in the direction pressed. Its orientation becomes its move, in pixels."""
    # Quirk of OrientedAvatar.update: its passive move goes nowhere, but restarts the cooldown.
    drift(world, me, NONE)
    _obey(world, me, keys)
    if has_moved(me):
        me.orientation = as_vector(displacement(me))


@staged
def _shoot(world: World, me: Sprite, aims: tuple[Vector, ...], stype: Kind) -> None:
    for shot, aim in enumerate(aims):
        if may_create(world, stype):
            bullet = create(world, stype, trunc(as_vector(me.last_position) + aim * world.block), shot)
            if is_oriented_class(stype):
                bullet.orientation = aim


@staged
def _fire(world: World, me: Sprite, aims: tuple[Vector, ...], stype: Kind, ammo: str | None) -> None:
    if not ammo or me.resource[ammo] > 0:
        _shoot(world, me, aims, stype)
        if ammo:
            me.resource[ammo] -= 1


@sprite_class("ShootAvatar", **_ARMED)
def shoot_avatar(
    world: World, me: Sprite, keys: Keys, *, stype: Offspring | None = None, ammo: Resource | None = None
) -> None:
    """An OrientedAvatar that creates `stype` a cell ahead, for one unit of `ammo` if that is given."""
    oriented_avatar(world, me, keys)
    if stype and keys.pressed("USE"):
        aim = unit(me.orientation)
        _fire(world, me, (aim,), stype, ammo)


@sprite_class("ShootEverywhereAvatar", **_ARMED)
def shoot_everywhere_avatar(
    world: World, me: Sprite, keys: Keys, *, stype: Offspring | None = None, ammo: Resource | None = None
) -> None:
    """A ShootAvatar that shoots in all four directions at once."""
    oriented_avatar(world, me, keys)
    if stype and keys.pressed("USE"):
        _fire(world, me, DIRECTIONS, stype, ammo)


@sprite_class(
    "AimedFlakAvatar",
    is_avatar=True,
    actions=(*_ARROWS, "USE"),
    orientation=RIGHT,
    only_active=True,
    summary="An AimedAvatar that never moves.",
)
@sprite_class("AimedAvatar", **_ARMED | {"speed": 0.0})
def aimed_avatar(
    world: World, me: Sprite, keys: Keys, *, stype: Offspring | None = None, ammo: Resource | None = None
) -> None:
    """Ignores the action, and shoots in every tick, whatever its `ammo`."""
    drift(world, me)
    if stype:
        aim = unit(me.orientation)
        _shoot(world, me, (aim,), stype)
        if ammo and (me.has_ammo_entry or me.resource[ammo] != 0):
            me.resource[ammo] = stock(me, ammo) - 1


@sprite_class(
    "MarioAvatar",
    **_ORIENTED | {"actions": (*_ARROWS, "USE", "USE_RIGHT", "USE_LEFT")},
    opens_itself=True,
    physicstype=GRAVITY,
    strength=3.0,
)
def mario_avatar(
    world: World, me: Sprite, keys: Keys, *, jump_strength: float = 10.0, airsteering: bool = False
) -> None:
    """Runs at `strength` pixels a tick and jumps on USE, under gravity. Land it with `wallStop`."""
    if not falls(me):
        fatal(world, f"the MarioAvatar '{me.kind}' needs GravityPhysics")
        return
    force = NONE
    if airsteering or not me.is_airborne:
        jumps = keys.pressed("USE") or keys.pressed("USE_RIGHT") or keys.pressed("USE_LEFT")
        across = keys.direction.x * me.own["strength"] - me.orientation.x * me.speed / me.own["mass"]
        force = Vector(across, -jump_strength if jumps and not me.is_airborne else 0.0)
    push(world, me, force)
    me.is_airborne = True
    push(world, me, Vector(0.0, me.own["mass"]))
    prelude(me)
    shift(world, me, me.orientation, me.speed)


@sprite_class("NoisyRotatingFlippingAvatar", **_BROKEN)
@sprite_class("RotatingFlippingAvatar", **_BROKEN)
@sprite_class("RotatingAvatar", **_BROKEN)
def broken_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Fatal in the engine, so a level that needs one is refused."""
