"""Sprites that wander, chase and flee."""

import math

from counterplay.ir.language import Point, Vector, as_vector, lookup, route, staged, trunc
from counterplay.mechanisms.declarations import sprite_class
from counterplay.mechanisms.kinds import CONT, DIRECTIONS, NONE, Kind, Target, Targets, WholeReal
from counterplay.mechanisms.physics import active_move, distance, measured, passive_move, random_direction
from counterplay.mechanisms.state import ORIGIN, Sprite
from counterplay.mechanisms.world import World

_NPC = {"speed": 1.0, "is_npc": True, "cons": 0}
_ALTERNATE = {**_NPC, "stype2": "", "fleeing": False}
_NO_ROUTE = 4

Groups = tuple[tuple[Kind, bool], ...]
"""The kinds that hold a chaser's candidates, in order, each with whether it counts now."""


@staged
def _wander(world: World, me: Sprite, cons: int) -> Vector:
    if cons > 0 and me.held_for < cons:
        me.held_for += 1
        return me.held_direction
    direction = random_direction(world)
    me.held_direction = direction
    me.held_for = 0
    return direction


@sprite_class("RandomInertial", **_NPC, physicstype=CONT, is_oriented=True, summary="A continuous RandomNPC.")
@sprite_class("RandomNPC", **_NPC)
def random_npc(world: World, me: Sprite, *, cons: int = 0) -> None:
    """Steps in a random direction, which it then keeps for `cons` more updates."""
    passive_move(world, me)
    active_move(world, me, _wander(world, me, cons))


@staged
def _own_group_first(world: World, stype: Kind) -> Groups:
    """The sprites of exactly `stype` or, if there are none, those of its family."""
    if not stype.is_defined:
        world.fault(f"nothing to chase: {stype.problem}")
    none_of_its_own = world.population(stype) == 0
    groups: Groups = ()
    for kind in stype.family:
        groups += ((kind, kind is stype or none_of_its_own),)
    return groups


@staged
def _one_family(world: World, stypes: tuple[Kind, ...]) -> Groups:
    """The family of one of `stypes`.

    Quirk of AlternateChaser.closestTargets: sprites of exactly that type are listed twice.
    """
    chosen = world.uniform("family", len(stypes), seeded=False)
    groups: Groups = ()
    for index, stype in enumerate(stypes):
        if not stype.is_defined:
            world.fault(f"nothing to chase: {stype.problem}")
        for kind in (stype, *stype.family):
            groups += ((kind, chosen == index),)
    return groups


@staged
def _in_sight(me: Sprite, other: Sprite) -> bool:
    gap = measured(me, other.position) - measured(me, me.position)
    ahead = me.held_direction
    return ahead != NONE and gap.x * ahead.y == gap.y * ahead.x and gap.x * ahead.x + gap.y * ahead.y >= 0


@staged
def _nearest(world: World, me: Sprite, groups: Groups, by_sight: bool = False) -> tuple[float, int, Point]:
    """The least distance to a candidate, with the id and position of the first that is so near."""
    least = _far(me)
    target, where = -1, ORIGIN
    for kind, counts in groups:
        if counts:
            for other in world.sprites(kind):
                gap = distance(me, me.position, other.position)
                if gap < least and (not by_sight or _in_sight(me, other)):
                    least, target, where = gap, other.id, other.position
    return least, target, where


def _far(me: Sprite) -> float:
    return 2**31 - 1 if me.kind.on_grid and not me.kind.may_overflow else math.inf


@staged
def _approach(world: World, me: Sprite, groups: Groups, fleeing: bool, reach: float, by_sight: bool) -> int:
    """A random one of the directions that lead towards a nearest candidate, or away; -1 if none does."""
    least = _nearest(world, me, groups, by_sight)[0]
    for kind, counts in groups:
        if counts and (reach == -1 or least <= reach):
            for other in world.sprites(kind):
                if distance(me, me.position, other.position) == least and (
                    not by_sight or _in_sight(me, other)
                ):
                    for index, direction in enumerate(DIRECTIONS):
                        if _changes_distance(me, other, trunc(direction), fleeing):
                            world.offer(index)
    return world.pick("approach")


@staged
def _changes_distance(me: Sprite, other: Sprite, step: Point, fleeing: bool) -> bool:
    """Whether a step of one pixel lengthens the distance when fleeing, and shortens it otherwise."""
    if me.kind.may_overflow or not me.kind.on_grid:
        before = distance(me, me.position, other.position)
        after = distance(me, me.position + step, other.position)
        return after > before if fleeing else after < before
    own, theirs = (me.position.x, other.position.x) if step.x else (me.position.y, other.position.y)
    closes_in = own < theirs if step.x + step.y > 0 else own > theirs
    return not closes_in if fleeing else closes_in


@staged
def _chase(
    world: World, me: Sprite, stype: Kind, fleeing: bool, reach: float, cons: int, by_sight: bool
) -> None:
    passive_move(world, me)
    way = _approach(world, me, _own_group_first(world, stype), fleeing, reach, by_sight)
    active_move(world, me, lookup("compass", DIRECTIONS, way) if way >= 0 else _wander(world, me, cons))


@sprite_class("Fleeing", **_NPC, fleeing=True, summary="A Chaser that runs away.")
@sprite_class("Chaser", **_NPC)
def chaser(
    world: World,
    me: Sprite,
    *,
    stype: Target,
    fleeing: bool = False,
    maxDistance: WholeReal = -1,
    cons: int = 0,
) -> None:
    """Steps towards the nearest `stype` within `maxDistance` pixels, and wanders if there is none."""
    _chase(world, me, stype, fleeing, maxDistance, cons, by_sight=False)


@sprite_class("LOSChaser", **_NPC)
def line_of_sight_chaser(
    world: World,
    me: Sprite,
    *,
    stype: Target,
    fleeing: bool = False,
    maxDistance: WholeReal = -1,
    cons: int = 0,
) -> None:
    """A Chaser that sees only straight along the way it last wandered. Walls do not block its sight."""
    _chase(world, me, stype, fleeing, maxDistance, cons, by_sight=True)


@staged
def _route(world: World, me: Sprite, goal: Point) -> int:
    if world.book.game.obstacles is None:
        world.fault(f"'{me.kind}' follows routes, but the game's first line has no obs= list")
    # Quirk of Game.getPath: the reciprocal is rounded first, which can give the previous cell.
    per_pixel = 1 / world.block
    return route(trunc(as_vector(me.position) * per_pixel), trunc(as_vector(goal) * per_pixel))


@staged
def _along(step: int) -> Vector:
    return lookup("compass", (*DIRECTIONS, NONE), step)


@sprite_class("PathChaser", **_NPC, fleeing=False)
def path_chaser(
    world: World, me: Sprite, *, stype: Target, cons: int = 0, maxDistance: WholeReal = -1
) -> None:
    """Follows a shortest route, around the game's `obs`, to the nearest `stype`."""
    passive_move(world, me)
    least, _, goal = _nearest(world, me, _own_group_first(world, stype))
    if least < _far(me):
        me.held_for = cons if cons > 0 else 0
        direction = _along(_route(world, me, goal))
    else:
        direction = _wander(world, me, cons)
    active_move(world, me, direction)


@sprite_class("AlternateChaser", **_ALTERNATE)
def alternate_chaser(world: World, me: Sprite, *, stype1: Targets) -> None:
    """Steps towards the nearest sprite of a random one of `stype1`."""
    passive_move(world, me)
    way = _approach(world, me, _one_family(world, stype1), False, -1, False)
    active_move(world, me, lookup("compass", DIRECTIONS, way) if way >= 0 else random_direction(world))


@staged
def _watch_quarry(world: World, me: Sprite) -> None:
    """Note the quarry's box.

    Quirk of PathAltChaser.update: it is still hunted, where it last was, after it has gone.
    """
    for stype in me.kind.own["stype1"]:
        for other in world.sprites(stype.family):
            if other.id == me.quarry:
                me.quarry_position = other.position
                me.quarry_size = other.size


@staged
def _covers_quarry(me: Sprite) -> bool:
    inset = measured(me, me.quarry_position) - measured(me, me.position)
    spare = measured(me, me.size) - measured(me, me.quarry_size)
    has_area = me.quarry_size.x > 0 and me.quarry_size.y > 0
    return has_area and 0 <= inset.x <= spare.x and 0 <= inset.y <= spare.y


@staged
def _choose_quarry(world: World, me: Sprite, stypes: tuple[Kind, ...], at_random: bool) -> bool:
    groups = _one_family(world, stypes)
    if at_random:
        found, chosen = _any_candidate(world, groups)
    else:
        least, chosen, _ = _nearest(world, me, groups)
        found = least < _far(me)
    if found:
        me.has_quarry = True
        for kind, _ in groups:
            for other in world.sprites(kind):
                if other.id == chosen:
                    me.quarry = other.id
                    me.quarry_position = other.position
                    me.quarry_size = other.size
    return found


@staged
def _any_candidate(world: World, groups: Groups) -> tuple[bool, int]:
    for kind, counts in groups:
        if counts:
            for other in world.sprites(kind):
                world.offer(other.id, other)
    chosen = world.pick("target")
    if chosen < 0:
        world.fault("randomTarget finds no sprite to choose from")
    return chosen >= 0, chosen


@sprite_class("PathAltChaser", **_ALTERNATE, after_effects=_watch_quarry)
def path_alt_chaser(world: World, me: Sprite, *, stype1: Targets, randomTarget: bool = False) -> None:
    """Picks a quarry among `stype1`, and follows shortest routes until it has reached it."""
    passive_move(world, me)
    _watch_quarry(world, me)
    if (me.has_quarry and not _covers_quarry(me)) or _choose_quarry(world, me, stype1, randomTarget):
        step = _route(world, me, me.quarry_position)
        if step == _NO_ROUTE and me.has_seen:
            step = _route(world, me, me.last_seen)
        else:
            me.has_seen = True
            me.last_seen = me.quarry_position
        direction = _along(step)
    else:
        direction = random_direction(world)
    active_move(world, me, direction)


@staged
def _strays(world: World, me: Sprite, epsilon: float) -> bool:
    astray = world.flip("stray", epsilon)
    if astray:
        passive_move(world, me)
        active_move(world, me, random_direction(world))
    return astray


@sprite_class("RandomAltChaser", **_ALTERNATE)
def random_alt_chaser(world: World, me: Sprite, *, stype1: Targets, epsilon: float = 0.0) -> None:
    """An AlternateChaser that takes a random step with chance `epsilon`."""
    if not _strays(world, me, epsilon):
        alternate_chaser(world, me, stype1=stype1)


@sprite_class("RandomPathAltChaser", **_ALTERNATE, after_effects=_watch_quarry)
def random_path_alt_chaser(
    world: World, me: Sprite, *, stype1: Targets, epsilon: float = 0.0, randomTarget: bool = False
) -> None:
    """A PathAltChaser that takes a random step with chance `epsilon`."""
    if not _strays(world, me, epsilon):
        path_alt_chaser(world, me, stype1=stype1, randomTarget=randomTarget)
