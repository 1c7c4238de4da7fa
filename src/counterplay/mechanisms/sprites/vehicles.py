"""Avatars meant for continuous physics: those with angles, and those that jump."""

import math

from counterplay.ir.language import Point, Vector, staged, trunc
from counterplay.mechanisms.declarations import avatar
from counterplay.mechanisms.kinds import DOWN, NONE, RIGHT, Brood, Resources
from counterplay.mechanisms.life import try_create
from counterplay.mechanisms.physics import active_move, unit
from counterplay.mechanisms.sprites.controls import ARROWS, ORIENTED, Keys, drift, fire, walk, walk_and_face
from counterplay.mechanisms.sprites.walkers import jump, thrust_upwards
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_LANDER = {**ORIENTED, "orientation": NONE, "speed": 5.0}
_PLATFORMER = {"jump_strength": 10.0, "max_speed": 30.0, "walks": True}
_CAR_SPEED = 5.0
_TICKS_BETWEEN_CASTS = 5


@staged
def _along(angle: float) -> Vector:
    return Vector(math.cos(angle), math.sin(angle))


@staged
def _steer(me: Sprite, keys: Keys, angle: float) -> None:
    if keys.pressed("LEFT"):
        me.rotation -= angle
    if keys.pressed("RIGHT"):
        me.rotation += angle


@staged
def _throttle(world: World, me: Sprite, keys: Keys) -> None:
    if keys.pressed("UP") or keys.pressed("DOWN"):
        active_move(world, me, _along(me.rotation if keys.pressed("UP") else me.rotation + math.pi))


@avatar("AimedAvatar", "USE DOWN UP", **ORIENTED, speed=0.0, stationary=True)
def aimed_avatar(
    world: World, me: Sprite, keys: Keys, *, stype: Brood, ammo: Resources = (), angle_diff: float = 0.15
) -> None:
    """Turns its aim by `angle_diff` with UP and DOWN, and fires twice on USE."""
    walk_and_face(world, me, keys.direction)
    if keys.pressed("USE"):
        for shot in range(2):
            fire(world, me, unit(me.orientation), stype, ammo, shot)
    turn = _along(-angle_diff if keys.pressed("UP") else angle_diff if keys.pressed("DOWN") else 0.0)
    aim = me.orientation
    me.orientation = Vector(aim.x * turn.x - aim.y * turn.y, aim.x * turn.y + aim.y * turn.x)
    me.rotation = math.atan2(me.orientation.y, me.orientation.x)
    _throttle(world, me, keys)


@avatar("BirdAvatar", "USE", **ORIENTED, jump_strength=10.0)
def bird_avatar(world: World, me: Sprite, keys: Keys) -> None:
    """Flies to the right, and flaps upwards on USE."""
    walk(world, me, NONE)
    tailwind = RIGHT if abs(me.orientation.x) < 0.5 else NONE
    if keys.pressed("USE"):
        thrust_upwards(world, me)
    active_move(world, me, tailwind)
    me.rotation = math.atan2(me.orientation.y, me.orientation.x)


@avatar("CarAvatar", ARROWS, **ORIENTED, speed=0.0, facing=0.0)
def car_avatar(world: World, me: Sprite, keys: Keys, *, angle_diff: float = 0.15) -> None:
    """Never stops. LEFT and RIGHT steer; UP and DOWN choose forward and reverse."""
    drift(world, me)
    _steer(me, keys, angle_diff)
    if keys.pressed("UP"):
        me.facing = 0.0
    if keys.pressed("DOWN"):
        me.facing = 1.0
    active_move(world, me, _along(me.rotation + me.facing * math.pi), _CAR_SPEED)


@avatar("LanderAvatar", ARROWS, **_LANDER)
def lander_avatar(world: World, me: Sprite, keys: Keys, *, angle_diff: float = 0.3) -> None:
    """LEFT and RIGHT steer; UP thrusts."""
    drift(world, me)
    _steer(me, keys, angle_diff)
    if keys.pressed("UP"):
        active_move(world, me, _along(me.rotation))


@avatar("SpaceshipAvatar", f"USE {ARROWS}", **_LANDER)
def spaceship_avatar(
    world: World, me: Sprite, keys: Keys, *, stype: Brood, ammo: Resources = (), angle_diff: float = 0.3
) -> None:
    """A LanderAvatar that also thrusts backwards, and fires twice on USE."""
    drift(world, me)
    if keys.pressed("USE"):
        for shot in range(2):
            fire(world, me, _along(me.rotation), stype, ammo, shot)
    _steer(me, keys, angle_diff)
    _throttle(world, me, keys)


@staged
def _run_and_jump(
    world: World, me: Sprite, keys: Keys, on_ground_factor: float, in_air_divisor: float
) -> None:
    drift(world, me)
    direction = keys.direction
    if direction != NONE:
        sideways = direction.x * on_ground_factor if me.on_ground else direction.x / in_air_divisor
        active_move(world, me, Vector(sideways, direction.y))
    if keys.pressed("USE") and me.on_ground:
        jump(world, me)
    me.on_ground = False


@avatar("PlatformerAvatar", "LEFT RIGHT USE", **_PLATFORMER)
def platformer_avatar(
    world: World,
    me: Sprite,
    keys: Keys,
    *,
    ground_speedup_factor: float = 1.0,
    air_slowdown_factor: float = 2.0,
) -> None:
    """Runs left and right, and jumps from solid ground on USE."""
    _run_and_jump(world, me, keys, ground_speedup_factor, air_slowdown_factor)


@avatar("WizardAvatar", "LEFT RIGHT USE UP", **_PLATFORMER, speed=0.0, facing_dir=RIGHT, last_block_time=0)
def wizard_avatar(
    world: World,
    me: Sprite,
    keys: Keys,
    *,
    stype: Brood,
    ground_speedup_factor: float = 1.0,
    air_slowdown_factor: float = 2.0,
) -> None:
    """A PlatformerAvatar that creates every type of `stype` ahead of itself on UP."""
    _run_and_jump(world, me, keys, ground_speedup_factor, air_slowdown_factor)
    if keys.pressed("UP") and world.time >= me.last_cast + _TICKS_BETWEEN_CASTS:
        active_move(world, me, DOWN)
        ahead = me.facing_direction * me.last_size
        spot = Point(trunc(me.position.x + ahead.x * 1.2), trunc(me.position.y + ahead.y))
        for index, kind in enumerate(stype):
            try_create(world, kind, spot, index)
        me.last_cast = world.time
    if keys.pressed("LEFT") or keys.pressed("RIGHT"):
        me.facing_direction = keys.direction
