"""The reference engine's recordings, and how an episode is held against one."""

import json
import lzma
import math
from pathlib import Path

GVGAI = Path(__file__).resolve().parents[2] / "shared" / "gvgai"
GENERATED = GVGAI.with_name("generated")
CORNERS = Path(__file__).with_name("corners")
"""Small games of our own, each of which meets one quirk."""
BENCHMARK_GAMES = [
    *("aliens", "boulderdash", "butterflies", "chase", "frogs"),
    *("missilecommand", "portals", "sokoban", "survivezombies", "zelda"),
]


def recorded_games(folder=GVGAI):
    """Names such as `gridphysics/aliens`. Without the folder there is one, so that a skip is shown."""
    paths = sorted(folder.glob("traces/*/*.jsonl.xz"))
    return [f"{path.parent.name}/{path.name.removesuffix('.jsonl.xz')}" for path in paths] or ["missing"]


def episodes(game, folder=GVGAI):
    """Each episode's header and lines."""
    with lzma.open(folder / "traces" / f"{game}.jsonl.xz", "rt") as file:
        lines = map(json.loads, file)
        for header in lines:
            yield header, [next(lines) for _ in range(header["ticks"] + 1)]


def first_difference(episode, lines):
    """What first differs from a recording, in words, or None."""
    expected, checked = {}, {}
    for state, line in zip(episode.states, lines, strict=False):
        for row in line["set"]:
            expected[row[0]] = row
            checked.pop(row[0], None)
        for number in line["del"]:
            del expected[number]
            checked.pop(number, None)
        # Most sprites are the same object from tick to tick, and need no second look.
        for s in [s for s in state.sprites if checked.get(s.id) is not s]:
            got = [s.id, s.type, s.x, s.y, *s.orientation, s.speed, s.health, s.resources]
            if got != expected.get(s.id) and not _close(got, expected.get(s.id)):
                return f"t={line['t']}: {got} should be {expected.get(s.id)}; {line.get('events')}"
            checked[s.id] = s
        summary = len(state.sprites), list(state.scores), list(state.outcomes), state.ended, state.draws
        if summary != (
            wanted := (len(expected), line["score"], line["winner"], line["ended"], line["draws"])
        ):
            return f"t={line['t']}: {summary} should be {wanted}; {line.get('events')}"
    return None if len(episode.states) == len(lines) else "the episode has another length"


def _close(got, expected):
    return expected is not None and all(map(_is_close, got, expected))


def _is_close(mine, theirs):
    if not isinstance(mine, float):
        return mine == theirs
    return math.isclose(mine, theirs, rel_tol=0, abs_tol=1e-9) or (math.isnan(mine) and math.isnan(theirs))
