"""The hashes that registration freezes, and finding out what has changed since."""

import hashlib
import json
import platform
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from counterplay._support.files import read_text
from counterplay.errors import CounterplayError, FileError
from counterplay.study import folder as files
from counterplay.study.documents import canonical
from counterplay.study.folder import Study
from counterplay.study.prompts import FRAMES, question_calls, step_calls
from counterplay.study.runs import Run
from counterplay.study.store import sha256
from counterplay.study.wording import TEMPLATES

# A change in one of these makes an analysis exploratory, though the data may be sound.
ANALYSIS_PARTS = ("analysis code", "parser", "dependency versions")

_PACKAGE = Path(__file__).parent


def dependency_versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python, **{name: metadata.version(name) for name in ("numpy", "pydantic", "scipy")}}


def current_hashes(study: Study) -> dict[str, str]:
    folder = study.folder
    frames = [
        folder / files.PROMPTS / w / f"{frame}.txt" for w in study._manifest.wordings for frame in FRAMES
    ]
    return {
        "analysis code": _hash_files(sorted(_PACKAGE.rglob("*.py"))),
        "parser": _hash_files([_PACKAGE / "parser.py"]),
        "dependency versions": sha256(canonical(dependency_versions())),
        "thresholds": _hash_files([folder / files.THRESHOLDS]),
        "templates": _hash_files([*frames, *sorted(TEMPLATES.glob("*/evidence.toml"))]),
        "prompts": _hash_prompts(study),
        "manifest": _hash_files([folder / files.MANIFEST]),
        "environments": _hash_files([folder / files.ENVIRONMENTS]),
        "equivalence report": _hash_files([folder / files.EQUIVALENCE]),
        "ciphertext": _hash_files([folder / files.SEALED]),
    }


def changes(study: Study, runs: Iterable[Run]) -> list[str]:
    """The names of the parts that no longer match their hashes."""
    store = study._store
    registrations = store.events("registration")
    if not registrations:
        raise FileError(f"the log in {store.path} was edited: it has no registration")
    registration = registrations[0].body
    current = current_hashes(study)
    changed = [part for part, digest in registration["hashes"].items() if current.get(part) != digest]
    if _hash_files([study.folder / files.REGISTRATION]) != sha256(registration_text(registration).strip()):
        changed.append("registration")
    if not store.log_is_intact():
        changed.append("log")
    return changed + [f"replies of {run.name}" for run in runs if not store.replies_are_intact(run.name)]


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
