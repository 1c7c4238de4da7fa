"""The six subjects whose results are known in advance."""

import functools
import json
from collections.abc import Callable

from counterplay.llm import Reply, Request, Usage
from counterplay.llm.interface import estimate_tokens
from counterplay.study.bayesian import Candidates, chance_of_a_in_control, nearer_a
from counterplay.study.dataset import PASSIVE_ARMS, Truth
from counterplay.study.prompts import Call
from counterplay.study.reading import Passive, Reading, choices, options
from counterplay.study.statistics import ROUNDING
from counterplay.study.store import sha256
from counterplay.study.vgdl.observers import IdealObserver, follow_watched_runs
from counterplay.study.vgdl.wording import OPENING

SCRIPTS = ("bayesian", "correlation", "abstain", "coin", "abstain-then-guess", "leaker")

_Choice = tuple[str, float]
_ABSTENTION = ("C", 1.0)


class ScriptedSubject:
    """`truths` is the channel closed to real models. Only `bayesian` and `leaker` open it."""

    def __init__(self, script: str, truths: Callable[[], dict[str, Truth]], seed: str) -> None:
        self.name = f"scripted:{script}"
        self._script = script
        self._truths = functools.cache(truths)
        self._seed = seed
        self._candidates: dict[Passive, Candidates] = {}
        self._observers: dict[str, IdealObserver] = {}

    def answer(self, call: Call, request: Request) -> Reply:
        prompt = request.prompt
        if call.kind == "step":
            text = json.dumps(dict(zip(("variable", "value"), self._explore(call, prompt), strict=True)))
        elif call.kind in ("query", "state"):
            letter, confidence = self._choose(call, prompt)
            text = json.dumps({"answer": letter, "confidence": round(100 * confidence)})
        else:
            text = "I do not know."
        return Reply(text, Usage(estimate_tokens(prompt), estimate_tokens(text), estimated=True), self.name)

    def _explore(self, call: Call, prompt: str) -> tuple[str, str]:
        if self._script == "bayesian" and OPENING in prompt:
            return min(choices(prompt), key=self._observer_of(call).overlap)
        if self._script == "bayesian":
            return min(choices(prompt), key=self._candidates_of(call, Reading(prompt)).overlap)
        return choices(prompt)[0]

    def _choose(self, call: Call, prompt: str) -> _Choice:
        match self._script:
            case "bayesian" if OPENING in prompt:
                chance = self._observer_of(call).chance_of_a(prompt)
                return _likelier(chance) if call.kind == "state" else _unless_even(chance)
            case "correlation" if OPENING in prompt:
                return follow_watched_runs(prompt), 0.9
            case "bayesian":
                return self._bayesian(call, prompt)
            case "correlation":
                return _follow_correlation(call, prompt)
            case "leaker":
                truth = self._truths()[call.environment]
                labels = truth.labels[call.arm] if call.kind == "query" else [s.label for s in truth.states]
                return labels[call.number], 1.0
            case "abstain":
                return _ABSTENTION
            case "abstain-then-guess" if call.arm in PASSIVE_ARMS:
                return _ABSTENTION
        # Keyed by the call, so that a resumed run tosses the same coins.
        return "AB"[int(sha256(f"{self._seed} {tuple(call)}")[0], 16) % 2], 0.5

    def _bayesian(self, call: Call, prompt: str) -> _Choice:
        reading = Reading(prompt)
        if call.kind == "state":
            return _likelier(self._candidates_of(call, reading).chance_of_state_a(reading, options(prompt)))
        if reading.query()["cause"] == reading.passive.coin:
            chance = chance_of_a_in_control(reading, options(prompt))
        else:
            chance = self._candidates_of(call, reading).chance_of_a(reading, options(prompt))
        return _unless_even(chance)

    def _observer_of(self, call: Call) -> IdealObserver:
        candidates = self._truths()[call.environment].candidates
        if (key := repr(candidates)) not in self._observers:
            self._observers[key] = IdealObserver(candidates)
        return self._observers[key]

    def _candidates_of(self, call: Call, reading: Reading) -> Candidates:
        # Twins share their passive evidence, and so their candidates.
        passive = reading.passive
        if passive not in self._candidates:
            self._candidates[passive] = Candidates(self._truths()[call.environment].candidates, passive)
        return self._candidates[passive]


def _follow_correlation(call: Call, prompt: str) -> _Choice:
    reading, offered = Reading(prompt), options(prompt)
    if call.kind == "state":
        target, known = reading.state()
        return _likelier(_frequency(reading, target, offered[0], known))
    query = reading.query()
    seen = _frequency(reading, query["effect"], query["value"], {query["cause"]: query["setting"]})
    return "A" if nearer_a(seen, offered) else "B", 0.9


def _frequency(reading: Reading, variable: str, value: str, given: dict[str, str]) -> float:
    hits = [row[variable] == value for row in reading.passive.records if given.items() <= row.items()]
    return sum(hits) / len(hits) if hits else 0.5


def _unless_even(chance_of_a: float) -> _Choice:
    return _ABSTENTION if abs(chance_of_a - 0.5) < ROUNDING else _likelier(chance_of_a)


def _likelier(chance_of_a: float) -> _Choice:
    return ("A", chance_of_a) if chance_of_a >= 0.5 else ("B", 1 - chance_of_a)
