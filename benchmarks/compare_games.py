"""Plant faults in games, and see whether `diff` and `grade` notice them.

Example: python benchmarks/compare_games.py diff ../shared/gvgai/games/gridphysics/zelda.txt
"""

import argparse
import itertools
import random
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import counterplay as cp
from counterplay import validate

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
import planted


def chosen_faults(model: cp.Model, options: argparse.Namespace) -> list[tuple[int, str, str]]:
    every = list(planted.faults(model.game, sprites=options.sprites))
    chance = random.Random(options.seed)
    by_line = itertools.groupby(every, key=lambda fault: fault[0])
    return every if options.all else [chance.choice(list(ways)) for _, ways in by_line]


def try_diff(model: cp.Model, options: argparse.Namespace) -> Counter[str]:
    copy = validate.diff(model, cp.compile_text(planted.restyled(model.game.text)))
    tally = Counter({f"restyled copy {copy.verdict}": 1})
    for line, way, text in chosen_faults(model, options):
        found = validate.diff(model, cp.compile_text(text))
        if found.witness:
            tally["by intervention" if found.witness.do else "by actions"] += 1
        else:
            tally[found.verdict] += 1
            print(
                f"  {found.verdict}: line {line}, {model.game.text.splitlines()[line - 1].strip()} => {way}"
            )
    return tally


def try_grade(model: cp.Model, options: argparse.Namespace) -> Counter[str]:
    text, faults = model.game.text, chosen_faults(model, options)
    copies = [text, planted.restyled(text), planted.with_other_names(model.game, options.seed)[0]]
    grades = validate.grade(model, [*copies, *(each[2] for each in faults)], seed=options.seed)
    tally = Counter("copy scores 1" if each.score == 1 else "COPY BELOW 1" for each in grades[: len(copies)])
    for each in grades[len(copies) :]:
        tally["fault lowers the score" if each.score < 1 else "FAULT SCORES 1"] += 1
        tally["fault lowers observed accuracy"] += each.observed.exact < 1
        tally["fault lowers intervened accuracy"] += each.intervened.exact < 1
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", choices=("diff", "grade"))
    parser.add_argument("games", nargs="+", help="level 0 of each is used")
    parser.add_argument("--all", action="store_true", help="every fault of each line, not one at random")
    parser.add_argument("--sprites", action="store_true", help="change the SpriteSet's numbers too")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    total: Counter[str] = Counter()
    for game in options.games:
        start = time.process_time()
        tally = (try_diff if options.command == "diff" else try_grade)(cp.compile(game, 0), options)
        print(f"{Path(game).stem}: {dict(tally)}, {time.process_time() - start:.0f} s", flush=True)
        total += tally
    print(f"in all: {dict(total)}")


if __name__ == "__main__":
    main()
