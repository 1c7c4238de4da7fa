"""The SQLite file: its tables, its versions, and leaving no trace of what was deleted."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from counterplay.errors import FileError
from counterplay.llm.embedding import DEFAULT_EMBEDDER
from counterplay.memory.names import ALIAS
from counterplay.memory.passages import passage_spans, passage_terms
from counterplay.memory.terms import search_terms

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"CPAG")
_SECONDS_TO_WAIT_FOR_A_WRITER = 30

_WORD_INDEX = """USING fts5(terms, content='', detail=none,
    tokenize="porter unicode61 remove_diacritics 0 categories 'L* N* M* Co'")"""
# A fact's subject, relation and object are keys, and its spelling is all three as given, joined by bars.
# A forgotten episode keeps its step and has no text.
_TABLES = f"""
CREATE TABLE erasures (count INTEGER NOT NULL);
INSERT INTO erasures VALUES (0);
CREATE TABLE namespaces (name TEXT PRIMARY KEY, embedder TEXT NOT NULL, server TEXT);
CREATE TABLE episodes (namespace TEXT NOT NULL, step INTEGER NOT NULL, checksum INTEGER NOT NULL,
    speaker TEXT, time TEXT, text TEXT NOT NULL, PRIMARY KEY (namespace, step));
CREATE INDEX episodes_by_text ON episodes (namespace, checksum, step);
CREATE TABLE passages (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL, step INTEGER NOT NULL,
    start INTEGER NOT NULL, length INTEGER NOT NULL);
CREATE INDEX passages_by_step ON passages (namespace, step);
CREATE TABLE passages_vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE VIRTUAL TABLE passages_words {_WORD_INDEX};
CREATE TABLE facts (id INTEGER PRIMARY KEY, namespace TEXT NOT NULL, subject TEXT NOT NULL,
    relation TEXT NOT NULL, object TEXT NOT NULL, spelling TEXT NOT NULL, opened INTEGER NOT NULL,
    closed INTEGER, pinned INTEGER NOT NULL);
CREATE UNIQUE INDEX believed ON facts (namespace, subject, relation, object) WHERE closed IS NULL;
CREATE INDEX by_wording ON facts (namespace, subject, relation, object, opened);
CREATE INDEX by_subject ON facts (namespace, subject) WHERE closed IS NULL;
CREATE INDEX by_object ON facts (namespace, object) WHERE closed IS NULL;
CREATE INDEX by_opening ON facts (namespace, opened);
CREATE INDEX by_closing ON facts (namespace, closed) WHERE closed IS NOT NULL;
CREATE INDEX aliases ON facts (namespace) WHERE relation = '{ALIAS}';
CREATE TABLE facts_vectors (id INTEGER PRIMARY KEY, vector BLOB NOT NULL);
CREATE VIRTUAL TABLE facts_words {_WORD_INDEX};
CREATE TABLE statements (namespace TEXT NOT NULL, step INTEGER NOT NULL, fact INTEGER NOT NULL,
    PRIMARY KEY (namespace, step, fact)) WITHOUT ROWID;
CREATE INDEX by_fact ON statements (fact, step)
"""
_VERSION_1_TABLES = ("namespaces", "vectors", "episodes", "facts", "statements")
# Version 1 kept a vector for every text, queries included. Only those of facts are carried over, and only
# for the embedders that it ran rightly. The others are computed again when they are first needed.
_FROM_VERSION_1 = f"""
INSERT INTO namespaces SELECT name, embedder, NULL FROM old_namespaces;
INSERT INTO episodes SELECT namespace, step, checksum, NULL, NULL, text FROM old_episodes;
INSERT INTO statements SELECT namespace, step, fact FROM old_statements;
INSERT INTO facts SELECT id, namespace, subject, relation, object,
    subject || '|' || relation || '|' || object, opened, closed, pinned FROM old_facts;
INSERT INTO facts_vectors SELECT id, vector FROM facts JOIN namespaces ON name = namespace
    CROSS JOIN old_vectors AS old ON old.embedder = namespaces.embedder
    AND text = subject || ' ' || relation || ' ' || object
    WHERE namespaces.embedder IN ('hashing', '{DEFAULT_EMBEDDER}')
"""


class Database:
    def __init__(self, path: Path | None) -> None:
        self._label = str(path or "the memory")
        self._is_file = path is not None
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = _connect(path)
        except (OSError, sqlite3.Error) as error:
            raise FileError(f"cannot open {self._label}: {error}") from error
        try:
            self.rows("PRAGMA secure_delete = ON")
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def rows(self, query: str, **values: object) -> list[Any]:
        try:
            return self._connection.execute(query, values).fetchall()
        except sqlite3.Error as error:
            raise FileError(f"cannot use {self._label}: {error}") from error

    @contextmanager
    def transaction(self, *, writing: bool = False, committing: bool = True) -> Iterator[None]:
        self.rows("BEGIN IMMEDIATE" if writing else "BEGIN")
        try:
            yield
            self.rows("COMMIT" if committing else "ROLLBACK")
        finally:
            self._connection.rollback()

    def add_words(self, table: str, row: int, terms: list[str]) -> None:
        query = f"INSERT INTO {table}_words (rowid, terms) VALUES (:row, :terms)"
        self.rows(query, row=row, terms=" ".join(terms))

    def add_passages(
        self, namespace: str, step: int, text: str, speaker: str | None, time: str | None
    ) -> list[int]:
        ids = []
        for start, length in passage_spans(text):
            query = "INSERT INTO passages VALUES (NULL, :namespace, :step, :start, :length)"
            self.rows(query, namespace=namespace, step=step, start=start, length=length)
            ids.append(self.last_row())
            self.add_words("passages", ids[-1], passage_terms(text[start : start + length], speaker, time))
        return ids

    def last_row(self) -> int:
        return self.rows("SELECT last_insert_rowid()")[0][0]

    def after_deleting(self) -> None:
        """Drop all that was derived from deleted rows. Call it in their transaction, and `compact` after."""
        for table in ("facts", "passages"):
            self.rows(f"DELETE FROM {table}_vectors WHERE id NOT IN (SELECT id FROM {table})")
        self._rebuild_words()
        self.rows("UPDATE erasures SET count = count + 1")

    def compact(self) -> None:
        """Rewrite the file, since moving rows between pages can leave copies that `secure_delete` misses."""
        if self._is_file:
            self.rows("VACUUM")
            self.rows("PRAGMA wal_checkpoint(TRUNCATE)")  # another program may have turned that log on

    def _rebuild_words(self) -> None:
        """FTS5 deletes a row by adding a marker that holds its words, so the index is made anew."""
        for table in ("facts", "passages"):
            self.rows(f"INSERT INTO {table}_words ({table}_words) VALUES ('delete-all')")
        for row, spelling in self.rows("SELECT id, spelling FROM facts"):
            self.add_words("facts", row, search_terms(spelling))
        passages = "SELECT id, start, length FROM passages WHERE namespace = :namespace AND step = :step"
        for namespace, step, text, speaker, time in self.rows(
            "SELECT namespace, step, text, speaker, time FROM episodes"
        ):
            for row, start, length in self.rows(passages, namespace=namespace, step=step):
                self.add_words("passages", row, passage_terms(text[start : start + length], speaker, time))

    def _prepare(self) -> None:
        if self._is_empty():
            with self.transaction(writing=True):
                if self._is_empty():  # another process may have won
                    self._create()
        if self.rows("PRAGMA application_id")[0][0] != _APPLICATION_ID:
            raise FileError(f"{self._label} is a SQLite file, but not a Counterplay memory")
        if self._version() == 1:
            try:
                self._migrate()
            except FileError as error:
                if not getattr(error.__cause__, "sqlite_errorname", "").startswith("SQLITE_READONLY"):
                    raise
                self._migrate_a_copy()
        if (version := self._version()) != FORMAT_VERSION:
            raise FileError(
                f"{self._label} has memory format {version}; this release reads 1 to {FORMAT_VERSION}"
            )

    def _is_empty(self) -> bool:
        return not self.rows("SELECT 1 FROM sqlite_master LIMIT 1")

    def _version(self) -> int:
        return self.rows("PRAGMA user_version")[0][0]

    def _run(self, script: str) -> None:
        for statement in script.split(";"):
            self.rows(statement)

    def _create(self) -> None:
        self._run(_TABLES)
        self.rows(f"PRAGMA application_id = {_APPLICATION_ID}")
        self.rows(f"PRAGMA user_version = {FORMAT_VERSION}")

    def _migrate(self) -> None:
        with self.transaction(writing=True):
            if self._version() != 1:  # another process has done it
                return
            for (index,) in self.rows("SELECT name FROM sqlite_master WHERE type = 'index' AND sql NOT NULL"):
                self.rows(f'DROP INDEX "{index}"')
            for table in _VERSION_1_TABLES:
                self.rows(f"ALTER TABLE {table} RENAME TO old_{table}")
            self._create()
            self._run(_FROM_VERSION_1)
            for table in _VERSION_1_TABLES:
                self.rows(f"DROP TABLE old_{table}")
            for namespace, step, text in self.rows(
                "SELECT namespace, step, text FROM episodes ORDER BY step"
            ):
                self.add_passages(namespace, step, text, None, None)
            self._rebuild_words()
        self.compact()

    def _migrate_a_copy(self) -> None:
        """A file that cannot be written stays as it is, and is read through a copy in memory."""
        with closing(self._connection) as original:
            self._connection, self._is_file = _connect(None), False
            original.backup(self._connection)
        self._migrate()
        self.rows("PRAGMA query_only = ON")


def _connect(path: Path | None) -> sqlite3.Connection:
    return sqlite3.connect(
        path or ":memory:",
        timeout=_SECONDS_TO_WAIT_FOR_A_WRITER,
        isolation_level=None,
        check_same_thread=False,
    )
