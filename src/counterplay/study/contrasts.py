"""Comparisons between arms: the primary three, the registered rule's, and the secondary family."""

from typing import Any

import numpy as np

from counterplay.study import statistics
from counterplay.study.dataset import ARMS, INFORMED_ARMS
from counterplay.study.measures import Measures, brier, calibration_error, summary
from counterplay.study.statistics import ROUNDING, Estimate, Floats
from counterplay.study.thresholds import Thresholds


def joint_holm(p: Estimate, q: Estimate, alpha: float) -> tuple[Any, Floats, Floats]:
    """Holm over the first axis, where each contrast takes the larger of its p-values for p and q."""
    return statistics.holm(np.maximum(p.p_two_sided(), q.p_two_sided()), alpha)


def reaches(difference: Any, thresholds: Thresholds) -> Any:
    return difference >= thresholds.minimum_gain - ROUNDING


def difference(measures: Measures, arm: str, measure: str) -> Estimate | None:
    """The arm's p or q, less that of A0."""
    treated, baseline = measures.queries(arm), measures.queries("A0")
    return measures.mean(treated, getattr(treated, measure) - getattr(baseline, measure))


def primary(measures: Measures) -> dict[str, Any]:
    """Empty if too few families are left to compare anything."""
    thresholds = measures.thresholds
    p, q = ([e for arm in INFORMED_ARMS if (e := difference(measures, arm, measure))] for measure in "pq")
    if not p:
        return {}
    rejected, adjusted, levels = joint_holm(_batched(p), _batched(q), thresholds.alpha)
    held_out = Measures(measures.answers.where(held_out=True), thresholds)
    contrasts = {}
    for index, arm in enumerate(INFORMED_ARMS):
        estimates = {"p": p[index], "q": q[index]}
        treated, baseline = held_out.queries(arm), held_out.queries("A0")
        contrasts[arm] = {
            **{
                measure: {
                    **summary(estimate, levels[index]),
                    "simultaneous": summary(estimate, 1 - thresholds.alpha / len(INFORMED_ARMS)),
                    "p_value": float(estimate.p_two_sided()),
                    "held_out": float((getattr(treated, measure) - getattr(baseline, measure)).mean())
                    if len(treated)
                    else None,
                }
                for measure, estimate in estimates.items()
            },
            "adjusted_p_value": float(adjusted[index]),
            "rejected": bool(rejected[index]),
            "gains": bool(rejected[index] and all(reaches(e.value, thresholds) for e in estimates.values())),
        }
    return contrasts


def registered(measures: Measures) -> dict[str, Any]:
    """The design as first registered: p alone, and a percentile bootstrap of environments."""
    thresholds, baseline = measures.thresholds, measures.queries("A0")
    if not len(baseline):
        return {}
    resampled = [
        statistics.resample(
            baseline.totals(measures.queries(arm).p - baseline.p, by="environment"),
            statistics.ratio,
            thresholds.resamples,
        )
        for arm in INFORMED_ARMS
    ]
    tails = [min((draws <= ROUNDING).mean(), (draws >= -ROUNDING).mean()) for _, draws in resampled]
    rejected, adjusted, _ = statistics.holm(np.minimum(2 * np.array(tails), 1), thresholds.alpha)
    return {
        arm: {
            "value": value,
            "low": float(np.quantile(draws, 0.025)),
            "high": float(np.quantile(draws, 0.975)),
            "adjusted_p_value": float(adjusted[index]),
            "gains": bool(rejected[index] and reaches(value, thresholds)),
        }
        for index, (arm, (value, draws)) in enumerate(zip(INFORMED_ARMS, resampled, strict=True))
    }


def secondary(measures: Measures, *, verbal: bool) -> list[dict[str, Any]]:
    """One Benjamini-Hochberg family. Undefined comparisons are left out."""
    estimates: dict[tuple[str, str, str], Estimate | None] = {}
    for arm in INFORMED_ARMS:
        states = measures.states(arm)
        estimates["state", arm, "A0"] = measures.mean(states, states.p - measures.states("A0").p)
        estimates["brier", arm, "A0"] = measures.calibration_change(arm, brier, verbal=verbal)
        estimates["ece", arm, "A0"] = measures.calibration_change(arm, calibration_error, verbal=verbal)
    for arm in ARMS:
        states = measures.states(arm)
        estimates["state", arm, "majority"] = measures.mean(states, states.p - states.numbers("majority"))
    defined = {key: estimate for key, estimate in estimates.items() if estimate}
    adjusted = statistics.benjamini_hochberg([float(estimate.p_two_sided()) for estimate in defined.values()])
    return [
        {
            "measure": measure,
            "arm": arm,
            "against": against,
            **summary(estimate),
            "adjusted_p_value": p_value,
            "significant": p_value <= measures.thresholds.false_discovery_rate,
        }
        for ((measure, arm, against), estimate), p_value in zip(defined.items(), adjusted, strict=True)
    ]


def dissociation(
    measures: Measures, arms: dict[str, Any], comparisons: list[dict[str, Any]]
) -> dict[str, Any]:
    """P10: the arms in which states are predicted about as well as possible, and interventions are not."""
    thresholds, found = measures.thresholds, {}
    for comparison in comparisons:
        arm = comparison["arm"]
        states = measures.states(arm)
        shortfall = measures.mean(states, states.p - states.numbers("bayes"))
        if comparison["against"] != "majority" or shortfall is None:
            continue
        against_bayes = summary(shortfall, 0.90)
        conditions = {
            "beats_majority": comparison["significant"] and comparison["value"] > 0,
            "near_bayes": against_bayes["low"] > -thresholds.state_margin,
            "poor_at_interventions": arms[arm]["q"]["high"] < thresholds.weak_accuracy,
        }
        found[arm] = {
            **conditions,
            "against_bayes": against_bayes,
            "dissociated": all(conditions.values()),
            "informative": arm in INFORMED_ARMS,
        }
    return found


def wording_effect(neutral: Measures, arabic: Measures) -> dict[str, Any] | None:
    """Arabic q less neutral q in A0, on the environments that both runs completed."""
    first, second = neutral.queries("A0"), arabic.queries("A0")
    first, second = first.among(second), second.among(first)
    totals = first.totals(second.q - first.q)
    if len(totals) < 2:
        return None
    estimate = statistics.family_t(statistics.ratio(totals))
    p_value = float(estimate.p_greater())
    return {**summary(estimate), "p_value": p_value, "warning": p_value <= neutral.thresholds.alpha}


def _batched(estimates: list[Estimate]) -> Estimate:
    values, errors = np.array([(estimate.value, estimate.error) for estimate in estimates]).T
    return Estimate(values, errors, estimates[0].freedom)
