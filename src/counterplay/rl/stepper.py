"""The arrays through which `native.runtime.mixed` plays worlds of several levels."""

import numpy as np

from counterplay.engine.interventions import LAST_STATE
from counterplay.native.library import library
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import mixed
from counterplay.native.worlds import Worlds
from counterplay.rl.task import Stage, Task


class Stepper:
    """Native code reads `contexts` and `codes`, and writes the other arrays in place."""

    def __init__(self, task: Task, size: int) -> None:
        machine, each_player = task.levels[0].machine, (size, task.players)
        self._runtime = library(
            mixed.report, mixed.begin, mixed.step_playing, mixed.branch, checked=machine.checked
        )
        self._step = self._runtime[mixed.step_playing]
        self.task, self.worlds = task, Worlds(machine, size, task.lock)
        self.contexts, self.levels = np.zeros(size, np.int64), np.zeros(size, np.int64)
        self.codes = np.zeros(each_player, np.uint8)
        self.rewards, self.scores = np.zeros(each_player), np.zeros(each_player)
        self.outcomes, self.ticks = np.zeros(each_player, np.int32), np.zeros(size, np.int32)
        self.status = np.full(size, mixed.TERMINATED, np.uint8)
        self.scripts: np.ndarray | None = None
        self.fired: np.ndarray | None = None
        self._stages: list[Stage | None] = [None] * size
        self._words = np.zeros(mixed.MIXED.size // 8, np.int64)
        self._address = self._words.ctypes.data
        arrays: dict[Word, np.ndarray] = {
            mixed.WORLDS: self.worlds.table,
            mixed.CONTEXTS: self.contexts,
            mixed.CODES: self.codes,
            mixed.REWARDS: self.rewards,
            mixed.SCORES: self.scores,
            mixed.OUTCOMES: self.outcomes,
            mixed.STATUS: self.status,
            mixed.TICKS: self.ticks,
        }
        for word, array in arrays.items():
            self._set(word, array.ctypes.data)
        self._set(mixed.COUNT, size)
        self._set(mixed.STEP_LIMIT, task.max_ticks)

    def _set(self, word: Word, value: int) -> None:
        self._words[word.offset // 8] = value

    def __len__(self) -> int:
        return len(self.status)

    @property
    def playing(self) -> np.ndarray:
        return self.status == mixed.PLAYING

    @property
    def truncated(self) -> np.ndarray:
        return self.status == mixed.TRUNCATED

    @property
    def terminated(self) -> np.ndarray:
        """A world that has stopped where the reference would crash counts too."""
        return (self.status == mixed.TERMINATED) | (self.status == mixed.FAULTED)

    def record_actions(self) -> None:
        """From now on, `scripts` has the codes that each world has played."""
        self.scripts = np.zeros((len(self), LAST_STATE * self.task.players), np.uint8)
        self._set(mixed.SCRIPTS, self.scripts.ctypes.data)
        self._set(mixed.SCRIPT_SIZE, self.scripts.shape[1])

    def record_firings(self) -> None:
        """From now on, `fired[world, line]` says whether that rule fired in the last step."""
        if self.fired is None:
            lines = 1 + max((rule.location.line for rule in self.task.levels[0].game.rules), default=0)
            self.fired = np.zeros((len(self), lines), bool)
            self._set(mixed.FIRED, self.fired.ctypes.data)
            self._set(mixed.LINES, lines)

    def step(self) -> None:
        """Play `codes` in the worlds whose episodes are not over."""
        with self.worlds.lock:
            self._step(self._address)

    def copy_from(self, source: "Stepper", fresh_noise: int = 0) -> None:
        """Become copies of each of its worlds in turn. Unless `fresh_noise` is 0, it seeds new luck."""
        with self.worlds.lock:
            self.levels[:] = source.levels.repeat(len(self) // len(source))
            # A reset of the source may drop a stage, whose context the copies still need.
            self._stages = list(source._stages)
            _require_memory(self._runtime[mixed.branch](self._address, source._address, fresh_noise))

    def _begin(self, index: int, seed: int) -> None:
        """Call this and `_report` with the lock held."""
        _require_memory(self._runtime[mixed.begin](self._address, index, seed))

    def _report(self, index: int) -> None:
        self._runtime[mixed.report](self._address, index)


def _require_memory(has_worked: int) -> None:
    if not has_worked:
        raise MemoryError("there is no room for another world")
