"""Whether the study's code still does what it did at registration, and whether a change matters."""

import json
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from typing import Any

from counterplay._support.files import read_text
from counterplay.study.folder import Study
from counterplay.study.integrity import Changes, registration_of
from counterplay.study.probes import IRREGULAR_REPLIES, current_behaviour, is_irregular
from counterplay.study.runs import Transcript

# Version 1 registered the hash of its source. This holds what the code with that hash does on the probes.
_VERSION_1 = Path(__file__).with_name("behaviour_v1.json")
_UNKNOWN_CODE = "analysis code"


def dependency_versions() -> dict[str, str]:
    python = ".".join(platform.python_version_tuple()[:2])
    return {"python": python, **{name: metadata.version(name) for name in ("numpy", "pydantic", "scipy")}}


def registered_behaviour(registration: Mapping[str, Any]) -> dict[str, str]:
    if registration["version"] > 1:
        return registration["behaviour"]
    source = registration["hashes"][_UNKNOWN_CODE]
    return json.loads(read_text(_VERSION_1)).get(source, {_UNKNOWN_CODE: source})


def changed_parts(study: Study, found: Changes) -> list[str]:
    current = current_behaviour()
    registered = registered_behaviour(registration_of(study))
    changed = [part for part, digest in registered.items() if current.get(part) != digest]
    return changed + ["prompts"] * found.new_prompts


def log_behaviour(study: Study, found: Changes) -> list[str]:
    """Note what has changed before replies are collected under it, since it may change back."""
    changed = changed_parts(study, found)
    if not set(changed) <= set(_logged_parts(study)):
        study._store.log("behaviour", {"changed": changed, "dependencies": dependency_versions()})
    return list(map(describe, changed))


def describe(part: str) -> str:
    if part == _UNKNOWN_CODE:
        return "the code has changed, and what it did then is not known, since it was no release"
    return f"the {part} changed"


def behaviour_changes(
    study: Study, found: Changes, transcripts: Sequence[Transcript]
) -> list[dict[str, Any]]:
    """Each changed part. It `matters` unless it can be shown to touch none of these runs' replies."""
    changes = []
    for part in dict.fromkeys([*_logged_parts(study), *changed_parts(study, found)]):
        detail, matters = f"Since registration, {describe(part)}.", True
        if part == IRREGULAR_REPLIES:
            rows = (row for each in transcripts for row in each.counted.values() if row.kind != "canary")
            irregular = sum(is_irregular(row.text) for row in rows)
            matters = irregular > 0
            count = f"has {irregular:,}" if matters else "has none, so its figures are as registered"
            detail += " Such a reply strays from the form asked for, as a confidence of 0.9 does."
            detail += f" This study {count}."
        changes.append({"part": part, "detail": detail, "matters": matters})
    return changes


def _logged_parts(study: Study) -> list[str]:
    return [part for event in study._store.events("behaviour") for part in event.body["changed"]]
