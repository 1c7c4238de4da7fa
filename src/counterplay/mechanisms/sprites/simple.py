"""Sprites that make no decisions."""

from counterplay.ir.language import as_vector, staged, trunc
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import DIRECTIONS, NIL, Offspring, Resource, Target, TypeInt
from counterplay.mechanisms.life import kill, try_create
from counterplay.mechanisms.physics import passive_move, random_direction
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks


@sprite_class("Immovable", is_static=True, summary="Stays where it is, unless an effect moves it.")
@sprite_class("Door", is_static=True, portal=True, summary="An Immovable that agents see as a portal.")
@sprite_class(
    "Conveyor", is_static=True, is_oriented=True, jump_strength=1.0, summary="An oriented Immovable."
)
@sprite_class("Missile", speed=1.0, is_oriented=True, summary="Flies along its orientation.")
@sprite_class("ErraticMissile", speed=1.0, is_oriented=True, summary="Exactly a Missile.")
@sprite_class("SpriteProducer", summary="Exactly a Passive.")
@sprite_class("Passive")
def base_update(world: World, me: Sprite) -> None:
    """Moves only if it has a speed and an orientation. Dies when its `timeToLive` has run out."""
    passive_move(world, me)
    if me.traits.timeToLive >= 0:
        if me.time_to_live > 0:
            me.time_to_live -= 1
        elif me.time_to_live == 0:
            kill(world, me)


@sprite_class("Portal", is_static=True, portal=True)
def portal(world: World, me: Sprite, *, stype: Target) -> None:
    """An Immovable whose `stype` is the exit for `teleportToExit`."""
    base_update(world, me)


@sprite_class(
    "Resource",
    quirks=Quirks(looked_up_early=("resource_name",), read_twice=True),
    is_resource=True,
    resource_name="",
)
def resource(
    world: World, me: Sprite, *, resource_name: Resource, value: int = 1, limit: TypeInt = 2
) -> None:
    """Gives `value` of `resource_name`, by default its own name. No sprite can hold more than `limit`."""
    base_update(world, me)


@sprite_class("ResourcePack", is_resource=True, is_static=True, limit=2)
def resource_pack(world: World, me: Sprite, *, resource_name: Resource, value: int = 1) -> None:
    """A still Resource that sets no limit."""
    base_update(world, me)


@sprite_class("RandomMissile", speed=1.0, is_oriented=True, orientation=NIL)
def random_missile(world: World, me: Sprite) -> None:
    """A Missile that picks its direction in its first update."""
    if me.orientation == NIL:
        me.orientation = random_direction(world)
    passive_move(world, me)


@sprite_class("OrientedFlicker", age=0, is_oriented=True, summary="A Flicker that has an orientation.")
@sprite_class("Flicker", age=0)
def flicker(world: World, me: Sprite, *, limit: int = 1) -> None:
    """Dies in update `limit` + 2."""
    base_update(world, me)
    if me.age > limit:
        kill(world, me)
    me.age += 1


@sprite_class("Spreader", quirks=Quirks(itself_by_default=("stype",)), age=0)
def spreader(
    world: World, me: Sprite, *, limit: int = 1, spreadprob: float = 1.0, stype: Offspring | None = None
) -> None:
    """A Flicker that, in its second update, creates `stype` on each side with chance `spreadprob`."""
    flicker(world, me, limit=limit)
    if me.age == 2:
        _spread(world, me, stype if stype and stype.is_defined else me.kind, spreadprob)


@staged
def _spread(world: World, me: Sprite, kind: Offspring, chance: float) -> None:
    for side, direction in enumerate(DIRECTIONS):
        if world.flip(f"spread{side}", chance):
            try_create(world, kind, trunc(as_vector(me.last_position) + direction * me.last_size), side)
