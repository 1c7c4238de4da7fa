"""Derive and verify the causal graphs of many games: the time taken, the missing edges and the share seen.

Example: python benchmarks/verify_games.py ../shared/gvgai/games/gridphysics/zelda.txt --trials 20000
"""

import argparse
import sys
import time
import warnings
from pathlib import Path

import counterplay as cp


def games_in(paths: list[Path]) -> list[Path]:
    found = [file for path in paths for file in (sorted(path.rglob("*.txt")) if path.is_dir() else [path])]
    return [file for file in found if file.with_name(f"{file.stem}_lvl0.txt").is_file()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="games, or folders of them; level 0 is used")
    parser.add_argument("--trials", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    games = missing = edges = witnessed = 0
    print(f"{'game':40} edges witnessed missing graph/s equations/s verify/s")
    for path in games_in(options.paths):
        try:
            model = cp.compile(path, 0, lenient=True)
        except cp.CounterplayError as error:
            print(f"{path}: not compiled: {str(error).splitlines()[0]}")
            continue
        clock = [time.process_time()]
        for derive in (model.graph, model.equations):
            derive()
            clock.append(time.process_time())
        found = model.verify(options.trials, options.seed)
        print(
            f"{path.parent.name + '/' + path.stem:40} {len(found.edges):5} "
            f"{found.witnessed / len(found.edges):9.1%} {len(found.missing_edges):7} "
            f"{clock[1] - clock[0]:7.2f} {clock[2] - clock[1]:11.2f} {time.process_time() - clock[2]:8.1f}",
            *found.missing_edges[:3],
            sep="\n    ",
            flush=True,
        )
        games, missing = games + 1, missing + len(found.missing_edges)
        edges, witnessed = edges + len(found.edges), witnessed + found.witnessed
    print(f"{games} games: {missing} missing edges; {witnessed:,} of {edges:,} edges witnessed")
    return bool(missing)


if __name__ == "__main__":
    sys.exit(main())
