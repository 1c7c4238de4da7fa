"""The classes that obey no action."""

from typing import Any

from counterplay.ir.language import Point, Vector, lookup, operate, remainder, staged, trunc
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import (
    CONT,
    DIRECTIONS,
    LEFT,
    RIGHT,
    Offspring,
    Resource,
    Target,
    TypeInt,
)
from counterplay.mechanisms.physics import random_direction
from counterplay.mechanisms.python.life import book_of, expire, fatal, is_listed, kill, spawn
from counterplay.mechanisms.python.motion import displacement, drift, falls, move, prelude
from counterplay.mechanisms.python.rulebook import Count, members
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_FLYING = {"speed": 1.0, "orientation": RIGHT}
_NPC = {"speed": 1.0, "is_npc": True}
_FAR, _SHORTEST_PERIOD = 2**31 - 1, 1e-9


@sprite_class("Immovable", is_static=True, summary="Stays where it is, unless an effect moves it.")
@sprite_class("Portal", is_static=True, portal=True, summary="Its `stype` is the exit for `teleportToExit`.")
@sprite_class("Conveyor", is_static=True, orientation=RIGHT, strength=1.0, summary="An oriented Immovable.")
@sprite_class("OrientedSprite", orientation=RIGHT, summary="Moves a cell a tick along its orientation.")
@sprite_class("Missile", **_FLYING, summary="Flies along its orientation.")
@sprite_class("SpriteProducer", summary="Exactly a Passive.")
@sprite_class("VGDLSprite", summary="Exactly a Passive.")
@sprite_class("Passive")
def passive(world: World, me: Sprite) -> None:
    """Moves only if it has an orientation."""
    drift(world, me)


@sprite_class("RandomMissile", quirks=Quirks(fatal="created"))
@sprite_class("ErraticMissile", quirks=Quirks(fatal="created"))
@sprite_class("AStarChaser", quirks=Quirks(fatal="updated"))
def broken(world: World, me: Sprite) -> None:
    """Fatal in the engine, so a level that needs one is refused."""


@staged
def stand(world: World, me: Sprite) -> None:
    """With no prelude, its last position is its birthplace. That differs only once a rule has moved it."""
    if me.kind not in book_of(world).displaced:
        me.last_position = me.position


@sprite_class("ResourcePack", is_resource=True, is_static=True, res_type="", summary="A still Resource.")
@sprite_class("Resource", is_resource=True, res_type="")
def resource(world: World, me: Sprite, *, res_type: Resource, value: int = 1, limit: TypeInt = 2) -> None:
    """Gives `value` of `res_type`, by default its own name. If `limit` is written, no one can hold more."""
    drift(world, me)


@sprite_class(
    "OrientedFlicker", expires=True, orientation=RIGHT, speed=0.0, summary="A Flicker with an orientation."
)
@sprite_class("Flicker", expires=True)
def flicker(world: World, me: Sprite, *, limit: Count = 1) -> None:
    """Expires in update `limit`."""
    drift(world, me)
    me.age += 1
    if me.age >= limit:
        expire(world, me)


@sprite_class("Spreader", expires=True)
def spreader(
    world: World, me: Sprite, *, limit: Count = 1, spreadprob: float = 1.0, name: Offspring | None = None
) -> None:
    """A Flicker that, in its second update, spawns `name` on each side with chance `spreadprob`."""
    flicker(world, me, limit=limit)
    if me.age == 2:
        for side, direction in enumerate(DIRECTIONS):
            if world.flip(f"spread{side}", spreadprob):
                spawn(world, name, me.last_position + trunc(direction) * world.cell, side)


def _period(cooldown: Any) -> Any:
    """A divisor that is known to be positive."""
    if isinstance(cooldown, int | float):
        return abs(cooldown) or 1
    return operate("max", cooldown, _SHORTEST_PERIOD)


@staged
def _produce(world: World, me: Sprite, stype: Offspring | None, prob: float, total: float) -> None:
    if me.own["cooldown"] == 0 or (prob == 0 and not book_of(world).defers):
        fatal(world, f"the spawner '{me.kind}' has a cooldown or a prob of 0")
    # The engine's clock has already gone on to this tick.
    elif remainder(world.time + 1, _period(me.own["cooldown"])) == 0 and world.flip("spawn", prob):
        spawn(world, stype, me.position)
        me.spawned += 1
    if total != 0 and me.spawned >= total:
        with world.within(living=(me,)):
            kill(world, me)


@sprite_class("SpawnPoint", opens_itself=True, is_static=True, cooldown=1, shape="ring")
def spawn_point(
    world: World, me: Sprite, *, stype: Offspring | None = None, prob: float = 1.0, total: Count = 0
) -> None:
    """When the time is a multiple of `cooldown`, spawns `stype` with chance `prob`. Dies after `total`."""
    stand(world, me)
    _produce(world, me, stype, prob, total)


@sprite_class("Bomber", **_FLYING, cooldown=1, is_npc=True)
def bomber(
    world: World, me: Sprite, *, stype: Offspring | None = None, prob: float = 1.0, total: Count = 0
) -> None:
    """A Missile that then spawns as a SpawnPoint does. One `cooldown` serves both."""
    drift(world, me)
    _produce(world, me, stype, prob, total)


@sprite_class(
    "RandomInertial",
    **_NPC,
    orientation=RIGHT,
    physicstype=CONT,
    summary="An oriented RandomNPC, which needs another `physicstype` than its own.",
)
@sprite_class("RandomNPC", **_NPC)
def random_npc(world: World, me: Sprite) -> None:
    """Steps in a random direction."""
    drift(world, me)
    move(world, me, random_direction(world))


@staged
def _distance(one: Point, other: Point) -> int:
    gap = abs(one - other)
    return gap.x + gap.y


@staged
def _closes_in(me: Sprite, other: Sprite, step: Point) -> bool:
    """Whether a step of one pixel shortens the distance. If not, it lengthens it."""
    own, theirs = (me.position.x, other.position.x) if step.x else (me.position.y, other.position.y)
    return own < theirs if step.x + step.y > 0 else own > theirs


@sprite_class("Fleeing", **_NPC, fleeing=True, summary="A Chaser that runs away.")
@sprite_class("Chaser", **_NPC)
def chaser(world: World, me: Sprite, *, stype: Target | None = None, fleeing: bool = False) -> None:
    """Steps towards a nearest `stype`, whatever is in the way, or at random if no step leads there."""
    if falls(me) or not me.kind.on_grid:
        fatal(world, f"the chaser '{me.kind}' needs GridPhysics")
        return
    drift(world, me)
    least = _FAR
    for other in world.sprites(members(stype)):
        if is_listed(world, other):
            least = min(least, _distance(me.position, other.position))
    for other in world.sprites(members(stype)):
        if is_listed(world, other) and _distance(me.position, other.position) == least:
            for index, direction in enumerate(DIRECTIONS):
                closes_in = _closes_in(me, other, trunc(direction))
                if not closes_in if fleeing else closes_in:
                    world.offer(index)
    if least == _FAR or (least == 0 and not fleeing):
        for index in range(len(DIRECTIONS)):
            world.offer(index)
    move(world, me, lookup("compass", DIRECTIONS, world.pick("direction")))


@sprite_class("Walker", **_FLYING, opens_itself=True, is_npc=True)
def walker(world: World, me: Sprite, *, airsteering: bool = False) -> None:
    """A Missile that first takes a step sideways, if it made none in the last tick or has `airsteering`."""
    if airsteering or displacement(me).x == 0:
        if me.orientation.x == 0:
            side = lookup("side", (LEFT, RIGHT), world.uniform("direction", 2, labels=("LEFT", "RIGHT")))
        else:
            side = RIGHT if me.orientation.x > 0 else LEFT
        move(world, me, side)
    prelude(me)
    drift(world, me)


@sprite_class("WalkJumper", **_FLYING, opens_itself=True, is_npc=True, strength=10.0)
def walk_jumper(world: World, me: Sprite, *, airsteering: bool = False, prob: float = 0.1) -> None:
    """A Walker that, if it made no step sideways, jumps by `strength` with the chance 1 - `prob`."""
    if displacement(me).x == 0 and world.flip("jump", 1 - prob):
        move(world, me, Vector(0.0, -me.own["strength"]))
    walker(world, me, airsteering=airsteering)
