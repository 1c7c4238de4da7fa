"""The ten benchmark games against the peers' figures, as the tables and plot of the docs.

python benchmarks/speed.py ../shared docs/speed.svg [peers-here.json]

The last file has the peers' figures on this machine, in the format of the published `peers.json`.
"""

import json
import statistics
import sys
import warnings
from pathlib import Path

from matplotlib.figure import Figure

import counterplay as cp
from counterplay.engine import timing

ROUNDS = 15
SECONDS = 0.25

Rates = dict[str, float]
Pairs = list[tuple[timing.Speed, timing.Speed]]


def faster_peer(figures: Path) -> Rates:
    games = json.loads(figures.read_text())["games"]
    return {game: max(rate or 0 for rate in rates.values()) for game, rates in games.items()}


def time_pairs(models: dict[str, cp.Model]) -> dict[str, Pairs]:
    """One thread and two, back to back. Rounds cover all games, so a slow spell falls on no one game."""
    pairs: dict[str, Pairs] = {game: [] for game in models}
    for round_number in range(ROUNDS):
        print(f"round {round_number + 1} of {ROUNDS}", file=sys.stderr)
        for game, model in models.items():
            one, two = (
                timing.time_steps(model, worlds=256, threads=n, scale=1, observation=None, seconds=SECONDS)
                for n in (1, 2)
            )
            pairs[game].append((one, two))
    return pairs


def print_speeds(ours: Rates, peers: dict[str, Rates]) -> None:
    print("| Game | Ticks a second |", *(f"Times the {name} |" for name in peers))
    for game, rate in ours.items():
        print(
            f"| {game} | {round(rate, -4):,.0f} |", *(f"{rate / each[game]:.1f} |" for each in peers.values())
        )
    mean, *theirs = (statistics.geometric_mean(each.values()) for each in (ours, *peers.values()))
    print(f"| geometric mean | {round(mean, -4):,.0f} |", *(f"{mean / each:.1f} |" for each in theirs))


def print_costs(models: dict[str, cp.Model], pairs: dict[str, Pairs]) -> None:
    print("| Game | Two threads over one | Memory a world | Compile, to run | Compile, to step a batch |")
    gains = []
    for game, model in models.items():
        gains.append(
            statistics.median(two.ticks_per_second / one.ticks_per_second for one, two in pairs[game])
        )
        memory, compiling = max(one.bytes_per_world for one, _ in pairs[game]), timing.time_compile(model)
        print(
            f"| {game} | {gains[-1]:.2f} | {memory / 1000:.0f} kB "
            f"| {compiling.to_run:.2f} s | {compiling.to_batch:.2f} s |"
        )
    print(f"| geometric mean | {statistics.geometric_mean(gains):.2f} | | | |")


def draw(ours: Rates, peers: dict[str, Rates], plot: Path) -> None:
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    for (name, rates), face in zip(peers.items(), ("white", "#666666"), strict=False):
        axes.scatter(list(rates.values()), list(rates), label=name, facecolor=face, edgecolor="#666666")
    axes.scatter(list(ours.values()), list(ours), label="Counterplay", color="#1b6ca8")
    axes.set(xscale="log", xlabel="ticks a second, one core")
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(plot, metadata={"Date": None, "Creator": None})


def main(shared: Path, plot: Path, measured_here: Path | None = None) -> None:
    warnings.simplefilter("ignore", cp.VgdlWarning)
    published = faster_peer(shared / "peers.json")
    peers = {"faster peer, published": published}
    if measured_here:
        peers["faster peer, here"] = faster_peer(measured_here)
    models = {game: cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0) for game in published}
    pairs = time_pairs(models)
    ours = {game: max(one.ticks_per_second for one, _ in each) for game, each in pairs.items()}
    print_speeds(ours, peers)
    print_costs(models, pairs)
    draw(ours, peers, plot)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
