"""Rows of unit length."""

from collections.abc import Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def unit(rows: NDArray[Any]) -> Vectors:
    return (rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)).astype(np.float32)


def combine(rows: Sequence[Vectors], pieces: Sequence[Sequence[Sized]]) -> Vectors:
    """A row for each text, from the rows of all the texts' `pieces`: their mean, weighted by length."""
    if not pieces:
        return np.zeros((0, 0), np.float32)
    lengths = np.array([[max(len(piece), 1)] for each in pieces for piece in each])
    starts = np.cumsum([0, *map(len, pieces[:-1])])
    return unit(np.add.reduceat(np.array(rows) * lengths, starts))
