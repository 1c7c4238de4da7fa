"""Rectangles of pixels, filed by the cells that they cover."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from counterplay.ir.arithmetic import OPERATIONS

Cell = tuple[int, int]
Point = tuple[int, int]
_Box = tuple[Point, Point]
"""A corner and a size."""


def cells_under(box: _Box, block: int) -> Iterator[Cell]:
    (x, y), (width, height) = box
    rows = range(y // block, (y + height - 1) // block + 1)
    return ((column, row) for column in range(x // block, (x + width - 1) // block + 1) for row in rows)


class Boxes:
    def __init__(self, boxes: Iterable[_Box], block: int) -> None:
        self.all, self._block = list(boxes), block
        self._by_cell: dict[Cell, set[int]] = defaultdict(set)
        for index, box in enumerate(self.all):
            for cell in cells_under(box, self._block):
                self._by_cell[cell].add(index)

    def touching(self, box: _Box) -> list[_Box]:
        near = sorted(
            {index for cell in cells_under(box, self._block) for index in self._by_cell.get(cell, ())}
        )
        return [self.all[index] for index in near if OPERATIONS["overlap"](*box, *self.all[index])]
