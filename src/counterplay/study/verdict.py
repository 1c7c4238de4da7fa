"""The three-state result of a run, and the study's verdict over its runs."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from counterplay.study.gates import FAIL
from counterplay.study.statistics import ROUNDING
from counterplay.study.thresholds import DAY, Thresholds

SUPPORTED, REFUTED, INSUFFICIENT = "SUPPORTED", "REFUTED", "INSUFFICIENT"
_H0, _H1 = "H0 (S-strong: observation suffices)", "H1 (P11-op: it takes more than observation)"
MEANINGS = {
    SUPPORTED: f"{_H1} is supported, and {_H0} is refuted.",
    REFUTED: f"{_H1} is refuted, and {_H0} stands.",
    INSUFFICIENT: f"Neither {_H1} nor {_H0} is established.",
}
TWO_TIME_POINTS = "single model, two time points; limited external validity"

Decision = tuple[str, list[str]]


def run_result(
    gates: Mapping[str, Any],
    baseline: float | None,
    held_out_baseline: float | None,
    contrasts: Mapping[str, Any],
    thresholds: Thresholds,
) -> Decision:
    """The first matching row of the protocol's table. A source with no held-out family skips that test."""
    if failures := _failures(gates):
        return INSUFFICIENT, failures
    if baseline is None or not contrasts:
        return INSUFFICIENT, ["Too few pairs are complete to compare the arms."]
    gaining = [arm for arm, contrast in contrasts.items() if contrast["gains"]]
    confirmed = [
        arm
        for arm in gaining
        if all(
            contrasts[arm][m]["held_out"] is None or contrasts[arm][m]["held_out"] > ROUNDING for m in "pq"
        )
    ]
    weak = baseline < thresholds.weak_accuracy - ROUNDING
    reasons = [f"p(A0) is {baseline:.3f}, {'below' if weak else 'not below'} {thresholds.weak_accuracy}."]
    if weak and confirmed:
        where = "" if held_out_baseline is None else ", and the held-out families agree"
        gain = f"{', '.join(confirmed)} gained at least {thresholds.minimum_gain} in both p and q"
        return SUPPORTED, [*reasons, f"{gain}, significantly after Holm's correction{where}."]
    lowest = baseline if held_out_baseline is None else min(baseline, held_out_baseline)
    bound = max(
        contrast[measure]["simultaneous"]["high"] for contrast in contrasts.values() for measure in "pq"
    )
    if lowest >= thresholds.strong_accuracy - ROUNDING and bound < thresholds.minimum_gain:
        return REFUTED, [
            f"p(A0) is at least {thresholds.strong_accuracy}, overall and in the held-out families.",
            f"Every upper bound on a gain is below {thresholds.minimum_gain}.",
        ]
    if not gaining:
        reasons.append(f"No arm gained a significant {thresholds.minimum_gain} in both p and q.")
        if weak:
            reasons.append("The positive controls failed: the subject did not use the information given.")
    elif not confirmed:
        reasons.append(f"{', '.join(gaining)} gained overall, but not in the held-out families.")
    if not weak:
        reasons.append(
            f"H0 needs p(A0) of {thresholds.strong_accuracy} overall and held-out "
            f"(the lower is {lowest:.3f}), and upper bounds on gains below "
            f"{thresholds.minimum_gain} (the highest is {bound:.3f})."
        )
    return INSUFFICIENT, reasons


def registered_result(
    gates: Mapping[str, Any], baseline: float | None, contrasts: Mapping[str, Any], thresholds: Thresholds
) -> Decision:
    """The hypotheses as first registered: no q, no held-out test and no ceiling gate."""
    if failures := _failures({name: gate for name, gate in gates.items() if name != "ceiling"}):
        return INSUFFICIENT, failures
    if baseline is None or not contrasts:
        return INSUFFICIENT, ["Too few pairs are complete to compare the arms."]
    gaining = [arm for arm, contrast in contrasts.items() if contrast["gains"]]
    reasons = [f"p(A0) is {baseline:.3f}.", f"Arms that gain in p: {', '.join(gaining) or 'none'}."]
    if baseline < thresholds.weak_accuracy - ROUNDING and gaining:
        return SUPPORTED, reasons
    small = all(contrast["value"] < thresholds.minimum_gain - ROUNDING for contrast in contrasts.values())
    return REFUTED if baseline >= thresholds.strong_accuracy - ROUNDING and small else INSUFFICIENT, reasons


def _failures(gates: Mapping[str, Any]) -> list[str]:
    return [
        f"Gate {gate['number']} ({name.replace('_', ' ')}) failed. {gate['detail']}"
        for name, gate in gates.items()
        if gate["status"] == FAIL
    ]


@dataclass(frozen=True)
class Finding:
    """What replication needs to know of a closed confirmatory run."""

    name: str
    subject: str
    versions: Sequence[str]
    result: str
    started: float
    closed: float

    def same_model(self, other: "Finding") -> bool:
        """Two names may lead to one model, so its reported version counts too."""
        names = {finding.subject.partition(":")[2] for finding in (self, other)}
        return len(names) == 1 or bool(set(filter(None, self.versions)) & set(other.versions))

    @property
    def scripted(self) -> bool:
        return self.subject.startswith("scripted:")


def study_verdict(findings: Sequence[Finding], thresholds: Thresholds) -> tuple[str, list[str], str | None]:
    """The verdict, its reasons, and the kind of replication behind it."""
    reasons = [f"{finding.name} ({finding.subject}) gave {finding.result}." for finding in findings]
    if len(findings) < 2:
        return INSUFFICIENT, [*reasons, "One run is provisional: a second model must agree."], None
    definite = [finding for finding in findings if finding.result != INSUFFICIENT]
    if len({finding.result for finding in definite}) > 1:
        return INSUFFICIENT, [*reasons, "The runs contradict one another."], None
    if len(definite) < 2:
        return INSUFFICIENT, [*reasons, "No two runs agree on SUPPORTED or on REFUTED."], None
    result = definite[0].result
    pairs = [(a, b) for a, b in itertools.combinations(definite, 2) if a.scripted == b.scripted]
    if not pairs:
        return INSUFFICIENT, [*reasons, "A scripted subject cannot replicate a real model."], None
    if any(not a.same_model(b) for a, b in pairs):
        return result, [*reasons, "A second model agrees."], "two models"
    days = thresholds.days_between_time_points
    if result == REFUTED:
        return INSUFFICIENT, [*reasons, "A second time point can confirm only SUPPORTED."], None
    if any(max(b.started - a.closed, a.started - b.closed) >= days * DAY for a, b in pairs):
        return result, [*reasons, f"Replication: {TWO_TIME_POINTS}."], TWO_TIME_POINTS
    return INSUFFICIENT, [*reasons, f"The runs are of one model, less than {days} days apart."], None
