"""Drawing one environment or pair: its records, trials, questions and labels."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from counterplay.study.dataset import (
    ARMS,
    EXPLORATION_STEPS,
    PASSIVE_ARMS,
    Environment,
    Equivalence,
    Option,
    StateTruth,
    Text,
    Truth,
)
from counterplay.study.families import FLIP, Family, Query, answer
from counterplay.study.finite_model import FiniteModel
from counterplay.study.mechanism_text import mechanism_lines, padded_texts
from counterplay.study.statistics import two_sample_fit
from counterplay.study.surface import Row, Surface, Trial
from counterplay.study.wording import WORDINGS, wording

_RECORDS = 100
_STATE_QUESTIONS = 6
_OUTCOMES = ("X", "Y", "Z")
_COIN, _TOSS = "coin_", "toss_"
_OPTIONS: tuple[Option, Option] = ("A", "B")
_TWINS: tuple[Literal["a", "b"], ...] = ("a", "b")


@dataclass(frozen=True)
class _Pair:
    """Everything that twins share, and their records."""

    group: str
    models: tuple[FiniteModel, ...]
    queries: Sequence[Query]
    # For each query, the twin whose value is option A.
    first: Sequence[int]
    # For each twin.
    records: tuple[list[Row], list[Row]]
    surfaces: dict[str, Surface]


class Builder:
    def __init__(
        self, rng: np.random.Generator, trials: int, distractor: bool, explicit: bool, apart: bool
    ) -> None:
        self._apart = apart
        self._rng = rng
        self._trials = trials
        self._distractor = distractor
        self._explicit = explicit
        self.environments: list[Environment] = []
        self.truths: dict[str, Truth] = {}
        self.equivalence: list[Equivalence] = []

    def add_twins(self, family: Family, setting: int, *, development: bool) -> None:
        definition = family.definition
        pair = self._pair(family, setting)
        a, b = pair.models
        target = definition.state_target
        states = [(row, int(self._rng.integers(2))) for row in self._rows(a, _STATE_QUESTIONS)]
        state_truths = tuple(_state_truth(a, row, target, first) for row, first in states)
        for index, twin in enumerate(_TWINS):
            labels = tuple(_OPTIONS[first != index] for first in pair.first)
            truth = Truth(
                kind="twin",
                family=definition.id,
                held_out=definition.held_out,
                twin=twin,
                labels=dict.fromkeys(ARMS, labels),
                states=state_truths,
                candidates=_candidates(pair),
            )
            self._add(pair.group, self._texts(pair, index, target, states), truth, ARMS, development)
        gap = min(abs(answer(a, query) - answer(b, query)) for query in pair.queries)
        entry = Equivalence(
            group=pair.group, equal_distributions=a.joint() == b.joint(), smallest_gap=float(gap)
        )
        if self._apart:
            fit = two_sample_fit(*(Counter(_by_name(row) for row in rows) for rows in pair.records))
            compared = dict(zip(("sample_distance", "chance_distance", "sample_p"), fit, strict=True))
            entry = entry.model_copy(update={**compared, "shared_records": False})
        self.equivalence.append(entry)

    def add_random_label(self, family: Family) -> None:
        pair = self._pair(family, int(self._rng.integers(len(family.settings))))
        truth = Truth(
            kind="random-label",
            family=family.definition.id,
            held_out=family.definition.held_out,
            labels={arm: tuple(_OPTIONS[self._rng.integers(2)] for _ in pair.queries) for arm in ARMS},
            candidates=_candidates(pair),
        )
        self._add(pair.group, self._texts(pair, int(self._rng.integers(2)), "", []), truth, ARMS, False)

    def add_controls(self, count: int, *, development: bool) -> None:
        # Dealt from one pack, so that 0.5 is right for exactly half of all outcomes.
        unaffected = self._rng.permutation(count * len(_OUTCOMES)).reshape(count, -1) % 2 == 0
        for flags in unaffected:
            self._add_control(dict(zip(_OUTCOMES, flags, strict=True)), development)

    def _add_control(self, unaffected: dict[str, bool], development: bool) -> None:
        rng = self._rng
        hidden = dict.fromkeys([_TOSS, *map(str.lower, _OUTCOMES)], 0.5)

        def control(rules: Iterable[str]) -> FiniteModel:
            return FiniteModel(";".join([f"{_COIN}={_TOSS}", *rules]), hidden)

        driven = {name: f"{name}={'not ' * int(rng.integers(2))}{_COIN}" for name in _OUTCOMES}
        model = control(f"{name}={name.lower()}" if unaffected[name] else driven[name] for name in _OUTCOMES)
        all_driven = control(driven.values())
        queries = [(_COIN, setting, name, int(rng.integers(2))) for name in _OUTCOMES for setting in (0, 1)]
        options = [rng.permutation([0.5, float(answer(all_driven, query))]).tolist() for query in queries]
        labels = tuple(
            _OPTIONS[pair.index(float(answer(model, query)))]
            for query, pair in zip(queries, options, strict=True)
        )
        records = self._rows(model, _RECORDS)
        texts = {}
        for name, surface in self._surfaces(model).items():
            # Sized against a fixed mechanism, or the placebo's length would hint at the answers.
            lines = mechanism_lines(all_driven, surface.terms, surface.words, explicit=self._explicit)
            texts[name] = Text(
                passive=surface.passive(records, _COIN),
                additions={"A0p": padded_texts([lines], surface.words)[0]},
                queries=tuple(map(surface.query, queries, options)),
                prose=surface.table(records),
            )
        truth = Truth(kind="identifiable", family="control", labels=dict.fromkeys(PASSIVE_ARMS, labels))
        self._add(self._name("g"), texts, truth, PASSIVE_ARMS, development)

    def _pair(self, family: Family, setting: int) -> _Pair:
        models: tuple[FiniteModel, ...] = family.twins(setting)
        if self._distractor:
            models = tuple(FiniteModel(f"{m.text};{_COIN}={_TOSS}", {**m.hidden, _TOSS: 0.5}) for m in models)
        queries = family.definition.queries
        queries = tuple(queries[index] for index in self._rng.permutation(len(queries)))
        first = self._rng.integers(2, size=len(queries)).tolist()
        shown = self._rows(models[0], _RECORDS)
        records = shown, self._rows(models[1], _RECORDS) if self._apart else shown
        return _Pair(self._name("g"), models, queries, first, records, self._surfaces(models[0]))

    def _surfaces(self, model: FiniteModel) -> dict[str, Surface]:
        columns = [model.variables[index] for index in self._rng.permutation(len(model.variables))]
        return {
            name: Surface(wording(name), wording(name).draw_terms(columns, self._rng), columns)
            for name in WORDINGS
        }

    def _texts(self, pair: _Pair, twin: int, target: str, states: list[tuple[Row, int]]) -> dict[str, Text]:
        model = pair.models[twin]
        trials = self._randomised_trials(model, pair.queries)
        experiments = {
            (variable, value): self._trials_of(model, variable, value, self._trials)
            for variable in model.variables
            for value in (0, 1)
        }
        options = [
            [float(answer(pair.models[index], query)) for index in (first, 1 - first)]
            for query, first in zip(pair.queries, pair.first, strict=True)
        ]
        texts = {}
        for name, surface in pair.surfaces.items():
            rules = [
                mechanism_lines(m, surface.terms, surface.words, explicit=self._explicit) for m in pair.models
            ]
            placebo, *mechanisms = padded_texts(rules, surface.words)
            texts[name] = Text(
                passive=surface.passive(pair.records[twin], _COIN if self._distractor else None),
                additions={"A0p": placebo, "A1": mechanisms[twin], "A2": surface.trials("trials", trials)},
                queries=tuple(map(surface.query, pair.queries, options)),
                states=tuple(surface.state(row, target, first) for row, first in states),
                experiments=_written_experiments(surface, experiments),
                prose="\n".join([surface.table(pair.records[twin]), *rules[twin][len(model.hidden) :]]),
            )
        return texts

    def _randomised_trials(self, model: FiniteModel, queries: Sequence[Query]) -> list[Trial]:
        settings = [(cause, value) for cause in sorted({query[0] for query in queries}) for value in (0, 1)]
        shares = Counter(settings[number % len(settings)] for number in range(self._trials))
        trials = [
            trial for setting, count in shares.items() for trial in self._trials_of(model, *setting, count)
        ]
        return [trials[index] for index in self._rng.permutation(len(trials))]

    def _trials_of(self, model: FiniteModel, variable: str, value: int, count: int) -> list[Trial]:
        return [(variable, row) for row in self._rows(model, count, {variable: value})]

    def _rows(self, model: FiniteModel, count: int, do: dict[str, int] | None = None) -> list[Row]:
        drawn = model.sample(count, self._rng, do=do, flip=FLIP).tolist()
        return [dict(zip(model.variables, row, strict=True)) for row in drawn]

    def _add(
        self, group: str, texts: dict[str, Text], truth: Truth, arms: tuple[str, ...], development: bool
    ) -> None:
        environment = Environment(
            id=self._name("e"), group=group, arms=arms, development=development, texts=texts
        )
        self.environments.append(environment)
        self.truths[environment.id] = truth

    def _name(self, prefix: str) -> str:
        # Hashed, so that no public name gives away the generator's raw output.
        return prefix + hashlib.sha256(self._rng.bytes(16)).hexdigest()[:10]


def _by_name(row: Row) -> tuple[tuple[str, int], ...]:
    return tuple(sorted(row.items()))


def _written_experiments(
    surface: Surface, experiments: dict[tuple[str, int], list[Trial]]
) -> dict[str, dict[str, tuple[str, ...]]]:
    written: dict[str, dict[str, tuple[str, ...]]] = {}
    for variable in surface.columns:
        term = surface.terms[variable]
        # Alphabetical, so that the order of the choices does not say which label stands for 1.
        for label in sorted(term.values):
            trials = experiments[variable, term.values.index(label)]
            steps = (trials[step::EXPLORATION_STEPS] for step in range(EXPLORATION_STEPS))
            written.setdefault(term.name, {})[label] = tuple(
                surface.trials("results", each) for each in steps
            )
    return written


def _state_truth(model: FiniteModel, row: Row, target: str, first: int) -> StateTruth:
    def score(chance_of_actual: float, chance_of_other: float) -> float:
        return (
            0.5
            if np.isclose(chance_of_actual, chance_of_other)
            else float(chance_of_actual > chance_of_other)
        )

    table = model.recorded(flip=FLIP)
    actual = row[target]
    other = {**row, target: 1 - actual}
    marginal = float(model.probability(target, actual, flip=FLIP))
    return StateTruth(
        label=_OPTIONS[actual != first],
        bayes=score(table[tuple(row.values())], table[tuple(other.values())]),
        majority=score(marginal, 1 - marginal),
    )


def _candidates(pair: _Pair) -> dict[str, Any]:
    """Both models, in an order that is the same for both twins, and what their variables are called."""
    return {
        "models": sorted([model.text, dict(model.hidden)] for model in pair.models),
        "terms": {
            name: {variable: [term.name, *term.values] for variable, term in surface.terms.items()}
            for name, surface in pair.surfaces.items()
        },
    }
