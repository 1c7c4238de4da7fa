"""Matching a learner's names with the game's."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping
from difflib import SequenceMatcher
from typing import NamedTuple

from counterplay._support.tables import from_spreadsheet

_OFFSET = r"t\s*(?:([-+−])\s*([0-9]{1,4}))?"
_SLICE = re.compile(rf"(.+?)\s*(?:[@_]{_OFFSET}|_?[(\[{{]{_OFFSET}[)\]}}])", re.IGNORECASE)
_SYNONYMS = {
    "hp": "health",
    "life": "health",
    "pos": "position",
    "location": "position",
    "player": "avatar",
    "agent": "avatar",
    "direction": "orientation",
    "dir": "orientation",
    "velocity": "speed",
    "exists": "alive",
    "dead": "alive",
    "reward": "score",
    "win": "outcome",
}
_LEAST_LIKENESS = 0.55


class End(NamedTuple):
    """One end of an edge."""

    name: str
    offset: int | None
    """0 for slice t, 1 for t+1, and None if no slice is given."""

    def __str__(self) -> str:
        return self.name + ("" if self.offset is None else f"@t{self.offset:+}" if self.offset else "@t")


def split_slice(text: str) -> End:
    """`x@t+1`, `x_t+1`, `x(t+1)`, `x[t+1]` and `x_{t+1}` are all the same."""
    text = from_spreadsheet(unicodedata.normalize("NFC", text).strip())
    if not (found := _SLICE.fullmatch(text)):
        return End(text, None)
    sign, steps = found[2] or found[4], int(found[3] or found[5] or 0)
    return End(found[1], steps if sign == "+" else -steps)


def renamed(names: Iterable[str], aliases: Mapping[str, str]) -> dict[str, End]:
    """Those of the names that a map has. It may rename a variable, or one slice of it."""
    meanings = {str(split_slice(name)).casefold(): split_slice(meant) for name, meant in aliases.items()}
    found = {}
    for name in names:
        end = split_slice(name)
        if meant := meanings.get(str(end).casefold()) or meanings.get(end.name.casefold()):
            found[name] = End(meant.name, end.offset if meant.offset is None else meant.offset)
    return found


class Vocabulary:
    """Case matters only between names that differ in nothing else."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names
        self._folded = {name.casefold(): name for name in names}

    def find(self, name: str) -> str | None:
        return name if name in self.names else self._folded.get(name.casefold())

    def suggest(self, name: str) -> str | None:
        wanted = SequenceMatcher(b=_words(name))

        def likeness(each: str) -> float:
            wanted.set_seq1(_words(each))
            return wanted.ratio() if wanted.quick_ratio() >= _LEAST_LIKENESS else 0

        best = max(self.names, key=likeness, default=None)
        return best if best and likeness(best) >= _LEAST_LIKENESS else None


def _words(name: str) -> str:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())
    return " ".join(_SYNONYMS.get(word, word) for word in words)
