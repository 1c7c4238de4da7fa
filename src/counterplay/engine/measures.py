"""Numbers that are read off an episode: its result, a variable, or whether a condition holds."""

import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass

from counterplay.engine.checks import require_in_range, values_of
from counterplay.engine.interventions import Intervention, parse_value
from counterplay.engine.resolution import Change, resolve
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.targets import Target
from counterplay.engine.timeline import Timeline
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role

_TESTS = {">=": operator.ge, "<=": operator.le, "!=": operator.ne, ">": operator.gt, "<": operator.lt}
_QUESTION = re.compile(r"(.+?)(?:(>=|<=|!=|>|<|==?)(.+?))?(?:@([0-9]{1,9}))?")


@dataclass(frozen=True)
class Measure:
    read: Callable[[Timeline], float]
    """NaN where it is undefined, as the speed of a sprite that is gone."""
    is_flag: bool


def measure(simulator: Simulator, text: str, player: int, ticks: int) -> Measure:
    """A variable is read in the state named or, if there is none or the episode is shorter, in the last."""
    text = "".join(text.split())
    results = {
        "win": Measure(lambda run: run[-1].outcomes[player] == 1, True),
        "loss": Measure(lambda run: run[-1].outcomes[player] == 0, True),
        "score": Measure(lambda run: run[-1].scores[player], False),
        "length": Measure(lambda run: len(run) - 1, False),
    }
    if text in results:
        return results[text]
    if not (parts := _QUESTION.fullmatch(text)):
        raise InterventionError("say what to measure: win, loss, score, length, a variable or a condition")
    name, test, value, tick = parts[1], parts[2], parts[3], int(parts[4] or ticks)
    if tick > ticks:
        raise InterventionError(f"{text}: tick {tick} is out of range: the episodes have states 0 to {ticks}")

    def state_of(run: Timeline) -> State:
        return run[min(tick, len(run) - 1)]

    if test in ("=", "==") and not name.endswith((".count", ".x", ".y")):
        (change,) = resolve(simulator, Intervention(name, value, tick))
        if change.sort != "variable":
            raise InterventionError(f"{text}: only a variable can be measured")
        return Measure(lambda run: _has_value(state_of(run), change), True)
    number, is_flag = _number(simulator, name)
    if not test:
        return Measure(lambda run: number(state_of(run)), is_flag)
    if not isinstance(bound := parse_value(value), int | float):
        raise InterventionError(f"{text}: {test} compares with a number, not {value!r}")

    def compared(run: Timeline) -> float:
        found = number(state_of(run))
        return not math.isnan(found) and _TESTS.get(test, operator.eq)(found, bound)

    return Measure(compared, True)


def _values(state: State, target: Target, field: str) -> list[ir.Value]:
    if not target.sprites:
        return [state.read(field)]
    return values_of(state.data, state.simulator.machine, target.sprites, field)


def _number(simulator: Simulator, name: str) -> tuple[Callable[[State], float], bool]:
    """Over a type, `alive` says whether any is, and another variable gives the mean."""
    axis = "xy".index(name[-1]) if name.endswith((".x", ".y")) else None
    stem = name if axis is None else name[:-2]
    try:
        target = simulator.targets.variable(re.sub(r"\.count$", ".alive", stem))
    except InterventionError as error:
        raise InterventionError(f"measure win, loss, score, length or a variable: {error}") from None
    field = target.field
    if (field.type in (ir.Type.POINT, ir.Type.VECTOR)) != (axis is not None):
        raise InterventionError(
            f"{name} is not a number: measure " + (stem if axis is not None else f"{name}.x or .y")
        )
    if field.role is Role.ALIVE:
        total = sum if stem.endswith(".count") else any
        return lambda state: float(total(_values(state, target, "alive"))), total is any
    unit = simulator.arena.plan.block if field.type is ir.Type.POINT else 1

    def average(state: State) -> float:
        found = [each if axis is None else each[axis] for each in _values(state, target, field.name)]
        return sum(found) / len(found) / unit if found else math.nan

    return average, field.type is ir.Type.BOOL and not (target.sprites and target.sprites.lineage is None)


def _has_value(state: State, change: Change) -> bool:
    assert change.target is not None
    found = _values(state, change.target, change.target.field.name)
    if change.target.field.role is Role.ALIVE:
        return any(found) == change.value
    return bool(found) and all(each == change.value for each in found)


def condition(simulator: Simulator, text: str | Intervention, ticks: int) -> Callable[[Timeline], bool]:
    """Whether an episode reaches the tick, and shows by itself what the intervention would impose."""
    if isinstance(text, str) and re.search(r"[<>!]|\.(count|x|y)\s*=|^[^@]*$", text):
        found = measure(simulator, text, 0, ticks)
        if not found.is_flag:
            raise InterventionError(f"{text} is not a condition: compare it, as in {text}>0")
        return lambda run: found.read(run) == 1
    (change,) = changes = resolve(simulator, text)
    require_in_range(changes, ticks)
    given = change.intervention
    if change.sort in ("rule", "cell"):
        raise InterventionError(f"{given}: a {change.sort} never changes by itself, so this cannot be seen")

    def holds(run: Timeline) -> bool:
        end = len(run) - (change.sort != "variable")
        span = range(given.first, end if given.last is None else min(given.last + 1, end))
        if change.sort == "variable":
            return bool(span) and all(_has_value(run[tick], change) for tick in span)
        if change.sort == "action":
            player = int(given.target.partition(".")[2] or 0)
            return bool(span) and all(
                run.script[t * simulator.players + player] == change.value for t in span
            )
        wanted = {each.address: each.choice for each in change.forcings}
        made = [choice == wanted[where] for where, choice in run.choices() if where in wanted]
        return bool(made) and all(made)

    return holds
