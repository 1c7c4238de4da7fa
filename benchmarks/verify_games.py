"""Derive and verify the causal graphs of many games: the time taken, the missing edges and the share seen.

Example: python benchmarks/verify_games.py ../shared/gvgai/games/gridphysics/zelda.txt --trials 20000
"""

import argparse
import json
import sys
import time
import warnings
from pathlib import Path
from typing import Any

import counterplay as cp


def games_in(paths: list[Path]) -> list[Path]:
    found = [file for path in paths for file in (sorted(path.rglob("*.txt")) if path.is_dir() else [path])]
    return [file for file in found if file.with_name(f"{file.stem}_lvl0.txt").is_file()]


def measured(path: Path, options: argparse.Namespace) -> dict[str, Any]:
    # The Python engines' games lie in folders that are named for their dialects.
    dialect = next((each for each in ("py-vgdl", "infer-vgdl") if path.parent.name.endswith(each)), None)
    model = cp.compile(path, 0, lenient=True, dialect=dialect)
    start = time.process_time()
    graph = model.graph()
    derived, edges = time.process_time(), set(graph.edges)
    ruled_out = model.structure.ruled_out if options.put_back else []
    graph.add_edges_from(ruled_out)
    found = model.verify(options.trials, options.seed, graph=graph)
    wrong = [*found.missing_edges, *(each for edge, each in found.witnesses.items() if edge not in edges)]
    return {
        "edges": len(edges),
        "witnessed": len(edges & found.witnesses.keys()),
        "put_back": len(ruled_out),
        "trials": found.trials,
        "missing": list(map(str, wrong)),
        "seconds": [derived - start, time.process_time() - derived],
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="games, or folders of them; level 0 is used")
    parser.add_argument("--trials", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--put-back", action="store_true", help="aim at the edges that were ruled out too")
    parser.add_argument("--results", type=Path, help="a JSON file to keep them in, and to resume from")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    kept = json.loads(options.results.read_text()) if options.results and options.results.exists() else {}
    rows = []
    print(f"{'game':40} edges witnessed missing graph/s verify/s")
    for path in games_in(options.paths):
        name = f"{path.parent.name}/{path.stem}"
        try:
            row = kept[name] = kept.get(name) or measured(path, options)
        except cp.CounterplayError as error:
            print(f"{name}: not verified: {str(error).splitlines()[0]}")
            continue
        if options.results:
            options.results.write_text(json.dumps(kept))
        rows.append(row)
        print(
            f"{name:40} {row['edges']:5} {row['witnessed'] / row['edges']:9.1%} {len(row['missing']):7} "
            f"{row['seconds'][0]:7.2f} {row['seconds'][1]:8.1f}",
            *row["missing"][:3],
            sep="\n    ",
            flush=True,
        )
    edges, witnessed, put_back = (sum(row[key] for row in rows) for key in ("edges", "witnessed", "put_back"))
    missing = sum(len(row["missing"]) for row in rows)
    print(f"{len(rows)} games: {missing} missing edges; {witnessed:,} of {edges:,} edges witnessed")
    print(f"{put_back:,} edges that were ruled out were put back")
    return bool(missing)


if __name__ == "__main__":
    sys.exit(main())
