"""Numbers that are read off an episode: its result, a variable, or whether a condition holds."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from counterplay.engine import sites
from counterplay.engine.checks import require_in_range, values_of
from counterplay.engine.domains import target_value
from counterplay.engine.grammar import TESTS, Phrase, parse_test
from counterplay.engine.interventions import Intervention
from counterplay.engine.resolution import resolve
from counterplay.engine.simulator import Simulator
from counterplay.engine.targets import Target
from counterplay.engine.timeline import Timeline
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role


@dataclass(frozen=True)
class Measure:
    read: Callable[[Timeline], float]
    """NaN where it is undefined, as the speed of a sprite that is gone."""
    is_flag: bool


def measure(simulator: Simulator, text: str, player: int, ticks: int) -> Measure:
    """A variable is read in the state named or, if there is none or the episode is shorter, in the last."""
    phrase = parse_test(text, player)
    if phrase.name in (Role.SCORE, Role.OUTCOME, Role.ACTION):
        phrase = phrase._replace(name=Role(phrase.name).of(player))
    if phrase.is_range or sites.MARK in phrase.name:
        return Measure(_seen(simulator, phrase, text, ticks), True)
    target, tick = _target(simulator, phrase, text, ticks), ticks if phrase.first is None else phrase.first
    if phrase.relation:
        holds = _test(simulator, target, phrase)
        return Measure(lambda run: holds(run, min(tick, len(run) - 1)), True)
    if target.type not in (ir.Type.BOOL, ir.Type.INT, ir.Type.REAL):
        advice = f"{phrase.name}=TYPE" if target.field.role is Role.TYPE else f"{phrase.name}.x or .y"
        raise InterventionError(f"{phrase.name} is not a number: measure {advice}")
    is_of_many = (
        bool(target.sprites and target.sprites.lineage is None) and target.field.role is not Role.ALIVE
    )
    is_flag = target.type is ir.Type.BOOL and not is_of_many
    return Measure(lambda run: _number(target, run, min(tick, len(run) - 1)), is_flag)


def condition(simulator: Simulator, text: str | Intervention, ticks: int) -> Callable[[Timeline], bool]:
    """One that is written as an intervention holds if an episode shows by itself what that would impose."""
    phrase = parse_test(str(text))
    if phrase.relation == "=" and phrase.first is not None:
        return _seen(simulator, phrase, str(text), ticks)
    found = measure(simulator, str(text), 0, ticks)
    if not found.is_flag:
        raise InterventionError(f"{text} is not a condition: compare it, as in {text}>0")
    return lambda run: found.read(run) == 1


def _target(simulator: Simulator, phrase: Phrase, text: str, ticks: int) -> Target:
    if (phrase.first or 0) > ticks:
        raise InterventionError(
            f"{text}: tick {phrase.first} is out of range: the episodes have states 0 to {ticks}"
        )
    try:
        return simulator.targets.variable(phrase.name)
    except InterventionError as error:
        raise InterventionError(f"measure win, loss, score, length or a variable: {error}") from None


def _seen(simulator: Simulator, phrase: Phrase, text: str, ticks: int) -> Callable[[Timeline], bool]:
    """Whether an episode reaches the ticks named, and the condition holds in each."""
    first, last = phrase.first, phrase.last if phrase.is_range else phrase.first
    if first is None or not phrase.relation:
        raise InterventionError(f"{text}: give a value and its ticks, as in NAME=VALUE@3..9")
    if phrase.name.startswith("cell."):
        raise InterventionError(f"{text}: a cell is no variable, so this cannot be seen")
    if sites.MARK in phrase.name:
        (change,) = changes = resolve(simulator, text)
        require_in_range(changes, ticks)
        wanted = {each.address: each.choice for each in change.forcings}
        return lambda run: _all(choice == wanted[where] for where, choice in run.choices() if where in wanted)
    target = _target(simulator, phrase, text, ticks)
    if target.field.role is Role.SWITCH:
        raise InterventionError(f"{text}: a rule never changes by itself, so this cannot be seen")
    holds, lacks_last = _test(simulator, target, phrase), target.field.role is Role.ACTION
    stop = None if last is None else last + 1
    return lambda run: _all(holds(run, tick) for tick in range(len(run) - lacks_last)[first:stop])


def _all(found: Iterable[bool]) -> bool:
    """And at least one."""
    return set(found) == {True}


def _test(simulator: Simulator, target: Target, phrase: Phrase) -> Callable[[Timeline, int], bool]:
    """Over a type, equality is of all its sprites, and an order is of their mean."""
    assert phrase.value is not None
    test, is_number = TESTS[phrase.relation], isinstance(phrase.value, int | float)
    if phrase.relation == "=" or (phrase.relation == "!=" and not is_number):
        wanted = target_value(simulator, target, phrase.value)
        if target.axis is None:
            return lambda run, tick: _all(test(each, wanted) for each in _values(target, run, tick))
    if not is_number or target.type not in (ir.Type.BOOL, ir.Type.INT, ir.Type.REAL):
        raise InterventionError(
            f"{phrase.relation} compares numbers, and not {phrase.name} with {phrase.value!r}"
        )
    return lambda run, tick: not math.isnan(found := _number(target, run, tick)) and test(found, phrase.value)


def _values(target: Target, run: Timeline, tick: int) -> list[ir.Value]:
    """One for each sprite that is there. Over a type, `alive` says whether any is."""
    simulator, field = run.simulator, target.field
    if field.role is Role.ACTION:
        return list(run.script[tick * simulator.players + int(field.key) :][:1])
    if not target.sprites:
        return [run[tick].read(field.name)]
    if field.role is Role.TYPE:
        living = set(values_of(run[tick], target.sprites, Role.ID))
        return [each.type for each in run[tick].sprites if each.id in living]
    if field.role in (Role.ALIVE, Role.COUNT):
        count = sum(values_of(run[tick], target.sprites, Role.ALIVE))
        return [count if field.role is Role.COUNT else count > 0]
    return values_of(run[tick], target.sprites, field.name)


def _number(target: Target, run: Timeline, tick: int) -> float:
    found = [each if target.axis is None else each[target.axis] for each in _values(target, run, tick)]
    unit = run.simulator.arena.plan.block if target.field.type is ir.Type.POINT else 1
    return sum(found) / len(found) / unit if found else math.nan
