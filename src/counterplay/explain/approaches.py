"""How near sprites came to each other."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from counterplay.explain.history import History
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.noise import MASK

Side = tuple[Sequence[str], int | None]
"""Some kinds, and perhaps the one sprite among them that counts."""


@dataclass(frozen=True)
class Miss:
    distance: float
    tick: int
    sprites: tuple[int, int]


class Approaches:
    """In the states up to `tick`."""

    def __init__(self, history: History, tick: int) -> None:
        self._history, self._tick = history, tick
        self._places: dict[str, list[np.ndarray]] = {}

    def ever_has(self, kind: str) -> bool:
        return any(len(rows) for rows in self._placed(kind))

    def ever_overlap(self, one: int, other: int) -> bool:
        for tick in range(self._tick + 1):
            boxes = [self._history.box(each, tick) for each in (one, other)]
            if boxes[0] and boxes[1] and OPERATIONS["overlap"](*boxes[0], *boxes[1]):
                return True
        return False

    def _placed(self, kind: str) -> list[np.ndarray]:
        """For each state, the lineage, x and y of a kind's living sprites."""
        if kind not in self._places:
            history, info = self._history, self._history.program.kinds[kind]
            reader = history.simulator.machine.layout.sprite.reader(["lineage", "position", "alive"])
            lineage, x, alive = (reader.places[name] for name in ("lineage", "position", "alive"))
            self._places[kind] = []
            for tick in range(self._tick + 1):
                rows = history.state(tick).rows(info, reader)
                living = [(row[lineage], row[x] & MASK, row[x + 1] & MASK) for row in rows if row[alive]]
                self._places[kind].append(np.array(living, np.uint64).view(np.int64).reshape(-1, 3))
        return self._places[kind]

    def nearest(self, sides: Sequence[Side], left_out: set[tuple[int, int]]) -> Miss | None:
        """The closest approach, by the distance along x plus that along y. Of equals, the earliest."""
        best: Miss | None = None
        met = {sprite for pair in left_out for sprite in pair}
        for tick in range(self._tick + 1):
            groups = []
            for kinds, only in sides:
                rows = np.concatenate([self._placed(kind)[tick] for kind in kinds])
                groups.append(rows if only is None else rows[rows[:, 0].view(np.uint64) == only])
            first, second = groups
            gaps = np.abs(first[:, None, 1:] - second[None, :, 1:]).sum(axis=2).astype(float)
            gaps[first[:, None, 0] == second[None, :, 0]] = np.inf
            names = first[:, 0].view(np.uint64).tolist(), second[:, 0].view(np.uint64).tolist()
            if met:
                gaps[np.ix_(*([each in met for each in side] for side in names))] = np.inf
            if gaps.size and gaps.min() < (best.distance if best else np.inf):
                row, column = divmod(int(gaps.argmin()), len(second))
                best = Miss(float(gaps.min()), tick, (names[0][row], names[1][column]))
        return best
