"""Choosing which stages are still to do, so that any command can simply be repeated."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from counterplay._support.progress import Progress
from counterplay.errors import FileError
from counterplay.llm import redact
from counterplay.study.arabic_set import EXAMPLE, load_items, run_items
from counterplay.study.collection import Outcome
from counterplay.study.contamination import check_corpus
from counterplay.study.errors import StudyError
from counterplay.study.folder import MANIFEST, Study, canary_of, refuse_if_unsealed
from counterplay.study.generator import added_families_note, generate
from counterplay.study.registration import closed_confirmatory_runs, unfinished_runs, unseal
from counterplay.study.runs import closing_time
from counterplay.study.subjects import check_subject
from counterplay.study.vgdl.dataset import SOURCE, generate_vgdl


def open_or_create(
    folder: Path,
    subjects: Sequence[str],
    seed: int | None,
    families: Sequence[Path],
    key: Path | None,
    *,
    vgdl: bool | None = None,
    progress: Progress | None = None,
) -> Study:
    """With `vgdl` None, an existing study may have any source, and a new one has the protocol's."""
    for subject in subjects:
        check_subject(subject)
    if not (folder / MANIFEST).exists():
        dataset = generate_vgdl(seed, progress=progress) if vgdl else generate(seed, families=families)
        return Study.create(folder, dataset, key=key)
    with Study(folder) as study:
        if vgdl is not None and vgdl != (study._manifest.source == SOURCE):
            raise StudyError(f"the study in {folder} has {study._manifest.source}: choose a new folder")
        if seed is not None and study._manifest.canary != canary_of(seed):
            raise StudyError(f"the study in {folder} was made with another seed: choose a new folder")
        if not set(added_families_note(families)) <= set(study._manifest.notes):
            raise StudyError(f"the study in {folder} was made with other families: choose a new folder")
    return Study(folder, key=key)


def runs_to_collect(study: Study, subjects: Sequence[str]) -> list[str]:
    refuse_if_unsealed(study._store, "collect")
    runs = study._registered_runs()
    if not runs:
        raise StudyError("no run is registered: name one with `counterplay study register DIR --subject ...`")
    wanted = {redact(subject) for subject in subjects}
    if unknown := wanted - {run.subject for run in runs}:
        raise StudyError(f"{min(unknown)} is not registered: add it with `counterplay study register`")
    return [run.name for run in runs if run.subject in wanted or not wanted]


def unseal_if_ready(study: Study, asked_for: Sequence[str], *, provisional: bool) -> str | None:
    """Leave the study unsealed, or say what stands in the way."""
    store = study._store
    if store.events("unseal"):
        return None
    waiting = [name for name in asked_for if closing_time(store, study.registered_run(name)) is None]
    closed = closed_confirmatory_runs(study)
    if unfinished := [run.name for run in unfinished_runs(study)] or waiting:
        return f"{', '.join(unfinished)} must be finished first."
    if len(closed) < 2 and not provisional:
        return (
            "only one run has closed, and unsealing ends collection for good. "
            "Add a second --subject, or pass --provisional."
        )
    unseal(study, provisional=provisional)
    return None


def score_arabic_set(
    folder: Path, file: Path | None, fields: Mapping[str, str], subject: str, **options: Any
) -> tuple[Outcome, dict[str, Any]]:
    """In a registered study, a user's items also become a corpus for the contamination gate."""
    items = load_items(file or EXAMPLE, fields)
    name = file.name if file else "model-written examples"
    if (folder / MANIFEST).exists():
        with Study(folder) as study:
            refuse_if_unsealed(study._store, "collect replies to the Arabic set")
            if file and study._store.events("registration"):
                texts = [text for item in items for text in (item.prompt, *item.references)]
                check_corpus(study, name, texts, None, options["listener"])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise FileError(f"cannot make the folder {folder}: {error.strerror}") from error
    return run_items(folder, name, items, subject, **options)
