"""Facts and passages as arrays, brought up to date from the file before each search."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.llm.vectors import Vectors
from counterplay.memory.embedding import Embedding
from counterplay.memory.passages import spoken
from counterplay.memory.records import MemoryUseError
from counterplay.memory.store import Store, Table
from counterplay.memory.terms import name_form, phrases

Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
Scores = NDArray[np.float32]

_NEVER = np.iinfo(np.int64).max
_ROWS_PER_LOAD = 4096
_ROWS_OF_A_COMMON_TERM = 1000
_COLUMNS = ("id", "opened", "closed", "length")


class Index:
    """Rows in the order of their ids. `unsaved` are vectors that the file lacked, and may be given."""

    table: Table

    def __init__(self, store: Store, embedding: Embedding) -> None:
        self.store = store
        self.embedding = embedding
        self.unsaved: dict[int, Vectors] = {}
        self.step = 0
        self._size = 0
        self._common_terms: dict[str, tuple[int, Rows]] = {}
        self._records = np.zeros((len(_COLUMNS), 0), np.int64)
        self._matrix = np.zeros((0, 0), np.float32)

    @property
    def records(self) -> dict[str, NDArray[np.int64]]:
        return dict(zip(_COLUMNS, self._records[:, : self._size], strict=True))

    @property
    def matrix(self) -> Vectors:
        return self._matrix[: self._size]

    def current(self, now: int) -> Mask:
        return (self.records["opened"] <= now) & (self.records["closed"] > now)

    def rows_of(self, ids: NDArray[np.int64]) -> Rows:
        """The rows of those `ids` that are of this namespace."""
        known = self.records["id"]
        rows = np.searchsorted(known, ids)
        inside = rows < len(known)
        return rows[inside][known[rows[inside]] == ids[inside]]

    def holding(self, term: str) -> Rows:
        """The rows that have a search term. Those of a common term are kept, and only added to."""
        last, rows = self._common_terms.get(term, (0, np.zeros(0, np.intp)))
        ids = self.store.holding(self.table, term, after=last)
        rows = np.concatenate([rows, self.rows_of(ids)]) if len(ids) else rows
        if self._size and max(len(ids), len(rows)) >= _ROWS_OF_A_COMMON_TERM:
            self._common_terms[term] = int(self.records["id"][-1]), rows
        return rows

    def _extend(self, records: Sequence[tuple[int, int, int]], text_of: Callable[[int], str]) -> None:
        """Add rows of (id, step, length), all or none. `text_of` a position is asked if it has no vector."""
        end = self._size
        for start in range(0, len(records), _ROWS_PER_LOAD):
            ids = [record[0] for record in records[start : start + _ROWS_PER_LOAD]]
            stored = self.store.vectors(self.table, ids)
            lacking = {
                key: text_of(start + n)
                for n, key in enumerate(ids)
                if key not in stored and key not in self.unsaved
            }
            self.unsaved.update(zip(lacking, self.embedding.of_texts(list(lacking.values())), strict=True))
            vectors = [stored[key] if key in stored else self.unsaved[key] for key in ids]
            self._reserve(self._size + len(records), {len(vector) for vector in vectors})
            self._matrix[end : end + len(ids)] = vectors
            end += len(ids)
        if records:
            self._records.T[self._size : end] = [(key, step, _NEVER, length) for key, step, length in records]
        self._size = end

    def _reserve(self, rows: int, widths: set[int]) -> None:
        (width,) = self._checked(widths)
        if rows > len(self._matrix):
            matrix = np.zeros((rows * 3 // 2, width), np.float32)
            matrix[: self._size, : self._matrix.shape[1]] = self.matrix
            self._records = np.pad(self._records, ((0, 0), (0, len(matrix) - len(self._matrix))))
            self._matrix = matrix

    def _checked(self, widths: set[int]) -> set[int]:
        if len(widths := widths | ({self._matrix.shape[1]} - {0})) > 1:
            raise MemoryUseError(
                f"{self.embedding.name} has changed: its vectors have {sorted(widths)} numbers"
            )
        return widths

    def cosines(self, vectors: Vectors) -> Scores:
        """A row for each of `vectors`."""
        self._checked({vectors.shape[1]})
        return vectors @ self.matrix.T


class FactIndex(Index):
    table = "facts"

    def __init__(self, store: Store, embedding: Embedding) -> None:
        super().__init__(store, embedding)
        self.ends: list[tuple[str, str]] = []
        self.as_subject: defaultdict[str, list[int]] = defaultdict(list)
        self.as_object: defaultdict[str, list[int]] = defaultdict(list)
        self._by_form: defaultdict[str, list[str]] = defaultdict(list)

    def catch_up(self) -> None:
        facts = self.store.opened_after(self.step)
        records = [(key, step, len(spelling)) for key, _, _, spelling, step in facts]
        self._extend(records, lambda position: facts[position][3].replace("|", " "))
        for row, (_, subject, target, _, _) in enumerate(facts, len(self.ends)):
            for name, rows_of in ((subject, self.as_subject), (target, self.as_object)):
                if not self.knows(name):
                    self._by_form[name_form(name)].append(name)
                rows_of[name].append(row)
            self.ends.append((subject, target))
        if closed := self.store.closed_after(self.step):
            ids, steps = np.array(closed).T
            self.records["closed"][self.rows_of(ids)] = steps
        self.step = self.store.last_step()

    def knows(self, name: str) -> bool:
        return name in self.as_subject or name in self.as_object

    def names_in(self, text: str) -> list[str]:
        """The keys of the known names that `text` mentions, the longest first."""
        return [name for phrase in phrases(text) for name in self._by_form.get(phrase, ())]

    def about(self, names: Sequence[str], believed: Mask) -> tuple[Rows, Rows]:
        """The believed rows that have one of `names` as their subject, and those that have it as object."""
        found = [
            np.array([row for name in names for row in rows_of.get(name, ())], np.intp)
            for rows_of in (self.as_subject, self.as_object)
        ]
        return found[0][believed[found[0]]], found[1][believed[found[1]]]

    def ids(self, rows: Sequence[int]) -> list[int]:
        return self.records["id"][list(rows)].tolist()


class PassageIndex(Index):
    table = "passages"

    def __init__(self, store: Store, embedding: Embedding) -> None:
        super().__init__(store, embedding)
        self.starts: list[int] = []
        self.by_speaker: defaultdict[str, list[int]] = defaultdict(list)

    def catch_up(self) -> None:
        passages = self.store.passages_after(self.step)

        def text_of(position: int) -> str:
            _, step, start, length, speaker = passages[position]
            return spoken(self.store.said(step)[0][start : start + length], speaker)

        self._extend([(key, step, length) for key, step, _, length, _ in passages], text_of)
        for row, (_, _, start, _, speaker) in enumerate(passages, len(self.starts)):
            self.starts.append(start)
            if speaker:
                self.by_speaker[speaker].append(row)
        self.step = self.store.last_step()


def best_rows(rows: Rows, scores: Scores, count: int) -> list[int]:
    """The `count` best of `rows`, which have these `scores`, best first; of equals, the oldest."""
    if len(rows) > count > 0:
        contenders = scores >= np.partition(scores, -count)[-count]
        rows, scores = rows[contenders], scores[contenders]
    return rows[np.argsort(-scores, kind="stable")[:count]].tolist()
