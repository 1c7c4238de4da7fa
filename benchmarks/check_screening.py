"""Time the screening of random sokoban levels, as a generator would make them.

Example: python benchmarks/check_screening.py ../shared/gvgai/games/gridphysics/sokoban.txt
"""

import argparse
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import counterplay as cp
from counterplay.cli.output import progress
from counterplay.validate import screen


def sokoban_level(random: Random, side: int) -> str:
    """One to three boxes, none against the border, as many holes, and a few inner walls."""
    rows = [["w" if {x, y} & {0, side - 1} else "." for x in range(side)] for y in range(side)]
    boxes = random.randint(1, 3)
    for characters, margin in (("1" * boxes, 2), ("A" + "0" * boxes + "w" * random.randint(0, 4), 1)):
        span = range(margin, side - margin)
        free = [(x, y) for x in span for y in span if rows[y][x] == "."]
        for (x, y), character in zip(random.sample(free, len(characters)), characters, strict=True):
            rows[y][x] = character
    return "\n".join(map("".join, rows)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", type=Path)
    parser.add_argument("--levels", type=int, default=1000)
    parser.add_argument("--side", type=int, default=7)
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    random = Random(0)
    levels = [sokoban_level(random, options.side) for _ in range(options.levels)]
    wall, processor = time.perf_counter(), time.process_time()
    with (
        tempfile.TemporaryDirectory() as folder,
        ThreadPoolExecutor(options.threads) as pool,
        progress("levels") as report,
    ):
        output = Path(folder, "levels.csv")
        verdicts = screen(cp.compile(options.game), levels, executor=pool, output=output, progress=report)
    print(dict(Counter(each.winnable for each in verdicts)))
    print(
        f"{time.perf_counter() - wall:.1f} s, with {time.process_time() - processor:.1f} s of processor time"
    )


if __name__ == "__main__":
    main()
