"""Sprites that create others."""

from counterplay.ir.language import Vector, remainder, staged
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import NONE, RIGHT, UNNAMED, Brood, Kind, Offspring
from counterplay.mechanisms.life import create, kill, may_create
from counterplay.mechanisms.physics import active_move, random_direction
from counterplay.mechanisms.sprites.simple import base_update
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_NEEDS_A_TYPE = Quirks(expected=("stype",))
_BOMBER = {"orientation": RIGHT, "is_oriented": True, "is_npc": True}


@staged
def _is_due(world: World, me: Sprite, prob: float) -> bool:
    if me.first_update == -1:
        me.first_update = world.time
    lucky = world.flip("spawn", prob, bits=24)
    # Quirk of SpawnPoint.update: the phase is the first update's tick plus this one's, not their difference.
    return remainder(me.first_update + world.time, me.traits.cooldown) == 0 and lucky


@staged
def _spawn(world: World, me: Sprite, kind: Kind, orientation: Vector, occurrence: int = 0) -> None:
    if may_create(world, kind):
        child = create(world, kind, me.position, occurrence)
        me.spawned += 1
        if orientation != NONE:
            child.orientation = orientation
        elif kind.traits.orientation == NONE:
            child.orientation = me.orientation


@staged
def _finish(world: World, me: Sprite, total: int) -> None:
    base_update(world, me)
    if total > 0 and me.spawned >= total:
        kill(world, me)


@sprite_class(
    "Bomber",
    quirks=_NEEDS_A_TYPE,
    **_BOMBER,
    summary="A SpawnPoint that moves along its orientation after spawning.",
)
@sprite_class("SpawnPoint", quirks=_NEEDS_A_TYPE, shape="ring", is_static=True)
def spawn_point(
    world: World,
    me: Sprite,
    *,
    stype: Offspring | None = None,
    prob: float = 1.0,
    total: int = 0,
    spawnorientation: Vector = NONE,
) -> None:
    """Every `cooldown` ticks, creates `stype` with chance `prob`. Dies after `total` of them, if given."""
    if _is_due(world, me, prob):
        if stype is None and me.kind.own.get("stypeMissile") is None and me.product == -1:
            _spawn(world, me, UNNAMED, spawnorientation)
        for kind in me.kind.products:
            if me.product == kind.id:
                _spawn(world, me, kind, spawnorientation)
    _finish(world, me, total)


@sprite_class("RandomBomber", quirks=_NEEDS_A_TYPE, **_BOMBER, speed=1.0)
def random_bomber(
    world: World,
    me: Sprite,
    *,
    stype: Offspring | None = None,
    prob: float = 1.0,
    total: int = 0,
    spawnorientation: Vector = NONE,
) -> None:
    """A Bomber that first steps in a random direction."""
    active_move(world, me, random_direction(world))
    spawn_point(world, me, stype=stype, prob=prob, total=total, spawnorientation=spawnorientation)


@sprite_class("BomberRandomMissile", **_BOMBER)
def bomber_random_missile(
    world: World,
    me: Sprite,
    *,
    stypeMissile: Brood,
    stype: str = "",
    prob: float = 1.0,
    total: int = 0,
    spawnorientation: Vector = NONE,
) -> None:
    """A Bomber that picks what it creates from `stypeMissile` in every update. Until its first, `stype`
    is the exit for `teleportToExit`."""
    chosen = world.uniform("missile", len(stypeMissile))
    product = me.missile[0]
    for slot in range(1, len(stypeMissile)):
        product = me.missile[slot] if chosen == slot else product
    me.product = product
    spawn_point(world, me, prob=prob, total=total, spawnorientation=spawnorientation)


@sprite_class("SpawnPointMultiSprite", **_BOMBER, is_static=True)
def spawn_point_multi_sprite(
    world: World,
    me: Sprite,
    *,
    stypes: Brood,
    prob: float = 1.0,
    total: int = 0,
    spawnorientation: Vector = NONE,
) -> None:
    """A SpawnPoint that creates every type in `stypes` at once."""
    if _is_due(world, me, prob):
        for index, kind in enumerate(stypes):
            _spawn(world, me, kind, spawnorientation, index)
    _finish(world, me, total)
