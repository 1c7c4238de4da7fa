"""The SQLite file of replies and events. Each row's digest covers the rows before it."""

import hashlib
import json
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from counterplay.errors import FileError
from counterplay.study.documents import canonical
from counterplay.study.errors import StudyError
from counterplay.study.prompts import Call

FILE_NAME = "responses.sqlite"

_VERSION = 2
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS events (
    row INTEGER PRIMARY KEY, time REAL, kind TEXT, run TEXT, body TEXT, digest TEXT
);
CREATE TABLE IF NOT EXISTS replies (
    row INTEGER PRIMARY KEY, run TEXT,
    environment TEXT, arm TEXT, kind TEXT, number INTEGER, attempt INTEGER,
    time REAL, version TEXT, prompt_sha256 TEXT, text TEXT, chance_of_a REAL, used_tools INTEGER,
    prompt_tokens INTEGER, reply_tokens INTEGER, tokens_estimated INTEGER, digest TEXT,
    sent TEXT, cut_off INTEGER
);
CREATE INDEX IF NOT EXISTS replies_by_run ON replies (run, row);
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class Event(NamedTuple):
    time: float
    kind: str
    run: str
    body: Any
    digest: str


class Stored(NamedTuple):
    """A reply, as one row. `sent` is JSON: what reached the model. Format version 1 did not record that."""

    environment: str
    arm: str
    kind: str
    number: int
    attempt: int
    time: float
    version: str
    prompt_sha256: str
    text: str
    chance_of_a: float | None
    used_tools: int
    prompt_tokens: int
    reply_tokens: int
    tokens_estimated: int
    sent: str | None = None
    cut_off: int | None = None

    @property
    def call(self) -> Call:
        return Call(self.environment, self.arm, self.kind, self.number, self.attempt)


_REPLY_COLUMNS = ", ".join(Stored._fields)


def now() -> float:
    return time.time()


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


class Store:
    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._turn = threading.RLock()
        with self._guarded():
            self._db = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                self._db.execute("PRAGMA journal_mode = WAL")
                self._db.executescript(_SCHEMA)
            elif version == 1:
                self._migrate()
            elif version != _VERSION:
                raise FileError(
                    f"{self.path}: format version {version} is not one that this Counterplay can read"
                )

    def _migrate(self) -> None:
        with self._transaction():
            # Another process may have been first.
            if self._db.execute("PRAGMA user_version").fetchone()[0] == 1:
                self._db.execute("ALTER TABLE replies ADD COLUMN sent TEXT")
                self._db.execute("ALTER TABLE replies ADD COLUMN cut_off INTEGER")
                self._db.execute(f"PRAGMA user_version = {_VERSION}")

    def close(self) -> None:
        self._db.close()

    def survive_power_cuts(self, wanted: bool) -> None:
        """Commits always survive the process. Flushing each one is worth it only for paid replies."""
        self._query(f"PRAGMA synchronous = {'FULL' if wanted else 'NORMAL'}")

    def log(self, kind: str, body: Any, run: str = "") -> None:
        with self._transaction():
            row = (now(), kind, run, canonical(body))
            self._db.execute(
                "INSERT INTO events (time, kind, run, body, digest) VALUES (?, ?, ?, ?, ?)",
                (*row, _link(self.log_head(), row)),
            )

    def events(self, kind: str | None = None, run: str | None = None) -> list[Event]:
        rows = self._query("SELECT time, kind, run, body, digest FROM events ORDER BY row")
        chosen = [row for row in rows if kind in (None, row[1]) and run in (None, row[2])]
        try:
            return [Event(row[0], row[1], row[2], json.loads(row[3]), row[4]) for row in chosen]
        except (ValueError, TypeError):
            raise FileError(f"the log in {self.path} was edited, and cannot be read") from None

    def log_head(self) -> str:
        rows = self._query("SELECT digest FROM events ORDER BY row DESC LIMIT 1")
        return rows[0][0] if rows else ""

    def add_reply(self, run: str, reply: Stored) -> None:
        with self._transaction():
            self._db.execute(
                f"INSERT INTO replies (run, {_REPLY_COLUMNS}, digest) VALUES (?, {'?, ' * len(reply)}?)",
                (run, *reply, _link(self._reply_head(run), reply)),
            )

    def replies(self, run: str) -> list[Stored]:
        rows = self._query(f"SELECT {_REPLY_COLUMNS} FROM replies WHERE run = ? ORDER BY row", run)
        return [Stored(*row) for row in rows]

    def first_reply_time(self, run: str) -> float | None:
        rows = self._query("SELECT time FROM replies WHERE run = ? ORDER BY row LIMIT 1", run)
        return rows[0][0] if rows else None

    def checkpoint(self, run: str) -> dict[str, Any]:
        """The run's replies so far, for an event to vouch for."""
        count = self._query("SELECT count(*) FROM replies WHERE run = ?", run)[0][0]
        return {"replies": count, "sha256": self._reply_head(run)}

    def log_is_intact(self) -> bool:
        rows = self._query("SELECT time, kind, run, body, digest FROM events ORDER BY row")
        return _is_chain("", rows)

    def replies_are_intact(self, run: str) -> bool:
        rows = self._query(f"SELECT {_REPLY_COLUMNS}, digest FROM replies WHERE run = ? ORDER BY row", run)
        heads = [run, *(row[-1] for row in rows)]
        for event in self.events(run=run):
            if event.kind in ("pause", "close"):
                count = event.body["replies"]
                if heads[count : count + 1] != [event.body["sha256"]] or (
                    event.kind == "close" and count != len(rows)
                ):
                    return False
        return _is_chain(run, rows)

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Keep other processes from a run. The lock is SQLite's, so it ends with a killed process."""
        folder = self.path.with_name(".locks")
        with self._guarded():
            folder.mkdir(exist_ok=True)
            lock = sqlite3.connect(folder / name, timeout=0, isolation_level=None)
        with closing(lock):
            try:
                lock.execute("BEGIN EXCLUSIVE")
            except sqlite3.OperationalError:
                raise StudyError(f"another process is working on {name} in {self.path.parent}") from None
            yield

    def _reply_head(self, run: str) -> str:
        rows = self._query("SELECT digest FROM replies WHERE run = ? ORDER BY row DESC LIMIT 1", run)
        return rows[0][0] if rows else run

    def _query(self, statement: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(statement, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._guarded(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._turn:
                yield
        except (sqlite3.Error, OSError) as error:
            raise FileError(f"cannot use {self.path}: {error}") from error


def _link(previous: str, row: tuple[Any, ...]) -> str:
    """A reply without the columns of version 2 has the digest that version 1 gave it."""
    fields = row[:-2] if row[-2:] == (None, None) else row
    return sha256(previous + json.dumps(fields, default=repr))


def _is_chain(start: str, rows: list[Any]) -> bool:
    previous = start
    for row in rows:
        if _link(previous, row[:-1]) != row[-1]:
            return False
        previous = row[-1]
    return True
