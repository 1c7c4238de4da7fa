"""PPO trained on level 0 alone, plainly and under interventions, and tested on levels that it never saw.

Needs the sb3 extra. Usage: python benchmarks/rl_transfer.py GAME... [--steps N] [--seeds N]
"""

import argparse
import time
from pathlib import Path

import counterplay as cp
from counterplay.rl.learner.comparison import Interval, compare
from counterplay.rl.learner.training import CAUSAL_AIDS, MAX_TICKS
from counterplay.rl.task import Task

LEARNERS = {"under interventions": CAUSAL_AIDS["ppo"], "plain": ()}
EPISODES = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--steps", type=int, default=3_000_000)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=LEARNERS)
    options = parser.parse_args()
    print("| Game | Learner | Level 0 | Level 1 | Level 2 | CPU seconds a seed |\n" + "| --- " * 6 + "|")
    for game in options.games:
        model = cp.compile(game, 0, lenient=True)
        tasks = {str(level): Task(model, level, max_ticks=MAX_TICKS) for level in range(3)}
        for name in [options.only] if options.only else LEARNERS:
            start = time.process_time()
            found = compare(
                tasks["0"],
                {name: LEARNERS[name]},
                tasks,
                learner="ppo",
                steps=options.steps,
                seeds=range(1, options.seeds + 1),
                points=1,
                episodes=EPISODES,
            )
            wins = (each.win_rates[:, -1] for each in found.curves[name].values())
            cells = (
                f"{Interval.of(each).mean:.0%} ({', '.join(f'{100 * x:.0f}' for x in each)})" for each in wins
            )
            seconds = (time.process_time() - start) / options.seeds
            print(f"| {Path(game).stem} | {name} | {' | '.join(cells)} | {seconds:.0f} |", flush=True)


if __name__ == "__main__":
    main()
