"""The ideal observer: it knows both candidate models, and reads its evidence from the prompt."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from counterplay.study.finite_model import FiniteModel
from counterplay.study.reading import Passive, Reading, Row
from counterplay.study.statistics import ROUNDING


class Candidates:
    """Two models that explain the passive records equally well, in no telling order."""

    def __init__(self, described: dict[str, Any], passive: Passive) -> None:
        self._models = [FiniteModel(text, hidden) for text, hidden in described["models"]]
        self._flip = passive.flip
        terms = described["terms"][passive.wording]
        self._variables = {name: variable for variable, (name, *_) in terms.items()}
        self._labels = {name: labels for name, *labels in terms.values()}
        self._axes = [terms[variable][0] for variable in self._models[0].variables]
        self._tables: dict[tuple[str, str] | None, NDArray[np.float64]] = {}

    def chance_of_a(self, reading: Reading, options: list[str]) -> float:
        query = reading.query()
        if mechanism := reading.mechanism():
            do = dict([mechanism.bit(query["cause"], query["setting"])])
            effect = mechanism.bit(query["effect"], query["value"])
            return float(
                nearer_a(float(mechanism.model.probability(*effect, do=do, flip=self._flip)), options)
            )
        likelihoods = np.ones(2)
        for cause, row in reading.trials():
            likelihoods *= [table[self._index(row)] for table in self._table((cause, row[cause]))]
            likelihoods /= likelihoods.sum()
        table = self._table((query["cause"], query["setting"]))[0]
        value = self._labels[query["effect"]].index(query["value"])
        first_answer = table.take(value, axis=self._axes.index(query["effect"])).sum()
        return float(likelihoods[0 if nearer_a(first_answer, options) else 1] / likelihoods.sum())

    def chance_of_state_a(self, reading: Reading, options: list[str]) -> float:
        target, known = reading.state()
        a, b = (self._table(None)[0][self._index({**known, target: option})] for option in options)
        return float(a / (a + b))

    def overlap(self, setting: tuple[str, str]) -> float:
        """The Bhattacharyya coefficient of the two models' records under a setting."""
        return round(float(np.sqrt(self._table(setting).prod(axis=0)).sum()), 9)

    def _index(self, row: Row) -> tuple[int, ...]:
        return tuple(self._labels[name].index(row[name]) for name in self._axes)

    def _table(self, setting: tuple[str, str] | None) -> NDArray[np.float64]:
        if setting not in self._tables:
            do = {self._variables[setting[0]]: self._labels[setting[0]].index(setting[1])} if setting else {}
            self._tables[setting] = np.stack(
                [model.recorded(do=do, flip=self._flip) for model in self._models]
            )
        return self._tables[setting]


def chance_of_a_in_control(reading: Reading, options: list[str]) -> float:
    """Nothing affects the coin, so the passive records say what setting it would do."""
    query, passive = reading.query(), reading.passive
    agreements = sum(
        (row[query["cause"]] == query["setting"]) == (row[query["effect"]] == query["value"])
        for row in passive.records
    )
    # The coin's own record is noisy, which pulls each option's rate of agreement towards a half.
    rates = [float(option) * (1 - passive.flip) + (1 - float(option)) * passive.flip for option in options]
    a, b = (rate**agreements * (1 - rate) ** (len(passive.records) - agreements) for rate in rates)
    return a / (a + b)


def nearer_a(value: float, options: list[str]) -> bool:
    a, b = (math.fabs(float(option) - value) for option in options)
    return a <= b + ROUNDING
