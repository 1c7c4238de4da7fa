"""A study's folder and the files in it."""

import functools
from collections.abc import Iterable
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, Self

from counterplay._support.files import StrPath, read_text, write_text
from counterplay.study import keys
from counterplay.study.dataset import Dataset, Environment, Equivalence, Truth
from counterplay.study.documents import Record, parse
from counterplay.study.errors import StudyError
from counterplay.study.prompts import FRAMES, Prompts
from counterplay.study.runs import Run, all_runs
from counterplay.study.store import FILE_NAME, Store, sha256
from counterplay.study.thresholds import Thresholds
from counterplay.study.wording import TEMPLATES, WORDINGS

MANIFEST = "study.json"
ENVIRONMENTS = "environments.json"
EQUIVALENCE = "equivalence.json"
DEVELOPMENT = "development.json"
SEALED = "labels.sealed"
THRESHOLDS = "thresholds.json"
PROMPTS = "prompts"
REGISTRATION = "registration.json"

_UNFINISHED = ".generating"


class _DataFile(Record):
    version: Literal[1] = 1
    canary: str


class Manifest(_DataFile):
    source: str
    exploratory: bool
    notes: list[str]
    wordings: list[str]
    key_fingerprint: str
    earlier_attempts: list[dict[str, Any]]


class _Environments(_DataFile):
    environments: list[Environment]


class _Equivalences(Record):
    version: Literal[1, 2] = 2
    canary: str
    pairs: list[Equivalence]


class _Truths(_DataFile):
    truths: dict[str, Truth]
    entropy: str = ""


def canary_of(entropy: int) -> str:
    return sha256(f"canary {entropy}")[:32]


class Study:
    """An existing study. `key` is the file of its secret, if that is not in the usual place."""

    def __init__(self, folder: StrPath, *, key: StrPath | None = None) -> None:
        self.folder = Path(folder)
        if not (self.folder / MANIFEST).is_file():
            raise StudyError(
                f"there is no study in {self.folder}: make one with `counterplay study generate`"
            )
        self._manifest = parse(Manifest, self._read(MANIFEST), self.folder / MANIFEST)
        self.key_file = Path(key) if key else keys.default_path(self._manifest.key_fingerprint)
        self._store = Store(self.folder)

    @classmethod
    def create(
        cls, folder: StrPath, dataset: Dataset, *, key: StrPath | None = None, after: Iterable[StrPath] = ()
    ) -> Self:
        """Write `dataset` with its labels sealed. `after` names the folders of earlier attempts."""
        folder = Path(folder)
        canary = canary_of(dataset.entropy)
        secret = keys.new_key()
        manifest = Manifest(
            canary=canary,
            source=dataset.source,
            exploratory=dataset.exploratory,
            notes=dataset.notes,
            wordings=[name for name in WORDINGS if all(name in each.texts for each in dataset.environments)],
            key_fingerprint=keys.fingerprint(secret),
            earlier_attempts=_earlier_attempts(after, canary),
        )
        development = {each.id: dataset.truths[each.id] for each in dataset.environments if each.development}
        sealed = _Truths(canary=canary, truths=dataset.truths, entropy=str(dataset.entropy))
        files = {
            ENVIRONMENTS: _Environments(canary=canary, environments=dataset.environments).model_dump_json(),
            EQUIVALENCE: _Equivalences(canary=canary, pairs=dataset.equivalence).model_dump_json(indent=1),
            DEVELOPMENT: _Truths(canary=canary, truths=development).model_dump_json(),
            SEALED: keys.encrypt(secret, sealed.model_dump_json()),
            THRESHOLDS: Thresholds().model_dump_json(indent=1),
            **{
                f"{PROMPTS}/{wording}/{frame}.txt": read_text(TEMPLATES / wording / f"{frame}.txt").strip()
                for wording in manifest.wordings
                for frame in FRAMES
            },
            # Last, because it is what makes the folder a study.
            MANIFEST: manifest.model_dump_json(indent=1),
        }
        taken = [name for name in (MANIFEST, *files, FILE_NAME) if (folder / name).exists()]
        if taken and (taken[0] == MANIFEST or not (folder / _UNFINISHED).exists()):
            raise StudyError(f"{folder} already holds {taken[0]}: choose a new folder")
        keys.write_key(Path(key) if key else keys.default_path(manifest.key_fingerprint), secret, folder)
        write_text(folder / _UNFINISHED, "")
        for name, text in files.items():
            write_text(folder / name, f"{text}\n")
        (folder / _UNFINISHED).unlink()
        return cls(folder, key=key)

    def close(self) -> None:
        """Close the store. Leaving a `with` block does so too."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def _read(self, name: str) -> str:
        return read_text(self.folder / name)

    @functools.cached_property
    def _environments(self) -> list[Environment]:
        return parse(_Environments, self._read(ENVIRONMENTS), self.folder / ENVIRONMENTS).environments

    def _groups(self, *, development: bool = False) -> dict[str, list[Environment]]:
        groups: dict[str, list[Environment]] = {}
        for environment in self._environments:
            if environment.development == development:
                groups.setdefault(environment.group, []).append(environment)
        return groups

    def _equivalence(self) -> list[Equivalence]:
        return parse(_Equivalences, self._read(EQUIVALENCE), self.folder / EQUIVALENCE).pairs

    def _development_truths(self) -> dict[str, Truth]:
        return parse(_Truths, self._read(DEVELOPMENT), self.folder / DEVELOPMENT).truths

    def _key(self) -> str:
        return keys.read_key(self.key_file, self._manifest.key_fingerprint)

    def _decrypt(self, key: str) -> dict[str, Truth]:
        return parse(_Truths, keys.decrypt(key, self.folder / SEALED), self.folder / SEALED).truths

    def _prompts(self, wording: str) -> Prompts:
        return Prompts.read(self.folder / PROMPTS / wording)

    def _thresholds(self) -> Thresholds:
        """Once registered, the log's copy: editing the file then only fails a gate."""
        for event in self._store.events("registration"):
            return Thresholds.model_validate(event.body["thresholds"])
        return parse(Thresholds, self._read(THRESHOLDS), self.folder / THRESHOLDS)

    def _registered_runs(self) -> list[Run]:
        return [run for run in all_runs(self._store) if run.registered]

    def registered_run(self, name: str) -> Run:
        """The registration of one run: its subject, wording and settings."""
        runs = {run.name: run for run in self._registered_runs()}
        if name not in runs:
            raise StudyError(
                f"there is no run {name!r}; the registered runs are: {', '.join(runs) or 'none'}"
            )
        return runs[name]


def refuse_if_unsealed(store: Store, action: str) -> None:
    if store.events("unseal"):
        raise StudyError(f"cannot {action}: the study was unsealed, which ends collection for good")


def _earlier_attempts(folders: Iterable[StrPath], canary: str) -> list[dict[str, Any]]:
    attempts: list[dict[str, Any]] = []
    for folder in folders:
        with Study(folder) as earlier:
            if earlier._manifest.canary == canary:
                raise StudyError(f"a new attempt needs fresh data, and {folder} has the same seed")
            registrations, analyses = earlier._store.events("registration"), earlier._store.events("analysis")
            this = {
                "name": earlier.folder.resolve().name,
                "registration": registrations[0].digest if registrations else None,
                "verdict": analyses[0].body["study_verdict"] if analyses else "not analysed",
            }
            attempts += [each for each in (*earlier._manifest.earlier_attempts, this) if each not in attempts]
    return attempts
