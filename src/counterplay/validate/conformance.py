"""Checking a GVGAI checkout against digests of the reference engine's own episodes."""

import hashlib
import json
import lzma
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from counterplay import vgdl
from counterplay._support.files import read_text
from counterplay._support.progress import Progress
from counterplay.engine.actions import decode_actions
from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.errors import FileError, PlayError
from counterplay.model import Model, compile
from counterplay.vgdl import limits

DIGESTS = "digests.jsonl.xz"
_FOLDERS = (".", "examples", "games", "gvgai/games", "..")
_DECIMALS = 6

Row = Sequence[Any]
"""A sprite's id, type, x, y, orientation (two reals), speed, health and resources."""


@dataclass
class Agreement:
    """How the episodes of one game came out."""

    game: str
    agree: int = 0
    differ: int = 0
    skipped: int = 0
    """Episodes whose game or level is missing, or is not the file that was recorded."""
    ticks: int = 0


def _rounded(row: Row) -> list[Any]:
    return [*row[:4], *(round(real, _DECIMALS) + 0.0 for real in row[4:7]), row[7], sorted(row[8].items())]


class StateHash:
    """A hash of an episode's states, fed with what changes in each tick. Reals count to six decimals."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()
        self._rows: dict[int, Row] = {}

    def add(self, rows: Iterable[Row], gone: Iterable[int], summary: Sequence[Any]) -> None:
        """`rows` may hold sprites that have not changed. The summary is scores, outcomes, ended and draws."""
        changed = sorted(row for row in map(_rounded, rows) if self._rows.get(row[0]) != row)
        self._rows.update((row[0], row) for row in changed)
        self._hash.update(json.dumps([changed, sorted(gone), summary]).encode())

    def hex(self) -> str:
        return self._hash.hexdigest()[:32]


def file_hash(path: Path) -> str:
    """The same for any line ends, which git may change on checkout."""
    return hashlib.sha256(read_text(path, max_bytes=limits.MAX_LEVEL_SIZE).encode()).hexdigest()[:32]


def hash_states(states: Iterable[State]) -> str:
    digest = StateHash()
    before: dict[int, Sprite] = {}
    for state in states:
        now = {sprite.id: sprite for sprite in state.sprites}
        fresh = [sprite for number, sprite in now.items() if before.get(number) is not sprite]
        rows = [(s.id, s.type, s.x, s.y, *s.orientation, s.speed, s.health, s.resources) for s in fresh]
        digest.add(rows, before.keys() - now.keys(), (state.scores, state.outcomes, state.ended, state.draws))
        before = now
    return digest.hex()


def _shipped() -> dict[str, list[Mapping[str, Any]]]:
    by_game: dict[str, list[Mapping[str, Any]]] = {}
    for line in lzma.decompress((resources.files(__package__) / DIGESTS).read_bytes()).splitlines():
        episode = json.loads(line)
        by_game.setdefault(episode["game"], []).append(episode)
    return by_game


def conform(folder: Path, only: Sequence[str], report: Progress) -> Iterator[Agreement]:
    """Replay every recorded game that is in `folder`, or those named in `only`."""
    if not folder.is_dir():
        raise FileError(f"{folder} is not a folder: give the root of a GVGAI checkout")
    shipped = _shipped()
    root = max(
        (folder / each for each in _FOLDERS),
        key=lambda each: sum((each / game).is_file() for game in shipped),
    )
    present = [game for game in shipped if (root / game).is_file()]
    if not present:
        raise FileError(f"{folder} has none of the recorded games, such as examples/gridphysics/aliens.txt")
    names = {game: (Path(game).stem, game.removesuffix(".txt")) for game in present}
    if unknown := [name for name in only if not any(name in each for each in names.values())]:
        raise FileError(f"{folder} has no recorded game named {unknown[0]}")
    chosen = [game for game in present if not only or set(only) & set(names[game])]
    for done, game in enumerate(chosen):
        report(done, len(chosen))
        with warnings.catch_warnings(action="ignore", category=vgdl.VgdlWarning):
            agreement = _check(root, game, shipped[game])
        yield agreement


def _is_recorded(path: Path, digest: str) -> bool:
    try:
        return file_hash(path) == digest
    except FileError:
        return False


def _check(root: Path, game: str, episodes: Sequence[Mapping[str, Any]]) -> Agreement:
    result = Agreement(game.removesuffix(".txt"))
    rules = (
        compile(root / game, lenient=True) if _is_recorded(root / game, episodes[0]["game_hash"]) else None
    )
    for episode in episodes:
        if rules is None or not _is_recorded(root / episode["level"], episode["level_hash"]):
            result.skipped += 1
        elif _agrees(rules.with_level(root / episode["level"]), episode):
            result.agree += 1
            result.ticks += len(episode["actions"]) // rules.players
        else:
            result.differ += 1
    return result


def _agrees(model: Model, episode: Mapping[str, Any]) -> bool:
    actions = decode_actions(bytes(map(int, episode["actions"])), model.players)
    try:
        return hash_states(model.run(actions, episode["seed"], "gvgai").states) == episode["states"]
    except PlayError:
        return False
