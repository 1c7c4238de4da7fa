"""A JSON Lines file that long work appends to, and picks up from after a stop."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from counterplay._support.files import read_text, write_text
from counterplay.errors import FileError


class Journal:
    """The first line is `header`, which a file that is there already must match. No `path`, no file.

    `implied` holds the values of keys that an earlier release did not write.
    """

    def __init__(
        self, path: Path | None, header: Mapping[str, Any], implied: Mapping[str, Any] | None = None
    ) -> None:
        self._implied = implied or {}
        self._path = path
        self.entries: list[dict[str, Any]] = []
        if path and path.exists():
            self._load(path, header)
        elif path:
            write_text(path, _line(header))

    def _load(self, path: Path, header: Mapping[str, Any]) -> None:
        lines = read_text(path).split("\n")
        for number, line in enumerate(lines, 1):
            try:
                self.entries += [{**json.loads(line)}] if line.strip() else []
            except (ValueError, TypeError) as error:
                # A kill can tear only the last line, which then has no line end.
                if number < len(lines) or not self.entries:
                    raise FileError(f"line {number} of {path} is not a line of a Counterplay log") from error
        found = self.entries.pop(0) if self.entries else {}
        for key, value in header.items():
            if (logged := found.get(key, self._implied.get(key))) != value:
                raise FileError(
                    f"{path} logs work whose {key} is {logged!r}, not {value!r}: "
                    "resume it as it was started, or log to another place"
                )
        if lines[-1]:
            write_text(path, "".join(map(_line, [found, *self.entries])))

    def add(self, entry: Mapping[str, Any]) -> None:
        if self._path is None:
            return
        try:
            with self._path.open("a", encoding="utf-8", newline="\n") as file:
                file.write(_line(entry))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise FileError(f"cannot write {self._path}: {error.strerror}") from error


def _line(entry: Mapping[str, Any]) -> str:
    return json.dumps(entry) + "\n"
