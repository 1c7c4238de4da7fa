"""py-vgdl and infer-vgdl against every recording: replay it given its choices, abduct it, verify its graph.

python benchmarks/python_dialects.py FOLDER [--trials N] [--only TEXT ...]

FOLDER has `games/` and `traces/`, as `tests/dialects/corners` does.
"""

import argparse
import sys
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from python_recordings import first_difference, model_of
from recordings import episodes, recorded_games

from counterplay import CounterplayError


def measure(folder: Path, game: str, trials: int) -> Counter[str]:
    found: Counter[str] = Counter()
    for index, (header, lines) in enumerate(episodes(game, folder)):
        model = model_of(header, folder)
        found.update(episodes=1, ticks=header["ticks"], reproduced=first_difference(model, lines) is None)
        try:
            model.abduct(folder / "traces" / f"{game}.jsonl.xz", episode=index).sample()
            found["abducted"] += 1
        except CounterplayError as error:
            print(f"{game}, episode {index}: {error}")
    if trials:
        checked = model.verify(trials)
        found.update(
            edges=len(checked.edges), witnessed=checked.witnessed, missing=len(checked.missing_edges)
        )
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--only", nargs="*", default=[""])
    options = parser.parse_args()
    total: Counter[str] = Counter()
    for game in recorded_games(options.folder):
        if any(each in game for each in options.only):
            start = time.process_time()
            total.update(found := measure(options.folder, game, options.trials))
            print(game, dict(found), f"{time.process_time() - start:.1f} s", flush=True)
    print("all", dict(total))


if __name__ == "__main__":
    main()
