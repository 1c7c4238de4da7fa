"""Files to remember: a document, or a conversation in JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from counterplay._support.files import read_text
from counterplay.errors import FileError
from counterplay.memory.json_records import json_records
from counterplay.memory.memory import LONGEST_OBSERVATION, Memory
from counterplay.memory.names import as_given, storable

_LARGEST_FILE = 200_000_000


@dataclass(frozen=True)
class Turn:
    text: str
    speaker: str | None = None
    time: str | None = None


def read_turns(path: Path) -> list[Turn]:
    """A .json or .jsonl file has a turn in each record. Any other is one text."""
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        records = _unwrapped(json_records(path, max_bytes=_LARGEST_FILE))
        turns = [_turn(record, f"turn {number} of {path}") for number, record in enumerate(records, 1)]
    else:
        turns = [Turn(read_text(path, max_bytes=4 * LONGEST_OBSERVATION).strip())]
    if not (turns := [turn for turn in turns if turn.text]):
        raise FileError(f"{path} holds no text")
    return turns


def _unwrapped(records: Sequence[Any]) -> Iterator[Any]:
    for record in records:
        match record:
            case {"turns": list(turns)} | {"messages": list(turns)}:
                yield from turns
            case _:
                yield record


def _turn(record: Any, place: str) -> Turn:
    match record:
        case {"text": str(text)} | {"content": str(text)}:
            speaker = record.get("speaker") or record.get("name") or record.get("role")
            time = record.get("time") or record.get("timestamp")
            return Turn(storable(text).strip(), _label(speaker), _label(time))
        # A chat service's log: a message may be in parts, such as pictures, or be only a call of a tool.
        case {"content": list(parts)}:
            return _turn({**record, "content": "\n".join(filter(None, map(_text_of, parts)))}, place)
        case {"content": None, "role": str()}:
            return Turn("")
    raise FileError(f'{place} has no text: write {{"text": "...", "speaker": "...", "time": "..."}}')


def _text_of(part: object) -> str | None:
    match part:
        case str(text) | {"text": str(text)}:
            return text
    return None


def _label(value: object) -> str | None:
    return as_given(str(value or "")) or None


def already_stored(memory: Memory, turns: Sequence[Turn]) -> int:
    """How many of the first `turns` the memory ends with, as after an import that was stopped."""
    latest = [Turn(each.text, each.speaker, each.time) for each in memory.episodes(newest=len(turns))]
    starts = (start for start, turn in enumerate(latest) if turn == turns[0])
    return next((len(latest) - at for at in starts if latest[at:] == turns[: len(latest) - at]), 0)
