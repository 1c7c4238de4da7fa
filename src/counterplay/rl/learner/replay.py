"""A replay buffer that can favour rare interactions."""

from typing import NamedTuple

import numpy as np

CAPACITY = 50_000
_SAMPLES_BETWEEN_SORTINGS = 50


class Transitions(NamedTuple):
    before: np.ndarray
    action: np.ndarray
    reward: np.ndarray
    after: np.ndarray
    terminated: np.ndarray
    pattern: np.ndarray
    """The same number for transitions in which the same things interacted."""


class Replay:
    """With `balanced`, half of a sample is drawn pattern first, so that a rare one comes up often."""

    def __init__(self, rng: np.random.Generator, *, balanced: bool) -> None:
        self._rng, self._balanced = rng, balanced
        self._columns: list[np.ndarray] = []
        self._added = self._samples = 0
        self._by_pattern = self._starts = self._counts = np.zeros(0, int)

    def __len__(self) -> int:
        return min(self._added, CAPACITY)

    def add(self, rows: Transitions) -> None:
        if not self._columns:
            self._columns = [np.empty((CAPACITY, *each.shape[1:]), each.dtype) for each in rows]
        places = (self._added + np.arange(len(rows.action))) % CAPACITY
        for column, new in zip(self._columns, rows, strict=True):
            column[places] = new
        self._added += len(places)

    def sample(self, size: int) -> Transitions:
        places = self._rng.integers(len(self), size=size)
        if self._balanced:
            places[: size // 2] = self._places_by_pattern(size // 2)
        return Transitions(*(column[places] for column in self._columns))

    def _places_by_pattern(self, size: int) -> np.ndarray:
        if self._samples % _SAMPLES_BETWEEN_SORTINGS == 0:
            patterns = Transitions(*self._columns).pattern[: len(self)]
            counts = np.bincount(patterns)
            self._by_pattern, self._counts = np.argsort(patterns, kind="stable"), counts[counts > 0]
            self._starts = np.cumsum(self._counts) - self._counts
        self._samples += 1
        chosen = self._rng.integers(len(self._counts), size=size)
        return self._by_pattern[self._starts[chosen] + self._rng.integers(self._counts[chosen])]
