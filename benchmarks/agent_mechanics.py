"""How many of the rules that it meets does the ideal observer find, from the text view alone?

python benchmarks/agent_mechanics.py --steps 120 heist path/to/zelda.txt
"""

import argparse
import random
import warnings
from collections import Counter

import counterplay as cp
from counterplay.agent.rule_based.observer import Observer
from counterplay.agent.vgdl import VgdlGame


def observe(name: str, steps: int, seed: int) -> dict[str, int]:
    """Play level 0 at random with hidden names, and hold each action for two ticks on average."""
    game = VgdlGame(cp.compile(name, 0, lenient=True), seed=seed, episodes=steps, hide_names=True)
    view, observer, luck, action = game.reset(), Observer(), random.Random(seed), ""
    for _ in range(steps):
        if action not in view.actions or luck.random() < 0.5:
            action = luck.choice(view.actions)
        view = game.step(action)
        observer.read(view.text)
    return game.grade(mechanic.triplet for mechanic in observer.mechanics).counts()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="+")
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    total: Counter[str] = Counter()
    for name in arguments.games:
        counts = observe(name, arguments.steps, arguments.seed)
        total.update(counts)
        print(name, counts, flush=True)
    print(f"{len(arguments.games)} games", dict(total))


if __name__ == "__main__":
    main()
