"""One pass over a dataset: the values that its columns take, and the rows in which something new happens."""

from collections import defaultdict
from itertools import chain, zip_longest

import numpy as np

from counterplay.rl.dataset.arrow import pa
from counterplay.rl.dataset.folder import Folder
from counterplay.scm.dependence import NEXT, NOW

_MOST_VALUES, _ROWS_A_CHANGE, _ROWS_AT_ONCE = 64, 4, 4_096


def matrix_of(table: pa.Table) -> np.ndarray:
    return np.column_stack([column.to_numpy() for column in table.columns])


class Survey:
    def __init__(self, dataset: Folder) -> None:
        self.names = names = list(dataset.columns)
        place = {name: index for index, name in enumerate(names)}
        self._later = [index for index, name in enumerate(names) if name.endswith(NEXT)]
        self._earlier = [place.get(names[index].removesuffix(NEXT) + NOW, -1) for index in self._later]
        self._alive = {
            index: place.get(f"{name.partition('.')[0]}.alive{NOW}")
            for index, name in enumerate(names)
            if name.endswith(NOW)
        }
        self.varies = np.zeros(len(names), bool)
        self.values: dict[int, set[float]] = defaultdict(set)
        """By column of the earlier slice, some of those that it has while its sprite lives."""
        self._first: np.ndarray | None = None
        self._changes: dict[int, list[int]] = defaultdict(list)
        self._novelties: dict[tuple[int, frozenset[object]], int] = {}
        self._contacts: dict[tuple[object, ...], int] = {}
        self._rows = self._probes = 0
        for table, rows in zip(
            dataset._shards("table"), dataset._shards("transitions", ["contacts"]), strict=True
        ):
            for start in range(0, len(table), _ROWS_AT_ONCE):
                contacts = rows["contacts"].slice(start, _ROWS_AT_ONCE).to_pylist()
                self._note(matrix_of(table.slice(start, _ROWS_AT_ONCE)), contacts)

    def _note(self, cells: np.ndarray, contacts: list[list[dict[str, object]]]) -> None:
        self._first = first = cells[0].copy() if self._first is None else self._first
        self.varies |= (cells != first).any(axis=0)
        for index, alive in self._alive.items():
            seen = cells[:, index] if alive is None else cells[cells[:, alive] > 0, index]
            self._probes += len(seen) * bool(self.varies[index])
            if len(self.values[index]) < _MOST_VALUES:
                values = np.unique(seen)
                self.values[index].update(values[:: len(values) // _MOST_VALUES + 1].tolist())
        # A verdict has no earlier value, so it is compared with the first row's.
        before = np.where(np.array(self._earlier) < 0, first[self._later], cells[:, self._earlier])
        changed, by_lines = cells[:, self._later] != before, defaultdict(list)
        for row, fired in enumerate(contacts):
            by_lines[frozenset(each["line"] for each in fired)].append(row)
            for each in fired:
                self._contacts.setdefault(tuple(each.values()), self._rows + row)
        for lines, rows in by_lines.items():
            firsts = changed[rows].argmax(axis=0)
            for column in np.flatnonzero(changed[rows].any(axis=0)).tolist():
                self._novelties.setdefault((column, lines), self._rows + rows[firsts[column]])
        for column in np.flatnonzero(changed.any(axis=0)).tolist():
            found = np.flatnonzero(changed[:, column])
            spread = found[:: len(found) // _ROWS_A_CHANGE + 1] + self._rows
            self._changes[column] = [*self._changes[column], *spread.tolist()][:_ROWS_A_CHANGE]
        self._rows += len(cells)

    def telling_rows(self, probes: int) -> list[int]:
        """As many rows as so many probes cover: where each column changes, under each set of rules, at each
        contact, and then any.
        """
        count = max(probes * self._rows // max(self._probes, 1), 1)
        rng = np.random.default_rng(0)
        changes = [row for rows in zip_longest(*self._changes.values()) for row in rows if row is not None]
        novel, met = (
            rng.permutation(list(each.values())).tolist() for each in (self._novelties, self._contacts)
        )
        mixed = (row for rows in zip_longest(changes, novel, met) for row in rows if row is not None)
        anywhere = rng.choice(self._rows, min(count, self._rows), replace=False).tolist()
        return sorted(list(dict.fromkeys(chain(mixed, anywhere)))[:count])
