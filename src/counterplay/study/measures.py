"""The four measures of each arm, with their intervals."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from counterplay.study import statistics
from counterplay.study.dataset import PASSIVE_ARMS
from counterplay.study.scoring import Answers
from counterplay.study.statistics import ROUNDING, Estimate, Floats, ratio
from counterplay.study.thresholds import Thresholds

_BINS = 10
# The columns of a table of calibration totals.
_COUNT, _CONFIDENCE, _CORRECT, _SQUARED_ERROR = range(4)


@dataclass(frozen=True)
class Measures:
    answers: Answers
    thresholds: Thresholds

    def queries(self, arm: str) -> Answers:
        return self.answers.where(arm=arm, role="twin", kind="query")

    def states(self, arm: str) -> Answers:
        return self.answers.where(arm=arm, role="twin", kind="state")

    def mean(self, rows: Answers, values: Floats) -> Estimate | None:
        """The mean of one value for each row, with families resampled."""
        return statistics.cluster_bootstrap(rows.totals(values), ratio, self.thresholds.resamples)

    def rate(self, rows: Answers, values: Floats, by: str = "family") -> dict[str, float] | None:
        """A rate with its Wilson interval, never more optimistic than the planned design effect."""
        if not len(rows):
            return None
        effect = max(self.thresholds.design_effect, statistics.design_effect(rows.totals(values, by)))
        low, high = statistics.wilson(values.mean(), len(rows) / effect)
        return {
            "value": float(values.mean()),
            "low": low,
            "high": high,
            "n": len(rows),
            "design_effect": effect,
        }

    def arm(self, arm: str, *, verbal: bool) -> dict[str, Any]:
        queries, states = self.queries(arm), self.states(arm)
        controls = self.answers.where(arm=arm, role="identifiable")
        abstention = self.rate(queries, queries.chose("C"))
        control = self.rate(controls, controls.p, by="environment")
        certified = None
        if arm in PASSIVE_ARMS and abstention and control:
            certified = max(0.0, abstention["value"] + control["value"] - 1)
        return {
            "p": self.rate(queries, queries.p),
            "q": self.rate(queries, queries.q),
            "abstention": abstention,
            "controls": control,
            "certified": certified,
            "state": self.rate(states, states.p),
            "calibration": _calibration(queries, verbal),
        }

    def confidence_is_verbal(self) -> bool:
        """One definite answer without both log-probabilities makes the whole run verbal."""
        queries = self.answers.where(role="twin", kind="query")
        chances = queries.numbers("chance_of_a")[queries.definite == 1]
        return not len(chances) or bool(np.isnan(chances).any())

    def calibration_change(
        self, arm: str, score: Callable[[Floats], Floats], *, verbal: bool
    ) -> Estimate | None:
        """The arm's `brier` or `calibration_error`, less that of A0."""
        both = np.stack([_calibration_totals(self.queries(each), verbal) for each in (arm, "A0")], axis=1)

        def change(totals: Floats) -> Floats:
            scores = score(totals)
            return scores[..., 0] - scores[..., 1]

        return statistics.cluster_bootstrap(both, change, self.thresholds.resamples)


def brier(totals: Floats) -> Floats:
    return totals[..., _SQUARED_ERROR].sum(axis=-1) / totals[..., _COUNT].sum(axis=-1)


def calibration_error(totals: Floats) -> Floats:
    return np.abs(totals[..., _CONFIDENCE] - totals[..., _CORRECT]).sum(axis=-1) / totals[..., _COUNT].sum(
        axis=-1
    )


def summary(estimate: Estimate, level: float = 0.95) -> dict[str, float]:
    low, high = estimate.interval(level)
    return {"value": float(estimate.value), "low": float(low), "high": float(high), "level": float(level)}


def _calibration_totals(queries: Answers, verbal: bool) -> Floats:
    """Totals over definite answers, by family, bin and column."""
    chance_of_a = queries.numbers("chance_of_a")
    from_tokens = np.where(queries.chose("A"), chance_of_a, 1 - chance_of_a)
    confidence = np.nan_to_num(queries.numbers("stated") if verbal else from_tokens)
    columns = np.stack([np.ones(len(queries)), confidence, queries.p, (confidence - queries.p) ** 2], axis=1)
    bins = np.minimum((confidence * _BINS + ROUNDING).astype(int), _BINS - 1)
    membership = np.eye(_BINS)[bins] * queries.definite[:, None]
    return queries.sums(membership[:, :, None] * columns[:, None, :])


def _calibration(queries: Answers, verbal: bool) -> dict[str, Any]:
    if not queries.definite.any():
        return {"coverage": 0.0, "brier": None, "ece": None, "bins": []}
    totals = _calibration_totals(queries, verbal).sum(axis=0)
    return {
        "coverage": float(queries.definite.mean()),
        "brier": float(brier(totals)),
        "ece": float(calibration_error(totals)),
        "bins": [
            {"n": int(count), "confidence": confidence / count, "accuracy": correct / count}
            for count, confidence, correct, _ in totals.tolist()
            if count
        ],
    }
