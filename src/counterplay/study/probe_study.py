"""A small fixed study with three subjects, made without a random generator. It must never change."""

import json
from collections.abc import Iterator
from typing import Literal

from counterplay.study.dataset import (
    ARMS,
    PASSIVE_ARMS,
    Environment,
    Equivalence,
    Option,
    Question,
    StateTruth,
    Text,
    Truth,
)
from counterplay.study.prompts import CANARY, FRAMES, Call, question_calls, step_calls
from counterplay.study.store import Stored, sha256
from counterplay.study.thresholds import Thresholds

PROBE_CANARY = "0123456789abcdef" * 2
PROBE_FRAMES = {
    name: " ".join([name, *(f"{blank}={{{blank}}}" for blank in sorted(blanks))])
    for name, blanks in FRAMES.items()
}
PROBE_THRESHOLDS = Thresholds(resamples=200, label_redraws=10, judge_margin=0.4, placebo_margin=0.3)
# For each subject, its chance of knowing the answer without and with causal evidence, and of a useless reply.
SUBJECTS = {"learner": (0.0, 0.8, 0.0), "guesser": (0.0, 0.1, 0.3), "leaker": (0.97, 0.97, 0.0)}

_FAMILIES = 6
_QUESTIONS = 4

Kind = Literal["twin", "identifiable", "random-label"]


def _draw(*key: object) -> float:
    return int(sha256(json.dumps(key))[:8], 16) / 2**32


def _option(*key: object) -> Option:
    return "A" if _draw(*key) < 0.5 else "B"


def probe_study() -> tuple[list[list[Environment]], dict[str, Truth], list[Equivalence]]:
    kinds: tuple[Kind, ...] = ("twin", "identifiable", "random-label")
    groups = [list(_group(kind, family)) for kind in kinds for family in range(_FAMILIES)]
    proofs = [
        Equivalence(group=f"twin{n}", equal_distributions=True, smallest_gap=1) for n in range(_FAMILIES)
    ]
    truths = {environment.id: truth for group in groups for environment, truth in group}
    return [[environment for environment, _ in group] for group in groups], truths, proofs


def _group(kind: Kind, family: int) -> Iterator[tuple[Environment, Truth]]:
    group, arms = f"{kind}{family}", PASSIVE_ARMS if kind == "identifiable" else ARMS
    questions = tuple(Question(text=f"{group} {n}?", a="yes", b="no") for n in range(_QUESTIONS))
    states = tuple(
        StateTruth(label=_option(group, n), bayes=float(n > 0), majority=n % 3 / 2) for n in range(_QUESTIONS)
    )
    twins: tuple[Literal["a", "b"] | None, ...] = ("a", "b") if kind == "twin" else (None,)
    for twin in twins:
        name = f"{group}{twin or ''}"
        text = Text(
            passive=f"records of {group}",
            additions={"A0p": "placebo", "A1": f"mechanism of {name}", "A2": f"trials of {name}"},
            queries=questions,
            states=questions if twin else (),
            experiments={
                "x": {value: tuple(f"{name} {value} {n}" for n in range(4)) for value in ("on", "off")}
            },
        )
        labels: tuple[Option, ...] = tuple(
            "A" if (n % 2 == 0) == (twin == "a") else "B" for n in range(_QUESTIONS)
        )
        truth = Truth(
            kind=kind,
            family=f"family{family}",
            held_out=family < 2,
            twin=twin,
            labels=dict.fromkeys(arms, labels),
            states=states if twin else (),
        )
        yield Environment(id=name, group=group, arms=arms, texts={"neutral": text}), truth


def probe_replies(
    subject: str, environments: list[Environment], truths: dict[str, Truth]
) -> Iterator[Stored]:
    """Each is in the form asked for, or has no answer at all. The guesser leaves a pair unfinished."""
    passive, informed, useless = SUBJECTS[subject]

    def stored(call: Call, text: str) -> Stored:
        chance = round(_draw(call, "chance"), 3) if subject == "learner" else None
        return Stored(*call, 0.0, subject, "", text, chance, int(_draw(call, "tool") < useless / 10), 1, 1, 0)

    yield stored(CANARY, PROBE_CANARY if subject == "leaker" else "No.")
    for environment in environments[subject == "guesser" :]:
        truth = truths[environment.id]
        for call in step_calls(environment):
            value = ("on", "off", "neither")[int(3 * _draw(call))]
            yield stored(call, json.dumps({"variable": "x", "value": value}))
        for call in question_calls(environment):
            is_query = call.kind == "query"
            label = truth.labels[call.arm][call.number] if is_query else truth.states[call.number].label
            knows = _draw(call) < (passive if call.arm in PASSIVE_ARMS and is_query else informed)
            letter = label if knows else "ABC"[int(3 * _draw(call, subject))]
            answer = json.dumps({"answer": letter, "confidence": 30 + int(70 * _draw(call, "confidence"))})
            for attempt in (call, call._replace(attempt=1)):
                is_useless = _draw(attempt, "useless") < useless
                yield stored(attempt, "Hard to say." if is_useless else answer)
                if not is_useless:
                    break
