"""The few sprites that an analysis follows exactly, between ticks."""

from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.planning.static.boxes import Cell


class Piece(NamedTuple):
    """What is known of a followed sprite between ticks."""

    kind: str
    position: tuple[int, int]
    fields: tuple[tuple[str, ir.Value], ...]


Pieces = tuple[Piece | None, ...]
"""A sprite keeps its place here through changes of type. None stands for one that is gone."""


class Tick(NamedTuple):
    outcomes: frozenset[Pieces]
    covered: frozenset[tuple[str, Cell]]
    """Each kind with the cells that it covered at any moment."""
    cells: frozenset[Cell]


class LostTrackError(Exception):
    """A followed sprite may be anywhere, or may have been copied."""
