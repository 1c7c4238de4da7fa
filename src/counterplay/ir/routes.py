"""The reference's shortest routes, for the evaluator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

Cell = tuple[int, int]

NO_ROUTE = 4
_STEPS = {0: (0, -1), 2: (0, 1), 1: (-1, 0), 3: (1, 0)}
"""In the order of search, by the index of each step among up, left, down and right."""
ID_COLUMN, KEY_START = 100, 10_000
"""Quirk of AStar.getPath: a cell's id is 100x + y, and a route is filed under 10,000 times its start's id
plus its goal's, in 32 bits. Nothing checks the range, so a cell off the level or past row 100 can find
another's route."""


@dataclass
class Routes:
    free: Sequence[Sequence[bool]]
    """By row and column."""
    sideways_only: bool = False
    _tables: dict[Cell, dict[int, int]] = field(default_factory=dict)

    def first_step(self, start: Cell, goal: Cell) -> int:
        """Of the routes that share a key, the one whose start is last by column and row holds."""
        for cell, goal_id in sorted(self._filed_under(_id(start) * KEY_START + _id(goal)), reverse=True):
            if cell not in self._tables:
                self._tables[cell] = self._search(cell)
            if goal_id in self._tables[cell]:
                return self._tables[cell][goal_id]
        return NO_ROUTE

    def _filed_under(self, key: int) -> Iterator[tuple[Cell, int]]:
        """Each free start and goal's id that give the key."""
        columns, rows = len(self.free[0]), len(self.free)
        last = _id((columns - 1, rows - 1))
        for total in range(key % 2**32, last * KEY_START + last + 1, 2**32):
            for goal_id in range(total % KEY_START, min(last, total) + 1, KEY_START):
                start_id = (total - goal_id) // KEY_START
                for row in range(start_id % ID_COLUMN, rows, ID_COLUMN):
                    if self._is_free(cell := ((start_id - row) // ID_COLUMN, row)):
                        yield cell, goal_id

    def _is_free(self, cell: Cell) -> bool:
        return (
            0 <= cell[1] < len(self.free) and 0 <= cell[0] < len(self.free[0]) and self.free[cell[1]][cell[0]]
        )

    def _search(self, start: Cell) -> dict[int, int]:
        """The first steps by the goal's id. Of the goals that share one, the last to be expanded holds."""
        claimed, frontier, table = {start: NO_ROUTE}, [(0, start)], {}
        while frontier:
            depth, cell = _pop(frontier)
            if cell != start:
                table[_id(cell)] = claimed[cell]
            for step, (dx, dy) in _STEPS.items():
                neighbour = (cell[0] + dx, cell[1] + dy)
                if not (self.sideways_only and dy) and neighbour not in claimed and self._is_free(neighbour):
                    claimed[neighbour] = step if cell == start else claimed[cell]
                    frontier.append((depth + 1, neighbour))
        return table


def _id(cell: Cell) -> int:
    return cell[0] * ID_COLUMN + cell[1]


def _pop(heap: list[tuple[int, Cell]]) -> tuple[int, Cell]:
    """Quirk of AStar._dijkstraa: ties fall as in java.util.PriorityQueue, not as in `heapq`."""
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
