"""How long questions about a 500-tick zelda episode take, warm.

python benchmarks/why_speed.py GVGAI/examples/gridphysics/zelda.txt
"""

import argparse
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import islice

import counterplay as cp

TICKS = range(500, 601)


def long_episodes(model: cp.Model) -> Iterator[cp.Episode]:
    """Those of the random policy that end after 500 to 600 ticks."""
    played = (model.run(policy="random", seed=seed) for seed in range(100_000))
    return (episode for episode in played if len(episode.actions) in TICKS)


def seconds(question: Callable[[cp.Episode], object], episode: cp.Episode) -> float:
    start = time.process_time()
    question(episode)
    return time.process_time() - start


QUESTIONS: dict[str, Callable[[cp.Episode], object]] = {
    "why outcome": lambda episode: episode.why("outcome"),
    "why score": lambda episode: episode.why("score"),
    "why not the other outcome": lambda episode: episode.why_not(
        f"outcome={1 - episode.states[-1].outcomes[0]}"
    ),
    "divergence": lambda episode: episode.divergence(episode.counterfactual(["action=NIL@0..20"])),
    "exact masks, 50 ticks": lambda episode: episode.masks(0, 50),
    "masks from firings, all ticks": lambda episode: episode.masks(exact=False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--episodes", type=int, default=10)
    arguments = parser.parse_args()
    warm_up, *episodes = islice(long_episodes(cp.compile(arguments.game, 0)), arguments.episodes + 1)
    for name, question in QUESTIONS.items():
        question(warm_up)
        times = [seconds(question, episode) for episode in episodes]
        print(
            f"{name:30} median {statistics.median(times):.3f} s, worst {max(times):.3f} s of processor time"
        )


if __name__ == "__main__":
    main()
