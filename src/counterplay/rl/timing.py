"""Measuring the paths by which users reach the engine, each beside the rate that it is held against."""

import importlib.util
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from counterplay.engine.actions import Action
from counterplay.engine.timing import WARM_UP_SHARE, action_rows, calls_a_second
from counterplay.errors import PlayError
from counterplay.model import Model
from counterplay.rl.vector import GameVectorEnv
from counterplay.rl.wrappers import VectorCounterfactualTransitions, VectorInteractionMasks

WORLDS, PICTURES, MANY_WORLDS = 256, 64, 4096
_LONGEST_WARM_UP = 0.2
ROWS_A_SECOND_ASKED = 20_000
"""A dataset is timed by its size: so many rows for each second that the other paths are given."""

Timer = Callable[[float], float]
"""From how many seconds to take, to a rate."""


@dataclass(frozen=True)
class Share:
    path: str
    rate: float
    """Ticks, pictures or rows a second."""
    of: str
    share: float


class Paths:
    """Actions are uniformly random, and resets are included. Each path is set up when it is first timed."""

    BASES = {  # noqa: RUF012
        "vector": "batch.step",
        "masks": "vector",
        "counterfactuals": "vector",
        "pixels": "copying pixels",
        "model.step": "batch.step",
        "dataset": "batch.step",
    }
    MORE_BASES = {"4,096 worlds": "batch.step", "vector, two threads": "vector"}  # noqa: RUF012

    def __init__(self, model: Model) -> None:
        self._model, self._timers = model, dict[str, Timer]()

    @classmethod
    def usual(cls) -> list[str]:
        """A dataset needs the `data` extra."""
        return [path for path in cls.BASES if path != "dataset" or importlib.util.find_spec("pyarrow")]

    def share(self, path: str, seconds: float) -> Share:
        """The two sides are timed back to back."""
        base = (self.BASES | self.MORE_BASES)[path]
        timers = [self._timer(name, seconds) for name in (base, path)]
        whole, rate = (timer(seconds) for timer in timers)
        return Share(path, rate, base, rate / whole)

    def _timer(self, name: str, seconds: float) -> Timer:
        if name not in self._timers:
            self._timers[name] = self._new_timer(name)
            self._timers[name](min(seconds, _LONGEST_WARM_UP) * WARM_UP_SHARE)
        return self._timers[name]

    def _new_timer(self, name: str) -> Timer:
        model = self._model
        match name:
            case "batch.step" | "4,096 worlds":
                batch = model.batch(WORLDS if name == "batch.step" else MANY_WORLDS)
                return _timer_of(batch.step, action_rows(model, len(batch)), len(batch))
            case "vector":
                return self._vector_timer(GameVectorEnv(model, num_envs=WORLDS))
            case "vector, two threads":
                return self._vector_timer(GameVectorEnv(model, num_envs=WORLDS, threads=2), threads=2)
            case "masks":
                return self._vector_timer(VectorInteractionMasks(GameVectorEnv(model, num_envs=WORLDS)))
            case "counterfactuals":
                env = VectorCounterfactualTransitions(GameVectorEnv(model, num_envs=WORLDS))
                return self._vector_timer(env, ticks=len(model.actions[0]))
            case "pixels":
                return self._vector_timer(self._painter)
            case "copying pixels":
                return _timer_of(np.ndarray.copy, itertools.repeat(self._painter.reset(seed=0)[0]), PICTURES)
            case "model.step":
                return self._step_timer()
        return lambda seconds: self._time_dataset(max(1, round(seconds * ROWS_A_SECOND_ASKED)))

    @cached_property
    def _painter(self) -> GameVectorEnv:
        return GameVectorEnv(self._model, num_envs=PICTURES, observation="pixels")

    def _vector_timer(self, env: VectorEnv, *, ticks: int = 1, threads: int = 1) -> Timer:
        env.reset(seed=0)
        rows = action_rows(self._model, env.num_envs)
        own = rows if self._model.players == 1 else (row[:, 0] for row in rows)
        return _timer_of(env.step, own, ticks * env.num_envs, threads)

    def _step_timer(self) -> Timer:
        model = self._model
        state = start = model.run().states[0]
        rows = itertools.islice(action_rows(model, 1), 500)
        joint = [tuple(menu[i] for menu, i in zip(model.actions, row.ravel(), strict=True)) for row in rows]
        actions: list[Action] = [each[0] if model.players == 1 else each for each in joint]

        def step(action: Action) -> None:
            nonlocal state
            try:
                state = model.step(start if state.ended else state, action)
            except PlayError:
                state = start

        for action in actions:  # The first steps do not wait for optimised code.
            step(action)
        return _timer_of(step, itertools.cycle(actions), 1)

    def _time_dataset(self, rows: int) -> float:
        """A whole call with the default options, files and all."""
        from counterplay.rl.dataset import write_dataset

        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            write_dataset(self._model, folder, rows)
            return rows / (time.process_time() - start)


def _timer_of(
    function: Callable[[Any], object], arguments: Iterator[Any], each: int, threads: int = 1
) -> Timer:
    return lambda seconds: each * calls_a_second(function, arguments, seconds, threads)
