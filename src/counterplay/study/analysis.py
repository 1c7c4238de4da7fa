"""From an unsealed study to the document that reports are made of."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from counterplay._support.files import write_text
from counterplay.study import contrasts, gates, verdict
from counterplay.study.behaviour import behaviour_changes, dependency_versions, registered_behaviour
from counterplay.study.dataset import Truth
from counterplay.study.departures import (
    ONLY_LEAKAGE,
    ONLY_LEAKAGE_APART,
    changed_thresholds,
    standing_departures,
)
from counterplay.study.errors import StudyError
from counterplay.study.folder import Study
from counterplay.study.integrity import changes, registered_hashes
from counterplay.study.measures import Measures
from counterplay.study.run_analysis import RunAnalysis
from counterplay.study.runs import Transcript, closing_time
from counterplay.study.sent import notes_on_calls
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
        self._thresholds = study._thresholds()
        self._runs = [run for run in study._registered_runs() if closing_time(self._store, run) is not None]
        self._transcripts = [Transcript(self._store, run) for run in self._runs]
        self._changes = changes(study, self._runs)
        self._analysis = RunAnalysis(
            groups=list(study._groups().values()),
            truths=truths,
            equivalence=study._equivalence(),
            prompts={run.wording: study._prompts(run.wording) for run in self._runs},
            thresholds=self._thresholds,
            canary=study._manifest.canary,
            corpora=[event.body for event in self._store.events("corpus")],
            integrity=gates.integrity(self._changes.edited, len(self._store.events("unseal"))),
        )
        self._measures: dict[str, Measures] = {}

    def document(self) -> dict[str, Any]:
        manifest = self._study._manifest
        runs = list(map(self._run, self._transcripts))
        confirmatory = [run for run in runs if run["role"] == "confirmatory"]
        if not confirmatory:
            raise StudyError(f"the log in {self._store.path} was edited: it has no closed run")
        result, reasons, replication = verdict.study_verdict(
            list(map(self._finding, confirmatory)), self._thresholds
        )
        exploratory = [f"Its source is {manifest.source}, not the protocol's data."] * manifest.exploratory
        behaviour = behaviour_changes(self._study, self._changes, self._transcripts)
        exploratory += [change["detail"] for change in behaviour if change["matters"]]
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
            "behaviour_changes": behaviour,
            "not_run": sorted({check for run in confirmatory for check in run["not_run"]}),
            "only_leakage": ONLY_LEAKAGE_APART if self._analysis.records_are_apart else ONLY_LEAKAGE,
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
            **self._provenance({*self._changes.edited, *(change["part"] for change in behaviour)}),
        }

    def _run(self, transcript: Transcript) -> dict[str, Any]:
        results, self._measures[transcript.run.name] = self._analysis.of(transcript)
        return {**transcript.run.model_dump(), **results, **usage_of(transcript)}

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
        notes += [note for run in runs for note in notes_on_calls(run["name"], run)]
        unrun = [run for run in self._study._registered_runs() if run not in self._runs]
        return notes + [f"{run.name} ({run.subject}) was registered and never run." for run in unrun]

    def _provenance(self, changed: set[str]) -> dict[str, Any]:
        registration = self._store.events("registration")[0]
        hashes = {**registered_hashes(registration.body), **registered_behaviour(registration.body)}
        hashes["registration"] = registration.digest
        hashes |= {f"replies of {event.run}": event.body["sha256"] for event in self._store.events("close")}
        return {
            "hashes": [
                {"part": part, "sha256": digest, "matches": part not in changed}
                for part, digest in hashes.items()
            ],
            "dependencies": registration.body["dependencies"],
            "dependencies_now": dependency_versions(),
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
