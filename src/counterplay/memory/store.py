"""The queries of one namespace."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from counterplay.llm.vectors import Vectors
from counterplay.memory.aliases import Aliases
from counterplay.memory.database import Database
from counterplay.memory.names import ALIAS, key_of
from counterplay.memory.records import Episode, Fact, MemoryUseError, Triplet
from counterplay.memory.terms import search_terms

Table = Literal["facts", "passages"]

_BELIEVED = "namespace = :namespace AND closed IS NULL"
_BELIEVED_THEN = "namespace = :namespace AND opened <= :now AND (closed IS NULL OR closed > :now)"
_WORDED = "(subject, relation, object) = (:subject, :relation, :object)"


class Store:
    """Facts are known by their row ids, and looked up by the keys of their names."""

    def __init__(self, database: Database, namespace: str) -> None:
        self.database = database
        self.namespace = namespace

    def rows(self, query: str, **values: object) -> list[Any]:
        return self.database.rows(query, namespace=self.namespace, **values)

    def _facts(self, source: str, **values: object) -> dict[int, Fact]:
        rows = self.rows(f"SELECT id, spelling, opened, closed FROM {source}", **values)
        return {
            key: Fact(*Triplet(*spelling.split("|")), opened, closed)
            for key, spelling, opened, closed in rows
        }

    def namespaces(self) -> dict[str, tuple[str, str | None]]:
        """The embedder of each namespace, and its server."""
        return {name: (embedder, server) for name, embedder, server in self.rows("SELECT * FROM namespaces")}

    def erasures(self) -> int:
        return self.rows("SELECT count FROM erasures")[0][0]

    def last_step(self) -> int:
        return self.rows("SELECT max(step) FROM episodes WHERE namespace = :namespace")[0][0] or 0

    def vectors(self, table: Table, ids: Collection[int]) -> dict[int, Vectors]:
        query = f"SELECT id, vector FROM {table}_vectors WHERE id IN (SELECT value FROM json_each(:ids))"
        return {key: np.frombuffer(blob, "<f4") for key, blob in self.rows(query, ids=json.dumps(list(ids)))}

    def save_vectors(self, table: Table, vectors: Mapping[int, Vectors]) -> None:
        for key, vector in vectors.items():
            query = f"INSERT OR REPLACE INTO {table}_vectors VALUES (:id, :vector)"
            self.rows(query, id=key, vector=vector.astype("<f4").tobytes())

    def holding(self, table: Table, term: str, after: int) -> NDArray[np.int64]:
        """The ids above `after` of the rows, in any namespace, that have a search term."""
        index = f"{table}_words"
        query = f"SELECT group_concat(rowid) FROM {index} WHERE {index} MATCH :term AND rowid > :after"
        # One text for all of them, as a common word is in tens of thousands.
        return np.fromstring(self.rows(query, term=f'"{term}"', after=after)[0][0] or "", np.int64, sep=",")

    def believed(self, keys: Iterable[Triplet]) -> dict[int, Fact]:
        query = f"facts WHERE {_BELIEVED} AND {_WORDED}"
        return {row: fact for key in keys for row, fact in self._facts(query, **key._asdict()).items()}

    def believed_at(self, step: int) -> dict[int, Fact]:
        return self._facts(f"facts WHERE {_BELIEVED_THEN} ORDER BY id", now=step)

    def by_id(self, ids: Collection[int], *, pinned_too: bool = True) -> dict[int, Fact]:
        """In the order of `ids`."""
        found = self._facts(
            "facts WHERE id IN (SELECT value FROM json_each(:ids)) AND (:pinned_too OR NOT pinned)",
            ids=json.dumps(list(ids)),
            pinned_too=pinned_too,
        )
        return {key: found[key] for key in ids if key in found}

    def history(self) -> dict[int, Fact]:
        return self._facts("facts WHERE namespace = :namespace ORDER BY opened, id")

    def opened_after(self, step: int) -> list[tuple[int, str, str, str, int]]:
        """The id, the keys of the subject and the object, the spelling and the step of each fact."""
        return self.rows(
            "SELECT id, subject, object, spelling, opened FROM facts "
            "WHERE namespace = :namespace AND opened > :step ORDER BY +id",
            step=step,
        )

    def closed_after(self, step: int) -> list[tuple[int, int]]:
        return self.rows(
            "SELECT id, closed FROM facts WHERE namespace = :namespace AND closed > :step", step=step
        )

    def passages_after(self, step: int) -> list[tuple[int, int, int, int, str | None]]:
        """The id, step, start, length and speaker of each passage."""
        return self.rows(
            "SELECT id, step, start, length, speaker FROM passages JOIN episodes USING (namespace, step) "
            "WHERE namespace = :namespace AND step > :step ORDER BY +id",
            step=step,
        )

    def aliases(self, now: int) -> Aliases:
        mergers = f"facts INDEXED BY aliases WHERE relation = '{ALIAS}' AND {_BELIEVED_THEN}"
        return Aliases(self.rows(f"SELECT subject, object FROM {mergers}", now=now))

    def replaceable(self, limit: int, **equal: str) -> dict[int, Fact]:
        """The newest `limit` believed, unpinned facts whose columns have these keys."""
        condition = " AND ".join(f"{column} = :{column}" for column in equal)
        index = "believed" if "relation" in equal else f"by_{next(iter(equal))}"
        return self._facts(
            f"facts INDEXED BY {index} WHERE {_BELIEVED} AND NOT pinned AND {condition} "
            "ORDER BY id DESC LIMIT :n",
            n=limit,
            **equal,
        )

    def stated_at(self, step: int, *, pinned_too: bool = True) -> dict[int, Fact]:
        return self._facts(
            "statements AS s CROSS JOIN facts ON id = fact "
            "WHERE s.namespace = :namespace AND step = :step AND (:pinned_too OR NOT pinned)",
            step=step,
            pinned_too=pinned_too,
        )

    def steps_stating(self, fact: int, limit: int = -1) -> list[int]:
        """Newest first."""
        query = "SELECT step FROM statements WHERE fact = :fact ORDER BY step DESC LIMIT :n"
        return [step for (step,) in self.rows(query, fact=fact, n=limit)]

    def fact_counts(self, steps: Collection[int]) -> dict[int, int]:
        query = (
            "SELECT step, count(*) FROM statements WHERE namespace = :namespace "
            "AND step IN (SELECT value FROM json_each(:steps)) GROUP BY step"
        )
        return dict(self.rows(query, steps=json.dumps(list(steps))))

    def said(self, step: int) -> tuple[str, str | None, str | None]:
        """The text, speaker and time of an episode."""
        query = "SELECT text, speaker, time FROM episodes WHERE namespace = :namespace AND step = :step"
        return self.rows(query, step=step)[0]

    def steps(self, newest: int = -1) -> list[int]:
        """Those of the episodes that were not forgotten, in order."""
        kept = "episodes WHERE namespace = :namespace AND text != ''"
        rows = self.rows(f"SELECT step FROM {kept} ORDER BY step DESC LIMIT :n", n=newest)
        return [step for (step,) in reversed(rows)]

    def episode(self, step: int, *, now: int, score: float = 0.0) -> Episode:
        """The episode of `step`, judged by what was believed at step `now`."""
        text, speaker, time = self.said(step)
        if not text:
            raise MemoryUseError(f"the episode of step {step} was forgotten")
        facts = tuple(self.stated_at(step).values())
        # A fact that was closed and later stated again is not stale.
        again = f"SELECT 1 FROM facts INDEXED BY by_wording WHERE {_BELIEVED_THEN} AND {_WORDED} LIMIT 1"
        outdated = tuple(
            fact
            for fact in facts
            if fact.closed is not None
            and fact.closed <= now
            and not self.rows(again, now=now, **key_of(fact.triplet)._asdict())
        )
        return Episode(step, text, facts, outdated, score, speaker, time)

    def last_step_with(self, text: str, speaker: str | None, time: str | None) -> int | None:
        query = (
            "SELECT max(step) FROM episodes INDEXED BY episodes_by_text WHERE namespace = :namespace "
            "AND checksum = :checksum AND text = :text AND speaker IS :speaker AND time IS :time"
        )
        return self.rows(query, checksum=zlib.crc32(text.encode()), text=text, speaker=speaker, time=time)[0][
            0
        ]

    def claim(self, embedder: str, server: str | None) -> None:
        """Make the namespace, unless it is there with the same embedder."""
        stored, _ = self.namespaces().get(self.namespace, (embedder, None))
        require_same_embedder(self.namespace, stored, embedder)
        query = "INSERT OR REPLACE INTO namespaces VALUES (:namespace, :embedder, :server)"
        self.rows(query, embedder=embedder, server=server)

    def add_episode(self, text: str, speaker: str | None, time: str | None) -> tuple[int, list[int]]:
        """Its step, and the ids of its passages."""
        step = self.last_step() + 1
        query = "INSERT INTO episodes VALUES (:namespace, :step, :checksum, :speaker, :time, :text)"
        self.rows(query, step=step, checksum=zlib.crc32(text.encode()), speaker=speaker, time=time, text=text)
        return step, self.database.add_passages(self.namespace, step, text, speaker, time)

    def state(self, step: int, facts: Mapping[Triplet, Triplet], *, pinned: bool) -> dict[Triplet, int]:
        """Tie `facts` to the episode of `step`. Gives the ids of those that were not believed yet."""
        opened = {}
        for key, spelling in facts.items():
            row = next(iter(self.believed([key])), None)
            if row is None:
                self.rows(
                    "INSERT INTO facts "
                    "VALUES (NULL, :namespace, :subject, :relation, :object, :spelling, :step, NULL, 0)",
                    spelling="|".join(spelling),
                    step=step,
                    **key._asdict(),
                )
                opened[key] = row = self.database.last_row()
                self.database.add_words("facts", row, search_terms(" ".join(spelling)))
            self.rows("INSERT OR IGNORE INTO statements VALUES (:namespace, :step, :id)", step=step, id=row)
            if pinned:
                self.rows("UPDATE facts SET pinned = 1 WHERE id = :id", id=row)
        return opened

    def close_facts(self, step: int, keys: Iterable[Triplet]) -> dict[int, Fact]:
        ids = sorted(self.believed(keys))
        for row in ids:
            self.rows("UPDATE facts SET closed = :step WHERE id = :id", step=step, id=row)
        return self.by_id(ids)


def require_same_embedder(namespace: str, stored: str, asked: str) -> None:
    if asked != stored:
        raise MemoryUseError(
            f"namespace {namespace!r} was embedded with {stored}, not {asked}: "
            "leave the embedder out, or use another namespace"
        )
