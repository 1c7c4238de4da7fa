"""From an unsealed study to the document that reports are made of."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from counterplay._support.files import write_text
from counterplay.study import contrasts, gates, verdict
from counterplay.study.dataset import ARMS, Truth
from counterplay.study.departures import ONLY_LEAKAGE, changed_thresholds, standing_departures
from counterplay.study.errors import StudyError
from counterplay.study.folder import Study
from counterplay.study.integrity import ANALYSIS_PARTS, changes
from counterplay.study.measures import Measures
from counterplay.study.runs import Run, Transcript, closing_time
from counterplay.study.scoring import Scored, score
from counterplay.study.status import usage_of

REPORT = "report.json"

_VERSION = 1


def unsealed_truths(study: Study) -> dict[str, Truth] | None:
    for event in study._store.events("unseal"):
        return study._decrypt(event.body["key"])
    return None


def analyse(study: Study) -> dict[str, Any]:
    """Check every hash, analyse every closed run, and write `report.json`. Repeating it changes nothing."""
    truths = unsealed_truths(study)
    if truths is None:
        raise StudyError(
            "the labels are still sealed: run `counterplay study unseal` when collection is over"
        )
    document = _Analysis(study, truths).document()
    if not study._store.events("analysis"):
        study._store.log("analysis", {"study_verdict": document["study_verdict"]})
    write_text(
        study.folder / REPORT, json.dumps(document, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    )
    return document


class _Analysis:
    def __init__(self, study: Study, truths: Mapping[str, Truth]) -> None:
        self._study = study
        self._store = study._store
        self._truths = truths
        self._thresholds = study._thresholds()
        self._groups = list(study._groups().values())
        self._pairs = [group for group in self._groups if truths[group[0].id].kind == "twin"]
        self._runs = [run for run in study._registered_runs() if closing_time(self._store, run) is not None]
        self._changed = changes(study, self._runs)
        self._judges: dict[str, gates.Gate] = {}
        self._measures: dict[str, Measures] = {}

    def document(self) -> dict[str, Any]:
        manifest = self._study._manifest
        runs = [self._run(run) for run in self._runs]
        confirmatory = [run for run in runs if run["role"] == "confirmatory"]
        if not confirmatory:
            raise StudyError(f"the log in {self._store.path} was edited: it has no closed run")
        result, reasons, replication = verdict.study_verdict(
            list(map(self._finding, confirmatory)), self._thresholds
        )
        exploratory = [f"Its source is {manifest.source}, not the protocol's data."] * manifest.exploratory
        exploratory += [
            f"The {part} changed after registration." for part in ANALYSIS_PARTS if part in self._changed
        ]
        if exploratory:
            result, replication = verdict.INSUFFICIENT, None
            reasons = ["This analysis is exploratory, and can confirm nothing.", *exploratory, *reasons]
        first = confirmatory[0]
        return {
            "format": "counterplay-study-report",
            "version": _VERSION,
            "study_verdict": result,
            "meaning": verdict.MEANINGS[result],
            "reasons": reasons,
            "replication": replication,
            "provisional": len(confirmatory) < 2,
            "exploratory": bool(exploratory),
            "not_run": sorted({check for run in confirmatory for check in run["not_run"]}),
            "only_leakage": ONLY_LEAKAGE,
            "source": manifest.source,
            **{key: first[key] for key in ("run_result", "p")},
            "gates": {name: gate["status"] for name, gate in first["gates"].items()},
            "runs": runs,
            "wording_checks": self._wording_checks(),
            "arabic_set": list(
                {event.run: event.body for event in self._store.events("arabic-set")}.values()
            ),
            "notes": self._notes(runs),
            "departures": standing_departures(),
            "earlier_attempts": manifest.earlier_attempts,
            "thresholds": self._thresholds.model_dump(),
            **self._provenance(),
        }

    def _run(self, run: Run) -> dict[str, Any]:
        transcript = Transcript(self._store, run)
        scored = score(transcript, self._groups, self._truths)
        self._measures[run.name] = measures = Measures(scored.answers, self._thresholds)
        verbal = measures.confidence_is_verbal()
        arms = {arm: measures.arm(arm, verbal=verbal) for arm in ARMS}
        p = {arm: arms[arm]["p"] and arms[arm]["p"]["value"] for arm in ARMS}
        held_out = measures.queries("A0").where(held_out=True)
        held_out_baseline = float(held_out.p.mean()) if len(held_out) else None
        checks = self._gates(transcript, scored, measures)
        primary, registered = contrasts.primary(measures), contrasts.registered(measures)
        secondary = contrasts.secondary(measures, verbal=verbal)
        result, reasons = verdict.run_result(checks, p["A0"], held_out_baseline, primary, self._thresholds)
        old_result, old_reasons = verdict.registered_result(checks, p["A0"], registered, self._thresholds)
        states = measures.states("A0")
        return {
            **run.model_dump(),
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
            **usage_of(transcript),
        }

    def _gates(self, transcript: Transcript, scored: Scored, measures: Measures) -> dict[str, gates.Gate]:
        study, thresholds, wording = self._study, self._thresholds, transcript.run.wording
        prompts = study._prompts(wording)
        if wording not in self._judges:
            self._judges[wording] = gates.blind_judge(self._pairs, self._truths, prompts, thresholds)
        corpora = [event.body for event in self._store.events("corpus")]
        ordered = {
            "equivalence": gates.equivalence(
                self._pairs, study._equivalence(), prompts, transcript, thresholds
            ),
            "placebo": gates.placebo(measures),
            "blind_judge": self._judges[wording],
            "ceiling": gates.ceiling(measures),
            "random_labels": gates.random_labels(scored.answers, thresholds),
            "contamination": gates.contamination(corpora, study._manifest.canary, transcript, thresholds),
            "completeness": gates.completeness(scored, thresholds),
            "integrity": gates.integrity(self._changed, len(self._store.events("unseal"))),
        }
        return {name: {"number": number, **gate} for number, (name, gate) in enumerate(ordered.items(), 1)}

    def _finding(self, run: dict[str, Any]) -> verdict.Finding:
        closed = self._store.events("close", run["name"])[0].time
        started = self._store.first_reply_time(run["name"]) or closed
        return verdict.Finding(
            run["name"], run["subject"], run["versions"], run["run_result"], started, closed
        )

    def _wording_checks(self) -> list[dict[str, Any]]:
        checks = []
        for arabic in (run for run in self._runs if run.role == "cross-check"):
            for neutral in [
                r for r in self._runs if r.role == "confirmatory" and r.subject == arabic.subject
            ][:1]:
                if effect := contrasts.wording_effect(
                    self._measures[neutral.name], self._measures[arabic.name]
                ):
                    checks.append({"subject": arabic.subject, "runs": [arabic.name, neutral.name], **effect})
        return checks

    def _notes(self, runs: list[dict[str, Any]]) -> list[str]:
        """This study's own departures."""
        notes = [*self._study._manifest.notes, *changed_thresholds(self._thresholds)]
        for run in runs:
            name = run["name"]
            scripted = run["subject"].startswith("scripted:")
            applying = {
                f"{name} is scripted: it tests the study, and says nothing of any model.": scripted,
                f"{name} mixes versions: {', '.join(run['versions'])}.": len(run["versions"]) > 1,
                f"{name} was held to a JSON schema, so it could not reason aloud.": run["use_schema"],
                f"{name} had replies cut at {run['max_tokens']} tokens.": run["max_tokens"],
            }
            notes += [note for note, applies in applying.items() if applies]
        unrun = [run for run in self._study._registered_runs() if run not in self._runs]
        return notes + [f"{run.name} ({run.subject}) was registered and never run." for run in unrun]

    def _provenance(self) -> dict[str, Any]:
        registration = self._store.events("registration")[0]
        hashes = {**registration.body["hashes"], "registration": registration.digest}
        hashes |= {f"replies of {event.run}": event.body["sha256"] for event in self._store.events("close")}
        return {
            "hashes": [
                {"part": part, "sha256": digest, "matches": part not in self._changed}
                for part, digest in hashes.items()
            ],
            "dependencies": registration.body["dependencies"],
            "log": [
                {
                    "time": datetime.fromtimestamp(event.time, UTC).isoformat(timespec="seconds"),
                    "event": event.kind,
                    "run": event.run,
                    "detail": event.body["message"] if event.kind == "pause" else "",
                }
                for event in self._store.events()
                if event.kind != "analysis"
            ],
        }


def _not_run(checks: Mapping[str, gates.Gate]) -> list[str]:
    names = []
    for name, gate in checks.items():
        parts = {f"{name} ({part})": check for part, check in gate.get("checks", {}).items()} or {name: gate}
        names += [part.replace("_", " ") for part, check in parts.items() if check["status"] == gates.NOT_RUN]
    return names
