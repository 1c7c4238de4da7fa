"""Many variations of a level, each of which the solver has won."""

import operator
import random
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from statistics import median_high

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.engine import playing
from counterplay.engine.interventions import Intervention
from counterplay.engine.parameters import under
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, InterventionError, LimitError
from counterplay.model import Model
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.solver import Solver, Win
from counterplay.rl.task import Levels, Task, Variation
from counterplay.rl.variations import causes
from counterplay.rl.variations.layouts import Layout

SHIFTS = ("positions", "layout", "types", "parameters", "bystanders")
MOST_VARIATIONS = 100_000
SOLVER_STEPS = 50_000
_MOST_FAILURES_IN_A_ROW, _EASING = 40, 0.9
"""Each failure leaves more of the level as it is, until about a third of the variations are won."""
_WINS_TO_GO_BY, _PATIENCE, _LEAST_STEPS = 8, 5, 10_000
"""Hopeless layouts would take most of the time, so the solver soon gets a few times its usual steps."""


def randomise(
    game: StrPath | Model,
    level: Levels = None,
    *,
    count: int = 256,
    vary: Collection[str] = SHIFTS,
    seed: int = 0,
    solver_steps: int = SOLVER_STEPS,
    progress: Progress | None = None,
) -> tuple[Variation, ...]:
    """Variations of the levels, which an environment, `train` and `evaluate` take in the place of levels.

    `vary` chooses among `positions`, `layout`, `types`, `parameters` and `bystanders`. All of them make a
    training distribution, and any one a test shift. A variation is kept if the solver wins it in
    `solver_steps`.
    """
    require_shifts(vary)
    if not 1 <= operator.index(count) <= MOST_VARIATIONS:
        raise LimitError(f"give from 1 to {MOST_VARIATIONS:,} variations, not {count:,}")
    task, chance = Task(game, level), random.Random(seed)
    sources = [_winnable(each, vary, chance, solver_steps) for each in task.variations]
    found = []
    for index in range(count):
        found.append(next(sources[index % len(sources)]))
        if progress:
            progress(index + 1, count)
    return tuple(found)


def require_shifts(vary: Collection[str]) -> None:
    if isinstance(vary, str) or not vary:
        raise CounterplayError(f"give a list of what to vary, from among {', '.join(SHIFTS)}")
    if unknown := [each for each in vary if each not in SHIFTS]:
        raise CounterplayError(f"{unknown[0]!r} cannot be varied: choose from {', '.join(SHIFTS)}")


def _winnable(
    given: Variation, vary: Collection[str], chance: random.Random, steps: int
) -> Iterator[Variation]:
    """The interventions that are given come last, and so hold."""
    level = given.level.plain
    layout, twins = Layout(level), causes.twins(level)
    dials = causes.dials(level) if "parameters" in vary else []
    scrambled = [
        Intervention(f"{each}.position", "free", 0, relation="~") for each in causes.bystanders(level)
    ]
    variant = under(level, [*(each.scaled(1) for each in dials), *given.do])
    assert level.level
    failures, strength, costs = 0, 1.0, list[int]()
    while failures < _MOST_FAILURES_IN_A_ROW:
        rows, moves = layout.rearranged(chance, vary, twins, strength)
        # The solver's guide and its proofs go by the level as it starts, so it gets the rows as one.
        alike = Simulator(variant.compiled, replace(level.level, rows=rows))
        possible = level.compiled.descent.reachable(each.kind for each in alike.placements)
        do = [each.scaled(causes.SPREAD ** chance.uniform(-1, 1)) for each in dials if each.kind in possible]
        do += [*scrambled * ("bystanders" in vary), *given.do]
        is_hasty = len(costs) == _WINS_TO_GO_BY and failures < _WINS_TO_GO_BY
        meter = Meter(
            Budget(steps=min(steps, max(_PATIENCE * median_high(costs), _LEAST_STEPS)) if is_hasty else steps)
        )
        if win := _win(alike, do, meter):
            failures, strength = 0, min(strength / _EASING**2, 1)
            costs = [*costs, meter.steps][:_WINS_TO_GO_BY]
            yield Variation(level, (*moves, *do), len(win.script) // level.players)
        else:
            failures, strength = failures + 1, strength * _EASING
    raise CounterplayError(
        f"the solver won none of {_MOST_FAILURES_IN_A_ROW} variations in a row within {steps:,} "
        "steps: give it more steps, or check that the level can be won"
    )


def _win(level: Simulator, do: Sequence[Intervention], meter: Meter) -> Win | None:
    try:
        edits = playing.for_every_episode(level, Setting(0), do, None).edits
    except InterventionError:
        # A value may lie outside its domain, as a speed too small to move a pixel does.
        return None
    result = Solver(Board(level, edits), meter, 0).run()
    return result if isinstance(result, Win) else None
