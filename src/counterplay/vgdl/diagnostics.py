"""What a reader found wrong with a file, and how that is shown."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

from counterplay.errors import CounterplayError
from counterplay.vgdl.codes import Code
from counterplay.vgdl.source import Location

T = TypeVar("T")

_QUOTED_WIDTH = 120
_LONGEST_JSON_TEXT = 10_000
_LISTED_REPEATS = 8


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"


@dataclass(frozen=True)
class Diagnostic:
    """One fault. `str` gives the message with its quoted line; line 0 means the whole file."""

    severity: Severity
    code: Code
    message: str
    location: Location
    length: int = 1
    """How many characters, from the location's column, are at fault."""
    suggestion: str | None = None
    repeats: tuple[Location, ...] = ()
    """The later places that have the same fault."""

    def __str__(self) -> str:
        place = self.location if self.location.line else self.location.file
        lines = [f"{place}: {self.severity}: {self.message} [{self.code}]"]
        gutter = " " * (len(str(self.location.line)) + 2)
        if self.location.text:
            quoted, marks = _underlined(self.location, self.length)
            lines += [f" {self.location.line} | {quoted}", f"{gutter}| {marks}"]
        if self.suggestion:
            lines.append(f"{gutter}= help: {self.suggestion}")
        if self.repeats:
            lines.append(f"{gutter}= also at {_listed(self.repeats)}")
        return "\n".join(map(_printable, lines))

    def to_json(self) -> dict[str, object]:
        return {
            "severity": self.severity.value,
            "code": self.code.value,
            "message": self.message,
            "file": self.location.file,
            "line": self.location.line,
            "column": self.location.column,
            "text": self.location.text[:_LONGEST_JSON_TEXT],
            "suggestion": self.suggestion,
            "repeats": [{"line": place.line, "column": place.column} for place in self.repeats],
        }


class VgdlError(CounterplayError):
    """A game or level has errors. The message shows those; `diagnostics` holds the warnings too."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        errors = [found for found in self.diagnostics if found.severity is Severity.ERROR]
        return "\n".join(map(str, errors or self.diagnostics))


class VgdlWarning(UserWarning):
    """A game or level can be played, but perhaps not as its author meant."""


@dataclass(frozen=True)
class Reading(Generic[T]):
    """The result of reading a file, however broken."""

    value: T | None
    """Everything that could be read; None if nothing is usable."""
    diagnostics: tuple[Diagnostic, ...]

    @property
    def errors(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity is Severity.ERROR)

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        return tuple(found for found in self.diagnostics if found.severity is Severity.WARNING)

    def unwrap(self) -> T:
        """The value, or a VgdlError if the file has an error."""
        if self.value is None or self.errors:
            raise VgdlError(self.diagnostics)
        return self.value


def _underlined(location: Location, length: int) -> tuple[str, str]:
    """The line, cut to a window round the fault, and the marks that go under it."""
    offset = location.column - 1
    start = 0 if offset < _QUOTED_WIDTH - 20 else offset - _QUOTED_WIDTH // 2
    before = "..." if start else ""
    after = "..." if len(location.text) > start + _QUOTED_WIDTH else ""
    quoted = before + location.text[start : start + _QUOTED_WIDTH].replace("\t", " ") + after
    indent = len(before) + offset - start
    return quoted.rstrip(), " " * indent + "^" * max(1, min(length, len(quoted) - indent))


def _listed(places: tuple[Location, ...]) -> str:
    shown = ", ".join(f"{place.line}:{place.column}" for place in places[:_LISTED_REPEATS])
    hidden = len(places) - _LISTED_REPEATS
    return f"{shown} and {hidden:,} more" if hidden > 0 else shown


def _printable(text: str) -> str:
    """Keep a file's control characters away from the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
