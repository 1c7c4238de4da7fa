"""The learner on GVGAI's games. Each row is appended to --output, and a second call goes on from there.

python benchmarks/learn_games.py traces ../shared/gvgai --output traces.jsonl
python benchmarks/learn_games.py play ../shared/gvgai --output play.jsonl
python benchmarks/learn_games.py reliable ../shared/gvgai zelda aliens --seeds 5 --output reliable.jsonl
python benchmarks/learn_games.py explore ../shared/gvgai zelda portals --seeds 3 --output explore.jsonl
python benchmarks/learn_games.py levels ../shared/pyvgdl --output levels.jsonl
"""

import argparse
import gc
import json
import random
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np

import counterplay as cp
from counterplay._support import intervals
from counterplay.learn import Learner, read_recordings
from counterplay.validate import grade
from counterplay.validate.learning import LearningRun, learn_by_play

BENCHMARK = ("aliens", "boulderdash", "butterflies", "chase", "frogs")
BENCHMARK += ("missilecommand", "portals", "sokoban", "survivezombies", "zelda")
IN_A_ROW, OF_THEM = 5, 4
EXPLORING_STEPS = 300

Row = dict[str, Any]


def grid_game(root: Path, name: str, level: int = 0) -> cp.Model:
    return cp.compile(root / "games/gridphysics" / f"{name}.txt", level, lenient=True)


def out_of_time(seconds: float) -> Callable[[LearningRun], bool]:
    started = time.process_time()
    return lambda _: time.process_time() - started > seconds


def traces(root: Path, name: str, seed: int, seconds: float) -> Row:
    """The theory is graded in its disguise, which `grade` has to see through, and with the true names."""
    truth = sorted(grid_game(root, name).game.types)
    disguise = {old: f"x{index}" for index, old in enumerate(random.Random(name).sample(truth, len(truth)))}
    started = time.process_time()
    recordings = list(read_recordings(root / "traces/gridphysics" / f"{name}.jsonl.xz"))
    rows = {id(row): row for each in recordings for frame in each.frames for row in frame["sprites"]}
    for row in rows.values():
        row[1], row[-1] = disguise[row[1]], {disguise[key]: amount for key, amount in row[-1].items()}
    learner = Learner(list(dict.fromkeys(each for recording in recordings for each in recording.available)))
    learner.watch(recordings)
    texts = learner.theory, learner.written(names={new: old for old, new in disguise.items()})
    spent = time.process_time() - started
    disguised, restored = grade(grid_game(root, name), texts)
    parts = [round(each.f1, 2) for each in (disguised.sprites, disguised.rules, disguised.terminations)]
    parts += [round(each.exact, 2) for each in (disguised.observed, disguised.intervened)]
    scores = {"compiles": disguised.compiles, "grade": disguised.score, "with_true_names": restored.score}
    return scores | {"parts": parts, "seconds": spent, "theory": texts[1]}


def play(root: Path, name: str, seed: int, seconds: float) -> Row:
    """Level 0 within 15 lives and 5,000 steps, and then one attempt at level 1."""
    levels, is_late = [grid_game(root, name, level) for level in (0, 1)], out_of_time(seconds)
    started, spent = time.process_time(), list[float]()

    def is_over(run: LearningRun) -> bool:
        if not run.wins:
            return run.steps >= 5_000 or is_late(run)
        spent.append(time.process_time() - started)
        return run.attempts[-1].level == 1 or spent[-1] - spent[0] > seconds

    run = learn_by_play(levels, steps=7_001, seed=seed, graded=False, watcher=is_over)
    first, second = ([each for each in run.attempts if each.level == level] for level in (0, 1))
    row: Row = {"won": run.wins > 0, "steps": first[-1].last_step, "lives": first[-1].life}
    row |= {"seconds": spent[0] if spent else time.process_time() - started}
    row |= {"out_of_time": not run.wins and is_late(run)}
    row |= {"level_1": second[0].outcome == "won"} if second else {}
    return row | {"episodes": [f"{each.outcome} {len(each.actions)}" for each in first], "theory": run.theory}


def reliable(root: Path, name: str, seed: int, seconds: float) -> Row:
    """The steps before, and to the end of, the first five episodes in a row of which it wins four."""

    def streak(run: LearningRun) -> bool:
        last = run.attempts[-IN_A_ROW:]
        return len(last) == IN_A_ROW and sum(each.outcome == "won" for each in last) >= OF_THEM

    is_late = out_of_time(seconds)
    run = learn_by_play(
        [grid_game(root, name)] * 40,
        lives=40,
        steps=20_000,
        seed=seed,
        graded=False,
        watcher=lambda run: streak(run) or is_late(run),
    )
    run.attempts = [each for each in run.attempts if each.outcome != "cut short"]
    row: Row = {"reliable": streak(run), "ends": [(each.last_step, each.outcome) for each in run.attempts]}
    if streak(run):
        row |= {"before": run.attempts[-IN_A_ROW].first_step, "through": run.attempts[-1].last_step}
    return row


def explore(root: Path, name: str, seed: int, seconds: float) -> Row:
    """With experiments and with random play: the same steps, and no limit on lives."""
    model, row = grid_game(root, name), dict[str, Any]()
    for label, experiments in (("experiments", True), ("random", False)):
        limits: dict[str, Any] = {"lives": EXPLORING_STEPS, "steps": EXPLORING_STEPS, "seed": seed}
        run = learn_by_play([model] * EXPLORING_STEPS, **limits, experiments=experiments, graded=False)
        row |= {
            f"{label}_won": run.wins > 0,
            f"{label}_grade": grade(model, [run.theory], states=20)[0].score,
        }
    return row


def levels(root: Path, name: str, seed: int, seconds: float) -> Row:
    """An infer-vgdl game's levels in order, with 15 lives for all of them."""
    folder, started = root / "games/infer-vgdl", time.process_time()
    first = cp.compile(folder / f"{name}.txt", 0, dialect="infer-vgdl")
    models = [first.with_level(each) for each in sorted(folder.glob(f"{name}_lvl*.txt"))]
    is_late = out_of_time(seconds)
    run = learn_by_play(models, steps=50_000, seed=seed, graded=False, watcher=is_late)
    row: Row = {"levels": len(models), "wins": run.wins, "lives": run.lives, "steps": run.steps}
    row |= {"seconds": time.process_time() - started, "out_of_time": not run.won and is_late(run)}
    return row | {"theory": run.theory}


def default_games(task: str, root: Path) -> list[str]:
    family = "infer-vgdl" if task == "levels" else "gridphysics"
    names = sorted(each.name.partition(".")[0] for each in (root / "traces" / family).iterdir())
    rest = names[::3] if task == "play" else names
    return rest if task == "levels" else list(dict.fromkeys((*BENCHMARK, *rest)))


def summarise(label: str, rows: list[Row]) -> None:
    print(f"{label}: {len(rows)} runs")
    for key in dict.fromkeys(key for row in rows for key in row):
        values = [row[key] for row in rows if isinstance(row.get(key), int | float)]
        if values and key != "seed":
            print(f"  {key}: mean {fmean(values):.3f}, median {median(values):.3f}, of {len(values)}")


def main() -> None:
    tasks = {each.__name__: each for each in (traces, play, reliable, explore, levels)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("task", choices=tasks)
    parser.add_argument("root", type=Path)
    parser.add_argument("games", nargs="*")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument(
        "--seconds", type=float, default=600, help="of processor time, after which a run fails"
    )
    parser.add_argument("--output", type=Path, required=True)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    gc.set_threshold(50_000)  # as the command does
    rows = list(map(json.loads, options.output.read_text().splitlines())) if options.output.exists() else []
    for seed in range(options.seeds):
        for name in options.games or default_games(options.task, options.root):
            if not any((row["game"], row["seed"]) == (name, seed) for row in rows):
                row = tasks[options.task](options.root, name, seed, options.seconds)
                rows.append({"game": name, "seed": seed} | row)
                with options.output.open("a") as file:
                    print(json.dumps(rows[-1]), file=file)
                print({key: value for key, value in rows[-1].items() if key != "theory"}, flush=True)
    summarise("all", rows)
    if options.task in ("traces", "play"):
        summarise("benchmark games", [row for row in rows if row["game"] in BENCHMARK])
    if options.task == "explore":
        gain = intervals.mean(np.array([row["experiments_grade"] - row["random_grade"] for row in rows]))
        print(f"experiments less random, run by run: {gain.value:.2f} [{gain.low:.2f}, {gain.high:.2f}]")
    if options.task == "play":
        sample = sorted(default_games("traces", options.root))[::3]
        summarise("every third game", [row for row in rows if row["game"] in sample])


if __name__ == "__main__":
    main()
