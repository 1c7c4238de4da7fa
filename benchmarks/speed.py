"""The ten benchmark games, as the tables and the plot of docs/performance.md.

python benchmarks/speed.py ../shared RELEASE docs/speed.svg

RELEASE is a checkout of commit d145209. `peers.json` has that commit's rates from the same sitting as the
peers', so timing it beside this one says how this one compares with them.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import warnings
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure

import counterplay as cp
from counterplay.engine import timing
from counterplay.rl.timing import Paths

SECONDS = 0.05
Rates = dict[str, float]

# Both commits run this, through their public names alone.
STEPPER = """
import itertools, sys, time, warnings
import numpy as np
import counterplay as cp

warnings.simplefilter("ignore")
batches = {}
for line in sys.stdin:
    if line not in batches:
        model = cp.compile(line.strip(), 0)
        rows = np.random.default_rng(0).integers(len(model.actions[0]), size=(509, 256))
        batches[line] = model.batch(256), itertools.cycle(rows)
        for row in rows:
            batches[line][0].step(row)
    (batch, rows), start, steps = batches[line], time.thread_time(), 0
    while time.thread_time() - start < float(sys.argv[1]):
        for row in itertools.islice(rows, 16):
            batch.step(row)
        steps += 16
    print(256 * steps / (time.thread_time() - start), flush=True)
"""


class Checkout:
    def __init__(self, root: Path) -> None:
        command, pipe = [sys.executable, "-c", STEPPER, str(SECONDS)], subprocess.PIPE
        environment = os.environ | {"PYTHONPATH": str(root.resolve() / "src")}
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, env=environment)

    def rate(self, game: Path) -> float:
        print(game, file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def table(columns: dict[str, tuple[Rates, str]]) -> None:
    print("\n| Game |", *(f"{name} |" for name in columns))
    print("| --- |", *("--: |" for _ in columns))
    means = [
        {**rates, "geometric mean": statistics.geometric_mean(rates.values())}
        for rates, _ in columns.values()
    ]
    for game in means[0]:
        cells = zip(means, columns.values(), strict=True)
        print(f"| {game} |", *(f"{rates[game]:{form}} |" for rates, (_, form) in cells), flush=True)


def against_peers(games: dict[str, Path], figures: dict, release: Path, rounds: int, plot: Path) -> None:
    """Rounds cover all games, so a slow spell falls on no one game."""
    sides, pairs = (Checkout(release), Checkout(Path(__file__).parents[1])), defaultdict(list)
    for _ in range(rounds):
        for name, game in games.items():
            pairs[name].append([side.rate(game) for side in sides])
    gains = {name: statistics.median(new / old for old, new in pairs[name]) for name in games}
    peers = {name: max(rate or 0 for rate in figures["games"][name].values()) for name in games}
    scaled = {name: gains[name] * figures["counterplay_d145209_same_sitting"][name] for name in games}
    table(
        {
            "Ticks a second, here": (
                {name: round(statistics.median(new for _, new in pairs[name]), -4) for name in games},
                ",.0f",
            ),
            "Times commit `d145209`": (gains, ".2f"),
            "Times the faster peer": ({name: scaled[name] / peers[name] for name in games}, ".0f"),
        }
    )
    draw(scaled, peers, plot)


def draw(ours: Rates, peers: Rates, plot: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.scatter(list(peers.values()), list(peers), label="the faster peer", color="#666666")
    axes.scatter(
        list(ours.values()), list(ours), label="Counterplay, scaled to their machine", color="#1b6ca8"
    )
    axes.set(xscale="log", xlabel="ticks a second, one core")
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(plot, metadata={"Date": None, "Creator": None})


def paths(models: dict[str, cp.Model], wanted: list[str], rounds: int) -> None:
    shares: dict[str, Rates] = defaultdict(dict)
    for name, model in models.items():
        timed = Paths(model)
        for path in wanted:
            repeats, seconds = (1, 1.0) if path == "dataset" else (rounds, SECONDS)
            shares[path][name] = statistics.median(timed.share(path, seconds).share for _ in range(repeats))
    table({path: (shares[path], ".4f" if path == "dataset" else ".2f") for path in wanted})


def costs(models: dict[str, cp.Model]) -> None:
    options = {"worlds": 256, "threads": 1, "scale": 1, "observation": None, "seconds": 4 * SECONDS}
    speeds = {name: timing.time_steps(model, **options) for name, model in models.items()}
    compiles = {name: timing.time_compile(model) for name, model in models.items()}
    table(
        {
            "Own part, kB": ({name: each.own_bytes / 1000 for name, each in speeds.items()}, ".1f"),
            "With room to grow, kB": (
                {name: each.bytes_per_world / 1000 for name, each in speeds.items()},
                ".0f",
            ),
            "Compile to run, s": ({name: each.to_run for name, each in compiles.items()}, ".2f"),
            "To step a batch, s": ({name: each.to_batch for name, each in compiles.items()}, ".2f"),
        }
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("shared", "release", "plot"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", choices=["peers", "paths", "scaling", "costs"], action="append")
    given = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    figures = json.loads((given.shared / "peers.json").read_text())
    games = {
        name: given.shared.resolve() / f"gvgai/games/gridphysics/{name}.txt" for name in figures["games"]
    }
    models = {name: cp.compile(game, 0) for name, game in games.items()}
    parts = {
        "peers": lambda: against_peers(games, figures, given.release, given.rounds, given.plot),
        "paths": lambda: paths(models, list(Paths.BASES), given.rounds),
        "scaling": lambda: paths(models, list(Paths.MORE_BASES), given.rounds),
        "costs": lambda: costs(models),
    }
    for name in given.only or parts:
        parts[name]()


if __name__ == "__main__":
    main()
