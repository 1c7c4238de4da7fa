"""Verdicts in a CSV or JSON Lines file, which grows a row at a time and can be taken up again."""

import codecs
import csv
import hashlib
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from counterplay._support.files import StrPath, write_text
from counterplay._support.sources import source_digest
from counterplay._support.tables import csv_text, from_spreadsheet
from counterplay.errors import FileError
from counterplay.validate.verdict import Verdict

FORMAT = "counterplay-screening/1"
_TEXTS = ("level", "winnable", "reason")
_NUMBERS = (
    "solution_length",
    *(f"{name}_{part}" for name in ("random", "plan", "replanning") for part in ("win_rate", "episodes")),
    *("width", "height", "steps", "seconds"),
)
_LISTS = ("rules_fired", "rules_needed")
_COLUMNS = (
    *_TEXTS,
    *_NUMBERS,
    *_LISTS,
    "seed",
    "shortest",
    "actions",
    "diagnostics",
    "game",
    "format",
    "key",
)
_EXTRAS = ("players", "cells", "repair")
"""Further columns, as JSON. A file has them once one of its rows does."""
_ALL_COLUMNS = (*_COLUMNS, *_EXTRAS, "dialect")
_LONGEST_CELL = 2**30
_ROW_START = '{"level": '


class _Row(NamedTuple):
    key: str
    game: str
    verdict: Verdict


def fingerprint(*inputs: object) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return "k" + hashlib.sha256(ascii(inputs).encode()).hexdigest()[:23]


def _inputs_of(key: str) -> str:
    """A key is the fingerprint of a row's inputs and then, in all but the oldest, that of Counterplay."""
    return key[: len(fingerprint())]


class ResultsFile:
    """Rows are known by the fingerprint of their inputs."""

    def __init__(self, path: StrPath, game: str) -> None:
        self._path, self._game = Path(path), game
        if self._path.suffix.lower() not in (".csv", ".jsonl"):
            raise FileError(f"cannot write {self._path}: results are saved as .csv or .jsonl")
        self._build = source_digest()[:12]
        self._is_csv = self._path.suffix.lower() == ".csv"
        self._rows = {_inputs_of(row.key): row for row in self._read()} if self._path.exists() else {}
        self._rewrite()

    def find(self, key: str, name: str) -> Verdict | None:
        return replace(self._rows[key].verdict, level=name) if key in self._rows else None

    def is_of_this_build(self, key: str) -> bool:
        return self._rows[key].key == key + self._build

    def add(self, key: str, verdict: Verdict) -> None:
        row = self._rows[key] = _Row(key + self._build, self._game, verdict)
        if self._is_csv and self._columns == _COLUMNS and _has_extras(row):
            self._rewrite()
            return
        try:
            with self._path.open("a", encoding="utf-8", newline="") as file:
                file.write(self._line(row))
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from error

    def tidy(self, keys: Iterable[str]) -> None:
        """Put these rows last, in order, in place of older ones for the same game and levels."""
        fresh = {key: self._rows.pop(key)._replace(game=self._game) for key in keys}
        done = {(self._game, row.verdict.level) for row in fresh.values()}
        self._rows = {
            key: row for key, row in self._rows.items() if (row.game, row.verdict.level) not in done
        } | fresh
        self._rewrite()

    def _rewrite(self) -> None:
        self._columns = _ALL_COLUMNS if any(map(_has_extras, self._rows.values())) else _COLUMNS
        header = csv_text([self._columns], "\r\n") if self._is_csv else ""
        write_text(self._path, header + "".join(map(self._line, self._rows.values())))

    def _line(self, row: _Row) -> str:
        entry: dict[str, Any] = row.verdict.to_json() | {"game": row.game, "format": FORMAT, "key": row.key}
        if not self._is_csv:
            return json.dumps(entry) + "\n"
        witness = entry["witness"] or {}
        moves = (each if isinstance(each, str) else ",".join(each) for each in witness.get("actions", ()))
        entry["dialect"] = row.verdict.dialect
        entry |= witness | {name: " ".join(map(str, entry[name])) for name in _LISTS}
        entry |= {"actions": " ".join(moves), "diagnostics": json.dumps(entry["diagnostics"])}
        entry |= {name: json.dumps(entry[name]) for name in _EXTRAS if name in entry}
        return csv_text([map(entry.get, self._columns)], "\r\n")

    def _read(self) -> Iterator[_Row]:
        text = self._text()
        if self._is_csv:
            csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
            if ",".join(_COLUMNS).startswith(text.strip()):
                return
            records = [each for each in csv.reader(io.StringIO(text)) if "".join(each).strip()]
            columns = tuple(records.pop(0)) if records else _COLUMNS
            if columns not in (_COLUMNS, _ALL_COLUMNS):
                raise self._refusal("its columns are not those of a screening")
        else:
            records = [[line] for line in text.split("\n") if line.strip()]
        for number, record in enumerate(records, 1):
            try:
                entry = _from_cells(columns, record) if self._is_csv else json.loads(record[0])
                if entry["format"] != FORMAT:
                    raise self._refusal(f"its format is {entry['format']!r}, and this version reads {FORMAT}")
                yield _Row(str(entry["key"]), str(entry["game"]), Verdict._from_json(entry))
            except (ValueError, KeyError, TypeError, OverflowError) as error:
                # A run that was killed may have left half a row.
                is_ours = self._is_csv or _ROW_START.startswith(record[0][: len(_ROW_START)])
                is_in_a_cell = self._is_csv and text.count('"') % 2 == 1
                if number < len(records) or not is_ours or (text.endswith("\n") and not is_in_a_cell):
                    raise self._refusal(f"its row {number} is not a verdict") from error

    def _text(self) -> str:
        """Without the half of a character that a killed run may have left at the end."""
        decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder("utf-8-sig")(), translate=True)
        try:
            return decoder.decode(self._path.read_bytes())
        except OSError as error:
            raise FileError(f"cannot read {self._path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise self._refusal(f"it is not UTF-8 text (byte {error.start})") from error

    def _refusal(self, cause: str) -> FileError:
        return FileError(f"cannot add to {self._path}: {cause}. Move the file, or name another")


def _has_extras(row: _Row) -> bool:
    return any(getattr(row.verdict, name) for name in _EXTRAS) or row.verdict.dialect != Verdict.dialect


def _from_cells(columns: Iterable[str], record: Iterable[str]) -> dict[str, Any]:
    cells = dict(zip(columns, map(from_spreadsheet, record), strict=True))
    entry: dict[str, Any] = {**cells, "diagnostics": json.loads(cells["diagnostics"]), "witness": None}
    entry |= {name: json.loads(cells.get(name) or "null") for name in (*_NUMBERS, *_EXTRAS)}
    entry |= {name: list(map(int, cells[name].split())) for name in _LISTS}
    if len(cells["key"]) < len(fingerprint()):
        raise ValueError("the key is cut short")
    if cells["actions"]:
        actions = [each.split(",") if "," in each else each for each in cells["actions"].split()]
        shortest = cells["shortest"].lower() == "true"
        entry["witness"] = {"seed": int(cells["seed"]), "actions": actions, "shortest": shortest}
    return entry
