"""The reference engine's recordings, and how an episode is held against one."""

import json
import lzma
import math
from pathlib import Path

GVGAI = Path(__file__).resolve().parents[2] / "shared" / "gvgai"
BENCHMARK_GAMES = [
    *("aliens", "boulderdash", "butterflies", "chase", "frogs"),
    *("missilecommand", "portals", "sokoban", "survivezombies", "zelda"),
]


def recorded_games():
    """Names such as `gridphysics/aliens`; one that does not exist if the folder is missing, so that tests skip."""
    paths = sorted(GVGAI.glob("traces/*/*.jsonl.xz"))
    return [f"{path.parent.name}/{path.name.removesuffix('.jsonl.xz')}" for path in paths] or ["missing"]


def episodes(game):
    """Each episode's header and lines."""
    with lzma.open(GVGAI / "traces" / f"{game}.jsonl.xz", "rt") as file:
        lines = map(json.loads, file)
        for header in lines:
            yield header, [next(lines) for _ in range(header["ticks"] + 1)]


def first_difference(episode, lines):
    """What first differs from a recording, in words, or None."""
    if len(episode.states) != len(lines):
        lines = lines[: len(episode.states)] + [None] * (len(episode.states) < len(lines))
    expected = {}
    for state, line in zip(episode.states, lines, strict=False):
        expected.update({row[0]: tuple(row) for row in line["set"]})
        for number in line["del"]:
            del expected[number]
        got = {
            s.id: (s.id, s.type, s.x, s.y, *s.orientation, s.speed, s.health, s.resources)
            for s in state.sprites
        }
        for number in sorted(got.keys() | expected.keys()) if got != expected else ():
            if not _close(got.get(number), expected.get(number)):
                return f"t={line['t']}: {got.get(number)} should be {expected.get(number)}; {line['events']}"
        summary = list(state.scores), list(state.outcomes), state.ended, state.draws
        if summary != (wanted := (line["score"], line["winner"], line["ended"], line["draws"])):
            return f"t={line['t']}: {summary} should be {wanted}; {line['events']}"
    return "the episode ends early" if lines[-1] is None else None


def _close(got, expected):
    if got is None or expected is None:
        return False
    return all(
        math.isclose(mine, theirs, rel_tol=0, abs_tol=1e-9) if isinstance(mine, float) else mine == theirs
        for mine, theirs in zip(got, expected, strict=True)
    )
