"""The SQLite file, seen through one namespace."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from counterplay.errors import FileError
from counterplay.llm._vectors import Vectors
from counterplay.memory._records import Episode, Fact, Triplet

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"CPAG")
_SECONDS_TO_WAIT_FOR_A_WRITER = 30

_TABLES = """
CREATE TABLE namespaces (name TEXT PRIMARY KEY, embedder TEXT NOT NULL, rewinds INTEGER NOT NULL DEFAULT 0);
CREATE TABLE vectors (embedder TEXT NOT NULL, text TEXT NOT NULL, vector BLOB NOT NULL,
    PRIMARY KEY (embedder, text));
CREATE TABLE episodes (namespace TEXT NOT NULL, step INTEGER NOT NULL, checksum INTEGER NOT NULL,
    text TEXT NOT NULL, PRIMARY KEY (namespace, step));
CREATE INDEX episodes_by_text ON episodes (namespace, checksum, step);
CREATE TABLE facts (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL, subject TEXT NOT NULL,
    relation TEXT NOT NULL, object TEXT NOT NULL, opened INTEGER NOT NULL, closed INTEGER,
    pinned INTEGER NOT NULL);
CREATE UNIQUE INDEX believed ON facts (namespace, subject, relation, object) WHERE closed IS NULL;
CREATE INDEX by_wording ON facts (namespace, subject, relation, object, opened);
CREATE INDEX by_subject ON facts (namespace, subject) WHERE closed IS NULL;
CREATE INDEX by_object ON facts (namespace, object) WHERE closed IS NULL;
CREATE INDEX by_opening ON facts (namespace, opened);
CREATE INDEX by_closing ON facts (namespace, closed) WHERE closed IS NOT NULL;
CREATE TABLE statements (namespace TEXT NOT NULL, step INTEGER NOT NULL, fact INTEGER NOT NULL,
    PRIMARY KEY (namespace, step, fact)) WITHOUT ROWID;
CREATE INDEX by_fact ON statements (fact, step)
"""
_FACT = "id, subject, relation, object, opened, closed"
_BELIEVED = "namespace = :namespace AND closed IS NULL"


class Store:
    """Every query of the memory. Facts are keyed by their row ids."""

    def __init__(self, path: Path | None, namespace: str) -> None:
        self._label = str(path or "the memory")
        self.namespace = namespace
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path or ":memory:",
                timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
                isolation_level=None,
                check_same_thread=False,
            )
        except (OSError, sqlite3.Error) as error:
            raise FileError(f"cannot open {self._label}: {error}") from error
        try:
            self._check_format()
        except FileError:
            self.close()
            raise

    def _check_format(self) -> None:
        if not self._rows("SELECT 1 FROM sqlite_master LIMIT 1"):
            with self.transaction(writing=True):
                if not self._rows("SELECT 1 FROM sqlite_master LIMIT 1"):  # another process may have won
                    for statement in _TABLES.split(";"):
                        self._rows(statement)
                    self._rows(f"PRAGMA application_id = {_APPLICATION_ID}")
                    self._rows(f"PRAGMA user_version = {FORMAT_VERSION}")
        if self._rows("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise FileError(f"{self._label} is a SQLite file, but not a Counterplay memory")
        if (version := self._rows("PRAGMA user_version")[0][0]) != FORMAT_VERSION:
            raise FileError(f"{self._label} has memory format {version}; this release reads {FORMAT_VERSION}")

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self, *, writing: bool = False) -> Iterator[None]:
        self._rows("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self._rows("COMMIT")
        finally:
            self._db.rollback()

    def _rows(self, query: str, **values: object) -> list[Any]:
        try:
            return self._db.execute(query, {"namespace": self.namespace, **values}).fetchall()
        except sqlite3.Error as error:
            raise FileError(f"cannot use {self._label}: {error}") from error

    def _facts(self, condition: str, **values: object) -> dict[int, Fact]:
        return {row[0]: Fact(*row[1:]) for row in self._rows(f"SELECT {_FACT} FROM {condition}", **values)}

    def namespaces(self) -> dict[str, str]:
        """The embedder of each namespace."""
        return dict(self._rows("SELECT name, embedder FROM namespaces ORDER BY name"))

    def rewinds(self) -> int:
        return self._rows("SELECT total(rewinds) FROM namespaces WHERE name = :namespace")[0][0]

    def last_step(self) -> int:
        return self._rows("SELECT max(step) FROM episodes WHERE namespace = :namespace")[0][0] or 0

    def vector(self, embedder: str, text: str) -> Vectors | None:
        rows = self._rows("SELECT vector FROM vectors WHERE embedder = :e AND text = :t", e=embedder, t=text)
        return np.frombuffer(rows[0][0], "<f4") if rows else None

    def save_vectors(self, embedder: str, vectors: Mapping[str, Vectors]) -> None:
        for text, vector in vectors.items():
            blob = vector.astype("<f4").tobytes()
            self._rows("INSERT OR IGNORE INTO vectors VALUES (:e, :t, :v)", e=embedder, t=text, v=blob)

    def believed(self, triplets: Iterable[Triplet]) -> dict[int, Fact]:
        query = f"facts WHERE {_BELIEVED} AND (subject, relation, object) = (:subject, :relation, :object)"
        return {key: fact for t in triplets for key, fact in self._facts(query, **t._asdict()).items()}

    def believed_at(self, step: int) -> dict[int, Fact]:
        return self._facts(
            "facts WHERE namespace = :namespace AND opened <= :step AND (closed IS NULL OR closed > :step) "
            "ORDER BY id",
            step=step,
        )

    def by_id(self, ids: Collection[int]) -> dict[int, Fact]:
        return self._facts("facts WHERE id IN (SELECT value FROM json_each(:ids))", ids=json.dumps(list(ids)))

    def opened_after(self, step: int) -> dict[int, Fact]:
        return self._facts("facts WHERE namespace = :namespace AND opened > :step ORDER BY opened", step=step)

    def closed_after(self, step: int) -> dict[int, Fact]:
        return self._facts("facts WHERE namespace = :namespace AND closed > :step", step=step)

    def replaceable(self, limit: int, **equal: str) -> dict[int, Fact]:
        """Up to `limit` believed, unpinned facts whose columns have these values; by name, the newest."""
        condition = " AND ".join(f"{column} = :{column}" for column in equal)
        source, order = (
            ("believed", "") if len(equal) > 1 else (f"by_{next(iter(equal))}", "ORDER BY id DESC")
        )
        return self._facts(
            f"facts INDEXED BY {source} WHERE {_BELIEVED} AND NOT pinned AND {condition} {order} LIMIT :n",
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
        return [step for (step,) in self._rows(query, fact=fact, n=limit)]

    def fact_counts(self, steps: Collection[int]) -> dict[int, int]:
        query = (
            "SELECT step, count(*) FROM statements WHERE namespace = :namespace "
            "AND step IN (SELECT value FROM json_each(:steps)) GROUP BY step"
        )
        return dict(self._rows(query, steps=json.dumps(list(steps))))

    def episode(self, step: int, *, now: int, score: float = 0.0) -> Episode:
        """The episode of `step`, judged by what was believed at step `now`."""
        query = "SELECT text FROM episodes WHERE namespace = :namespace AND step = :step"
        facts = tuple(self.stated_at(step).values())
        # A fact that was closed and later stated again is not stale.
        query_again = (
            "SELECT 1 FROM facts INDEXED BY by_wording WHERE namespace = :namespace "
            "AND opened BETWEEN :step AND :now AND (closed IS NULL OR closed > :now) "
            "AND (subject, relation, object) = (:subject, :relation, :object) LIMIT 1"
        )
        outdated = tuple(
            fact
            for fact in facts
            if fact.closed is not None
            and fact.closed <= now
            and not self._rows(query_again, step=step, now=now, **fact.triplet._asdict())
        )
        return Episode(step, self._rows(query, step=step)[0][0], facts, outdated, score)

    def last_step_with(self, text: str) -> int | None:
        query = (
            "SELECT max(step) FROM episodes INDEXED BY episodes_by_text "
            "WHERE namespace = :namespace AND checksum = :checksum AND text = :text"
        )
        return self._rows(query, checksum=zlib.crc32(text.encode()), text=text)[0][0]

    def add_episode(self, text: str, embedder: str) -> int:
        step = self.last_step() + 1
        self._rows("INSERT OR IGNORE INTO namespaces (name, embedder) VALUES (:namespace, :e)", e=embedder)
        query = "INSERT INTO episodes VALUES (:namespace, :step, :checksum, :text)"
        self._rows(query, step=step, checksum=zlib.crc32(text.encode()), text=text)
        return step

    def state(self, step: int, triplets: Sequence[Triplet], *, pinned: bool) -> None:
        """Tie `triplets` to the episode of `step`, opening those that are not believed."""
        for triplet in triplets:
            self._rows(
                "INSERT OR IGNORE INTO facts "
                "VALUES (NULL, :namespace, :subject, :relation, :object, :step, NULL, :pinned)",
                step=step,
                pinned=pinned,
                **triplet._asdict(),
            )
        for key in self.believed(triplets):
            self._rows("INSERT OR IGNORE INTO statements VALUES (:namespace, :step, :id)", step=step, id=key)
            if pinned:
                self._rows("UPDATE facts SET pinned = 1 WHERE id = :id", id=key)

    def close_facts(self, step: int, triplets: Iterable[Triplet]) -> dict[int, Fact]:
        ids = list(self.believed(triplets))
        for key in ids:
            self._rows("UPDATE facts SET closed = :step WHERE id = :id", step=step, id=key)
        return self.by_id(ids)

    def rewind(self, step: int) -> None:
        for statement in (
            "DELETE FROM statements WHERE namespace = :namespace AND step > :step",
            "DELETE FROM episodes WHERE namespace = :namespace AND step > :step",
            "DELETE FROM facts WHERE namespace = :namespace AND opened > :step",
            "UPDATE facts SET closed = NULL WHERE namespace = :namespace AND closed > :step",
            "UPDATE namespaces SET rewinds = rewinds + 1 WHERE name = :namespace",
        ):
            self._rows(statement, step=step)
