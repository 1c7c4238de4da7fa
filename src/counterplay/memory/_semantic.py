"""Semantic search: a breadth-first walk in which similarity picks the next facts."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.memory._records import Fact
from counterplay.memory._store import Store
from counterplay.memory._vectors import VectorCache

_NEVER = np.iinfo(np.int64).max
_ROWS_PER_LOAD = 4096
_QUERIES_PER_PRODUCT = 64
_MOST_WORDS_IN_A_NAME = 6
_MOST_NAMES_IN_A_QUERY = 4


class SemanticIndex:
    """The vectors of all facts in one matrix, brought up to date from the file before each search."""

    def __init__(self, store: Store, vectors: VectorCache) -> None:
        self._store = store
        self._vectors = vectors
        self._clear()

    def _clear(self) -> None:
        self._step = 0
        self._rewinds = self._store.rewinds()
        self._row_of: dict[int, int] = {}
        self._facts: list[tuple[int, Fact]] = []
        self._as_subject: defaultdict[str, list[int]] = defaultdict(list)
        self._as_object: defaultdict[str, list[int]] = defaultdict(list)
        self._matrix = np.zeros((0, 0), np.float32)
        self._lifetimes = np.zeros((0, 2), np.int64)

    def _catch_up(self) -> None:
        if self._store.rewinds() != self._rewinds:
            self._clear()
        opened = [
            item for item in self._store.opened_after(self._step).items() if item[0] not in self._row_of
        ]
        for start in range(0, len(opened), _ROWS_PER_LOAD):
            self._append(opened[start : start + _ROWS_PER_LOAD], len(opened) - start)
        for key, fact in self._store.closed_after(self._step).items():
            self._lifetimes[self._row_of[key], 1] = fact.closed or _NEVER
        self._step = self._store.last_step()

    def _append(self, facts: Sequence[tuple[int, Fact]], coming: int) -> None:
        vectors = self._vectors.embed([" ".join(fact.triplet) for _, fact in facts])
        first = len(self._facts)
        if first + len(facts) > len(self._matrix):
            capacity = (first + coming) * 3 // 2
            self._matrix = _grown(self._matrix, capacity, vectors.shape[1])
            self._lifetimes = _grown(self._lifetimes, capacity, 2)
        self._matrix[first : first + len(facts)] = vectors
        self._lifetimes[first : first + len(facts)] = [(fact.opened, _NEVER) for _, fact in facts]
        for row, (key, fact) in enumerate(facts, first):
            self._row_of[key] = row
            self._as_subject[fact.subject].append(row)
            self._as_object[fact.object].append(row)
        self._facts += facts

    def search(self, depths: Mapping[str, int], *, width: int, threshold: float, now: int) -> list[int]:
        """Ids of facts believed at step `now`, those most directly about a query first."""
        self._catch_up()
        lifetimes = self._lifetimes[: len(self._facts)]
        believed = (lifetimes[:, 0] <= now) & (lifetimes[:, 1] > now)
        if not believed.any():
            return []
        ranks: dict[int, tuple[int, int, int]] = {}
        searched: dict[str, int] = {}
        frontier: dict[str, tuple[int, int]] = {}
        for query, depth in depths.items():
            for name in (*self._names_in(query), query):
                frontier[name] = max(frontier.get(name, (0, 0)), (0, depth))
        level = 0
        while frontier := {name: way for name, way in frontier.items() if way[1] > searched.get(name, 0)}:
            searched.update((name, left) for name, (_, left) in frontier.items())
            further: dict[str, tuple[int, int]] = {}
            nearest = self._nearest(list(frontier), believed, width, threshold)
            for order, (name, rows) in enumerate(nearest.items()):
                detours, left = frontier[name]
                for row in rows:
                    key, fact = self._facts[row]
                    cost = detours + (0 if fact.subject == name else 1 if fact.object == name else 2)
                    ranks[key] = min(ranks.get(key, (_NEVER, 0, 0)), (cost, level, order))
                    for end in (fact.subject, fact.object):
                        best_cost, most_left = further.get(end, (cost, 0))
                        further[end] = min(cost, best_cost), max(left - 1, most_left)
            frontier, level = further, level + 1
        return sorted(ranks, key=ranks.__getitem__)

    def _names_in(self, query: str) -> list[str]:
        """The known names in a sentence, whose own vector may be close to no single fact."""
        if query in self._as_subject or query in self._as_object:
            return []
        said = re.findall(r"\w+(?:[-.]\w+)*", query)
        phrases = (
            " ".join(said[start : start + length])
            for length in range(_MOST_WORDS_IN_A_NAME, 0, -1)
            for start in range(len(said) - length + 1)
        )
        known = (phrase for phrase in phrases if phrase in self._as_subject or phrase in self._as_object)
        return list(dict.fromkeys(known))[:_MOST_NAMES_IN_A_QUERY]

    def _nearest(
        self, names: Sequence[str], believed: NDArray[np.bool_], width: int, threshold: float
    ) -> dict[str, list[int]]:
        """The best rows for each name. "key 1" and "key 2" embed alike, so exact names go first."""
        queries = dict(zip(names, self._vectors.embed(names), strict=True))
        best: dict[str, list[int]] = {}
        for name, query in queries.items():
            exact: list[int] = []
            for rows_of in (self._as_subject, self._as_object):
                rows = np.array(rows_of.get(name, []) if len(exact) < width else [], np.intp)
                rows = rows[believed[rows]]
                exact += _top(rows, self._matrix[rows] @ query, width)
            best[name] = list(dict.fromkeys(exact))[:width]
        short = [name for name in names if len(best[name]) < width]
        # One product for many names reads the matrix once.
        for start in range(0, len(short), _QUERIES_PER_PRODUCT):
            batch = short[start : start + _QUERIES_PER_PRODUCT]
            cosines = np.array([queries[name] for name in batch]) @ self._matrix[: len(believed)].T
            for name, scores in zip(batch, cosines, strict=True):
                similar = believed & (scores >= threshold)
                similar[best[name]] = False
                rows = np.flatnonzero(similar)
                best[name] += _top(rows, scores[rows], width - len(best[name]))
        return best


def _top(rows: NDArray[np.intp], scores: NDArray[np.float32], count: int) -> list[int]:
    """The `count` best of `rows`, best first; of equals, the oldest."""
    if len(rows) > count:
        contenders = scores >= np.partition(scores, -count)[-count]
        rows, scores = rows[contenders], scores[contenders]
    return rows[np.argsort(-scores, kind="stable")[:count]].tolist()


def _grown(array: NDArray[np.generic], rows: int, columns: int) -> NDArray:
    grown = np.zeros((rows, columns), array.dtype)
    grown[: array.shape[0], : array.shape[1]] = array
    return grown
