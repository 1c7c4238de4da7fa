"""The reference's shortest routes, for the evaluator."""

from collections.abc import Sequence
from dataclasses import dataclass, field

Cell = tuple[int, int]

NO_ROUTE = 4
_STEPS = {0: (0, -1), 2: (0, 1), 1: (-1, 0), 3: (1, 0)}
"""In the order of search, by the index of each step among up, left, down and right."""


@dataclass
class Routes:
    free: Sequence[Sequence[bool]]
    """By row and column."""
    sideways_only: bool = False
    _tables: dict[Cell, dict[Cell, int]] = field(default_factory=dict)

    def first_step(self, start: Cell, goal: Cell) -> int:
        if start not in self._tables:
            self._tables[start] = self._search(start) if self._is_free(start) else {}
        return self._tables[start].get(goal, NO_ROUTE)

    def _is_free(self, cell: Cell) -> bool:
        return (
            0 <= cell[1] < len(self.free) and 0 <= cell[0] < len(self.free[0]) and self.free[cell[1]][cell[0]]
        )

    def _search(self, start: Cell) -> dict[Cell, int]:
        claimed = {start: NO_ROUTE}
        frontier = [(0, start)]
        while frontier:
            depth, cell = _pop(frontier)
            for step, (dx, dy) in _STEPS.items():
                neighbour = (cell[0] + dx, cell[1] + dy)
                if not (self.sideways_only and dy) and neighbour not in claimed and self._is_free(neighbour):
                    claimed[neighbour] = step if cell == start else claimed[cell]
                    frontier.append((depth + 1, neighbour))
        return claimed


def _pop(heap: list[tuple[int, Cell]]) -> tuple[int, Cell]:
    """Quirk: ties fall as they do in java.util.PriorityQueue, which `heapq` does not reproduce."""
    root, sinking = heap[0], heap.pop()
    slot = 0
    while (child := 2 * slot + 1) < len(heap):
        if child + 1 < len(heap) and heap[child + 1][0] < heap[child][0]:
            child += 1
        if sinking[0] <= heap[child][0]:
            break
        heap[slot], slot = heap[child], child
    if heap:
        heap[slot] = sinking
    return root
