"""Registering a study and its runs, closing runs, and the one unsealing."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from counterplay._support.files import read_text, write_text
from counterplay.llm import redact
from counterplay.study.behaviour import dependency_versions
from counterplay.study.errors import StudyError
from counterplay.study.folder import REGISTRATION, Study, refuse_if_unsealed
from counterplay.study.integrity import REGISTRATION_VERSION, changes, current_hashes, registration_text
from counterplay.study.probes import current_behaviour
from counterplay.study.runs import Run, closing_time
from counterplay.study.subjects import check_subject


def register(
    study: Study,
    subjects: Sequence[str],
    *,
    arabic: bool = False,
    use_schema: bool = False,
    max_tokens: int | None = None,
    reasoning: str | None = None,
) -> list[str]:
    """Freeze the study, if that is still to do, and return the names of these subjects' runs.

    A subject that already has a run keeps it; one named twice gets a second time point.
    With `arabic`, each subject also gets a cross-check in Arabic wording.
    """
    store = study._store
    for subject in subjects:
        check_subject(subject)
    if arabic and "arabic" not in study._manifest.wordings:
        raise StudyError("these environments have no Arabic wording")
    wanted = [(redact(subject), "neutral") for subject in subjects]
    wanted += [(subject, "arabic") for subject in dict(wanted) if arabic]
    with store.locked("registration"):
        if not store.events("registration"):
            _freeze(study)
        runs = study._registered_runs()
        names: list[str] = []
        for subject, wording in wanted:
            matching = (
                r for r in runs if (r.subject, r.wording) == (subject, wording) and r.name not in names
            )
            run = next(matching, None)
            if run is None:
                refuse_if_unsealed(store, f"register {subject}")
                run = Run(
                    name=f"run-{len(runs) + 1}",
                    role="confirmatory" if wording == "neutral" else "cross-check",
                    subject=subject,
                    wording=wording,
                    use_schema=use_schema,
                    max_tokens=max_tokens,
                    reasoning=reasoning,
                )
                store.log("run", run.model_dump(), run.name)
                runs.append(run)
            require_settings(run, use_schema=use_schema, max_tokens=max_tokens, reasoning=reasoning)
            names.append(run.name)
    return names


def require_settings(run: Run, **given: object) -> None:
    """Refuse a setting that is given, and is not the registered one."""
    for name, value in given.items():
        if value and value != getattr(run, name):
            raise StudyError(
                f"{run.subject} is registered as {run.name} with other settings, which are frozen: "
                f"its {name} is {getattr(run, name)}"
            )


def _freeze(study: Study) -> None:
    for wording in study._manifest.wordings:
        study._prompts(wording)
    registration: dict[str, Any] = {
        "version": REGISTRATION_VERSION,
        "thresholds": study._thresholds().model_dump(),
        "dependencies": dependency_versions(),
        "hashes": current_hashes(study, REGISTRATION_VERSION),
        "behaviour": current_behaviour(),
    }
    if unreadable := [part for part, digest in registration["hashes"].items() if digest == "unreadable"]:
        raise StudyError(f"cannot register {study.folder}: cannot read its {', '.join(unreadable)}")
    write_text(study.folder / REGISTRATION, registration_text(registration))
    study._store.log("registration", registration)


def close_run(study: Study, name: str) -> None:
    """End a run where it stands. Each pair with a missing call is dropped."""
    run, store = study.registered_run(name), study._store
    with store.locked(name):
        refuse_if_unsealed(store, f"close {name}")
        if closing_time(store, run) is not None:
            raise StudyError(f"{name} is already closed")
        store.log("close", store.checkpoint(name), name)


def closed_confirmatory_runs(study: Study) -> list[Run]:
    runs = study._registered_runs()
    return [run for run in runs if run.role == "confirmatory" and closing_time(study._store, run) is not None]


def unfinished_runs(study: Study) -> list[Run]:
    store = study._store
    started = [run for run in study._registered_runs() if store.first_reply_time(run.name) is not None]
    return [run for run in started if closing_time(store, run) is None]


def unseal(study: Study, *, provisional: bool = False, despite_changes: bool = False) -> None:
    """Open the labels, once. That ends collection for good.

    It takes two closed runs, or one with `provisional`. After `despite_changes`, whatever no
    longer matches its hash fails the integrity gate.
    """
    store = study._store
    with ExitStack() as locks:
        locks.enter_context(store.locked("registration"))
        runs = study._registered_runs()
        for run in runs:
            locks.enter_context(store.locked(run.name))
        if store.events("unseal"):
            raise StudyError("the study is already unsealed, and a second unsealing is refused")
        _require_closed_runs(study, provisional)
        changed = changes(study, runs).edited
        if "ciphertext" in changed:
            raise StudyError("the sealed labels were changed after registration: restore labels.sealed")
        if changed and not despite_changes:
            raise StudyError(
                f"changed since registration: {', '.join(changed)}. Restore that, or pass "
                "--despite-changes to unseal with a failed integrity gate"
            )
        key = study._key()
        _note_beside_key(study)
        # Logging the key is the unsealing: analysis decrypts with it, and no crash can part the two.
        store.log("unseal", {"key": key, "provisional": provisional})


def _require_closed_runs(study: Study, provisional: bool) -> None:
    for run in unfinished_runs(study):
        raise StudyError(
            f"{run.name} is unfinished: resume it with `study run`, "
            f"or end it with `study close --run {run.name}`"
        )
    closed = closed_confirmatory_runs(study)
    if not closed:
        raise StudyError("no run has closed, so there is nothing to analyse")
    if len(closed) < 2 and not provisional:
        raise StudyError(
            "only one run has closed, and unsealing ends collection for good: "
            "collect a second, or pass --provisional to settle for a provisional result"
        )


def _note_beside_key(study: Study) -> None:
    """Outside the folder, so that restoring a sealed copy and collecting more is noticed."""
    note = study.key_file.with_name(f"{study._manifest.key_fingerprint}.unsealed")
    head = study._store.log_head()
    if note.exists() and read_text(note).strip() != head:
        raise StudyError(
            f"another copy of this study was unsealed (see {note}), and a second unsealing is refused"
        )
    if not note.exists():
        write_text(note, f"{head}\n")
