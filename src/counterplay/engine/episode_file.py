"""Episode files: one JSON document that holds everything needed to play an episode again."""

import base64
import json
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from counterplay import vgdl
from counterplay._support.files import StrPath, read_document, write_text
from counterplay.engine.actions import encode_actions
from counterplay.engine.conditioning import ROLLS
from counterplay.engine.resolution import bind, resolve, with_changes
from counterplay.engine.simulator import Simulator
from counterplay.engine.timeline import Setting, Timeline
from counterplay.errors import CounterplayError, FileError
from counterplay.ir.edits import Forcing
from counterplay.ir.noise import MASK
from counterplay.mechanisms.choosing import Files, Request
from counterplay.mechanisms.dialect import Dialect
from counterplay.mechanisms.gvgai import GVGAI

FORMAT, VERSION = "counterplay-episode", 2
MAX_BYTES = 200_000_000
OTHER_OUTPUTS = (".gif", ".png", ".html", ".jsonl")
"""What else is made of an episode. None of them can be played again."""

_SHAPE: dict[str, Any] = {
    "game": {"file": str, "text": str, "lenient": bool, "settings": dict},
    "level": {"file": str, "text": str},
    "seed": int,
    "noise": str,
    "actions": list,
    "interventions": list,
}
_JSON_WORDS = {
    str: "a string",
    bool: "true or false",
    dict: "an object",
    int: "a whole number",
    list: "a list",
}


def version_for(dialect: Dialect, newest: int) -> int:
    """A release that reads only version 1 takes every game for GVGAI's, so it must refuse the others."""
    return 1 if dialect.record == GVGAI.record else newest


def save_episode(episode: Timeline, path: StrPath) -> None:
    if Path(path).suffix.lower() in OTHER_OUTPUTS:
        raise FileError(
            f"cannot write {path}: an episode file is JSON. Save it as .json, and `counterplay run` or "
            "`counterplay explore` turns that into other formats"
        )
    write_text(path, episode_text(episode))


def episode_text(episode: Timeline) -> str:
    simulator, setting = episode.simulator, episode.setting
    if set(with_changes(Setting(0), resolve(simulator, setting.interventions)).edits) != set(setting.edits):
        raise CounterplayError(
            "this episode was edited by other means than interventions, and cannot be saved"
        )
    assert simulator.level is not None
    game = {
        "file": Path(simulator.game.file).name,
        "text": simulator.game.text,
        "lenient": simulator.compiled.lenient,
        **simulator.compiled.dialect.record,
    }
    document = {
        "format": FORMAT,
        "version": version_for(simulator.compiled.dialect, VERSION),
        "seed": setting.seed,
        "noise": "gvgai" if setting.uses_stream else "keyed",
        "interventions": list(map(str, setting.interventions)),
        "actions": episode.actions,
        "result": _result(episode),
        "game": game | {"settings": dict(simulator.game.settings)},
        "level": {"file": Path(simulator.level.file).name, "text": simulator.level.text},
    }
    if setting.conditions:
        document["conditions"] = _packed(setting.conditions)
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}" for key, value in document.items()
    )
    return "{\n" + ",\n".join(lines) + "\n}\n"


def read_episode(path: StrPath, sort: type[Simulator], mechanisms: Files | None = None) -> Timeline:
    """Compile the game that an episode file holds as a `sort`, and play the episode again."""
    document = read_document(path, "an episode file", FORMAT, VERSION, oldest=1, max_bytes=MAX_BYTES)
    _require_shape(document, _SHAPE, f"{path}: ")
    game, level = document["game"], document["level"]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", vgdl.VgdlWarning)
            request = Request.recorded(game, mechanisms)
            rules = sort.of_text(
                game["text"], game["file"], game["lenient"], game["settings"] or None, 0, request
            )
            simulator = rules.with_level_text(level["text"], file=level["file"])
        plain = Setting.of(document["seed"], document["noise"])
        given = Setting(plain.seed, plain.uses_stream, forcings=_unpacked(document.get("conditions", "")))
        simulator, changes = bind(simulator, document["interventions"])
        setting = with_changes(given, changes)
        episode = Timeline(simulator, setting, encode_actions(document["actions"], simulator.players))
    except CounterplayError as error:
        raise FileError(f"{path}: {error}") from error
    if document.get("result") not in (None, result := _result(episode)):
        raise FileError(
            f"{path} records the result {json.dumps(document['result'])}, but plays to {json.dumps(result)}: "
            'if you edited the file, remove its "result"'
        )
    return episode


def _result(episode: Timeline) -> dict[str, object]:
    last = episode[-1]
    return {"ticks": last.tick, "scores": list(last.scores), "outcomes": list(last.outcomes)}


def _require_shape(document: dict[str, Any], shape: dict[str, Any], where: str) -> None:
    for key, wanted in shape.items():
        kind = dict if isinstance(wanted, dict) else wanted
        if type(document.get(key)) is not kind:
            raise FileError(f"{where}{key} must be {_JSON_WORDS[kind]}")
        if isinstance(wanted, dict):
            _require_shape(document[key], wanted, f"{where}{key}.")


def _packed(conditions: tuple[Forcing, ...]) -> str:
    """Four words each: address, choice, then the first roll and their number, or the swapped option and 0."""
    rows = [
        [word & MASK for word in (each.address, each.choice, *(each.rolls or (each.swapped_with or 0, 0)))]
        for each in conditions
    ]
    return base64.b64encode(zlib.compress(np.array(rows, dtype="<u8").tobytes())).decode()


def _unpacked(text: Any) -> tuple[Forcing, ...]:
    if text == "":
        return ()
    try:
        raw = zlib.decompressobj().decompress(base64.b64decode(text), MAX_BYTES)
        rows = np.frombuffer(raw, dtype="<u8").reshape(-1, 4).tolist()
    except (ValueError, TypeError, zlib.error):
        rows = []
    if not rows or any(count and first + count > ROLLS for _, _, first, count in rows):
        raise FileError("its conditions are damaged")
    return tuple(
        Forcing(address, choice, rolls=(first, count)) if count else Forcing(address, choice, first)
        for address, choice, first, count in rows
    )
