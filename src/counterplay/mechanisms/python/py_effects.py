"""What py-vgdl has of its own, or does otherwise than infer-vgdl."""

from counterplay.ir.language import Point, staged, trunc
from counterplay.mechanisms.declarations import effect, sprite_class, termination
from counterplay.mechanisms.kinds import DOWN, Kind, Offspring, Resource, Target
from counterplay.mechanisms.python import effects, life, motion, sprites
from counterplay.mechanisms.python.life import fatal, kill, living, remove
from counterplay.mechanisms.python.ranking import comes_before, in_turn
from counterplay.mechanisms.python.rulebook import Count, is_group, is_oriented_class, members
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World


@sprite_class("Immutable", opens_itself=True, is_static=True)
def immutable(world: World, me: Sprite) -> None:
    """Is never updated, and must never be moved."""
    sprites.stand(world, me)


@effect("stepBack")
def step_back(world: World, first: Sprite) -> None:
    """Undoes the first sprite's move."""
    motion.go_back(first)


@effect("bounceForward")
def bounce_forward(world: World, first: Sprite, second: Sprite) -> None:
    """The second sprite pushes the first the way that it has moved, at the first's own speed."""
    motion.move(world, first, motion.heading(second))


@effect("reverseDirection")
def reverse_direction(world: World, first: Sprite) -> None:
    """Turns the first sprite round."""
    if motion.faces(world, first):
        first.orientation = -first.orientation


@effect("turnAround")
def turn_around(world: World, first: Sprite) -> None:
    """Undoes the first sprite's move, drops it by two moves and turns it round."""
    motion.go_back(first)
    for _ in range(2):
        motion.move(world, first, DOWN, is_forced=True)
    reverse_direction(world, first)


@effect("transformTo", stype="wall")
def transform_to(world: World, first: Sprite, *, stype: Offspring) -> None:
    """Kills the first sprite and creates `stype` there, facing the same way if both classes are oriented."""
    kill(world, first)
    if life.may_create(world, stype):
        new = life.succeed(world, first, stype)
        if is_oriented_class(first.kind) and is_oriented_class(stype):
            new.orientation = first.orientation
    else:
        fatal(world, f"a '{first.kind}' becomes a '{stype}', which is a singleton and is there already")


@effect("killIfFromAbove")
def kill_if_from_above(world: World, first: Sprite, second: Sprite) -> None:
    """Kills the first sprite if the second has come down on it."""
    effects.kill_if(world, first, effects.lands_on(second, first))


@staged
def _wrapped(place: int, facing: float, screen: int, block: int, offset: float) -> int:
    """Quirk of pygame.Rect: a side that is assigned is rounded, with halves away from zero."""
    exact = offset * block if facing > 0 else screen - block * (1 + offset)
    return place if facing == 0 else trunc(exact + 0.5) if exact >= 0 else trunc(exact - 0.5)


@effect("wrapAround")
def wrap_around(world: World, first: Sprite, *, offset: float = 0.0) -> None:
    """Moves the first sprite to the side of the screen that its orientation comes from."""
    if motion.faces(world, first):
        x = _wrapped(first.position.x, first.orientation.x, world.screen.x, world.block, offset)
        y = _wrapped(first.position.y, first.orientation.y, world.screen.y, world.block, offset)
        effects.wrap_to(world, first, Point(x, y))


@effect("teleportToExit")
def teleport_to_exit(world: World, first: Sprite, second: Sprite) -> None:
    """Moves the first sprite to a random sprite of the second's `stype`. There must be one."""
    if effects.teleport(world, first, second):
        first.since_move = 0
    else:
        fatal(world, f"the portal '{second.kind}' has no exit")


@staged
def _has_any(world: World, kind: Kind) -> bool:
    return world.has_died[kind] or living(world, kind) > 0


@staged
def _is_the_avatars(world: World, kind: Kind) -> bool:
    """Quirk of SpriteRegistry.get_avatar: it is of the first type that has any sprite, even a dead one."""
    is_first = _has_any(world, kind)
    for other in world.book.avatars:
        is_first = is_first and not (
            other is not kind and comes_before(world, other, kind) and _has_any(world, other)
        )
    return is_first


@staged
def avatars_stock(world: World, resource: str) -> int:
    amount, is_found = 0, False
    for kind in world.book.avatars:
        if _is_the_avatars(world, kind):
            amount, is_found, is_oldest = world.estate[f"{kind}:{resource}"], True, True
            for avatar in world.sprites(kind):
                if avatar.alive and is_oldest:
                    amount, is_oldest = avatar.resource[resource], False
    if not is_found:
        fatal(world, "the rule needs an avatar, and the level has none")
    return amount


@staged
def _set_avatars_stock(world: World, resource: str, amount: int) -> None:
    for kind in world.book.avatars:
        if _is_the_avatars(world, kind):
            is_oldest = True
            for avatar in world.sprites(kind):
                if avatar.alive and is_oldest:
                    life.stock(avatar, resource)
                    avatar.resource[resource] = amount
                    is_oldest = False
            if is_oldest:
                world.estate[f"{kind}:{resource}"] = amount


@effect("NullEffect")
def null_effect(world: World) -> None:
    """Does nothing but pay its score."""


@effect("SpendResource")
def spend_resource(world: World, first: Sprite, *, target: Resource, amount: int = 1) -> None:
    """The first sprite loses up to `amount` of the resource `target`."""
    first.resource[target] -= min(life.stock(first, target), amount)


@effect("SpendAvatarResource")
def spend_avatar_resource(world: World, *, target: Resource, amount: int = 1) -> None:
    """The avatar loses up to `amount` of the resource `target`."""
    stock = avatars_stock(world, target)
    _set_avatars_stock(world, target, stock - min(stock, amount))


@effect("AvatarCollectResource", collects=True)
def avatar_collect_resource(world: World, first: Sprite) -> None:
    """As `collectResource`, with the avatar for the second sprite."""
    if effects.is_collectable(world, first):
        name = first.own["res_type"]
        _set_avatars_stock(
            world, name, life.clamped(world, name, avatars_stock(world, name) + first.own["value"])
        )


@effect("KillIfAvatarWithoutResource")
def kill_if_avatar_without_resource(world: World, first: Sprite, *, target: Resource) -> None:
    """Removes the first sprite if the avatar holds none of the resource `target`."""
    if avatars_stock(world, target) <= 0:
        remove(world, first)


@staged
def _take_out(world: World, kind: Kind, target: Kind, before: int, successor: Kind | None) -> None:
    """Quirk of KillOthers.__call__: a type's list shrinks as it is walked, so it skips every other."""
    is_skipped = False
    for sprite in world.sprites(kind, before=before):
        if sprite.alive:
            if not is_skipped:
                with world.within(living=(sprite,)):
                    if successor is None:
                        remove(world, sprite)
                    else:
                        transform_to(world, sprite, stype=successor)
            is_skipped = not is_group(target) and not is_skipped


@staged
def _renew(world: World, kind: Kind) -> None:
    """As each successor joins the list that is being walked, the list keeps its length."""
    turn, length = 0, living(world, kind)
    while turn < length:
        index = 0
        for sprite in world.sprites(kind):
            if sprite.alive:
                if index == turn:
                    transform_to(world, sprite, stype=kind)
                index += 1
        turn += 1


@effect("KillOthers")
def kill_others(world: World, *, target: Target) -> None:
    """Removes all the sprites of the group `target`, or every other one of the type."""
    before = world.next_id
    in_turn(world, members(target), False, _take_out, target, before, None)


@effect("TransformOthersTo")
def transform_others_to(world: World, *, target: Target, stype: Offspring) -> None:
    """As `transformTo`, for all the sprites of the group `target`, or every other one of the type."""
    if target is stype and target.can_exist:
        _renew(world, target)
    else:
        before = world.next_id
        in_turn(world, members(target), True, _take_out, target, before, stype)


@termination("ResourceCounter")
def resource_counter(world: World, *, stype: Resource, limit: Count) -> bool:
    """Holds when the avatar has `limit` or more of the resource `stype`."""
    return avatars_stock(world, stype) >= limit
