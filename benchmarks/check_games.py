"""Check every level of some games, replay each witness, and print the solved share by game.

The recordings only say which levels are known to have a win. No `no` may fall on one of those.

Example: python benchmarks/check_games.py ../shared/gvgai gridphysics --output levels.jsonl
"""

import argparse
import json
import lzma
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import counterplay as cp
from counterplay.validate import Budget, check_level
from counterplay.vgdl.bundled import levels_of


def recorded_wins(trace: Path) -> set[str]:
    won = set()
    if trace.is_file():
        with lzma.open(trace, "rt") as file:
            for header in map(json.loads, file):
                last = [next(file) for _ in range(header["ticks"] + 1)][-1]
                won |= {Path(header["level"]).name} if 1 in json.loads(last)["winner"] else set()
    return won


def checked(game: Path, level: Path, seconds: float | None) -> dict[str, Any]:
    try:
        model = cp.compile(game, level, lenient=True)
    except cp.CounterplayError as error:
        return {"winnable": "broken", "reason": str(error), "replays": None, "seconds": 0}
    verdict = check_level(model, Budget(seconds), measure=False)
    witness = verdict.witness
    replays = witness and 1 in model.run(witness.actions, seed=witness.seed).states[-1].outcomes
    return {
        "winnable": verdict.winnable,
        "reason": verdict.reason,
        "replays": replays,
        "seconds": verdict.seconds,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="holds games/ and traces/")
    parser.add_argument("families", nargs="+")
    parser.add_argument("--games", nargs="+", help="only these, by name")
    parser.add_argument("--seconds", type=float)
    parser.add_argument("--recorded", action="store_true", help="only the levels with a recorded win")
    parser.add_argument("--output", type=Path, required=True, help="rows that it already has are kept")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    options.output.touch()
    rows = {row["level"]: row for row in map(json.loads, options.output.read_text().splitlines())}
    for family in options.families:
        for game in sorted((options.root / "games" / family).glob("*.txt")):
            if options.games and game.stem not in options.games:
                continue
            won = recorded_wins(options.root / "traces" / family / f"{game.stem}.jsonl.xz")
            for level in levels_of(game):
                name = f"{family}/{level.stem}"
                if name not in rows and (level.name in won or not options.recorded):
                    row = {"level": name, "game": f"{family}/{game.stem}", "recorded": level.name in won}
                    rows[name] = row = row | checked(game, level, options.seconds)
                    print(name, row["winnable"], file=sys.stderr, flush=True)
                    with options.output.open("a") as file:
                        print(json.dumps(row), file=file)
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows.values():
        family = row["game"].partition("/")[0]
        for group in (row["game"], f"all {family}", *([f"recorded {family}"] if row["recorded"] else [])):
            groups[group][row["winnable"]] += 1
    for group, counts in sorted(groups.items()):
        print(f"{group:40} {counts['yes']}/{counts.total()} {dict(counts)}")
    wrong = [
        name
        for name, row in rows.items()
        if row["replays"] is False or (row["recorded"] and row["winnable"] == "no")
    ]
    print("wrong:", ", ".join(wrong) or "none")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
