"""The real steps that PPO and the learner of theories need to win level 0 reliably, in one plot.

Both are reliable once they win four of five episodes in a row. PPO is tried after each rollout, on five
episodes that are not counted among its steps. Needs the sb3 extra, and the rows of
`learn_games.py reliable`.

Usage: python benchmarks/learn_against_ppo.py ../shared/gvgai reliable.jsonl ppo.jsonl PLOT
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from learn_games import IN_A_ROW, OF_THEM, grid_game

from counterplay._support import intervals
from counterplay._support.plots import new_figure, save_figure
from counterplay.rl.learner.training import MAX_TICKS, Trial, new_learner
from counterplay.rl.task import Task

Row = dict[str, Any]


def ppo(root: Path, game: str, seed: int, budget: int) -> Row:
    task = Task(grid_game(root, game))
    learner = new_learner("ppo", Task(task.levels[0], max_ticks=MAX_TICKS), (), seed, budget)
    trial, steps = Trial(task, IN_A_ROW, seed), 1_000.0
    while steps < budget:
        learner.run_to(int(steps))
        if trial(learner.policy()).win_rate * IN_A_ROW >= OF_THEM:
            return {"reliable": True, "through": learner.steps}
        steps = learner.steps * 1.05
    return {"reliable": False, "through": budget}


def rows_in(path: Path) -> list[Row]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def steps_of(row: Row) -> int:
    """All that were played, for a run that never got there."""
    return row.get("through") or row["ends"][-1][0]


def geometric(values: list[float]) -> tuple[float, ...]:
    found = intervals.mean(np.log(values))
    return tuple(map(math.exp, (found.value, found.low, found.high)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("root", "learner", "output", "plot"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--steps", type=int, default=400_000)
    options = parser.parse_args()
    ours, theirs = rows_in(options.learner), rows_in(options.output)
    for row in ours:
        if not any((each["game"], each["seed"]) == (row["game"], row["seed"]) for each in theirs):
            found = ppo(options.root, row["game"], row["seed"], options.steps)
            theirs.append({"game": row["game"], "seed": row["seed"]} | found)
            with options.output.open("a") as file:
                print(json.dumps(theirs[-1]), file=file)
    games, figure = list(dict.fromkeys(row["game"] for row in ours)), new_figure(6.5, 2.8)
    axes = figure.subplots()
    for place, game in enumerate(games):
        sides = [
            sorted((row for row in rows if row["game"] == game), key=lambda row: row["seed"])
            for rows in (ours, theirs)
        ]
        for label, colour, rows in zip(("learner of theories", "PPO"), ("C0", "C1"), sides, strict=True):
            mean, low, high = geometric(list(map(steps_of, rows)))
            axes.errorbar(
                mean,
                place,
                xerr=[[mean - low], [high - mean]],
                fmt="o",
                color=colour,
                capsize=3,
                label=None if place else label,
            )
            for row in rows:
                axes.plot(
                    steps_of(row), place + 0.2, "|" if row["reliable"] else ">", color=colour, alpha=0.6
                )
            reached = f"reliable in {sum(row['reliable'] for row in rows)} of {len(rows)}"
            print(f"{game}, {label}: {mean:,.0f} [{low:,.0f}, {high:,.0f}], {reached}")
        ratios = [steps_of(other) / steps_of(own) for own, other in zip(*sides, strict=True)]
        print("  ratio {:,.0f} [{:,.0f}, {:,.0f}]".format(*geometric(ratios)))
    axes.set(
        xscale="log",
        xlabel="real steps to win four episodes of five",
        yticks=range(len(games)),
        yticklabels=games,
    )
    axes.set_ylim(len(games) - 0.4, -0.5)
    figure.legend(loc="outside upper center", ncols=2)
    save_figure(figure, options.plot)


if __name__ == "__main__":
    main()
