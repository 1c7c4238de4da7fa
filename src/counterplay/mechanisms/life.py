"""How sprites come and go."""

from counterplay.ir.language import Point, staged
from counterplay.mechanisms.kinds import Kind, Traits
from counterplay.mechanisms.starts import size_of, start_from_open_parameters
from counterplay.mechanisms.state import NEVER, Sprite
from counterplay.mechanisms.world import World

SPRITE_LIMIT = 10_000


@staged
def warn(world: World, messages: int = 1) -> None:
    """Write to the reference's log, which ends the game when it is full."""
    world.log += messages


@staged
def is_marked(sprite: Sprite) -> bool:
    """Whether the sprite leaves at the end of this tick. A killed avatar never does."""
    return not sprite.present if sprite.kind.is_avatar else not sprite.alive


@staged
def is_active(sprite: Sprite) -> bool:
    return sprite.alive and sprite.present if sprite.kind.is_avatar else sprite.alive


@staged
def is_disabled(sprite: Sprite) -> bool:
    return sprite.kind.is_avatar and not sprite.alive


@staged
def kill(world: World, sprite: Sprite) -> None:
    sprite.alive = False
    if not sprite.kind.is_avatar:
        world.kills += 1


@staged
def remove(world: World, sprite: Sprite) -> None:
    """Take a sprite out of the game, even an avatar, whose player is then left with none."""
    if not sprite.kind.is_avatar:
        kill(world, sprite)
        return
    sprite.present = False
    world.kills += 1
    for player in world.book.players:
        if world.avatar[player] == sprite.id:
            world.vacant_from[player] = world.time + 1


@staged
def require_avatars(world: World, tick: int, purpose: str) -> None:
    for player in world.book.players:
        if world.vacant_from[player] != NEVER and world.vacant_from[player] <= tick:
            world.fault(f"{purpose} after a player's avatar has been removed")


@staged
def headcount(world: World, kinds: tuple[Kind, ...]) -> int:
    """The sprites of these kinds, leaving out disabled avatars."""
    living = 0
    for kind in kinds:
        if kind.is_avatar:
            for each in world.sprites(kind):
                living += 1 if each.alive else 0
        else:
            living += world.population(kind)
    return living


@staged
def may_create(world: World, kind: Kind, forced: bool = False) -> bool:
    """Whether a request for a sprite is granted."""
    if kind.problem:
        world.fault(f"cannot create a sprite: {kind.problem}")
        return False
    assert kind.can_exist, "a parameter that names what is created must be annotated as Offspring"
    has_room = world.total <= SPRITE_LIMIT
    if not has_room:
        world.crowded = True
        warn(world)
    rivals = 0
    for marked, is_singleton in () if forced else world.book.singleton_marks(kind):
        rivals += world.population(marked.family) if is_singleton else 0
    return has_room and rivals == 0


@staged
def create(world: World, kind: Kind, position: Point, occurrence: int = 0) -> Sprite:
    """A child of the sprite whose turn it is. Ask `may_create` first."""
    parent = world.scene.actor.lineage if world.scene.actor else None
    return add_sprite(world, kind, position, parent, world.birth_tag(occurrence))


@staged
def try_create(world: World, kind: Kind, position: Point, occurrence: int = 0) -> None:
    if may_create(world, kind):
        create(world, kind, position, occurrence)


@staged
def _sizes(world: World, kind: Kind, traits: Traits) -> tuple[Point, Point]:
    """A new sprite's size and last size.

    Quirk of Game.addSprite: only the first instance is built from the description; the rest are copies of it.
    """
    size = size_of(world.cell, traits.wMult, traits.hMult)
    last_size = size if world.made[kind] else world.cell
    if world.made[kind] and size.y == 0:
        world.fault(f"hMult leaves '{kind}' with no height, so there cannot be a second")
    return size, last_size


@staged
def add_sprite(
    world: World, kind: Kind, position: Point, parent: int | None, tag: int, succeeds: Sprite | None = None
) -> Sprite:
    size = last_size = world.cell
    has_open_size = "wMult" in kind.open or "hMult" in kind.open
    if (kind.traits.wMult != 1 or kind.traits.hMult != 1) and not has_open_size:
        size, last_size = _sizes(world, kind, kind.traits)
    new = world.allocate(
        kind,
        parent,
        tag,
        succeeds,
        id=world.next_id,
        position=position,
        size=size,
        last_position=position,
        last_size=last_size,
        is_copy=world.made[kind],
    )
    if has_open_size:
        new.size, new.last_size = _sizes(world, kind, new.traits)
    start_from_open_parameters(world, new)
    if kind.logged and not world.made[kind]:
        warn(world, kind.logged)
    world.made[kind] = True
    world.next_id += 1
    world.total += 1
    if kind in world.scene.walking:
        if world.scene.at_edge:
            world.interrupted[world.line] = True
        else:
            world.fault(f"a '{kind}' is created while the sprites of that type are being gone through")
    return new
