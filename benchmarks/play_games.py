"""Play levels 0 to 2 of some games with the search policy, and print its wins and its time by game.

Example: python benchmarks/play_games.py ../shared/gvgai/games/gridphysics --output played.jsonl
"""

import argparse
import json
import sys
import time
import warnings
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

import counterplay as cp
from counterplay.validate import SearchPolicy
from counterplay.vgdl.bundled import levels_of


def played(game: Path, level: Path, seed: int) -> dict[str, Any]:
    model = cp.compile(game, level, lenient=True)
    model.batch(1)  # Compiling the optimised tick is not thinking.
    started = time.process_time()
    try:
        last = model.run(policy=SearchPolicy(), seed=seed).states[-1]
        won, ticks = last.outcomes[0] == 1, last.tick
    except cp.PlayError:
        won, ticks = False, 1
    return {"won": won, "ticks": ticks, "seconds": round(time.process_time() - started, 3)}


def summary(name: str, rows: list[dict[str, Any]]) -> str:
    wins, seconds, ticks = (sum(row[key] for row in rows) for key in ("won", "seconds", "ticks"))
    return f"{name:20} {wins:3} of {len(rows):3} {ticks:7} ticks {1000 * seconds / ticks:7.1f} ms a tick"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--games", nargs="+", help="only these, by name")
    parser.add_argument("--levels", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--seed", type=int, default=0, help="each level's seed is made from it and its name")
    parser.add_argument("--output", type=Path, required=True, help="rows that it already has are kept")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    options.output.touch()
    rows = {row["level"]: row for row in map(json.loads, options.output.read_text().splitlines())}
    for number in options.levels:
        for game in sorted(options.folder.glob("*.txt")):
            levels = levels_of(game)[number : number + 1]
            if not levels or levels[0].stem in rows or (options.games and game.stem not in options.games):
                continue
            name = levels[0].stem
            seed = zlib.crc32(f"{name} {options.seed}".encode())
            rows[name] = {"game": game.stem, "level": name} | played(game, levels[0], seed)
            print(summary(name, [rows[name]]), file=sys.stderr, flush=True)
            with options.output.open("a") as file:
                print(json.dumps(rows[name]), file=file)
    by_game = defaultdict(list)
    for row in rows.values():
        by_game[row["game"]].append(row)
    for name, group in (*sorted(by_game.items()), ("all", list(rows.values()))):
        print(summary(name, group))


if __name__ == "__main__":
    main()
