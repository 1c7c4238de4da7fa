"""A small Q-learner that can use each of the causal aids."""

from collections.abc import Collection

import numpy as np

from counterplay.engine.lookahead import lines_fired
from counterplay.engine.runner import Table
from counterplay.rl.aids import Counterfactuals, reward_ancestors
from counterplay.rl.episodes import Episodes
from counterplay.rl.learner.inputs import InputEncoder, Inputs, learning_signal
from counterplay.rl.learner.network import Network
from counterplay.rl.learner.policy import LearnedPolicy
from counterplay.rl.learner.replay import Replay, Transitions
from counterplay.rl.seat import Seat
from counterplay.rl.task import Task
from counterplay.scm.quick_masks import QuickMasks

_WORLDS, _RADIUS, _HIDDEN, _BATCH, _STEPS_AN_UPDATE = 16, 3, 48, 64, 32
_LEAST_EXPLORATION, _SHARE_EXPLORING = 0.1, 0.5
_MOST_PATTERNS = 2**15 - 1


class QLearner:
    """Every tick counts towards `steps`, those of the other actions too, and updates follow that count."""

    def __init__(self, task: Task, aids: Collection[str], seed: int, steps: int) -> None:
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
        signal = learning_signal(worlds.rewards[:, 0], ended, outcomes)
        after = self._encoder(lambda observer: observer.of_all(worlds))
        rows = before, actions, signal, after, ended, self._patterns_of(worlds)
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
