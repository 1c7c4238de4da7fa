"""What is seen of an episode, and the JSON-lines traces that hold it."""

import json
import lzma
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from counterplay._support.files import StrPath, write_text
from counterplay.engine.actions import Action
from counterplay.engine.state import State
from counterplay.engine.timeline import Timeline
from counterplay.errors import FileError

Appearance = tuple[Any, ...]
"""A living sprite's type, x, y, orientation (two numbers), speed, health, and sorted resources."""
TOLERANCE = 1e-9
"""Reals may differ by what another machine's trigonometry changes."""


@dataclass(frozen=True)
class Frame:
    """What is seen of one state."""

    sprites: dict[int, Appearance]
    result: tuple[tuple[float, ...], tuple[int, ...], bool]
    """The scores, the outcomes, and whether the game has ended."""

    @classmethod
    def of(cls, state: State) -> "Frame":
        sprites = {
            s.id: (s.type, s.x, s.y, *s.orientation, s.speed, s.health, tuple(sorted(s.resources.items())))
            for s in state.sprites
        }
        return cls(sprites, (state.scores, state.outcomes, state.ended))


def alike(one: Appearance | None, other: Appearance | None) -> bool:
    if one == other or one is None or other is None:
        return one == other
    if one[:3] != other[:3] or one[6:] != other[6:]:
        return False
    return all(abs(mine - theirs) <= TOLERANCE for mine, theirs in zip(one[3:6], other[3:6], strict=True))


def described(look: Appearance) -> str:
    kind, x, y, across, down, speed, health, held = look
    return (
        f"{kind} at pixel ({x:g},{y:g}), facing ({across:g},{down:g}), speed {speed:g}, health {health:g}"
        + "".join(f", {name} {amount}" for name, amount in held)
    )


def read_trace(path: StrPath, episode: int = 0) -> tuple[list[Frame], list[Action]]:
    """One episode of a trace, which may be compressed with xz. Seeds, draws and events are not read."""
    frames: list[Frame] = []
    actions: list[Action] = []
    sprites: dict[int, Appearance] = {}
    found = -1
    for number, line in trace_lines(path):
        if "t" not in line or found < 0:
            found += 1
        if found > episode:
            break
        if found < episode or "t" not in line:
            continue
        try:
            if not isinstance(line["t"], int | float):
                raise ValueError(f"t must be a number, not {json.dumps(line['t'])}")
            if line["t"] != len(frames):
                raise FileError(f"{path}:{number}: t is {line['t']}, where {len(frames)} comes next")
            sprites = sprites | dict(map(_sprite, line["set"]))
            for gone in line["del"]:
                sprites.pop(gone, None)
            actions += [tuple(line["actions"])] if frames else []
            result = tuple(map(float, line["score"])), tuple(map(int, line["winner"])), bool(line["ended"])
            frames.append(Frame(sprites, result))
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise FileError(f"{path}:{number}: this is not a line of a trace: {cause}") from None
    if not frames:
        held = f"its episodes are 0 to {found}" if 0 <= found < episode else "it holds no such states"
        raise FileError(f"{path} has no episode {episode}: {held}")
    return frames, actions


def _sprite(row: list[Any]) -> tuple[int, Appearance]:
    number, kind, *numbers, resources = row
    x, y, across, down, speed, health = map(float, numbers)
    held = tuple(sorted(each for each in resources.items() if each[1]))
    return int(number), (str(kind), x, y, across, down, speed, health, held)


def trace_lines(path: StrPath) -> Iterator[tuple[int, dict[str, Any]]]:
    opener: Any = lzma.open if Path(path).suffix.lower() == ".xz" else open
    number = 0
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            for number, text in enumerate(file, 1):
                if text.strip():
                    if not isinstance(line := json.loads(text), dict):
                        raise ValueError("it is no JSON object")
                    yield number, line
    except UnicodeDecodeError:
        raise FileError(f"{path} is not UTF-8 text: save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path}:{number}: this is not a line of a trace: {error}") from None
    except (OSError, EOFError, lzma.LZMAError) as error:
        raise FileError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def write_trace(episode: Timeline, path: StrPath) -> None:
    """The states and actions, without the seed."""
    simulator = episode.simulator
    before: dict[int, Appearance] = {}
    assert simulator.level is not None
    names = {"game": Path(simulator.game.file).name, "level": Path(simulator.level.file).name}
    level, menus = simulator.level, [[f"ACTION_{name}" for name in each[:-1]] for each in simulator.actions]
    sizes = {"block_size": level.block_size, "width": level.width, "height": level.height}
    counts = {"players": simulator.players, "actions_available": menus, "ticks": len(episode.actions)}
    lines: list[object] = [{**names, **sizes, **counts}]
    played: Iterable[Any] = (None, *([each] if isinstance(each, str) else each for each in episode.actions))
    for state, actions in zip(episode, played, strict=True):
        now = Frame.of(state).sprites
        changed = [[key, *look[:-1], dict(look[-1])] for key, look in now.items() if before.get(key) != look]
        lines.append(
            {"t": state.tick, "actions": actions and [f"ACTION_{name}" for name in actions]}
            | {"score": state.scores, "winner": state.outcomes, "ended": state.ended}
            | {"set": changed, "del": [key for key in before if key not in now]}
        )
        before = now
    write_text(path, "".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))
