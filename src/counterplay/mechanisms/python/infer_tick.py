"""The tick of infer-vgdl: four sweeps over the rules, during which no list of sprites changes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from counterplay.ir.language import staged
from counterplay.ir.roles import Phase, Role
from counterplay.mechanisms import life
from counterplay.mechanisms.interactions import is_at_edge
from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.python import footprints, tick
from counterplay.mechanisms.python.footprints import SECOND, WORLD, Footprint, run_effect
from counterplay.mechanisms.python.life import apply_changes, is_singleton, living, queue_birth
from counterplay.mechanisms.python.rulebook import PythonPass, PythonRulebook, members
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.tick import Stage
from counterplay.mechanisms.world import World

_SWEEPS = (1, 2, 3, 4)


@dataclass(frozen=True)
class _Plan:
    sweep: PythonPass
    is_ordered: bool
    """Whether the order of its pairs, or of its sprites at the edge, can matter."""
    queued: frozenset[str]
    """The kinds that may have sprites which are not yet in the game."""
    is_before_pushes: bool


def stages(book: PythonRulebook) -> list[Stage]:
    found = dict(zip(map(id, book.passes), tick.survey(book), strict=True))
    updates = {kind: footprints.of_update(book, kind, tick.update) for kind in book.order}
    moving = {kind.name for kind in book.displaced}.union(*(each.displaced for each in updates.values()))
    parents = [kind for kind, each in updates.items() if each.kinds_written("spawns")]
    births = [Stage(f"{kind} spawns", Phase.UPDATE, kind.line, _spawn, (kind,), kind) for kind in parents]
    listed, queued = list(tick.update_stages(book)), frozenset[str]()
    for number, sweep in _in_sweeps(book):
        footprint = found[id(sweep)]
        if footprint.created and births:
            # No rule can see these sprites, so they are made as late as leaves the ids in order.
            listed, births = listed + births, []
            queued |= {each.name for kind in parents for each in _named_by(kind)}
        queued |= footprint.created
        again = replace(sweep, site=f"{sweep.site} again") if number != _sweeps_of(sweep)[0] else sweep
        plan = _Plan(again, _is_ordered(sweep, footprint, moving), queued, number == _SWEEPS[0])
        name = sweep.name + (", again" if again is not sweep else "")
        listed.append(Stage(name, tick.phase_of(sweep), sweep.rule.line, _run_pass, (plan,)))
    listed += births
    listed.append(Stage("queued singletons", Phase.SETTLE, 0, _admit_singletons))
    listed.append(Stage("queued resources", Phase.SETTLE, 0, _change_resources))
    return [*listed, *tick.last_stages(book)]


def _named_by(kind: Kind) -> Iterator[Kind]:
    for value in kind.own.values():
        yield from (
            each for each in (value if isinstance(value, tuple) else (value,)) if isinstance(each, Kind)
        )


def _sweeps_of(sweep: PythonPass) -> tuple[int, ...]:
    return sweep.rule.effect.sweeps or _SWEEPS[-1:]


def _in_sweeps(book: PythonRulebook) -> Iterator[tuple[int, PythonPass]]:
    return ((number, each) for number in _SWEEPS for each in book.passes if number in _sweeps_of(each))


def _is_ordered(sweep: PythonPass, footprint: Footprint, moving: set[str]) -> bool:
    """Both orders give each sprite its partners alike, so they agree if pairs keep to themselves."""
    writes = footprint.writes
    if footprint.created or any(each.whose == WORLD for each in writes):
        return True
    if sweep.second is None:
        return footprint.uses_others and (tick.pays(sweep.rule) or not sweep.rule.effect.sweeps)
    if footprint.kinds_written(Role.POSITION):
        is_undone_for_good = all(each.undoes for each in writes) and not tick.pays(sweep.rule)
        return not is_undone_for_good or not moving.isdisjoint(footprint.kinds_written(Role.POSITION, SECOND))
    return footprint.uses_others or not set(members(sweep.first)).isdisjoint(members(sweep.second))


@staged
def _is_in(plan: _Plan, sprite: Sprite) -> bool:
    return sprite.kind.name not in plan.queued or not sprite.is_queued


@staged
def _list_length(world: World, plan: _Plan, kinds: tuple[Kind, ...]) -> int:
    length = 0
    for kind in kinds:
        if kind.name in plan.queued:
            for sprite in world.sprites(kind):
                length += 0 if sprite.is_queued else 1
        else:
            length += world.population(kind)
    return length


@staged
def _meet(world: World, plan: _Plan, first: Sprite, second: Sprite) -> None:
    if first.alive and _is_in(plan, first) and _is_in(plan, second):
        tick.pay(world, plan.sweep.rule)
        run_effect(world, plan.sweep, first, second)


@staged
def _collide(world: World, plan: _Plan) -> None:
    """Quirk of BasicGameLevel._event_handling: the outer loop is over the shorter list."""
    firsts, seconds, before = members(plan.sweep.first), members(plan.sweep.second), world.next_id
    may_swap = plan.is_ordered and firsts != seconds
    if may_swap and _list_length(world, plan, seconds) < _list_length(world, plan, firsts):
        for second in world.sprites(seconds, before=before):
            for first in world.touching(second, second.position, second.size, firsts, before=before):
                _meet(world, plan, first, second)
    else:
        for first in world.sprites(firsts, before=before):
            for second in world.touching(first, first.position, first.size, seconds, before=before):
                _meet(world, plan, first, second)


@staged
def _leave(world: World, plan: _Plan, first: Sprite) -> None:
    """Quirk of BasicGameLevel._event_handling: whatever an edge rule leaves outside is killed."""
    tick.pay(world, plan.sweep.rule)
    with world.within(forgives=True):
        run_effect(world, plan.sweep, first, None)
    if is_at_edge(world, first):
        first.alive = False


@staged
def _leave_newest_first(world: World, plan: _Plan, kind: Kind) -> None:
    bound = world.next_id
    while bound >= 0:
        newest = -1
        for sprite in world.sprites(kind):
            if sprite.id < bound and is_at_edge(world, sprite) and _is_in(plan, sprite):
                newest = sprite.id
        for first in world.sprites(kind):
            if first.id == newest:
                _leave(world, plan, first)
        bound = newest


@staged
def _run_pass(world: World, plan: _Plan) -> None:
    sweep = plan.sweep
    with world.within(rule=sweep.rule, site=sweep.site, is_before_pushes=plan.is_before_pushes):
        if world.rule[sweep.rule.line]:
            if sweep.second:
                _collide(world, plan)
            elif plan.is_ordered:
                for kind in reversed(members(sweep.first)):
                    _leave_newest_first(world, plan, kind)
            else:
                for first in world.sprites(members(sweep.first)):
                    if is_at_edge(world, first) and _is_in(plan, first):
                        _leave(world, plan, first)


@staged
def _spawn(world: World, kind: Kind) -> None:
    for me in world.sprites(kind):
        with world.within(actor=me):
            for occurrence, child in world.requests[kind].items():
                if me.spawns[occurrence]:
                    queue_birth(world, child, me.spawns_at[occurrence], occurrence)


@staged
def _give_back_id(world: World, refused: Kind) -> None:
    """A singleton that is refused takes no id, so those that were queued after it move up."""
    free = world.wanted_id[refused]
    for kind in world.book.order:
        if is_singleton(world, kind):
            if world.is_wanted[kind] and world.wanted_id[kind] > free:
                world.wanted_id[kind] -= 1
        else:
            for sprite in world.sprites(kind):
                if sprite.is_queued and sprite.id > free:
                    sprite.id -= 1
    world.next_id -= 1


@staged
def _admit_singletons(world: World) -> None:
    for kind in world.book.order:
        if is_singleton(world, kind) and world.is_wanted[kind] and living(world, kind) > 0:
            _give_back_id(world, kind)
            world.is_wanted[kind] = False
    for kind in world.book.order:
        if is_singleton(world, kind) and world.is_wanted[kind]:
            with world.within(line=kind.line):
                life.create(world, kind, world.wanted_at[kind]).id = world.wanted_id[kind]
            world.next_id -= 1


@staged
def _change_resources(world: World) -> None:
    for sprite in world.sprites(world.book.order):
        for resource in world.book.resources:
            apply_changes(world, sprite, resource)
