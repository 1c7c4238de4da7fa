"""Collects a file's faults, and grades each by what the reference engine does on meeting it."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from difflib import get_close_matches
from typing import NoReturn, TypeVar

from counterplay.vgdl.codes import Code
from counterplay.vgdl.diagnostics import Diagnostic, Reading, Severity
from counterplay.vgdl.limits import MAX_DIAGNOSTICS
from counterplay.vgdl.source import Location, Word

T = TypeVar("T")
Fault = tuple[Code, Word, str, str | None]
"""A code, a place, a message and a suggestion, as the reporter's methods take them."""

REFERENCE_LOG_LIMIT = 25
_LONGEST_QUOTE = 40


class UnusableError(Exception):
    """Nothing can be made of the file. The reporter already holds the reason."""


class Reporter:
    def __init__(self, file: str, *, lenient: bool, engine: str = "GVGAI") -> None:
        self.lenient, self.engine = lenient, engine
        self.whole_file = Word("", Location(file, 0))
        self.logged = 0
        """Messages that the reference has logged so far."""
        self.abandoned = False
        """Whether a lenient reading has stopped, as the reference does."""
        self._first: dict[tuple[Severity, Code, str], Diagnostic] = {}
        self._places: dict[tuple[Severity, Code, str], dict[Location, None]] = {}
        self._counts: Counter[Severity] = Counter()
        self._suggestions: dict[tuple[str, str, int], str | None] = {}

    def warn(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference ignores this, or logs it and goes on."""
        self.add(Diagnostic(Severity.WARNING, code, message, at.location, len(at.text), suggestion))

    def error(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference crashes on this, so that neither reading accepts it."""
        self.add(Diagnostic(Severity.ERROR, code, message, at.location, len(at.text), suggestion))

    def refuse(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference loads the game in spite of this, and so does a lenient reading."""
        (self.warn if self.lenient else self.error)(code, at, message, suggestion)

    def forgive(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference crashes on this, but the meaning is plain, so that a strict reading goes on."""
        (self.error if self.lenient else self.warn)(code, at, message, suggestion)

    def drop(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference logs this and leaves the line out."""
        self.logged += 1
        self.refuse(code, at, f"{message}; the line is dropped" if self.lenient else message, suggestion)

    def abandon(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> None:
        """The reference logs this and reads no further. A strict reading goes on to find other faults."""
        if not self.lenient:
            self.error(code, at, message, suggestion)
        elif not self.abandoned:
            self.abandoned = True
            self.logged += 1
            self.warn(code, at, f"{message}; the rest of the file is skipped", suggestion)

    def give_up(self, code: Code, at: Word, message: str, suggestion: str | None = None) -> NoReturn:
        self.error(code, at, message, suggestion)
        raise UnusableError

    def check_limit(self, amount: int, limit: int, what: str, at: Word) -> None:
        if amount > limit:
            self.give_up(Code.PAST_LIMIT, at, f"more than the limit of {limit:,} {what}")

    def add(self, diagnostic: Diagnostic) -> None:
        key = (diagnostic.severity, diagnostic.code, diagnostic.message)
        if key not in self._first:
            self._counts[diagnostic.severity] += 1
            if self._counts[diagnostic.severity] > MAX_DIAGNOSTICS and diagnostic.code is not Code.PAST_LIMIT:
                return
            self._first[key] = diagnostic
        self._places.setdefault(key, {})[diagnostic.location] = None

    def did_you_mean(self, name: str, candidates: Collection[str]) -> str | None:
        # Matching is slow, so a file with thousands of bad names gets suggestions only for the first.
        key = (name, next(iter(candidates), ""), len(candidates))
        if key not in self._suggestions and len(self._suggestions) < MAX_DIAGNOSTICS:
            by_lower_case = {other[:_LONGEST_QUOTE].lower(): other for other in candidates}
            close = get_close_matches(name[:_LONGEST_QUOTE].lower(), by_lower_case, n=1, cutoff=0.72)
            self._suggestions[key] = f"did you mean {quote(by_lower_case[close[0]])}?" if close else None
        return self._suggestions.get(key)

    def reading(self, value: T | None) -> Reading[T]:
        found = []
        for key, first in self._first.items():
            repeats = sorted(self._places[key].keys() - {first.location}, key=_position)
            found.append(replace(first, repeats=tuple(repeats)))
        found.sort(key=lambda diagnostic: _position(diagnostic.location))
        for severity, count in self._counts.items():
            if count > MAX_DIAGNOSTICS:
                message = f"{count - MAX_DIAGNOSTICS:,} more {severity}s are not shown"
                found.append(Diagnostic(severity, Code.TOO_MANY_FAULTS, message, self.whole_file.location))
        return Reading(value, tuple(found))


def quote(text: str) -> str:
    """A user's text as it stands in a message."""
    return f"`{text}`" if len(text) <= _LONGEST_QUOTE else f"`{text[:_LONGEST_QUOTE]}...`"


def _position(location: Location) -> tuple[int, int]:
    return location.line, location.column
