"""What all kinds of observation share. Each has one shape over a list of levels of a game."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

import numpy as np

from counterplay.engine.observation.tables import View, addresses_of
from counterplay.engine.runner import Report, Table
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.errors import CounterplayError, LimitError
from counterplay.ir.roles import Role, role_of

MAX_BYTES = 2**28


class CrowdedWarning(UserWarning):
    """An observation of fixed size has had to leave a sprite out."""


class Observer(ABC):
    """`names` label the channels of a grid, the features of an object, or the variables' columns."""

    kind: ClassVar[str]
    dtype: ClassVar[np.dtype]
    shape: tuple[int, ...]
    names: tuple[str, ...]
    crowded = np.zeros(0, bool)
    """For each world of the latest observation, whether sprites were left out for want of room."""

    def __init__(self, levels: Sequence[Simulator], only: Collection[str] | None) -> None:
        self.levels, self._machine = tuple(levels), levels[0].machine
        self._only = only
        self._kinds = [
            kind
            for kind in self._machine.kinds
            if kind.is_sprite and (only is None or any(name.startswith(f"{kind.name}.") for name in only))
        ]
        self.types = tuple(kind.name for kind in self._kinds)

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the greatest that any number of an observation can be."""
        return 0, 255

    def _prepare(self) -> None:
        """Call this once `shape` is known."""
        if math.prod(self.shape) * self.dtype.itemsize > MAX_BYTES:
            raise LimitError(f"one observation would take more than the limit of {MAX_BYTES:,} bytes")
        blank = np.zeros(self.shape, self.dtype)
        # Variations of one level share its view.
        places = {id(level): index for index, level in enumerate(self.levels)}
        views = {key: self._view(index, blank) for key, index in places.items()}
        self.views = [views[id(level)] for level in self.levels]
        self._addresses = addresses_of(self.views)

    @abstractmethod
    def _view(self, index: int, blank: np.ndarray) -> View:
        """What goes where in an observation of one of the levels."""

    def _largest_level(self) -> tuple[int, int]:
        """The most rows and columns."""
        plans = [each.arena.plan for each in self.levels]
        return max(each.rows for each in plans), max(each.columns for each in plans)

    def _resources(self) -> list[str]:
        return sorted(name for name in self._machine.layout.sprite.fields if role_of(name) is Role.RESOURCE)

    def __call__(self, state: State) -> np.ndarray:
        """The observation of a state of one of the levels."""
        out = np.empty(self.shape, self.dtype)
        self.settle(np.array([self.views[level_of(state, self.levels)].write(state.own, out)]))
        return out

    def of_all(self, table: Table, out: np.ndarray | None = None) -> np.ndarray:
        """One observation of each world."""
        shape = len(table.worlds), *self.shape
        if out is not None and not (
            isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, self.dtype) and out.flags.carray
        ):
            raise CounterplayError(
                f"out must be a writable, C-contiguous array of {self.dtype} with the shape {shape}"
            )
        with table.worlds.lock:
            out = self.aim(table.latest, out)
            table.observe()
            self.collect(table.latest)
        return out

    def aim(self, report: Report, out: np.ndarray | None = None) -> np.ndarray:
        """Have observations written with a report until `collect` is called, by default in a new array."""
        if out is None:
            out = np.empty((len(report.ticks), *self.shape), self.dtype)
        report.aim(self._addresses, out)
        return out

    def collect(self, report: Report) -> None:
        report.aim(self._addresses, None)
        self.settle(report.crowded.copy())

    def settle(self, crowded: np.ndarray) -> None:
        """Call this after native code has written observations."""
        self.crowded = crowded
        self.warn_if_crowded(crowded)

    def warn_if_crowded(self, crowded: np.ndarray) -> None:  # noqa: B027
        """Only an observation with slots can be."""


def level_of(state: State, levels: Sequence[Simulator]) -> int:
    own = state.simulator
    if own in levels:
        return levels.index(own)
    for index, level in enumerate(levels):
        if (level.game.text, level.arena.template) == (own.game.text, own.arena.template):
            return index
    raise CounterplayError("this state comes from another game or level")
