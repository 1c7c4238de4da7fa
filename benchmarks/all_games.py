"""Ticks a second and compile time of every recorded game, slowest first.

python benchmarks/all_games.py ../shared/gvgai
"""

import sys
import time
import warnings
from pathlib import Path

import counterplay as cp
from counterplay.engine import timing


def main(root: Path) -> None:
    warnings.simplefilter("ignore", cp.VgdlWarning)
    rows = []
    for trace in sorted(root.glob("traces/*/*.jsonl.xz")):
        name = f"{trace.parent.name}/{trace.name.partition('.')[0]}"
        start = time.process_time()
        model = cp.compile(root / "games" / f"{name}.txt", 0, lenient=True)
        model.batch(1)
        compiled = time.process_time() - start
        speed = timing.time_steps(model, worlds=16, threads=1, scale=1, observation=None, seconds=0.1)
        rows.append((speed.ticks_per_second, compiled, speed.sprites, name))
        print(f"{speed.ticks_per_second:,.0f} {compiled:.2f} {name}", file=sys.stderr)
    print("ticks a second, seconds to compile or load, sprites, game")
    for rate, compiled, sprites, name in sorted(rows):
        print(f"{rate:12,.0f} {compiled:6.2f} {sprites:6} {name}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
