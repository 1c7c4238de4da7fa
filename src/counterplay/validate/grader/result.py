"""One candidate's row."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

from counterplay._support.files import StrPath, write_text
from counterplay._support.tables import csv_text
from counterplay.errors import FileError

FORMATS = (".csv", ".jsonl")


@dataclass(frozen=True)
class Agreement:
    """How a candidate's facts of one sort agree with the true ones."""

    found: int = 0
    missed: tuple[str, ...] = ()
    invented: tuple[str, ...] = ()
    invalid: int = 0
    """Lines that could not be read. Each counts as one wrong fact."""

    @classmethod
    def of(cls, true: Counter[str], claimed: Counter[str], invalid: int) -> "Agreement":
        missed, invented = (tuple(each.elements()) for each in (true - claimed, claimed - true))
        return cls((true & claimed).total(), missed, invented, invalid)

    @property
    def precision(self) -> float:
        """The share of its facts that are true."""
        claimed = self.found + len(self.invented) + self.invalid
        return self.found / claimed if claimed else float(not self.missed)

    @property
    def recall(self) -> float:
        """The share of the true facts that it has."""
        true = self.found + len(self.missed)
        return self.found / true if true else 1.0

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        both = self.precision + self.recall
        return 2 * self.precision * self.recall / both if both else 0.0


@dataclass(frozen=True)
class Accuracy:
    """How well a candidate predicts single ticks."""

    exact: float = 0.0
    """The share of transitions in which every change is predicted, and no other."""
    overlap: float = 0.0
    """The mean share of the true and predicted changes that are both."""
    transitions: int = 0


@dataclass(frozen=True)
class Grade:
    """How near one reconstruction is to the true game."""

    name: str
    target: str
    compiles: bool
    loads_level: bool
    """Whether it maps every character of the true level, and can build it. This is not scored."""
    readable: bool
    """Whether any of it could be read as a game."""
    sprites: Agreement
    rules: Agreement
    terminations: Agreement
    observed: Accuracy = Accuracy()
    intervened: Accuracy = Accuracy()
    names: Mapping[str, str] = field(default_factory=dict)
    """The true names of the candidate's types, where they differ."""
    errors: tuple[str, ...] = ()

    @property
    def score(self) -> float:
        """The mean of the three F1 scores and the two accuracies."""
        if not self.readable:
            return 0.0
        accuracies = [each.exact for each in (self.observed, self.intervened) if each.transitions]
        return fmean([self.sprites.f1, self.rules.f1, self.terminations.f1, *accuracies])

    def to_json(self) -> dict[str, object]:
        row: dict[str, object] = {"name": self.name, "target": self.target, "compiles": self.compiles}
        row |= {"loads_level": self.loads_level, "score": self.score}
        agreements = {"rule": self.rules, "termination": self.terminations, "sprite": self.sprites}
        for sort, each in agreements.items():
            row |= {f"{sort}_precision": each.precision, f"{sort}_recall": each.recall}
        for sort, accuracy in (("observed", self.observed), ("intervened", self.intervened)):
            row |= {f"{sort}_accuracy": accuracy.exact, f"{sort}_overlap": accuracy.overlap}
            row[f"{sort}_transitions"] = accuracy.transitions
        return row | {
            "invalid_lines": sum(each.invalid for each in agreements.values()),
            "names": dict(self.names),
            "missed": [fact for each in agreements.values() for fact in each.missed],
            "invented": [fact for each in agreements.values() for fact in each.invented],
            "errors": list(self.errors),
        }


def require_format(path: StrPath) -> None:
    if Path(path).suffix.lower() not in FORMATS:
        raise FileError(f"cannot write {path}: its name must end in {' or '.join(FORMATS)}")


def write_grades(grades: Sequence[Grade], path: StrPath) -> None:
    """Write one row for each candidate, as CSV or JSON Lines."""
    require_format(path)
    rows = [each.to_json() for each in grades]
    if Path(path).suffix.lower() == ".jsonl":
        write_text(path, "".join(json.dumps(row) + "\n" for row in rows))
        return
    write_text(path, csv_text([*rows[:1], *(map(_cell, row.values()) for row in rows)]))


def _cell(value: object) -> object:
    if isinstance(value, dict):
        value = [f"{old}={new}" for old, new in value.items()]
    if isinstance(value, list):
        value = "; ".join(value)
    return round(value, 6) if isinstance(value, float) else value
