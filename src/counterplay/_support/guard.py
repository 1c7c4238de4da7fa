"""While a command runs, none of its outputs may be one of its inputs, or another of its outputs.

`files` reports every read and write here, so a file that a command finds by itself, such as a level by its
number, is guarded like one that the user named.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from counterplay.errors import CounterplayError


class OverwriteError(CounterplayError):
    """It is no FileError, so that code which goes on past an unreadable file does not go on past this."""


def _identity(path: Path) -> object:
    """The same for every link to a file, and for every spelling of a path that has no file yet."""
    try:
        found = path.stat()
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return found.st_dev, found.st_ino


class _Guard:
    def __init__(self, inputs: Iterable[Path], outputs: Iterable[Path], own: Iterable[Path]) -> None:
        self._inputs = {_identity(path): path for path in inputs}
        self._own = [Path(os.path.realpath(path)) for path in own]
        self._outputs: dict[object, Path] = {}
        for path in outputs:
            self.writing(path)
            if _identity(path) in self._outputs:
                raise OverwriteError(f"{path} is also another of the outputs: give each a file of its own")
            self._outputs[_identity(path)] = path

    def reading(self, path: Path) -> None:
        if output := self._outputs.get(_identity(path)):
            raise _refusal(output, path)
        if not any(map(Path(os.path.realpath(path)).is_relative_to, self._own)):
            self._inputs[_identity(path)] = path

    def writing(self, path: Path) -> None:
        if source := self._inputs.get(_identity(path)):
            raise _refusal(path, source)


def _refusal(output: Path, source: Path) -> OverwriteError:
    alias = "" if output == source else f" (as {source})"
    return OverwriteError(f"{output} is an input of this command{alias}: choose another name for the output")


_guards: list[_Guard] = []


@contextmanager
def guarding(inputs: Iterable[Path], outputs: Iterable[Path], own: Iterable[Path]) -> Iterator[None]:
    """`own` are the logs and folders that a command may read and then write, as when it resumes."""
    _guards.append(_Guard(inputs, outputs, own))
    try:
        yield
    finally:
        _guards.pop()


def before_reading(path: Path) -> None:
    for guard in _guards:
        guard.reading(path)


def before_writing(path: Path) -> None:
    for guard in _guards:
        guard.writing(path)
