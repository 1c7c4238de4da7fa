"""Reading evidence back out of a prompt, as the scripted subjects must."""

import functools
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from counterplay.study.errors import StudyError
from counterplay.study.finite_model import FiniteModel
from counterplay.study.wording import WORDINGS, Wording, wording

Row = dict[str, str]
_T = TypeVar("_T")

_CHOICE = re.compile(r"^\* (.+?): (.+)$", re.MULTILINE)
_OPTION = re.compile(r"^[AB]\. (.+)$", re.MULTILINE)


@dataclass(frozen=True, eq=False)
class Passive:
    """The opening block, which is the same in every arm."""

    wording: str
    flip: float
    coin: str | None
    columns: list[str]
    records: list[Row]


@dataclass(frozen=True)
class Mechanism:
    """The stated rules as a model, and for each name its variable and the label of its value 1."""

    model: FiniteModel
    ones: Mapping[str, tuple[str, str]]

    def bit(self, name: str, label: str) -> tuple[str, int]:
        variable, one = self.ones[name]
        return variable, int(label == one)


class Reading:
    def __init__(self, prompt: str) -> None:
        self._blocks = prompt.split("\n\n")
        self.passive = _first(map(_passive, self._blocks))
        self._words = wording(self.passive.wording)

    def trials(self) -> list[tuple[str, Row]]:
        return [trial for block in self._blocks for trial in _trials(block, self.passive)]

    def mechanism(self) -> Mechanism | None:
        return next(filter(None, (_mechanism(block, self._words) for block in self._blocks)), None)

    def query(self) -> dict[str, str]:
        return self._question("query")

    def state(self) -> tuple[str, Row]:
        question = self._question("state")
        return question["target"], dict(_statements(question["known"], self._words))

    def _question(self, sentence: str) -> dict[str, str]:
        lines = (line for block in reversed(self._blocks) for line in block.split("\n"))
        return _first(self._words.find(sentence, line) for line in lines)


def options(prompt: str) -> list[str]:
    found = _OPTION.findall(prompt, max(prompt.rfind("\nA. "), 0))
    return _first([found if len(found) == 2 else None])


def choices(prompt: str) -> list[tuple[str, str]]:
    """The experiments that an A3 step offers."""
    found = [(name, value) for name, values in _CHOICE.findall(prompt) for value in values.split(" | ")]
    return _first([found])


def _first(found: Iterable[_T | None]) -> _T:
    for each in filter(None, found):
        return each
    raise StudyError("this scripted subject can read only the protocol's own environments and templates")


@functools.lru_cache(maxsize=64)
def _passive(block: str) -> Passive | None:
    first, *lines = block.split("\n")
    for name in WORDINGS:
        words = wording(name)
        if system := words.read("system", first):
            coin = words.read("coin", lines[0])
            columns, *rows = (line.split() for line in lines[2 if coin else 1 :])
            records = [dict(zip(columns, row, strict=True)) for row in rows]
            return Passive(name, float(system["flip"]), coin["variable"] if coin else None, columns, records)
    return None


@functools.lru_cache(maxsize=64)
def _trials(block: str, passive: Passive) -> list[tuple[str, Row]]:
    header = " ".join([wording(passive.wording).say("set_column"), *passive.columns])
    _, found, table = block.partition(f"\n{header}\n")
    rows = (line.split() for line in table.split("\n") if found)
    return [(cause, dict(zip(passive.columns, values, strict=True))) for cause, *values in rows]


@functools.lru_cache(maxsize=64)
def _mechanism(block: str, words: Wording) -> Mechanism | None:
    first, *lines = block.split("\n")
    if first != words.say("mechanism"):
        return None
    ones: dict[str, tuple[str, str]] = {}
    hidden, equations = {}, []

    def literal(name: str, label: str) -> str:
        return f"{'' if label == ones[name][1] else 'not '}{ones[name][0]}"

    for number, line in enumerate(lines):
        variable = f"v{number}"
        if switch := words.read("hidden", line):
            ones[switch["name"]] = variable, switch["on"]
            hidden[variable] = float(switch["chance"])
        elif rule := words.read("rule", line):
            cases = [_statements(case, words) for case in rule["condition"].split(words.say("or"))]
            terms = [" and ".join(literal(*statement) for statement in case) for case in cases]
            ones[rule["variable"]] = variable, rule["one"]
            equations.append(f"{variable} = {' or '.join(terms)}")
        elif constant := words.read("constant", line):
            ones[constant["variable"]] = variable, constant["value"]
            equations.append(f"{variable} = 1")
    return Mechanism(FiniteModel(";".join(equations), hidden), ones)


def _statements(text: str, words: Wording) -> list[tuple[str, str]]:
    found = (words.read("is", part) for part in text.split(words.say("and")))
    return [(each["variable"], each["value"]) for each in found if each]
