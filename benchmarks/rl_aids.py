"""Each causal aid against the plain learner, at equal simulator steps.

python benchmarks/rl_aids.py ../shared/gvgai/games/gridphysics/{aliens,butterflies,zelda}.txt --plot aids.png
"""

import argparse
from pathlib import Path

from counterplay.cli.output import progress
from counterplay.rl import reward_ancestors
from counterplay.rl.learner.comparison import Comparison, compare
from counterplay.rl.learner.plots import plot_learning
from counterplay.rl.learner.training import CAUSAL_AIDS, MAX_TICKS, STEPS
from counterplay.rl.task import Task

LEARNERS = {
    "plain": (),
    **{aid: (aid,) for aid in (*CAUSAL_AIDS["q"], "fresh-noise")},
    "all three": CAUSAL_AIDS["q"],
}
TRIAL = "level 0"


def print_results(name: str, task: Task, found: Comparison) -> None:
    model = task.levels[0]
    variables = {variable for _, variable in model.graph().nodes(data="variable")}
    plain, pruned = (set(found.policies[each].inputs.types) for each in ("plain", "prune"))
    print(f"\n{name}: {len(reward_ancestors(model))} of {len(variables)} variables are ancestors;", end=" ")
    print(f"pruning drops the types {sorted(plain - pruned)} of {len(plain)}")
    for learner, curves in found.curves.items():
        gain = found.gain(learner, "plain", TRIAL)
        print(f"  {learner:15} return {curves[TRIAL].intervals()[-1]!s:24} over plain {gain}")
    print(
        f"  counterfactual over fresh-noise {found.gain('counterfactual', 'fresh-noise', TRIAL)}", flush=True
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", type=Path)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    results = {}
    for game in arguments.games:
        task, seeds = Task(game, 0, max_ticks=MAX_TICKS), range(arguments.seeds)
        with progress(game.stem) as report:
            found = compare(
                task, LEARNERS, {TRIAL: task}, steps=arguments.steps, seeds=seeds, points=5, progress=report
            )
        results[game.stem] = found
        print_results(game.stem, task, found)
    if arguments.plot:
        plot_learning(results, arguments.plot)


if __name__ == "__main__":
    main()
