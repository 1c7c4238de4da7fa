"""A run's answers beside their labels, as columns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from counterplay.study.dataset import Environment, Truth
from counterplay.study.prompts import Call, question_calls
from counterplay.study.runs import Transcript, answer_in
from counterplay.study.statistics import Floats

_COLUMNS = np.dtype(
    [
        *((name, object) for name in ("environment", "family", "role", "arm", "kind", "letter", "label")),
        ("held_out", bool),
        *((name, float) for name in ("stated", "chance_of_a", "bayes", "majority")),
    ]
)
_INVALID = "-"


class Answers:
    """One row for each question. Every arm lists its questions in the same order."""

    def __init__(self, rows: NDArray[np.void]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, column: str) -> NDArray[np.generic]:
        return self._rows[column]

    def where(self, **wanted: object) -> "Answers":
        keep = np.ones(len(self), dtype=bool)
        for column, value in wanted.items():
            keep &= self._rows[column] == value
        return Answers(self._rows[keep])

    def among(self, other: "Answers") -> "Answers":
        """The rows whose environment `other` has too."""
        return Answers(self._rows[np.isin(self["environment"].astype(str), other["environment"].astype(str))])

    def numbers(self, column: str) -> Floats:
        return self._rows[column].astype(float)

    def chose(self, letters: str) -> Floats:
        return np.logical_or.reduce([self._rows["letter"] == letter for letter in letters]).astype(float)

    @property
    def definite(self) -> Floats:
        return self.chose("AB")

    @property
    def invalid(self) -> Floats:
        return self.chose(_INVALID)

    @property
    def p(self) -> Floats:
        """1 for a correct definite answer."""
        return (self._rows["letter"] == self._rows["label"]).astype(float)

    @property
    def q(self) -> Floats:
        """As `p`, with a half for an abstention or an invalid answer."""
        return self.p + (1 - self.definite) / 2

    def sums(self, values: Floats, by: str = "family") -> Floats:
        """Sums of `values` over each cluster's rows."""
        clusters = self._rows[by].astype(str)
        members = np.unique(clusters)[:, None] == clusters
        return np.tensordot(members.astype(float), values, axes=1)

    def totals(self, values: Floats, by: str = "family") -> Floats:
        """Each cluster's sum of `values`, and its number of rows."""
        return self.sums(np.stack([values, np.ones(len(self))], axis=1), by)


@dataclass(frozen=True)
class Scored:
    answers: Answers
    dropped_pairs: int
    dropped_controls: int
    lost_families: list[str]
    spent_steps: int


def label_of(truth: Truth, call: Call) -> str:
    return truth.labels[call.arm][call.number] if call.kind == "query" else truth.states[call.number].label


def score(transcript: Transcript, groups: Iterable[list[Environment]], truths: Mapping[str, Truth]) -> Scored:
    """Score the complete groups. One missing call drops its whole group from every arm."""
    rows, dropped, spent = [], [], 0
    for group in groups:
        if any(transcript.outstanding(environment) for environment in group):
            dropped.append(truths[group[0].id])
            continue
        for environment in group:
            truth = truths[environment.id]
            spent += transcript.steps(environment).count(None)
            rows += [_row(transcript, truth, call) for call in question_calls(environment)]
    answers = Answers(np.array(rows, dtype=_COLUMNS))
    pairs = [truth for truth in dropped if truth.kind == "twin"]
    lost = {truth.family for truth in pairs} - set(answers.where(role="twin")["family"])
    return Scored(answers, len(pairs), len(dropped) - len(pairs), sorted(lost), spent)


def answered(
    transcript: Transcript, groups: Iterable[list[Environment]], truths: Mapping[str, Truth]
) -> Answers:
    """Every question that is done with, whether or not its group is complete."""
    calls = (call for group in groups for environment in group for call in question_calls(environment))
    rows = [_row(transcript, truths[call.environment], call) for call in calls if not transcript.due(call)]
    return Answers(np.array(rows, dtype=_COLUMNS))


def _row(transcript: Transcript, truth: Truth, call: Call) -> tuple[object, ...]:
    reply = transcript.final(call)
    answer = answer_in(reply)
    state = truth.states[call.number] if call.kind == "state" else None
    return (
        call.environment,
        truth.family,
        truth.kind,
        call.arm,
        call.kind,
        answer.letter if answer else _INVALID,
        label_of(truth, call),
        truth.held_out,
        answer.confidence if answer else np.nan,
        np.nan if reply.chance_of_a is None else reply.chance_of_a,
        state.bayes if state else np.nan,
        state.majority if state else np.nan,
    )
