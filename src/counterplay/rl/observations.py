"""What an environment shows: an observation with its space, and pictures."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from counterplay.engine.observation.observers import KINDS, Observer, observer_of
from counterplay.engine.observation.room import Room
from counterplay.engine.rendering import draw_state
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.native.runtime.observe import LARGEST
from counterplay.rl.stepper import Stepper
from counterplay.rl.task import Task

RENDER_MODES = ["rgb_array", "ansi"]
FRAMES_A_SECOND = 10


class Sight:
    """`names` label the channels, features or columns, and `types` are the sprite types in view."""

    def __init__(
        self, task: Task, kind: str, room: Room = None, cell: int = 8, only: Collection[str] | None = None
    ) -> None:
        if kind not in (*KINDS, "pixels"):
            raise CounterplayError(f"unknown observation {kind!r}: choose from {', '.join(KINDS)}, pixels")
        self._task, self.kind, self._room, self._cell, self._only = task, kind, room, cell, only
        # Pixels take their extent and their types from the grid.
        observer = self._observer
        self.types, self.names, shape = observer.types, observer.names, observer.shape
        if kind == "pixels":
            self.names, shape = ("red", "green", "blue"), (shape[1] * cell, shape[2] * cell, 3)
            draw_state(task.levels[0].run().states[0], cell)
        low, high = (0, 255) if observer.dtype == np.uint8 else (-LARGEST, LARGEST)
        self.space: spaces.Box = spaces.Box(low, high, shape, observer.dtype.type)

    @cached_property
    def _observer(self) -> Observer:
        return observer_of(
            "grid" if self.kind == "pixels" else self.kind, self._task.levels, self._room, self._only
        )

    def keeping(self, variables: Collection[str]) -> "Sight":
        return Sight(self._task, self.kind, getattr(self._observer, "room", None), self._cell, variables)

    def __call__(self, stepper: Stepper) -> np.ndarray:
        """A new array, with an observation of each world."""
        if self.kind != "pixels":
            return self._observer.of_worlds(stepper.worlds, stepper.levels)
        self._observer.crowded = np.zeros(len(stepper), bool)
        pictures = np.zeros((len(stepper), *self.space.shape), np.uint8)
        for index, picture in enumerate(pictures):
            state = State(self._task.levels[stepper.levels[index]], stepper.worlds.save(index), {})
            state.sprites = tuple(each for each in state.sprites if each.type in self.types)
            drawn = np.asarray(draw_state(state, self._cell))
            picture[: drawn.shape[0], : drawn.shape[1]] = drawn
        return pictures

    @property
    def crowded(self) -> np.ndarray:
        """For each world that was last observed, whether sprites were left out for want of room."""
        return self._observer.crowded

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_observer"}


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
