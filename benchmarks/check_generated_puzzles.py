"""Hold dead ends against exhaustive search, on random pushing games with tiny random levels.

The analysis starts from a level's first state. Every proof is checked there, and its traps in the states of
some random play. The search that judges them knows nothing of dead ends.

Example: python benchmarks/check_generated_puzzles.py --games 40 --levels 50
"""

import argparse
import sys
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import counterplay as cp
from counterplay.planning.board import Board
from counterplay.planning.kernel import tables
from counterplay.planning.proofs import analyse
from counterplay.planning.search import Method, Search

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from brute_force import Tiny, game_text, is_trapped, tiny_level  # type: ignore[import-not-found]

SPRITES = (
    "hole > Immovable; box > Passive; _kept > Passive; coin > Resource limit=2; portal > Portal stype=hole"
)
CHOICES = [
    ["box avatar > bounceForward"] * 4 + ["box avatar > pullWithIt"],
    ["box wall > undoAll"] * 3 + ["box wall > stepBack", "box wall > killSprite"],
    ["box EOS > undoAll", "box EOS > stepBack", "box EOS > wrapAround"],
    ["box box > undoAll"] * 2 + ["box box > stepBack", "box box > killSprite", ""],
    [
        "box hole > killSprite",
        "box hole > killBoth",
        "box hole > transformTo stype=kept",
        "hole box > killSprite",
    ],
    ["", "kept avatar > bounceForward; kept wall box EOS > undoAll", "avatar kept > stepBack"],
    ["", "", "kept coin > transformTo stype=box", "box coin > undoAll", "avatar hole > killSprite"],
    ["", "coin avatar > collectResource; hole avatar > killIfOtherHasMore resource=coin limit=2"],
    ["", "coin avatar > collectResource; wall avatar > killIfOtherHasMore resource=coin limit=1", ""],
    [
        "",
        "",
        "box portal > teleportToExit",
        "avatar portal > teleportToExit",
        "avatar portal > killAll stype=box",
    ],
]
WINS = ["stype=box", "stype=box", "stype=box limit=1", "stype=hole"]


def random_puzzle(random: Random) -> str:
    rules = ";".join(map(random.choice, CHOICES))
    endings = f"SpriteCounter stype=avatar win=False; SpriteCounter {random.choice(WINS)} win=True"
    return str(game_text(SPRITES, rules, endings, random.choice(["MovingAvatar"] * 3 + ["OrientedAvatar"])))


def compiled_puzzle(random: Random, dialect: str) -> cp.Model:
    """The next that the dialect accepts. The Python ones need every character mapped."""
    while True:
        text = random_puzzle(random)
        if not dialect.startswith("gvgai"):
            text = text.replace(" square_size=10", "") + "    w > wall\n    A > avatar\n"
        with suppress(cp.VgdlError):
            return cp.compile_text(text, dialect=dialect)


def judged(board: Board, state: bytes) -> str:
    search = Search(board, state, Method.EXHAUSTIVE, 2**16)
    search.advance(300_000)
    return {tables.WON: "contradicted", tables.EXHAUSTED: "confirmed"}.get(search.status, "too large")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=40)
    parser.add_argument("--levels", type=int, default=50, help="for each game")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--dialect", default="gvgai")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cp.VgdlWarning)
    random, counts = Random(options.seed), Counter[str]()
    for _ in range(options.games):
        rules = compiled_puzzle(random, options.dialect)
        game = Tiny(rules.game.text, "bh", "wwbhcp" + " " * 14)
        for _ in range(options.levels):
            model = rules.with_level_text(level := tiny_level(game, random, [(4, 2), (3, 3), (5, 2)]))
            board, (obstacles, traps) = Board(model), analyse(model)
            claims = (
                [("dead end" if obstacles[0].code == "dead-end" else "other proof", board.start(0))]
                if obstacles
                else []
            )
            with suppress(cp.PlayError):  # Some of these rules crash a Python engine.
                for state in model.run(policy="random", ticks=24).states[3::4] if traps else ():
                    if not state.ended and is_trapped(state.snapshot(), traps):
                        claims.append(("trap", state.data))
            counts["levels"] += 1
            for claim, data in claims:
                counts[f"{claim} {(result := judged(board, data))}"] += 1
                if result == "contradicted":
                    print(claim, obstacles, game.text, level, sep="\n")
        print(dict(counts), file=sys.stderr, flush=True)
    print(dict(sorted(counts.items())))
    return int(any("contradicted" in each for each in counts))


if __name__ == "__main__":
    sys.exit(main())
