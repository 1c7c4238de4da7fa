"""Time a warm counterfactual of a 500-tick episode: python benchmarks/counterfactual.py GAME LEVEL"""

import argparse
import statistics
import time

import counterplay as cp

TICKS = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("level")
    arguments = parser.parse_args()
    model = cp.compile(arguments.game, arguments.level)
    for noise in ("keyed", "gvgai"):
        runs = (model.run(policy="random", seed=seed, noise=noise, ticks=TICKS) for seed in range(10_000))
        episode = next((each for each in runs if len(each.actions) == TICKS), None)
        if episode is None:
            raise SystemExit(f"no random episode of this level lasts {TICKS} ticks")
        mover = next(each for each in episode.states[10].sprites[::-1] if each.speed)
        seconds = []
        for _ in range(50):
            # A fresh episode, so that conditioning the noise is timed too.
            fresh = model.run(episode.actions, episode.seed, noise)
            start = time.process_time()
            other = fresh.counterfactual([f"{mover.name}.alive=false@10"])
            seconds.append(time.process_time() - start)
        median = 1000 * statistics.median(seconds)
        print(f"{noise}: {median:.2f} ms for {len(other.actions)} ticks without {mover.name} (CPU, median)")


if __name__ == "__main__":
    main()
