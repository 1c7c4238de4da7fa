"""A run on disk: a header line, then one line for each step, then one for the ending."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from counterplay.agent.run import Step
from counterplay.agent.settings import AgentError
from counterplay.errors import FileError
from counterplay.memory._journal import Journal

_FORMAT = {"format": "counterplay-run", "version": 1}


@dataclass(frozen=True)
class Ending:
    """The calls made after the last action, and what came of them."""

    calls: int
    prompt_tokens: int
    reply_tokens: int
    measures: dict[str, Any]
    lessons: str


class RunLog:
    """Without a `folder`, nothing is written. A log that is there already must have the same `header`."""

    def __init__(self, folder: Path | None, header: Mapping[str, Any]) -> None:
        self.steps: list[Step] = []
        self.ending: Ending | None = None
        self.memory_path = folder and folder / "memory.db"
        path = folder and folder / "run.jsonl"
        if path and self.memory_path and self.memory_path.exists() and not path.exists():
            raise AgentError(f"{self.memory_path} belongs to no logged run: choose another folder")
        self._journal = Journal(path, {**_FORMAT, **header})
        try:
            for entry in self._journal.entries:
                self.ending = Ending(**entry["ending"]) if "ending" in entry else None
                self.steps += [] if self.ending else [Step(**entry)]
        except TypeError as error:
            raise FileError(f"{path} has a damaged step: {error}") from error

    def add(self, step: Step) -> None:
        self.steps.append(step)
        self.ending = None
        self._journal.add(asdict(step))

    def end(self, ending: Ending) -> None:
        self.ending = ending
        self._journal.add({"ending": asdict(ending)})
