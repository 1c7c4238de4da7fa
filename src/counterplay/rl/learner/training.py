"""Training one learner, and measuring a policy."""

import operator
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.engine.interventions import Do
from counterplay.engine.lookahead import lines_fired
from counterplay.engine.runner import Table
from counterplay.errors import CounterplayError, LimitError
from counterplay.ir.edits import RANDOM
from counterplay.mechanisms.terminations import LOST, WON
from counterplay.model import Model
from counterplay.rl.aids import Counterfactuals, reward_ancestors
from counterplay.rl.episodes import Episodes
from counterplay.rl.learner.inputs import InputEncoder, Inputs
from counterplay.rl.learner.network import Network
from counterplay.rl.learner.policy import LearnedPolicy
from counterplay.rl.learner.replay import Replay, Transitions
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels, Task
from counterplay.scm.quick_masks import QuickMasks

CAUSAL_AIDS = ("prune", "masks", "counterfactual")
AIDS = (*CAUSAL_AIDS, "fresh-noise")
STEPS, MAX_TICKS = 100_000, 500

_WORLDS, _RADIUS, _HIDDEN, _BATCH, _STEPS_AN_UPDATE = 16, 3, 48, 64, 32
_LEAST_EXPLORATION, _SHARE_EXPLORING = 0.1, 0.5
_MOST_PATTERNS = 2**15 - 1


class Learner:
    """Every tick counts towards `steps`, those of the other actions too, and updates follow that count."""

    def __init__(self, task: Task, aids: Collection[str], seed: int, steps: int) -> None:
        require_aids(aids)
        if operator.index(steps) < 1 or operator.index(seed) < 0:
            raise LimitError(f"steps is at least 1 and seed at least 0, not {steps} and {seed}")
        model, self._rng = task.levels[0], np.random.default_rng(seed)
        self.steps, self._budget, self._updates = 0, steps, 0
        self._inputs = Inputs.of(model, _RADIUS, reward_ancestors(model) if "prune" in aids else None)
        self._encoder, self._seat = InputEncoder(self._inputs, task.levels), Seat(task)
        self._episodes = Episodes(task, _WORLDS)
        self._network = Network(self._inputs.size, _HIDDEN, len(self._seat.names), self._rng)
        self._replay = Replay(self._rng, balanced="masks" in aids)
        noise = "fresh" if "fresh-noise" in aids else "same" if "counterfactual" in aids else None
        self._others = Counterfactuals(self._episodes, 0, noise, keeps_worlds=True) if noise else None
        self._masks = QuickMasks(model.structure) if "masks" in aids else None
        self._patterns: dict[bytes, int] = {}
        self._numbers: dict[bytes, int] = {}
        self._rule_lines = model.machine.layout.rule_lines
        if self._masks:
            self._episodes.runner.table.record_firings()
            if self._others:
                self._others.branches.record_firings()

    def policy(self) -> LearnedPolicy:
        return LearnedPolicy.rounded(self._inputs, self._seat.names, self._network.layers())

    def run_to(self, steps: int) -> None:
        """Go on to this many steps or a few more, but never past the budget."""
        episodes, others, table = self._episodes, self._others, self._episodes.runner.table
        while self.steps < min(steps, self._budget):
            for index in np.flatnonzero(~episodes.latest.playing).tolist():
                episodes.begin(index, self._rng)
            before = self._encoder(lambda observer: observer.of_all(table))
            actions = self._explore(before)
            if others:
                others.attach(self._rng)
            self._seat.play(episodes, actions)
            self._keep(table, before, actions)
            if others and others.width:
                others.detach()
                self._keep(others.branches, before.repeat(others.width, axis=0), others.actions)
            while self._updates < self.steps // _STEPS_AN_UPDATE:
                self._network.learn(self._replay.sample(_BATCH))
                self._updates += 1

    def _explore(self, encoded: np.ndarray) -> np.ndarray:
        chance = max(_LEAST_EXPLORATION, 1 - self.steps / (_SHARE_EXPLORING * self._budget))
        random = self._rng.integers(len(self._seat.names), size=len(encoded))
        return np.where(self._rng.random(len(encoded)) < chance, random, self._network.best(encoded))

    def _keep(self, worlds: Table, before: np.ndarray, actions: np.ndarray) -> None:
        ended, outcomes = worlds.latest.terminated, worlds.latest.outcomes[:, 0]
        # Many games give no points for winning or losing, and their points come in any size.
        signal = worlds.rewards[:, 0].clip(-1, 1) + ended * (1.0 * (outcomes == WON) - (outcomes == LOST))
        after = self._encoder(lambda observer: observer.of_all(worlds))
        rows = before, actions, signal.astype(np.float32), after, ended, self._patterns_of(worlds)
        count = min(len(before), self._budget - self.steps)
        self._replay.add(Transitions(*(column[:count] for column in rows)))
        self.steps += count

    def _patterns_of(self, worlds: Table) -> np.ndarray:
        if not self._masks or worlds.fired is None:
            return np.zeros(len(worlds.rewards), np.int16)
        keys = [flags.tobytes() for flags in worlds.fired]
        for key, flags in zip(keys, worlds.fired, strict=True):
            if key not in self._patterns:
                mask = np.packbits(self._masks(lines_fired(self._rule_lines, flags))).tobytes()
                self._patterns[key] = self._numbers.setdefault(mask, min(len(self._numbers), _MOST_PATTERNS))
        return np.array([self._patterns[key] for key in keys], np.int16)


def require_aids(aids: Collection[str]) -> None:
    if isinstance(aids, str):
        raise CounterplayError(f"give a list of aids, such as [{aids!r}]")
    if unknown := [aid for aid in aids if aid not in AIDS]:
        raise CounterplayError(f"unknown aid {unknown[0]!r}: choose from {', '.join(AIDS)}")
    if {"counterfactual", "fresh-noise"} <= set(aids):
        raise CounterplayError("fresh-noise is the control for counterfactual: give one or the other")


def milestones(steps: int, count: int) -> Iterator[int]:
    return iter(dict.fromkeys(max(1, steps * part // count) for part in range(1, count + 1)))


def train(
    game: StrPath | Model,
    level: Levels = None,
    *,
    aids: Collection[str] = CAUSAL_AIDS,
    steps: int = STEPS,
    seed: int = 0,
    do: Do = (),
    max_ticks: int | None = MAX_TICKS,
    progress: Progress | None = None,
) -> LearnedPolicy:
    """Learn a policy from `steps` ticks of the simulator. With `aids=[]` it is the plain learner."""
    learner = Learner(Task(game, level, do=do, max_ticks=max_ticks), aids, seed, steps)
    for milestone in milestones(steps, 100):
        learner.run_to(milestone)
        if progress:
            progress(milestone, steps)
    return learner.policy()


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
            codes[playing, 0] = own_codes[policy.choose(inputs[playing])]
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
