"""What an environment shows: an observation with its space, and pictures."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from counterplay.engine.observation.kinds import Observation
from counterplay.engine.observation.observers import Observer
from counterplay.engine.rendering import draw_state
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.rl.episodes import Episodes
from counterplay.rl.task import Task

RENDER_MODES = ["rgb_array", "ansi"]
FRAMES_A_SECOND = 10


class Observations:
    """One kind of observation of a task's levels, with its space. Unlike its observer, it can be pickled."""

    def __init__(self, task: Task, wanted: Observation) -> None:
        self._task, self.wanted = task, wanted
        observer = self.observer
        self.types, self.names = observer.types, observer.names
        self.space: spaces.Box = spaces.Box(*observer.bounds, observer.shape, observer.dtype.type)

    @cached_property
    def observer(self) -> Observer:
        return self.wanted.observer(self._task.levels)

    def keeping(self, variables: Collection[str]) -> "Observations":
        return Observations(
            self._task, replace(self.wanted, room=getattr(self.observer, "room", None), only=variables)
        )

    def __call__(self, episodes: Episodes) -> np.ndarray:
        """A new array, with an observation of each world."""
        return self.observer.of_all(episodes.runner.table)

    @property
    def crowded(self) -> np.ndarray:
        """For each world that was last observed, whether sprites were left out for want of room."""
        return self.observer.crowded

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "observer"}


def require_render_mode(mode: str | None) -> None:
    if mode is not None and mode not in RENDER_MODES:
        raise CounterplayError(f"unknown render_mode {mode!r}: choose from {', '.join(RENDER_MODES)}")


def rendered(state: State, mode: str | None, task: Task) -> Any:
    """Pictures have one size over all levels, as a video needs."""
    if mode == "ansi":
        return _as_text(state)
    if mode is None:
        return None
    plans = [each.arena.plan for each in task.levels]
    rows, columns = max(each.rows for each in plans), max(each.columns for each in plans)
    cell = max(1, min(24, 960 // max(rows, columns)))
    drawn = np.asarray(draw_state(state, cell))
    return np.pad(drawn, ((0, rows * cell - drawn.shape[0]), (0, columns * cell - drawn.shape[1]), (0, 0)))


def _as_text(state: State) -> str:
    """The level's own characters where it has them, and else a type's initial. The rarest type is on top."""
    model, plan = state.simulator, state.simulator.arena.plan
    marks = {
        mapping.types[-1]: key for key, mapping in reversed([*model.game.mappings.items()]) if mapping.types
    }
    marks |= {each.type: "AB"[player] for player, each in enumerate(state.avatars) if each}
    cells = [[" "] * plan.columns for _ in range(plan.rows)]
    counts, avatars = Counter(each.type for each in state.sprites), state.avatars

    for sprite in sorted(state.sprites, key=lambda each: (each in avatars, -counts[each.type])):
        column, row = (round(each) for each in sprite.position)
        if 0 <= column < plan.columns and 0 <= row < plan.rows:
            cells[row][column] = marks.get(sprite.type, sprite.type[0])
    return "\n".join("".join(row) for row in cells) + "\n"
