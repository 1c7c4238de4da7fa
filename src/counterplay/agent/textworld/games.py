"""From a game's name or file to a compiled story, kept in the user's cache."""

import hashlib
import json
import random
import re
import shutil
import tempfile
import textwrap
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import platformdirs

from counterplay._support.extras import require
from counterplay._support.files import StrPath, read_text, replacing
from counterplay._support.guard import before_reading
from counterplay.agent.settings import AgentError
from counterplay.errors import FileError

_DIFFICULTIES = ("", "-hard", "-hardest")
GENERATED_GAMES = tuple(task + suffix for task in ("hunt", "cook", "clean") for suffix in _DIFFICULTIES)

_LARGEST_DEFINITION = 20_000_000
_STORY_HEADER_BYTES = 64


def story_file(game: StrPath) -> Path:
    """The `.z8` file of `game`, with its `.json` definition beside it."""
    textworld = require("textworld", "textworld")
    named = re.fullmatch(r"([a-z-]+)(?::(\d+))?", str(game))
    if named and named[1] in GENERATED_GAMES and not Path(game).is_file():
        seed = int(named[2] or 0)
        sources = "".join(map(read_text, sorted(Path(__file__).with_name("generators").glob("*.py"))))
        return _compiled(f"{named[1]} {seed} {sources}", str(game), lambda: _generate(named[1], seed))
    path = Path(game)
    if path.suffix.lower() == ".json":
        text = read_text(path, max_bytes=_LARGEST_DEFINITION)
        return _compiled(text, str(path), lambda: textworld.Game.deserialize(json.loads(text)))
    if path.suffix != ".z8":
        raise AgentError(
            f"{str(game)!r} is not a game: name a .z8 or .json file, or one of {', '.join(GENERATED_GAMES)}, "
            "with an optional seed as in hunt-hard:3"
        )
    _check_story(path)
    return path


def save_game(game: StrPath, path: StrPath) -> None:
    """Write `game` as a `.json` definition, or as a `.z8` story with that definition beside it."""
    target = Path(path)
    if target.suffix not in (".json", ".z8"):
        raise FileError(f"cannot write {target}: a game is saved as .json or .z8")
    story = story_file(game)
    for suffix in dict.fromkeys((".json", target.suffix)):
        with replacing(target.with_suffix(suffix)) as temporary:
            shutil.copyfile(story.with_suffix(suffix), temporary)


def _check_story(path: Path) -> None:
    """The interpreter ends the whole process on a file that is not a whole story."""
    before_reading(path.with_suffix(".json"))
    try:
        with path.open("rb") as file:
            header = file.read(_STORY_HEADER_BYTES)
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from error
    # Z-machine standard, section 11: the version is byte 0, and the length, in eights, is at 0x1A.
    length = int.from_bytes(header[0x1A:0x1C]) * 8
    if header[:1] != b"\x08" or not _STORY_HEADER_BYTES <= length <= path.stat().st_size:
        raise FileError(f"{path} is not a whole version 8 Z-machine story")
    if not path.with_suffix(".json").is_file():
        raise FileError(f"{path} needs the {path.with_suffix('.json').name} that TextWorld wrote beside it")


def _generate(name: str, seed: int) -> Any:
    from counterplay.agent.textworld.generators import GENERATORS

    task, dash, difficulty = name.partition("-")
    return GENERATORS[task](_DIFFICULTIES.index(dash + difficulty), random.Random(f"{name}:{seed}"))


def _compiled(source: str, label: str, build: Callable[[], Any]) -> Path:
    textworld = require("textworld", "textworld")
    digest = hashlib.sha256(f"{textworld.__version__} {source}".encode()).hexdigest()[:24]
    story = platformdirs.user_cache_path("counterplay") / "textworld" / f"{digest}.z8"
    if story.is_file() and story.with_suffix(".json").is_file():
        return story
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        options = textworld.GameOptions()
        options.path = str(Path(folder, "game.z8"))
        try:
            textworld.generator.compile_game(build(), options)
        except Exception as error:  # TextWorld lets whatever a bad definition causes escape
            raise FileError(f"{label} is not a game that TextWorld can compile ({_cause(error)})") from error
        for suffix in (".json", ".z8"):
            with replacing(story.with_suffix(suffix)) as temporary:
                shutil.copyfile(Path(options.path).with_suffix(suffix), temporary)
    return story


def _cause(error: Exception) -> str:
    """Inform's report opens with a long banner, and marks each problem with an arrow."""
    problem = re.search(r">-->(.*(?:\n +\S.*)*)", str(error))
    return textwrap.shorten(problem[1] if problem else f"{type(error).__name__}: {error}", 400)
