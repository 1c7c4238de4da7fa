"""Sprites that walk on solid ground."""

from counterplay.ir.language import Vector, staged
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import UP
from counterplay.mechanisms.physics import active_move, passive_move, restart_clock, shift, sign
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_WALKER = {"speed": 5.0, "max_speed": 5.0, "is_oriented": True, "walks": True}
_TAKE_OFF_PIXELS = 5


@staged
def thrust_upwards(world: World, me: Sprite) -> None:
    me.orientation = Vector(me.orientation.x, 0.0)
    active_move(world, me, Vector(0.0, -me.traits.jump_strength))


@staged
def jump(world: World, me: Sprite) -> None:
    thrust_upwards(world, me)
    restart_clock(me, me.traits.cooldown)
    shift(me, UP, _TAKE_OFF_PIXELS)


@sprite_class("Walker", **_WALKER)
def walker(world: World, me: Sprite, *, airsteering: bool = False) -> None:
    """Walks left or right at `max_speed`, and picks a side if it faces neither."""
    passive_move(world, me)
    if airsteering or me.position.x == me.last_position.x:
        side = sign(me.orientation.x)
        if side == 0:
            side = -1.0 if world.uniform("side", 2) == 0 else 1.0
        me.orientation = Vector(side, 0.0)
        active_move(world, me, Vector(side, 0.0), me.traits.max_speed)
    me.speed = me.traits.max_speed
    me.on_ground = False


@sprite_class("WalkerJumper", **_WALKER, jump_strength=1.0, airsteering=False)
def walker_jumper(world: World, me: Sprite, *, probability: float = 0.1) -> None:
    """Keeps its course, and jumps from the ground with chance `probability`."""
    passive_move(world, me)
    if me.on_ground and world.flip("jump", probability, seeded=False):
        jump(world, me)
    else:
        active_move(world, me, me.orientation)
    me.on_ground = False
