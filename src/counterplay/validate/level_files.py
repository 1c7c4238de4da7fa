"""Finding and reading the level files that a user names."""

import glob
import os
import re
from collections.abc import Iterable
from pathlib import Path

from counterplay._support.files import read_text
from counterplay.errors import CounterplayError, FileError, LimitError
from counterplay.vgdl import resolve_level
from counterplay.vgdl.limits import MAX_LEVEL_SIZE

_NOT_LEVELS = (".csv", ".json", ".jsonl", ".md", ".png", ".py", ".svg")


def level_texts(arguments: Iterable[str], game: Path) -> dict[str, str | CounterplayError]:
    """By name, the text of each file, numbered level, or file in a folder or glob; or why there is none."""
    texts: dict[str, str | CounterplayError] = {}
    for argument in arguments:
        try:
            paths = _paths(argument, game)
        except FileError as error:
            texts[_printable(argument)], paths = error, []
        for path in paths:
            try:
                texts[_printable(path)] = read_text(path, max_bytes=MAX_LEVEL_SIZE)
            except (FileError, LimitError) as error:
                texts[_printable(path)] = type(error)(_printable(error))
    return texts


def _printable(name: object) -> str:
    """A file's name need not be UTF-8, but the results are."""
    return str(name).encode(errors="backslashreplace").decode()


def _paths(argument: str, game: Path) -> list[Path]:
    # Unlike Path's, these tests do not raise on an over-long name.
    exists, is_folder = os.path.exists(argument), os.path.isdir(argument)  # noqa: PTH110, PTH112
    if is_folder:
        names = glob.glob(f"{glob.escape(argument)}/*")  # noqa: PTH207 - it skips hidden files
        names = [each for each in names if not each.lower().endswith(_NOT_LEVELS)]
    elif glob.has_magic(argument) and not exists:
        names = glob.glob(argument, recursive=True)  # noqa: PTH207 - the pattern may be absolute
    else:
        return [resolve_level(argument, game)]
    paths = [Path(each) for each in sorted(names, key=_natural)]
    paths = [
        each for each in paths if (each.is_file() or not each.exists()) and each.resolve() != game.resolve()
    ]
    if not paths:
        raise FileError(
            f"there are no level files in {argument}" if is_folder else f"no file matches {argument}"
        )
    return paths


def _natural(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
