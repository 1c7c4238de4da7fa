"""Reading recorded episodes as frames. Nothing is read of a trace but what a player would see."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from counterplay._support.files import StrPath
from counterplay.errors import FileError
from counterplay.inference.abduction.traces import trace_lines
from counterplay.learn.frames import PlainFrame


@dataclass
class Recording:
    """One episode. `actions[t]` leads from `frames[t]` to the next."""

    frames: list[PlainFrame] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    available: list[str] = field(default_factory=list)
    """The actions that the player had, if that is known."""
    dialect: str = "gvgai"
    origin: str = ""
    """Where it starts, for an error's message."""


def read_recordings(path: StrPath) -> Iterator[Recording]:
    """Each episode of a trace, which may be compressed with xz."""
    recording, header, sprites = Recording(), dict[str, Any](), dict[int, Any]()
    for number, line in trace_lines(path):
        try:
            if "t" not in line:
                yield from [recording] if recording.frames else ()
                header = {key: line[key] for key in ("block_size", "width", "height")}
                available = list(line.get("actions_available", [[]])[0])
                dialect = str(line.get("dialect", "gvgai"))
                recording, sprites = Recording([], [], available, dialect, f"{path}:{number}"), {}
                continue
            if not header:
                raise ValueError("an episode starts with a header")
            if line["t"] != len(recording.frames):
                raise ValueError(f"t is {line['t']!r}, where {len(recording.frames)} comes next")
            sprites.update((row[0], row) for row in line["set"])
            for gone in line["del"]:
                sprites.pop(gone, None)
            recording.actions += [line["actions"][0]] if recording.frames else []
            state = {key: line[key] for key in ("t", "score", "winner", "ended")}
            recording.frames.append(header | state | {"sprites": list(sprites.values())})
        except (KeyError, TypeError, ValueError, IndexError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise FileError(f"{path}:{number}: this is not a line of a trace: {cause}") from None
    if not header:
        raise FileError(f"{path} holds no episode")
    yield from [recording] if recording.frames else ()
