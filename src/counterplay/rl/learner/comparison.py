"""Learners side by side at equal simulator steps, over several seeds."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from counterplay._support import intervals
from counterplay._support.progress import Progress
from counterplay.rl.learner.policy import LearnedPolicy
from counterplay.rl.learner.training import Trial, milestones, new_learner, require_aids
from counterplay.rl.task import Task


class Interval(NamedTuple):
    """A mean over seeds, with Student's 95% interval. One seed gives no interval."""

    mean: float
    low: float | None
    high: float | None

    @classmethod
    def of(cls, values: np.ndarray) -> "Interval":
        found = intervals.mean(values)
        return cls(found.value, found.low, found.high) if found.count > 1 else cls(found.value, None, None)

    def __str__(self) -> str:
        return f"{self.mean:.2f}" + ("" if self.low is None else f" [{self.low:.2f}, {self.high:.2f}]")


@dataclass(frozen=True)
class Curve:
    """Both arrays are [seed, milestone]."""

    returns: np.ndarray
    win_rates: np.ndarray

    def intervals(self) -> list[Interval]:
        return [Interval.of(column) for column in self.returns.T]

    def to_json(self) -> dict[str, Any]:
        return {
            "return": self.intervals()[-1]._asdict(),
            "win_rate": Interval.of(self.win_rates[:, -1])._asdict(),
            "returns": self.returns.tolist(),
            "win_rates": self.win_rates.tolist(),
        }


@dataclass(frozen=True)
class Comparison:
    steps: list[int]
    seeds: list[int]
    aids: Mapping[str, Collection[str]]
    curves: Mapping[str, Mapping[str, Curve]]
    """By learner, and then by the task that it was measured on."""
    policies: Mapping[str, LearnedPolicy]
    """By learner, that of the first seed."""

    def gain(self, learner: str, baseline: str, trial: str) -> Interval:
        """The difference in final return, seed by seed."""
        ours, theirs = (self.curves[name][trial].returns[:, -1] for name in (learner, baseline))
        return Interval.of(ours - theirs)

    def to_json(self) -> dict[str, Any]:
        learners = {
            name: {"aids": list(self.aids[name])}
            | {trial: curve.to_json() for trial, curve in curves.items()}
            for name, curves in self.curves.items()
        }
        return {"steps": self.steps, "seeds": self.seeds, "learners": learners}


def compare(
    task: Task,
    aids: Mapping[str, Collection[str]],
    tests: Mapping[str, Task],
    *,
    steps: int,
    seeds: Sequence[int],
    learner: str = "q",
    points: int = 10,
    episodes: int = 32,
    progress: Progress | None = None,
) -> Comparison:
    """Train a learner for each list of aids and each seed, and measure it on each test `points` times."""
    for each in aids.values():
        require_aids(learner, each)
    marks, policies = list(milestones(steps, points)), dict[str, LearnedPolicy]()
    shape = len(seeds), len(marks)
    curves = {name: {test: Curve(np.zeros(shape), np.zeros(shape)) for test in tests} for name in aids}
    runs = [(row, seed, name) for row, seed in enumerate(seeds) for name in aids]
    for done, (row, seed, name) in enumerate(runs):
        waiting = progress and (lambda *_, done=done: progress(done * steps, len(runs) * steps))
        training = new_learner(learner, task, aids[name], seed, steps, waiting)
        trials = {test: Trial(each, episodes, seed) for test, each in tests.items()}
        for milestone in sorted({*marks, *milestones(steps, 10 * points)}):
            training.run_to(milestone)
            for test, trial in trials.items() if milestone in marks else ():
                result, curve, place = (
                    trial(training.policy()),
                    curves[name][test],
                    (row, marks.index(milestone)),
                )
                curve.returns[place], curve.win_rates[place] = result.mean_return, result.win_rate
            if progress:
                progress(done * steps + milestone, len(runs) * steps)
        policies.setdefault(name, training.policy())
    return Comparison(marks, list(seeds), aids, curves, policies)
