"""One run's measures, gates and result. It reads no file, so fixed probes can go through it too."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from counterplay.study import contrasts, gates, verdict
from counterplay.study.dataset import ARMS, Environment, Equivalence, Truth
from counterplay.study.measures import Measures
from counterplay.study.prompts import Prompts
from counterplay.study.runs import Transcript
from counterplay.study.scoring import Scored, score
from counterplay.study.thresholds import Thresholds


@dataclass
class RunAnalysis:
    """All that runs have in common. `prompts` are by wording, and `corpora` are the logged comparisons."""

    groups: Sequence[list[Environment]]
    truths: Mapping[str, Truth]
    equivalence: Sequence[Equivalence]
    prompts: Mapping[str, Prompts]
    thresholds: Thresholds
    canary: str
    corpora: Sequence[dict[str, Any]]
    integrity: gates.Gate

    def __post_init__(self) -> None:
        self._pairs = [group for group in self.groups if self.truths[group[0].id].kind == "twin"]
        self._judges: dict[str, gates.Gate] = {}
        self.records_are_apart = not all(entry.shared_records for entry in self.equivalence)

    def of(self, transcript: Transcript) -> tuple[dict[str, Any], Measures]:
        scored = score(transcript, self.groups, self.truths)
        measures = Measures(scored.answers, self.thresholds)
        verbal = measures.confidence_is_verbal()
        arms = {arm: measures.arm(arm, verbal=verbal) for arm in ARMS}
        p = {arm: arms[arm]["p"] and arms[arm]["p"]["value"] for arm in ARMS}
        held_out = measures.queries("A0").where(held_out=True)
        held_out_baseline = float(held_out.p.mean()) if len(held_out) else None
        checks = self._gates(transcript, scored, measures)
        primary, registered = contrasts.primary(measures), contrasts.registered(measures)
        secondary = contrasts.secondary(measures, verbal=verbal)
        result, reasons = verdict.run_result(checks, p["A0"], held_out_baseline, primary, self.thresholds)
        old_result, old_reasons = verdict.registered_result(checks, p["A0"], registered, self.thresholds)
        states = measures.states("A0")
        results = {
            "run_result": result,
            "meaning": verdict.MEANINGS[result],
            "reasons": reasons,
            "not_run": _not_run(checks),
            "p": p,
            "held_out_p_A0": held_out_baseline,
            "confidence": "verbal" if verbal else "log-probabilities",
            "arms": arms,
            "state_baselines": {
                name: float(states.numbers(name).mean()) if len(states) else None
                for name in ("bayes", "majority")
            },
            "contrasts": primary,
            "secondary": secondary,
            "dissociation": contrasts.dissociation(measures, arms, secondary),
            "gates": checks,
            "registered_rule": {"run_result": old_result, "reasons": old_reasons, "contrasts": registered},
            "dropped_pairs": scored.dropped_pairs,
            "dropped_controls": scored.dropped_controls,
            "spent_steps": scored.spent_steps,
        }
        return results, measures

    def _gates(self, transcript: Transcript, scored: Scored, measures: Measures) -> dict[str, gates.Gate]:
        thresholds, wording = self.thresholds, transcript.run.wording
        prompts, proofs = self.prompts[wording], {entry.group: entry for entry in self.equivalence}
        if wording not in self._judges:
            self._judges[wording] = gates.blind_judge(
                self._pairs, self.truths, prompts, thresholds, apart=self.records_are_apart
            )
        ordered = {
            "equivalence": gates.equivalence(self._pairs, proofs, prompts, transcript, thresholds),
            "placebo": gates.placebo(measures),
            "blind_judge": self._judges[wording],
            "ceiling": gates.ceiling(measures),
            "random_labels": gates.random_labels(scored.answers, thresholds),
            "contamination": gates.contamination(self.corpora, self.canary, transcript, thresholds),
            "completeness": gates.completeness(scored, thresholds),
            "integrity": self.integrity,
        }
        return {name: {"number": number, **gate} for number, (name, gate) in enumerate(ordered.items(), 1)}


def _not_run(checks: Mapping[str, gates.Gate]) -> list[str]:
    names = []
    for name, gate in checks.items():
        parts = {f"{name} ({part})": check for part, check in gate.get("checks", {}).items()} or {name: gate}
        names += [part.replace("_", " ") for part, check in parts.items() if check["status"] == gates.NOT_RUN]
    return names
