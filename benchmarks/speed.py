"""The ten benchmark games against the peers' published figures, as the table and plot of the docs.

python benchmarks/speed.py ../shared docs/speed.svg
"""

import json
import statistics
import sys
import warnings
from pathlib import Path

from matplotlib.figure import Figure

import counterplay as cp
from counterplay.causal import timing

ROUNDS = 5
SECONDS = 0.4


def main(shared: Path, plot: Path) -> None:
    warnings.simplefilter("ignore", cp.VgdlWarning)
    peers = json.loads((shared / "peers.json").read_text())["games"]
    models = {game: cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0) for game in peers}
    runs: dict[tuple[str, int], list[timing.Speed]] = {}
    # Rounds go over all the games, so that a slow spell of the machine does not fall on one of them.
    for round_number in range(ROUNDS):
        print(f"round {round_number + 1} of {ROUNDS}", file=sys.stderr)
        for game, model in models.items():
            for threads in (1, 2):
                speed = timing.time_steps(
                    model, worlds=256, threads=threads, scale=1, observation=None, seconds=SECONDS
                )
                runs.setdefault((game, threads), []).append(speed)
    best = {key: max(speeds, key=lambda speed: speed.ticks_per_second) for key, speeds in runs.items()}
    ours = {game: best[game, 1].ticks_per_second for game in peers}
    # Each round's two timings are taken back to back, so their ratio does not depend on the machine's mood.
    gains = {
        game: statistics.median(
            two.ticks_per_second / one.ticks_per_second
            for one, two in zip(runs[game, 1], runs[game, 2], strict=True)
        )
        for game in peers
    }
    faster = {game: max(rate or 0 for rate in rates.values()) for game, rates in peers.items()}

    print("| Game | Ticks a second | Times the faster peer | Two threads | Memory a world | Cold compile |")
    print("| --- | --: | --: | --: | --: | --: |")
    for game, model in models.items():
        compiling = timing.time_compile(model)
        print(
            f"| {game} | {round(ours[game], -4):,.0f} | {ours[game] / faster[game]:.1f} "
            f"| {gains[game]:.2f} | {best[game, 1].bytes_per_world / 1000:.0f} kB "
            f"| {compiling.to_run:.2f} s, {compiling.to_batch:.2f} s |"
        )
    rate, peer, gain = (statistics.geometric_mean(each.values()) for each in (ours, faster, gains))
    print(f"| geometric mean | {round(rate, -4):,.0f} | {rate / peer:.1f} | {gain:.2f} | | |")

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.scatter(list(faster.values()), list(faster), label="faster peer, published", color="#888888")
    axes.scatter(list(ours.values()), list(ours), label="Counterplay", color="#1b6ca8")
    axes.set(xscale="log", xlabel="ticks a second, one core")
    axes.invert_yaxis()
    axes.grid(axis="y", alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(plot, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
