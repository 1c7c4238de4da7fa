"""The tick of py-vgdl: each rule once, in file order, over lists that change as they are walked."""

from dataclasses import dataclass

from counterplay.ir.language import Point, staged
from counterplay.ir.roles import Phase, Role
from counterplay.mechanisms.interactions import is_at_edge
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.physics import overlapping
from counterplay.mechanisms.python import tick
from counterplay.mechanisms.python.footprints import FIRST, OTHER, SECOND, Footprint, run_effect
from counterplay.mechanisms.python.life import is_killed, is_numbered
from counterplay.mechanisms.python.ranking import in_turn
from counterplay.mechanisms.python.rulebook import PythonPass, PythonRulebook, is_group, members
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.tick import Stage
from counterplay.mechanisms.world import World

_MOST_ROUNDS, _MOST_SPRITES = 100, 2_000


@dataclass(frozen=True)
class _Plan:
    sweep: PythonPass
    footprint: Footprint
    marked: frozenset[tuple[Kind, Kind]]
    """Each group and type of which the snapshot may lack some sprites."""
    removable: frozenset[str]
    """The kinds that can be taken out of the game without being killed."""

    def kills(self, kind: Kind, *whose: str) -> bool:
        return kind.name in self.footprint.kinds_written(Role.ALIVE, *whose)

    @property
    def ranks_firsts(self) -> bool:
        """Whether one first's turn can bear on another's."""
        meets_its_own = not set(members(self.sweep.first)).isdisjoint(members(self.sweep.second))
        return not self.footprint.writes_only_first or self.footprint.uses_others or meets_its_own


def stages(book: PythonRulebook) -> list[Stage]:
    found = tick.survey(book)
    killed = {name for each in found for name in each.kinds_written(Role.ALIVE)}
    buried = (kind for kind in book.order if is_numbered(book, kind) and kind.name in killed)
    book.graves = {
        kind: Kind(f"dead:{kind}", line=kind.line, is_sprite=False, can_exist=True) for kind in buried
    }
    book.records = tuple(book.graves.values())
    marked = _marked(book, found)
    removable = frozenset(name for each in found for name in each.kinds_written("is_removed"))
    listed = [*tick.update_stages(book), Stage("the expired leave", Phase.SETTLE, 0, _sweep)]
    seen: set[Kind] = set()
    for sweep, footprint in zip(book.passes, found, strict=True):
        for group in (each for each in _groups(sweep) if each not in seen):
            seen.add(group)
            kinds = tuple(kind for kind in members(group) if (group, kind) in marked)
            listed.append(Stage(f"{group} is listed", tick.phase_of(sweep), 0, _snapshot, (group, kinds)))
        plan = _Plan(sweep, footprint, marked, removable)
        listed.append(Stage(sweep.name, tick.phase_of(sweep), sweep.rule.line, _run_pass, (plan,)))
    return [*listed, *tick.last_stages(book)]


def _groups(sweep: PythonPass) -> list[Kind]:
    return [each for each in dict.fromkeys((sweep.first, sweep.second)) if each and is_group(each)]


def _marked(book: PythonRulebook, found: list[Footprint]) -> frozenset[tuple[Kind, Kind]]:
    """A snapshot lacks those that were killed before it was taken, and those that were born after."""
    marked = set()
    for group in {group for sweep in book.passes for group in _groups(sweep)}:
        uses = [index for index, sweep in enumerate(book.passes) if group in _groups(sweep)]
        lacking = {name for each in found[: uses[0]] for name in each.kinds_written(Role.ALIVE)}
        lacking |= {name for each in found[uses[0] : uses[-1] + 1] for name in each.created}
        marked |= {(group, kind) for kind in members(group) if kind.name in lacking}
    return frozenset(marked)


@staged
def _sweep(world: World) -> None:
    world.sweep()


@staged
def _snapshot(world: World, group: Kind, kinds: tuple[Kind, ...]) -> None:
    for sprite in world.sprites(kinds):
        sprite.is_member[group] = sprite.alive


@staged
def _is_in(plan: _Plan, name: Kind, sprite: Sprite) -> bool:
    """Whether a sprite is in the list that a rule works on: a type's own, or a group's snapshot."""
    if not is_group(name):
        return sprite.alive
    return (name, sprite.kind) not in plan.marked or sprite.is_member[name]


@staged
def _meet(world: World, plan: _Plan, first: Sprite, second: Sprite) -> None:
    """Quirk of BasicGameLevel._event_handling: the score is paid even for a first that is dead."""
    sweep = plan.sweep
    assert sweep.second is not None
    tick.pay(world, sweep.rule)
    if not is_killed(first):
        known = () if first.kind.name in plan.removable else (first,)
        with world.within(living=known if is_group(sweep.second) else (*known, second)):
            run_effect(world, sweep, first, second)


@staged
def _meet_by_index(world: World, plan: _Plan, first: Sprite, kind: Kind) -> None:
    """Quirk of BasicGameLevel._event_handling: it notes indices, which name others once the list shrinks."""
    is_hit = False
    for second in world.touching(first, first.position, first.size, kind):
        is_hit = is_hit or second.alive
    if is_hit:
        index = 0
        for second in world.sprites(kind):
            second.noted = index if second.alive and overlapping(first, second) else -1
            index += 1 if second.alive else 0
        for hit in world.sprites(kind):
            if hit.noted >= 0:
                _meet_at(world, plan, first, kind, hit.noted)


@staged
def _meet_at(world: World, plan: _Plan, first: Sprite, kind: Kind, wanted: int) -> None:
    index = 0
    for second in world.sprites(kind):
        if second.alive:
            if index == wanted and (second.kind is not first.kind or second.id != first.id):
                _meet(world, plan, first, second)
            index += 1
    if index <= wanted:
        world.fault(f"the rule has shortened the list of '{kind}', and then looks past its end")


@staged
def _meet_all(
    world: World, kinds: Kind | tuple[Kind, ...], plan: _Plan, first: Sprite, corner: Point
) -> None:
    assert plan.sweep.second is not None
    for second in world.touching(first, corner, first.size, kinds):
        if _is_in(plan, plan.sweep.second, second):
            _meet(world, plan, first, second)


@staged
def _take_turn(world: World, plan: _Plan, first: Sprite) -> None:
    sweep = plan.sweep
    if sweep.second is None:
        if not is_at_edge(world, first) if sweep.anywhere else is_at_edge(world, first):
            tick.pay(world, sweep.rule)
            with world.within(forgives=sweep.anywhere, living=() if is_group(sweep.first) else (first,)):
                run_effect(world, sweep, first, None)
    elif not is_group(sweep.second) and plan.kills(sweep.second):
        _meet_by_index(world, plan, first, sweep.second)
    elif plan.footprint.uses_second and len(members(sweep.second)) > 1:
        corner = first.position
        in_turn(world, members(sweep.second), True, _meet_all, plan, first, corner)
    else:
        for second in world.touching(first, first.position, first.size, members(sweep.second)):
            if _is_in(plan, sweep.second, second):
                _meet(world, plan, first, second)


@staged
def _listed_up_to(world: World, last: Sprite) -> int:
    found = 0
    for sprite in world.sprites(last.kind):
        found += 1 if sprite.alive and sprite.id <= last.id else 0
    return found


@staged
def _walk_shrinking(world: World, plan: _Plan, kind: Kind, start: int, skips: int) -> int:
    """Quirk of BasicGameLevel._event_handling: the walk goes by index, so for each sprite that the list loses
    up to the present one, a later one is skipped.
    """
    for first in world.sprites(kind):
        if first.alive and (kind.name not in plan.footprint.created or first.id >= start):
            if skips > 0:
                skips -= 1
            elif plan.kills(kind, SECOND, OTHER):
                listed = _listed_up_to(world, first)
                _take_turn(world, plan, first)
                skips = listed - _listed_up_to(world, first)
            else:
                _take_turn(world, plan, first)
                skips = 0 if first.alive else 1
    return skips


@staged
def _walk_growing(world: World, plan: _Plan, kind: Kind) -> None:
    """A sprite that joins the list during the walk is reached too."""
    start, skips, rounds, has_grown = 0, 0, 0, True
    while has_grown and rounds < _MOST_ROUNDS and (rounds == 0 or world.population(kind) < _MOST_SPRITES):
        end = world.next_id
        skips = _walk_shrinking(world, plan, kind, start, skips)
        start, rounds, has_grown = end, rounds + 1, False
        for sprite in world.sprites(kind):
            has_grown = has_grown or sprite.id >= end
    if has_grown:
        world.fault(f"the rule keeps adding to the list of '{kind}' that it walks, so the tick never ends")


@staged
def _walk(world: World, kind: Kind, plan: _Plan) -> None:
    name = plan.sweep.first
    if not is_group(name) and kind.name in plan.footprint.created:
        _walk_growing(world, plan, kind)
    elif not is_group(name) and plan.kills(kind, FIRST, SECOND, OTHER):
        _walk_shrinking(world, plan, kind, 0, 0)
    else:
        for first in world.sprites(kind):
            if _is_in(plan, name, first):
                _take_turn(world, plan, first)


@staged
def _run_pass(world: World, plan: _Plan) -> None:
    sweep = plan.sweep
    with world.within(rule=sweep.rule, site=sweep.site):
        if world.rule[sweep.rule.line]:
            in_turn(world, members(sweep.first), plan.ranks_firsts, _walk, plan)
