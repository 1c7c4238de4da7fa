"""How long `blame` takes on random play, warm, and how large the default `why` is.

python benchmarks/blame_speed.py GVGAI/examples/gridphysics/{aliens,sokoban,zelda}.txt
python benchmarks/blame_speed.py GVGAI/examples/gridphysics/zelda.txt --lasting 190 210
"""

import argparse
import statistics
import time
from itertools import islice
from pathlib import Path

import counterplay as cp


def losses(model: cp.Model, shortest: int, longest: int, count: int) -> list[cp.Episode]:
    played = (model.run(policy="random", seed=seed) for seed in range(100_000))
    lost = (each for each in played if each.states[-1].outcomes == (0,))
    return list(islice((each for each in lost if shortest <= len(each.actions) <= longest), count))


def row(model: cp.Model, episodes: list[cp.Episode]) -> str:
    model.run(policy="random", ticks=1).blame(steps=1)
    seconds, answers = [], []
    for episode in episodes:
        start = time.process_time()
        answers.append(episode.blame())
        seconds.append(time.process_time() - start)
    intervals = [each for answer in answers for each in answer.intervals]
    known = sum(each != (0, 1) for each in intervals) / len(intervals)
    texts = [str(each.why(question)).splitlines() for each in episodes for question in ("outcome", "score")]
    cells = (
        f"{statistics.median(len(each.actions) for each in episodes):,.0f}",
        f"{statistics.median(seconds):.1f} s",
        f"{max(seconds):.1f} s",
        f"{known:.0%}",
        f"{sum(bool(each.remedy) for each in answers)} of {len(answers)}",
        f"{max(map(len, texts))} by {max(len(line) for text in texts for line in text)}",
    )
    return " | ".join(cells)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+", type=Path)
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--lasting", type=int, nargs=2, default=(0, 2001), metavar=("FROM", "TO"))
    arguments = parser.parse_args()
    print("| Game | Median ticks | Median | Worst | States with a value | Remedies | Largest `why` |")
    for game in arguments.games:
        model = cp.compile(game, 0)
        episodes = losses(model, *arguments.lasting, arguments.episodes)
        print(f"| {game.stem} | {row(model, episodes)} |", flush=True)


if __name__ == "__main__":
    main()
