"""Training one learner, and measuring a policy."""

import operator
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.engine.interventions import Do
from counterplay.errors import CounterplayError, LimitError
from counterplay.ir.edits import RANDOM
from counterplay.mechanisms.terminations import WON
from counterplay.model import Model
from counterplay.rl.episodes import Episodes
from counterplay.rl.learner.inputs import InputEncoder, Inputs
from counterplay.rl.learner.policy import LearnedPolicy
from counterplay.rl.learner.q_learning import QLearner
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels, Task
from counterplay.rl.variations.distribution import randomise

CAUSAL_AIDS = {"q": ("prune", "masks", "counterfactual"), "ppo": ("prune", "randomise")}
"""By learner, those that it has by default."""
_AIDS = {"q": (*CAUSAL_AIDS["q"], "fresh-noise", "randomise"), "ppo": CAUSAL_AIDS["ppo"]}
STEPS, MAX_TICKS = 100_000, 500

_STEPS_A_VARIATION, _FEWEST_VARIATIONS, _MOST_VARIATIONS = 2_000, 16, 2_000
_SLACK, _FEWEST_TICKS = 3.5, 50
"""Variations are cut off soon after the solver would have won, or most steps would go on being stuck."""


class Learner(Protocol):
    @property
    def steps(self) -> int: ...
    def run_to(self, steps: int) -> None: ...
    def policy(self) -> LearnedPolicy: ...


def new_learner(
    name: str, task: Task, aids: Collection[str], seed: int, steps: int, progress: Progress | None = None
) -> Learner:
    """`progress` is told of the variations that `randomise` makes."""
    require_aids(name, aids)
    if operator.index(steps) < 1 or operator.index(seed) < 0:
        raise LimitError(f"steps is at least 1 and seed at least 0, not {steps} and {seed}")
    sort: Callable[[Task, Collection[str], int, int], Learner] = QLearner
    if name == "ppo":
        from counterplay.rl.learner.ppo import PPOLearner

        sort = PPOLearner
    if "randomise" in aids:
        count = min(max(steps // _STEPS_A_VARIATION, _FEWEST_VARIATIONS), _MOST_VARIATIONS)
        found = randomise(task.levels[0], task.variations, count=count, seed=seed, progress=progress)
        usual = np.quantile([each.won_in or 0 for each in found], 0.75)
        task = Task(
            task.levels[0], found, max_ticks=min(task.max_ticks, max(int(_SLACK * usual), _FEWEST_TICKS))
        )
    return sort(task, aids, seed, steps)


def require_aids(learner: str, aids: Collection[str]) -> None:
    if learner not in _AIDS:
        raise CounterplayError(f"unknown learner {learner!r}: choose from {', '.join(_AIDS)}")
    if isinstance(aids, str):
        raise CounterplayError(f"give a list of aids, such as [{aids!r}]")
    if unknown := [aid for aid in aids if aid not in _AIDS[learner]]:
        raise CounterplayError(
            f"unknown aid {unknown[0]!r} for the learner {learner}: choose from {', '.join(_AIDS[learner])}"
        )
    if {"counterfactual", "fresh-noise"} <= set(aids):
        raise CounterplayError("fresh-noise is the control for counterfactual: give one or the other")


def milestones(steps: int, count: int) -> Iterator[int]:
    return iter(dict.fromkeys(max(1, steps * part // count) for part in range(1, count + 1)))


def train(
    game: StrPath | Model,
    level: Levels = None,
    *,
    learner: str = "q",
    aids: Collection[str] | None = None,
    steps: int = STEPS,
    seed: int = 0,
    do: Do = (),
    max_ticks: int | None = MAX_TICKS,
    progress: Progress | None = None,
) -> LearnedPolicy:
    """Learn a policy from `steps` ticks of the simulator, by the `learner` `q` or `ppo`.

    With `aids=[]` it is the plain learner.
    """
    aids = CAUSAL_AIDS.get(learner, ()) if aids is None else aids
    training = new_learner(learner, Task(game, level, do=do, max_ticks=max_ticks), aids, seed, steps)
    for milestone in milestones(steps, 100):
        training.run_to(milestone)
        if progress:
            progress(milestone, steps)
    return training.policy()


@dataclass(frozen=True)
class Result:
    """How a policy did, over some episodes."""

    mean_return: float
    win_rate: float


class Trial:
    """The same episodes, with the same luck, for each policy that it measures. Levels take turns."""

    def __init__(self, task: Task, episodes: int, seed: int) -> None:
        self._task, self._seed = task, seed
        self._episodes = Episodes(task, -(-episodes // task.drawn) * task.drawn)
        self._encoder: dict[Inputs, InputEncoder] = {}

    def __call__(self, policy: LearnedPolicy) -> Result:
        episodes, seat, rng = self._episodes, Seat(self._task), np.random.default_rng([self._seed, 1])
        if policy.inputs not in self._encoder:
            self._encoder[policy.inputs] = InputEncoder(policy.inputs, self._task.levels)
        encoder, own_codes = self._encoder[policy.inputs], seat.codes_of(policy.actions)
        for index in range(len(episodes)):
            episodes.begin(index, rng, options={"level": index % self._task.drawn})
        runner, returns = episodes.runner, np.zeros(len(episodes))
        codes = np.full((len(episodes), self._task.players), RANDOM, np.uint8)
        while len(playing := np.flatnonzero(episodes.latest.playing)):
            inputs = encoder(lambda observer: observer.of_all(runner.table))
            codes[playing, 0] = own_codes[policy.choose(inputs[playing], lambda: rng.random(len(playing)))]
            runner.play_codes(codes)
            returns += runner.rewards[:, 0]
        return Result(float(returns.mean()), float((episodes.latest.outcomes[:, 0] == WON).mean()))


def evaluate(
    policy: LearnedPolicy,
    game: StrPath | Model,
    level: Levels = None,
    *,
    episodes: int = 32,
    seed: int = 0,
    do: Do = (),
    max_ticks: int | None = MAX_TICKS,
) -> Result:
    """The policy's `mean_return` and `win_rate`. `episodes` is rounded up to give each level as many."""
    return Trial(Task(game, level, do=do, max_ticks=max_ticks), episodes, seed)(policy)
