"""Effects on resources, health and score."""

from counterplay.ir.language import staged
from counterplay.mechanisms.declarations import effect
from counterplay.mechanisms.kinds import Resource, Target
from counterplay.mechanisms.life import kill, remove, warn
from counterplay.mechanisms.rules import Gates, Scores
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.vgdl.vocabulary import Quirks


@staged
def _is_collectable(world: World, sprite: Sprite) -> bool:
    if sprite.traits.is_resource and "resource_name" not in sprite.kind.own:
        world.fault(f"'{sprite.kind}' has is_resource=True but is not a Resource")
        return False
    return sprite.traits.is_resource


@effect("collectResource", collects=True)
def collect_resource(world: World, first: Sprite, second: Sprite, *, killResource: bool = True) -> Gates:
    """The second sprite collects the first, a Resource, unless it already holds the limit."""
    if not _is_collectable(world, first):
        return Gates()
    name = first.kind.own["resource_name"]
    limit = world.book.limit_of(name)
    has_room = second.resource[name] < limit
    if has_room:
        second.resource[name] = max(min(second.resource[name] + first.own["value"], limit), 0)
        if killResource:
            remove(world, first)
    return Gates(pay=has_room)


@effect("collectResourceIfHeld", collects=True, quirks=Quirks(may_be_undefined=("heldResource",)))
def collect_resource_if_held(
    world: World,
    first: Sprite,
    second: Sprite,
    *,
    heldResource: Resource,
    value: int = 1,
    killResource: bool = True,
) -> Gates:
    """As `collectResource`, if the collector holds `value` of `heldResource`. What does not fit is lost."""
    if not _is_collectable(world, first):
        return Gates()
    name = first.kind.own["resource_name"]
    is_held = second.resource[heldResource] >= value
    amount = second.resource[name] + first.own["value"]
    gains = is_held and amount <= world.book.limit_of(name)
    if gains:
        second.resource[name] = max(amount, 0)
    if is_held and killResource:
        kill(world, first)
    return Gates(pay=gains)


@effect("changeResource", quirks=Quirks(looked_up_late=("resource",)))
def change_resource(
    world: World,
    first: Sprite,
    second: Sprite,
    *,
    resource: Resource,
    value: int = 1,
    killResource: bool = False,
) -> Gates:
    """Adds `value` to the first sprite's `resource`, unless that would pass the limit."""
    if resource not in world.book.kinds:
        world.fault(f"the resource '{resource}' is not defined")
    amount = first.resource[resource] + value
    fits = amount <= world.book.limit_of(resource)
    if fits:
        first.resource[resource] = max(amount, 0)
        if killResource:
            remove(world, second)
    return Gates(pay=fits)


@effect("addHealthPoints")
def add_health_points(
    world: World, first: Sprite, second: Sprite | None, *, value: int = 1, killSecond: bool = False
) -> Gates:
    """Adds `value` to the first sprite's health, if that stays below its `limitHealthPoints`."""
    fits = first.health + value < first.traits.limitHealthPoints
    if fits:
        first.health += value
        if second and killSecond:
            kill(world, second)
    return Gates(pay=fits)


@effect("addHealthPointsToMax")
def add_health_points_to_max(
    world: World, first: Sprite, second: Sprite | None, *, value: int = 1, killSecond: bool = False
) -> Gates:
    """Adds `value` to the first sprite's health, up to its `limitHealthPoints`."""
    first.health = min(first.health + value, first.traits.limitHealthPoints)
    if second and killSecond:
        kill(world, second)
    return Gates(pay=True)


@staged
def _hurt(world: World, victim: Sprite, value: int, limit: int) -> bool:
    victim.health -= value
    lethal = victim.health <= limit
    if lethal:
        kill(world, victim)
    return lethal


@effect("subtractHealthPoints")
def subtract_health_points(
    world: World,
    first: Sprite | None,
    *,
    value: int = 1,
    limit: int = 0,
    stype: Target | None = None,
    scoreChangeIfKilled: Scores = "0",
) -> Gates:
    """Takes `value` from the health of the first sprite, or of a `stype`, and kills it at `limit`."""
    found = lethal = False
    # Quirk of SubtractHealthPoints.execute: the victim is the oldest sprite of the family's last type that
    # has any.
    for victim in world.sprites(reversed(stype.family if stype else ())):
        if not found:
            found, lethal = True, _hurt(world, victim, value, limit)
    if not found:
        if first:
            lethal = _hurt(world, first, value, limit)
        elif stype:
            world.fault(f"subtractHealthPoints finds no '{stype}' to hurt")
        else:
            warn(world)
    return Gates(lethal=lethal)


@staged
def _zero_score(world: World, avatar: Sprite) -> None:
    for player in world.book.players:
        if world.avatar[player] == avatar.id:
            world.score[player] = 0.0


@effect("removeScore", quirks=Quirks(may_be_undefined=("stype",)))
def remove_score(
    world: World,
    first: Sprite,
    second: Sprite | None,
    *,
    stype: Target | None = None,
    killSecond: bool = False,
) -> None:
    """Zeroes the score of the first sprite, if it is an avatar, or of each avatar of the type `stype`."""
    zeroed = False
    if stype and stype.is_defined:
        for avatar in world.sprites(stype if stype.is_avatar else ()):
            _zero_score(world, avatar)
            zeroed = True
    elif first.kind.is_avatar:
        _zero_score(world, first)
        zeroed = True
    if killSecond and second is not None and zeroed:
        remove(world, second)
