"""The sentences and words of a wording, from its `evidence.toml`."""

import functools
import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from string import Template

import numpy as np

from counterplay._support.files import read_text

TEMPLATES = Path(__file__).with_name("templates")
WORDINGS = ("neutral", "arabic")


@dataclass(frozen=True)
class Term:
    """What a variable is called, and its values 0 and 1."""

    name: str
    values: tuple[str, str]


class Wording:
    def __init__(self, name: str) -> None:
        file = tomllib.loads(read_text(TEMPLATES / name / "evidence.toml"))
        self._sentences = {key: Template(text) for key, text in file["sentences"].items()}
        self._patterns = {
            key: re.compile(re.sub(r"\\\$(\w+)", r"(?P<\1>.+?)", re.escape(text)))
            for key, text in file["sentences"].items()
        }
        words = file["words"]
        self.switch: tuple[str, str] = tuple(words["switch"])
        self.fillers: list[str] = words["fillers"]
        self.paperwork = [Term(name, (zero, one)) for name, zero, one in words["paperwork"]]
        self._names: list[str] = words["names"]
        self._values: list[list[str]] = words["values"]

    def say(self, sentence: str, **blanks: object) -> str:
        return self._sentences[sentence].substitute(blanks)

    def read(self, sentence: str, line: str) -> dict[str, str] | None:
        """The inverse of `say`: the blanks, if `line` is that sentence."""
        found = self._patterns[sentence].fullmatch(line)
        return found.groupdict() if found else None

    def find(self, sentence: str, line: str) -> dict[str, str] | None:
        """Like `read`, for a sentence anywhere in `line`."""
        found = self._patterns[sentence].search(line)
        return found.groupdict() if found else None

    def draw_terms(self, variables: Sequence[str], rng: np.random.Generator) -> dict[str, Term]:
        names = rng.permutation(len(self._names))
        # A business term needs its own values; a nonsense word takes any.
        values = names if len(self._names) == len(self._values) else rng.permutation(len(self._values))
        terms = {}
        for variable, name, pair in zip(variables, names, values, strict=False):
            zero, one = self._values[pair][:: rng.choice((1, -1))]
            terms[variable] = Term(self._names[name], (zero, one))
        return terms


@functools.cache
def wording(name: str) -> Wording:
    return Wording(name)
