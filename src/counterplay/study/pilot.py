"""A trial on the development environments. It gives rates, and never a verdict."""

from typing import Any

from counterplay.llm import redact
from counterplay.study.caller import Limits
from counterplay.study.collection import Collection, Listener, Outcome
from counterplay.study.dataset import ARMS
from counterplay.study.documents import canonical
from counterplay.study.errors import StudyError
from counterplay.study.folder import PROMPTS, Study, refuse_if_unsealed
from counterplay.study.prompts import FRAMES
from counterplay.study.runs import Run, Transcript, all_runs
from counterplay.study.scoring import Answers, answered
from counterplay.study.sent import notes_on_calls
from counterplay.study.statistics import Floats
from counterplay.study.status import usage_of
from counterplay.study.store import sha256
from counterplay.study.subjects import check_subject, open_subject


def pilot(
    study: Study,
    subject: str,
    *,
    pairs: int | None,
    wording: str,
    use_schema: bool,
    max_tokens: int | None,
    limits: Limits,
    listener: Listener,
    base_url: str | None = None,
    timeout: float | None = None,
    reasoning: str | None = None,
) -> tuple[Outcome, dict[str, Any]]:
    store = study._store
    check_subject(subject)
    refuse_if_unsealed(store, "run a pilot")
    every = list(study._groups(development=True).values())
    groups = [group for size in (2, 1) for group in [each for each in every if len(each) == size][:pairs]]
    if not groups or wording not in study._manifest.wordings:
        raise StudyError(f"this study has no development environments in {wording} wording")
    # Named by all that shapes its prompts, so that an edited template starts afresh.
    frames = [study._read(f"{PROMPTS}/{wording}/{frame}.txt") for frame in FRAMES]
    settings: dict[str, Any] = {
        "subject": redact(subject),
        "wording": wording,
        "use_schema": use_schema,
        "max_tokens": max_tokens,
    }
    if reasoning:
        settings["reasoning"] = reasoning
    run = Run(name=f"pilot-{sha256(canonical([settings, frames]))[:8]}", role="pilot", **settings)
    with store.locked(run.name):
        if run not in all_runs(store):
            store.log("run", run.model_dump(), run.name)
        outcome = Collection(study, run, groups, listener).complete(
            lambda: open_subject(
                subject,
                study._development_truths,
                study._manifest.canary,
                base_url=base_url,
                timeout=timeout,
                concurrency=limits.concurrency,
            ),
            limits,
        )
    transcript = Transcript(store, run)
    answers = answered(transcript, groups, study._development_truths())
    environments = [each for group in groups for each in group]
    complete = [group for group in groups if not any(map(transcript.outstanding, group))]
    usage = usage_of(transcript)
    notes = notes_on_calls("The pilot", run.model_dump() | usage)
    if len(complete) < len(groups):
        notes.insert(0, "The pilot is unfinished: these rates are over the questions answered so far.")
    return outcome, {
        "run": run.name,
        "subject": run.subject,
        "pairs": sum(len(group) == 2 for group in complete),
        "arms": {arm: _rates(answers.where(arm=arm)) for arm in ARMS},
        "spent_steps": sum(transcript.steps(each).count(None) for each in environments),
        "notes": notes,
        **usage,
    }


def _rates(answers: Answers) -> dict[str, float | None]:
    def mean(values: Floats) -> float | None:
        return float(values.mean()) if len(values) else None

    queries = answers.where(role="twin", kind="query")
    return {
        "answered": len(answers),
        "p": mean(queries.p),
        "q": mean(queries.q),
        "abstention": mean(queries.chose("C")),
        "state": mean(answers.where(kind="state").p),
        "controls": mean(answers.where(role="identifiable").p),
        "invalid": mean(answers.invalid),
    }
