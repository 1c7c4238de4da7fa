"""Verdicts on random levels of GVGAI's sokoban, and on Boxoban's hard levels.

python benchmarks/check_dead_ends.py random GVGAI/gridphysics/sokoban.txt --levels 100
python benchmarks/check_dead_ends.py boxoban GVGAI/gridphysics/realsokoban.txt hard_200.json
"""

import argparse
import json
import warnings
from collections import Counter
from pathlib import Path
from random import Random

import counterplay as cp
from counterplay.validate import Budget, check_level

WIDTH, HEIGHT = 13, 9


def random_level(random: Random) -> str:
    """Three boxes, one to three holes and up to a fifth of walls. Half keep their boxes off the edge."""
    inside = [(x, y) for y in range(1, HEIGHT - 1) for x in range(1, WIDTH - 1)]
    middle = [(x, y) for x, y in inside if 1 < x < WIDTH - 2 and 1 < y < HEIGHT - 2]
    cells = dict.fromkeys(random.sample(random.choice([inside, middle]), 3), "1")
    others = "A" + "0" * random.randint(1, 3) + "w" * random.randint(4, len(inside) // 5)
    cells |= zip(
        random.sample([each for each in inside if each not in cells], len(others)), others, strict=True
    )
    rows = (
        (cells.get((x, y), "." if (x, y) in inside else "w") for x in range(WIDTH)) for y in range(HEIGHT)
    )
    return "".join("".join(row) + "\n" for row in rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sort", choices=["random", "boxoban"])
    parser.add_argument("game", type=Path)
    parser.add_argument("file", type=Path, nargs="?", help="a JSON list of level texts")
    parser.add_argument("--levels", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    game, random, counts, seconds = cp.compile(options.game), Random(options.seed), Counter[str](), []
    if options.sort == "random":
        levels, budget = [random_level(random) for _ in range(options.levels)], Budget(steps=200_000)
    else:
        levels, budget = json.loads(options.file.read_text())[: options.levels], Budget()
    for level in levels:
        model = game.with_level_text(level)
        verdict = check_level(model, budget, measure=False)
        counts[verdict.winnable] += 1
        seconds.append(verdict.seconds)
        if witness := verdict.witness:
            assert model.run(witness.actions, seed=witness.seed).states[-1].outcomes == (1,)
        if verdict.winnable == "unknown":
            print(level, flush=True)
    print(
        f"{dict(counts)}; {sum(seconds) / len(seconds):.2f} seconds a level, and {max(seconds):.1f} at most"
    )


if __name__ == "__main__":
    main()
