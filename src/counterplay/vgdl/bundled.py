"""The games that come with Counterplay, and how a user's GAME and LEVEL become files."""

import glob
import os
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from counterplay._support.files import StrPath, is_file, read_text
from counterplay.errors import FileError

_FOLDER = Path(__file__).resolve().parents[1] / "games"
_LEVEL_MARK = "_lvl"


@dataclass(frozen=True)
class BundledGame:
    name: str
    description: str
    path: Path
    levels: tuple[Path, ...]


def bundled_games() -> list[BundledGame]:
    return [
        BundledGame(name, read_text(path).partition("\n")[0].lstrip("# "), path, levels_of(path))
        for name, path in _bundled_paths().items()
    ]


def levels_of(game: Path) -> tuple[Path, ...]:
    """The files `NAME_lvlN.txt` beside a game, in order of N."""
    prefix = game.stem + _LEVEL_MARK
    found = {path: path.stem.removeprefix(prefix) for path in game.parent.glob(f"{glob.escape(prefix)}*.txt")}
    return tuple(
        sorted((path for path in found if found[path].isdecimal()), key=lambda path: int(found[path]))
    )


def resolve_game(game: StrPath) -> Path:
    """The file of a game given by its path or bundled name. A file of that name comes first."""
    text, bundled = os.fspath(game), _bundled_paths()
    if is_file(text):
        return Path(text)
    if text in bundled:
        return bundled[text]
    if is_file(f"{text}.txt"):
        raise FileError(f"there is no file or bundled game named {text}: did you mean {text}.txt?")
    if text.isidentifier() and not os.path.isdir(text):  # noqa: PTH112
        close = get_close_matches(text.lower(), bundled, n=1)
        suggestion = f"did you mean {close[0]}?" if close else f"the bundled games are {', '.join(bundled)}"
        raise FileError(f"there is no file or bundled game named {text}: {suggestion}")
    return Path(text)


def resolve_level(level: StrPath | int, game: StrPath) -> Path:
    """The file of a level given by its path, or by its number among the levels of `game`."""
    text = str(level) if isinstance(level, int) else os.fspath(level)
    is_number = isinstance(level, int) or (text.isdecimal() and len(text) < 10 and not Path(text).is_file())
    if not is_number:
        return Path(text)
    path = resolve_game(game)
    levels = {int(found.stem.rpartition(_LEVEL_MARK)[2]): found for found in levels_of(path)}
    if int(text) in levels:
        return levels[int(text)]
    known = f"its levels are {', '.join(map(str, levels))}"
    reason = known if levels else f"there is no {path.stem}{_LEVEL_MARK}{text}.txt beside it"
    raise FileError(f"{os.fspath(game)} has no level {text}: {reason}")


def _bundled_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted(_FOLDER.glob("*.txt")) if _LEVEL_MARK not in path.stem}
