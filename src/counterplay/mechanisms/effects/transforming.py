"""Effects that replace a sprite by one of another type."""

from counterplay.ir.language import staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import NONE, Kind, Offspring, OffspringFamily, Target
from counterplay.mechanisms.life import add_sprite, is_disabled, kill, may_create, remove, warn
from counterplay.mechanisms.rules import Gates
from counterplay.mechanisms.state import NEVER, Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks

_SAME_LINEAGE = -1


@staged
def _succeed(world: World, old: Sprite, kind: Kind) -> Sprite:
    """Create the sprite that takes over from `old`. Its first successor keeps its lineage and name."""
    tag = _SAME_LINEAGE if old.successors == 0 else world.birth_tag(old.successors, hashed=True)
    old.successors += 1
    new = add_sprite(world, kind, old.position, old.lineage, tag, old)
    new.last_position = old.last_position
    new.last_size = old.last_size
    for resource in world.book.resources:
        new.resource[resource] = max(old.resource[resource], 0)
    if old.kind.is_avatar and kind.is_avatar:
        new.player = old.player
        for player in world.book.players:
            if len(world.book.players) == 1 or old.player == player:
                world.avatar[player] = new.id
                world.vacant_from[player] = NEVER
        old.present = False
        world.kills += 1
    else:
        kill(world, old)
    return new


@staged
def _replace(
    world: World,
    old: Sprite,
    kind: Kind,
    second: Sprite | None,
    kills_second: bool,
    force_orientation: bool,
    forced: bool = False,
) -> None:
    if may_create(world, kind, forced):
        new = _succeed(world, old, kind)
        if force_orientation or (
            new.traits.is_oriented and kind.traits.orientation == NONE and old.is_oriented
        ):
            new.orientation = old.orientation
        new.health = old.health
        if second and kills_second:
            remove(world, second)


@effect("transformTo")
def transform_to(
    world: World,
    first: Sprite,
    second: Sprite | None,
    *,
    stype: Offspring,
    killSecond: bool = False,
    forceOrientation: bool = False,
) -> None:
    """Replaces the first sprite by a `stype` that keeps its resources and health."""
    if not is_disabled(first):
        _replace(world, first, stype, second, killSecond, forceOrientation)


def _relatives(kind: Kind) -> tuple[Kind, ...]:
    return tuple(each for each in kind.family if each is not kind)


@effect("transformToRandomChild")
def transform_to_random_child(
    world: World,
    first: Sprite,
    second: Sprite | None,
    *,
    stype: OffspringFamily,
    killSecond: bool = False,
    forceOrientation: bool = False,
) -> None:
    """Replaces the first sprite by a random other type of the family `stype`."""
    options = _relatives(stype)
    chosen = world.uniform("type", len(options)) if options else -1
    for index, kind in enumerate(options):
        if chosen == index:
            if kind.problem:
                warn(world)
            else:
                _replace(world, first, kind, second, killSecond, forceOrientation)


@effect("transformToAll")
def transform_to_all(
    world: World,
    second: Sprite | None,
    *,
    stype: Target,
    stypeTo: Offspring,
    killSecond: bool = False,
    forceOrientation: bool = False,
) -> None:
    """Replaces every sprite of exactly the type `stype` by a `stypeTo`."""
    with world.within(walking=(*world.scene.walking, stype)):
        for old in world.sprites(stype):
            if stypeTo is not stype or not world.interrupted[world.line]:
                _replace(world, old, stypeTo, second, killSecond, forceOrientation, forced=True)


@effect("transformIfCount", quirks=Quirks(looked_up_late=("stypeCount", "estype"), read_twice=True))
def transform_if_count(
    world: World,
    first: Sprite,
    second: Sprite,
    *,
    stype: Offspring,
    stypeCount: Target,
    estype: Offspring | None = None,
    geq: int = 0,
    leq: int = 10000,
    killSecond: bool = False,
    forceOrientation: bool = False,
) -> Gates:
    """Replaces the first sprite by `stype` if `stypeCount` has `geq` to `leq` sprites; else by `estype`."""
    if not stypeCount.is_defined:
        world.fault(f"nothing to count: {stypeCount.problem}")
    in_range = geq <= world.population(stypeCount.family) <= leq
    if in_range:
        _replace(world, first, stype, second, killSecond, forceOrientation, forced=True)
    elif estype:
        _replace(world, first, estype, second, killSecond, forceOrientation, forced=True)
    return Gates(pay=in_range, count=in_range, count_else=estype is not None and not in_range)


@staged
def _swap(world: World, old: Sprite, kind: Kind) -> Sprite:
    new = _succeed(world, old, kind)
    if new.traits.is_oriented and old.is_oriented:
        new.orientation = old.orientation
    return new


@effect("transformToSingleton")
def transform_to_singleton(
    world: World,
    first: Sprite,
    second: Sprite,
    *,
    stype: Offspring,
    stype_other: Offspring,
    takeOrientation: bool = False,
) -> None:
    """Replaces every `stype` by a `stype_other`, and then the first sprite by a `stype`."""
    with world.within(walking=(stype,)):
        for old in world.sprites(stype):
            if may_create(world, stype_other):
                _swap(world, old, stype_other)
    if may_create(world, stype):
        new = _swap(world, first, stype)
        if takeOrientation:
            new.is_oriented = True
            new.orientation = -second.orientation
