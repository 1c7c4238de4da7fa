"""The hashes of a study's files, and finding out which were edited after registration."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from counterplay._support.files import read_text
from counterplay.errors import CounterplayError, FileError
from counterplay.study import folder as files
from counterplay.study.folder import Study
from counterplay.study.prompts import FRAMES, question_calls, step_calls
from counterplay.study.runs import Run
from counterplay.study.store import sha256
from counterplay.study.wording import TEMPLATES

REGISTRATION_VERSION = 2

# Version 1 of a registration also hashed the text of the code.
_OF_THE_CODE = ("analysis code", "parser", "dependency versions")
_SOURCES_OF_PROMPTS = ("templates", "manifest", "environments")


def current_hashes(study: Study, version: int) -> dict[str, str]:
    folder = study.folder
    templates = [
        folder / files.PROMPTS / w / f"{frame}.txt" for w in study._manifest.wordings for frame in FRAMES
    ]
    if version == 1:
        # So these files must stay as they are: a new wording of the evidence needs a new name.
        templates += [TEMPLATES / wording / "evidence.toml" for wording in ("arabic", "neutral")]
    return {
        "thresholds": _hash_files([folder / files.THRESHOLDS]),
        "templates": _hash_files(templates),
        "prompts": _hash_prompts(study),
        "manifest": _hash_files([folder / files.MANIFEST]),
        "environments": _hash_files([folder / files.ENVIRONMENTS]),
        "equivalence report": _hash_files([folder / files.EQUIVALENCE]),
        "ciphertext": _hash_files([folder / files.SEALED]),
    }


def registration_of(study: Study) -> dict[str, Any]:
    for event in study._store.events("registration"):
        if (version := event.body["version"]) > REGISTRATION_VERSION:
            raise FileError(
                f"{study.folder}: format version {version} is not one that this Counterplay can read"
            )
        return event.body
    raise FileError(f"the log in {study._store.path} was edited: it has no registration")


def registered_hashes(registration: Mapping[str, Any]) -> dict[str, str]:
    return {part: digest for part, digest in registration["hashes"].items() if part not in _OF_THE_CODE}


class Changes(NamedTuple):
    """`edited` names parts. With `new_prompts`, the code makes other prompts of the same files."""

    edited: list[str]
    new_prompts: bool


def changes(study: Study, runs: Iterable[Run]) -> Changes:
    store, registration = study._store, registration_of(study)
    current = current_hashes(study, registration["version"])
    changed = [
        part for part, digest in registered_hashes(registration).items() if current.get(part) != digest
    ]
    if new_prompts := "prompts" in changed and set(changed).isdisjoint(_SOURCES_OF_PROMPTS):
        changed.remove("prompts")
    if _hash_files([study.folder / files.REGISTRATION]) != sha256(registration_text(registration).strip()):
        changed.append("registration")
    if not store.log_is_intact():
        changed.append("log")
    changed += [f"replies of {run.name}" for run in runs if not store.replies_are_intact(run.name)]
    return Changes(changed, new_prompts)


def registration_text(registration: object) -> str:
    return json.dumps(registration, indent=1, sort_keys=True) + "\n"


def _hash_files(paths: Iterable[Path]) -> str:
    """Line ends and byte-order marks are left out: copying between systems is not tampering."""
    try:
        return sha256("\0".join(read_text(path).strip() for path in paths))
    except FileError:
        return "unreadable"


def _hash_prompts(study: Study) -> str:
    """Every prompt that does not depend on a subject's choices."""
    digest = hashlib.sha256()
    try:
        for wording in study._manifest.wordings:
            prompts = study._prompts(wording)
            for environment in study._environments:
                for call in (*step_calls(environment)[:1], *question_calls(environment)):
                    digest.update(prompts.prompt(environment, call).encode())
    except (CounterplayError, KeyError):
        return "unreadable"
    return digest.hexdigest()
