"""What a learner is given: flags that mean the same on every level of a game, and a signal."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from counterplay.engine.observation.features import Objects
from counterplay.engine.observation.observers import Observer
from counterplay.engine.observation.planes import Around
from counterplay.errors import ActionError
from counterplay.mechanisms.terminations import LOST, WON
from counterplay.model import Model

_AMOUNTS = np.array([0.5, 1.5, 2.5, 4.5, 9.5], np.float32)
_DIRECTIONS = np.array([-0.5, 0.5], np.float32)


@dataclass(frozen=True)
class Inputs:
    """Where each of `types` is, within `radius` cells of the avatar and beyond; and the avatar's `fields`."""

    types: tuple[str, ...]
    fields: tuple[str, ...]
    radius: int

    @classmethod
    def of(cls, model: Model, radius: int, only: Collection[str] | None = None) -> "Inputs":
        """Everything or, with `only`, what those variables of the graph allow."""
        avatars, own = _avatar_types(model), _avatar_rows([model]).names
        fields = [name for name in own if name.startswith(("orientation.", "health", "resource."))]
        if only is not None:
            fields = [name for name in fields if any(f"{each}.{_whole(name)}" in only for each in avatars)]
        return cls(Around([model], radius, only).types, tuple(fields), radius)

    @property
    def size(self) -> int:
        return len(self.types) * (2 * self.radius + 1) ** 2 + sum(len(_steps(name)) for name in self.fields)


def _whole(field: str) -> str:
    return "orientation" if field.startswith("orientation.") else field


def _steps(field: str) -> np.ndarray:
    """A number becomes a flag for each of these that it exceeds."""
    return _DIRECTIONS if field.startswith("orientation.") else _AMOUNTS


def _avatar_types(model: Model) -> list[str]:
    return [kind.name for kind in model.compiled.book.avatars]


def _avatar_rows(levels: Sequence[Model]) -> Objects:
    rows = Objects(levels, 0, [f"{name}.position" for name in _avatar_types(levels[0])])
    rows.warns_of_crowding = False
    return rows


def learning_signal(rewards: np.ndarray, ended: np.ndarray, outcomes: np.ndarray) -> np.ndarray:
    """Many games give no points for winning or losing, and their points come in any size."""
    return (rewards.clip(-1, 1) + ended * (1.0 * (outcomes == WON) - (outcomes == LOST))).astype(np.float32)


class InputEncoder:
    def __init__(self, inputs: Inputs, levels: Sequence[Model]) -> None:
        self._around = Around(levels, inputs.radius, [f"{name}.position" for name in inputs.types])
        self._own = _avatar_rows(levels)
        missing = [name for name in inputs.types if name not in self._around.types]
        missing += [name for name in inputs.fields if name not in self._own.names]
        if missing:
            raise ActionError(
                f"this policy was trained on another game: {levels[0].game.file} has no {', '.join(missing)}"
            )
        self._channels = [self._around.types.index(name) for name in inputs.types]
        flags = [(self._own.names.index(name), step) for name in inputs.fields for step in _steps(name)]
        self._columns = np.array([column for column, _ in flags], int)
        self._steps = np.array([step for _, step in flags], np.float32)

    def __call__(self, observe: Callable[[Observer], np.ndarray]) -> np.ndarray:
        """[world, input], of 0 and 1, for the worlds that `observe` looks at."""
        around = observe(self._around).take(self._channels, axis=1)
        own = observe(self._own)[:, 0, self._columns] > self._steps
        return np.concatenate([around.reshape(len(around), -1), own], axis=1)
