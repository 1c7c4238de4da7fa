"""Births, deaths and changes of resources: at once in py-vgdl, and as the tick ends in infer-vgdl."""

from typing import cast

from counterplay.ir.language import Point, staged
from counterplay.mechanisms import life
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.python.rulebook import PythonRulebook
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World

_SAME_LINEAGE = -1


def book_of(world: World) -> PythonRulebook:
    return cast(PythonRulebook, world.book)


@staged
def fatal(world: World, cause: str) -> None:
    """The engine raises an exception here, which some of its rules ignore."""
    if not world.scene.forgives:
        world.fault(cause)


@staged
def is_killed(sprite: Sprite) -> bool:
    """Whether it is on this tick's kill list."""
    return not sprite.alive and not sprite.is_removed


@staged
def is_listed(world: World, sprite: Sprite) -> bool:
    """Whether it is in its type's list."""
    return not sprite.is_queued if book_of(world).defers else sprite.alive


@staged
def living(world: World, kind: Kind) -> int:
    found = 0
    for sprite in world.sprites(kind):
        found += 1 if sprite.alive else 0
    return found


@staged
def kill(world: World, sprite: Sprite) -> None:
    if book_of(world).defers:
        sprite.alive = False
    elif sprite in world.scene.living or sprite.alive:
        sprite.alive = False
        _bury(world, sprite)
    else:
        fatal(world, f"a '{sprite.kind}' that is already dead is killed")


@staged
def remove(world: World, sprite: Sprite) -> None:
    """A kill that the kill list does not record."""
    if sprite.alive:
        sprite.is_removed = True
    kill(world, sprite)


@staged
def _bury(world: World, sprite: Sprite) -> None:
    """Quirk of SpriteRegistry.kill_sprite: the dead are kept, with their numbers and resources."""
    if sprite.kind in book_of(world).graves:
        tag = world.birth_tag(0)
        grave = world.allocate(book_of(world).graves[sprite.kind], sprite.lineage, tag, id=world.next_timer)
        world.next_timer += 1
        grave.serial = sprite.serial
    leave_estate(world, sprite)


@staged
def leave_estate(world: World, sprite: Sprite) -> None:
    if sprite.kind.is_avatar and not world.has_died[sprite.kind]:
        world.has_died[sprite.kind] = True
        for resource in world.book.resources:
            world.estate[f"{sprite.kind}:{resource}"] = sprite.resource[resource]


def is_numbered(book: PythonRulebook, kind: Kind) -> bool:
    is_always_alone = any(mark is True for _, mark in book.singleton_marks(kind))
    return not book.defers and kind.sprite_class.expires and not is_always_alone


@staged
def is_singleton(world: World, kind: Kind) -> bool:
    is_marked = False
    for _, mark in world.book.singleton_marks(kind):
        is_marked = is_marked or mark
    return is_marked


@staged
def expire(world: World, me: Sprite) -> None:
    """Quirk of SpriteRegistry.destroy_sprite: in py-vgdl all of its type that share its number go too."""
    if not is_numbered(book_of(world), me.kind):
        me.alive = False
        return
    graves = (book_of(world).graves[me.kind],) if me.kind in book_of(world).graves else ()
    for twin in world.sprites((me.kind, *graves)):
        if twin.alive and twin.serial == me.serial:
            twin.alive = False
            world.enrolled[me.kind] -= 1


@staged
def enrol(world: World, new: Sprite) -> None:
    if is_numbered(book_of(world), new.kind):
        world.enrolled[new.kind] += 1
        new.serial = world.enrolled[new.kind]


@staged
def may_create(world: World, kind: Kind | None) -> bool:
    """Whether the type can have one more sprite now."""
    if kind is None or kind.problem:
        fatal(world, f"cannot create a sprite: {kind.problem if kind else 'no type is named'}")
        return False
    assert kind.can_exist, "a parameter that names what is created must be annotated as Offspring"
    rivals = 0
    if is_singleton(world, kind):
        rivals = world.population(kind) if book_of(world).defers else living(world, kind)
    return rivals == 0


def _has_its_turn_to_come(world: World, kind: Kind) -> bool:
    actor, order = world.scene.actor, world.book.order
    return bool(actor and not world.scene.rule and order.index(kind) > order.index(actor.kind))


@staged
def create(world: World, kind: Kind, position: Point, occurrence: int = 0) -> Sprite:
    """A sprite that joins its list at once. Ask `may_create` first."""
    new = life.create(world, kind, position, occurrence)
    enrol(world, new)
    if _has_its_turn_to_come(world, kind):
        new.is_newborn = True
    return new


@staged
def succeed(world: World, old: Sprite, kind: Kind) -> Sprite:
    """Create the sprite that takes the place of `old`. Its first successor keeps its lineage and name."""
    tag = _SAME_LINEAGE if old.successors == 0 else world.birth_tag(old.successors, hashed=True)
    old.successors += 1
    new = life.add_sprite(world, kind, old.position, old.lineage, tag, old)
    enrol(world, new)
    return new


def _request(world: World, parent: Sprite, kind: Kind, occurrence: int) -> None:
    if world.requests[parent.kind].setdefault(occurrence, kind) is not kind:
        raise TypeError("give each birth in an update an `occurrence` of its own")


@staged
def spawn(world: World, kind: Kind | None, position: Point, occurrence: int = 0) -> None:
    """Create a sprite, now or as the tick ends. A singleton may be refused."""
    if not book_of(world).defers or kind is None or kind.problem:
        if may_create(world, kind):
            assert kind is not None
            create(world, kind, position, occurrence)
    elif world.scene.rule or not world.scene.actor:
        queue_birth(world, kind, position, occurrence)
    else:
        # Shots take their ids first, so the births of updates are only noted for now.
        _request(world, world.scene.actor, kind, occurrence)
        world.scene.actor.spawns[occurrence] = True
        world.scene.actor.spawns_at[occurrence] = position


@staged
def queue_birth(
    world: World, kind: Kind, position: Point, occurrence: int = 0, succeeds: Sprite | None = None
) -> None:
    """It is made at once, and kept from the rules. A singleton may be refused, so it only takes an id."""
    if is_singleton(world, kind):
        if not world.is_wanted[kind]:
            world.is_wanted[kind] = True
            world.wanted_at[kind] = position
            world.wanted_id[kind] = world.next_id
            world.next_id += 1
        return
    new = succeed(world, succeeds, kind) if succeeds else life.create(world, kind, position, occurrence)
    new.is_queued = True


@staged
def stock(sprite: Sprite, resource: str) -> int:
    """Quirk of VGDLSprite.resources: a look-up makes an entry, and shots are paid only from an entry."""
    if sprite.own.get("ammo") == resource:
        sprite.has_ammo_entry = True
    return sprite.resource[resource]


@staged
def clamped(world: World, resource: str, amount: int) -> int:
    limit = world.book.limit_of(resource)
    return max(amount if limit is None else min(amount, limit), 0)


@staged
def change_resource(world: World, sprite: Sprite, resource: str, amount: int) -> None:
    """Add to a stock, which stays between 0 and its limit.

    Changes that wait are each clamped in turn. Together they are one sum between two bounds.
    """
    if not book_of(world).defers:
        sprite.resource[resource] = clamped(world, resource, stock(sprite, resource) + amount)
        return
    sprite.change[resource] += amount
    sprite.floor[resource] = clamped(world, resource, sprite.floor[resource] + amount)
    if world.book.limit_of(resource) is not None:
        sprite.headroom[resource] = clamped(world, resource, sprite.headroom[resource] - amount)


@staged
def apply_changes(world: World, sprite: Sprite, resource: str) -> None:
    if sprite.change[resource] != 0 or sprite.floor[resource] != 0 or sprite.headroom[resource] != 0:
        amount = max(stock(sprite, resource) + sprite.change[resource], sprite.floor[resource])
        limit = world.book.limit_of(resource)
        sprite.resource[resource] = (
            amount if limit is None else min(amount, limit - sprite.headroom[resource])
        )
