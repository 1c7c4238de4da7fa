"""Reading reconstructions from files, folders and JSON Lines."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from counterplay import vgdl
from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError, LimitError
from counterplay.vgdl.limits import MAX_GAME_SIZE

MAX_COLLECTION_SIZE = 200_000_000
_LEVEL = re.compile(r"_lvl[0-9]+$")
_GAME_SUFFIXES = (".txt", ".vgdl", ".md")
_COLLECTION_SUFFIXES = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Candidate:
    """One attempt at a game."""

    name: str
    text: str
    target: str = ""
    """The name of the game that was meant, if the source says."""
    problem: str = ""
    """Why the text could not be read."""


def read_candidates(paths: Iterable[StrPath], *, field: str = "game") -> list[Candidate]:
    """Each game file, each in a folder, and the `field` of each line of a JSON Lines file.

    One that cannot be read is kept, with its `problem`. A path that does not exist is an error.
    """
    return [candidate for path in paths for candidate in _read(Path(path), field)]


def _read(path: Path, field: str) -> Iterator[Candidate]:
    if path.is_dir():
        files = [
            each
            for each in sorted(path.iterdir())
            if each.suffix.lower() in _GAME_SUFFIXES + _COLLECTION_SUFFIXES[:2] and each.is_file()
            if not each.name.startswith(".") and not _LEVEL.search(each.stem)
        ]
        if not files:
            raise FileError(
                f"{path} holds no game: no file there ends in {', '.join(_GAME_SUFFIXES)} or .jsonl"
            )
        for file in files:
            yield from _read(file, field)
    elif path.suffix.lower() in _COLLECTION_SUFFIXES:
        yield from _collection(path, field)
    else:
        file = vgdl.resolve_game(path)
        try:
            yield Candidate(str(path), read_text(file, max_bytes=MAX_GAME_SIZE))
        except (FileError, LimitError) as error:
            if not file.exists():
                raise
            yield Candidate(str(path), "", problem=str(error))


def _collection(path: Path, field: str) -> list[Candidate]:
    candidates = []
    for number, record in _records(read_text(path, max_bytes=MAX_COLLECTION_SIZE)):
        place = f"{path}:{number}"
        if not isinstance(record, dict):
            reason = f"is not JSON ({record})" if isinstance(record, ValueError) else "is not a JSON object"
            candidates.append(Candidate(place, "", problem=f"{place} {reason}"))
            continue
        name, target = str(record.get("name") or record.get("id") or place), str(record.get("target") or "")
        text, problem = record.get(field), ""
        if not isinstance(text, str):
            text, problem = "", f"{place} has no text under {field!r}; its keys are {', '.join(record)}"
        # JSON can carry half a surrogate pair, which cannot be written out again.
        whole = (each.encode(errors="replace").decode() for each in (name, text, target, problem))
        candidates.append(Candidate(*whole))
    if all(each.problem for each in candidates):
        raise FileError(candidates[0].problem if candidates else f"{path} is empty")
    return candidates


def _records(text: str) -> list[tuple[int, object]]:
    """Each line's value or error, by line; or the entries of a file that is one JSON document."""

    def parsed(part: str) -> object:
        try:
            return json.loads(part)
        except (ValueError, RecursionError) as error:
            return ValueError(getattr(error, "msg", error))

    whole = parsed(text)
    if isinstance(whole, list | dict):
        return list(enumerate(whole if isinstance(whole, list) else [whole], 1))
    return [(number, parsed(line)) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
