"""A run on disk: a header line, then one line for each step, then one for the ending."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from counterplay._support.files import read_text, write_text
from counterplay._support.logs import Journal
from counterplay.agent.run import Step
from counterplay.agent.settings import AgentError
from counterplay.errors import FileError

_FORMAT, _VERSION = "counterplay-run", 2


@dataclass(frozen=True)
class Ending:
    """The calls made after the last action, and what came of them."""

    calls: int
    prompt_tokens: int
    reply_tokens: int
    measures: dict[str, Any]
    lessons: str
    faults: list[str] = field(default_factory=list)


class RunLog:
    """Without a `folder`, nothing is written. A log that has a step must have the same `header`."""

    def __init__(self, folder: Path | None, header: Mapping[str, Any]) -> None:
        self.steps: list[Step] = []
        self.ending: Ending | None = None
        self.memory_path = folder and folder / "memory.db"
        self._path = path = folder and folder / "run.jsonl"
        if path and self.memory_path and self.memory_path.exists() and not path.exists():
            raise AgentError(f"{self.memory_path} belongs to no logged run: choose another folder")
        self._header = expected = {"format": _FORMAT, "version": _VERSION, **header}
        logged, has_steps = _logged_header(path)
        if path and logged and not has_steps and logged.get("version") in (1, _VERSION):
            # Nothing was played, so a wrong address or limit can still be put right.
            write_text(path, json.dumps(expected) + "\n")
            logged = expected
        if logged.get("version") == 1 or logged.get("first_version") == 1:
            # Version 1 always took the environment's exits.
            self._header |= {"first_version": 1, "list_exits": True}
        self._is_old = logged.get("version") == 1
        if self._is_old:
            expected = {key: value for key, value in self._header.items() if key in logged} | {"version": 1}
        self.list_exits: bool = self._header["list_exits"]
        self._journal = Journal(path, expected)
        try:
            for entry in self._journal.entries:
                self.ending = Ending(**entry["ending"]) if "ending" in entry else None
                self.steps += [] if self.ending else [Step(**entry)]
        except TypeError as error:
            raise FileError(f"{path} has a damaged step: {error}") from error

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.ending = None
        self._write(asdict(step))

    def end(self, ending: Ending) -> None:
        self.ending = ending
        self._write({"ending": asdict(ending)})

    def _write(self, entry: Mapping[str, Any]) -> None:
        if self._path and self._is_old:
            # From here on, the run is also held to what version 1 did not record.
            lines = [self._header, *self._journal.entries]
            write_text(self._path, "".join(json.dumps(line) + "\n" for line in lines))
            self._is_old = False
        self._journal.add(entry)


def _logged_header(path: Path | None) -> tuple[dict[str, Any], bool]:
    """The header of the run at `path`, and whether anything follows it. The journal reports damage."""
    first, _, rest = (read_text(path).strip() if path and path.exists() else "").partition("\n")
    try:
        header = json.loads(first)
    except ValueError:
        header = None
    is_run = isinstance(header, dict) and header.get("format") == _FORMAT
    return header if is_run else {}, bool(rest)
