"""Hold verdicts and dead ends on tiny random levels against brute force over all actions and all luck.

Example: python benchmarks/check_brute_force.py --levels 300
"""

import argparse
import sys
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import counterplay as cp
from counterplay.planning.proofs import analyse
from counterplay.validate import Budget, check_level

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from brute_force import TINY, contradiction, false_trap, shortest_win, tiny_level  # type: ignore[import-not-found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", type=int, default=300, help="distinct levels of each game")
    parser.add_argument("--games", nargs="+", choices=TINY, default=list(TINY))
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    total: Counter[str] = Counter()
    for name in options.games:
        game = TINY[name]
        rules, random, counts = cp.compile_text(game.text), Random(options.seed), Counter[str]()
        levels = dict.fromkeys(tiny_level(game, random) for _ in range(4 * options.levels))
        for level in list(levels)[: options.levels]:
            model = rules.with_level_text(level)
            verdict = check_level(model, Budget(steps=200_000), measure=False)
            counts[verdict.winnable] += 1
            shortest, (obstacles, traps) = shortest_win(model, game.is_timed), analyse(model)
            counts["proofs"] += bool(obstacles)
            counts["with traps"] += bool(traps)
            fault = contradiction(model, verdict, shortest)
            if shortest and (obstacles or (traps and false_trap(model, traps))):
                fault = "a dead end has a win"
            if fault:
                counts["contradictions"] += 1
                print(f"{name}: {fault}\n{level}")
        print(f"{name:10} {dict(counts)}", flush=True)
        total += counts
    print(f"{'all':10} {dict(total)}")
    return int(total["contradictions"] > 0)


if __name__ == "__main__":
    sys.exit(main())
