"""The tables of docs/agent.md: the rule-based brain on generated games and on any given as files.

python benchmarks/agent_games.py scores --seeds 5 ../shared/arigraph/games/{hunt,cook*,clean*}.json
python benchmarks/agent_games.py ablations --seeds 1 ../shared/arigraph/games/{hunt,cook*,clean*}.json
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np

from counterplay.agent import Settings, open_brain, play
from counterplay.agent.run import Run
from counterplay.agent.settings import AGENTS
from counterplay.agent.textworld import TextWorld
from counterplay.agent.textworld.games import GENERATED_GAMES
from counterplay.llm.embedding import Vectors, open_embedder, token_counter

TOKENIZER = "openai-community/gpt2"
TASKS = ("hunt", "cook", "clean")
ABLATIONS = {
    **{agent: Settings(agent) for agent in AGENTS},
    "rag, paper's set-up": Settings("rag", paper_setup=True),
    **{f"{share:.0%} dropped": Settings(drop=share) for share in (0.1, 0.3)},
    **{f"{share:.0%} garbled": Settings(garble=share) for share in (0.1, 0.3)},
}


class SharedEmbedder:
    """Runs on the same game embed mostly the same texts."""

    def __init__(self) -> None:
        self._embedder = open_embedder()
        self.name = self._embedder.name
        self._known: dict[str, Vectors] = {}

    def embed(self, texts: Sequence[str]) -> Vectors:
        missing = [text for text in texts if text not in self._known]
        self._known.update(zip(missing, self._embedder.embed(missing), strict=True))
        return np.array([self._known[text] for text in texts])


def runs(games: Sequence[str], variants: dict[str, Settings]) -> Iterator[tuple[str, str, Run]]:
    options = {"embedder": SharedEmbedder(), "count_tokens": token_counter(TOKENIZER)}
    for game in games:
        with TextWorld(game) as world:
            for label, settings in variants.items():
                run = play(world, open_brain("rules"), settings, measure=world.audit, **options)
                figures = f"{run.normalised_score:.2f} {run.steps} {run.prompt_tokens_per_step:.0f}"
                print(f"{Path(game).name} {label}: {figures}", file=sys.stderr, flush=True)
                yield Path(game).name.partition(":")[0], label, run


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")


def print_scores(games: Sequence[str]) -> None:
    by_game = defaultdict(list)
    for game, _, run in runs(games, {"ariadne": Settings()}):
        by_game[game].append(run)
    row("Game", "Games", "Score", "Steps", "Most steps", "Tokens", "Precision", "Recall", "Stale", "Unscored")
    row(*["---"] * 10)
    for game, played in by_game.items():
        measures = [step.measures for run in played for step in run.history]
        row(
            f"`{game}`",
            len(played),
            f"{fmean(run.normalised_score for run in played):.2f}",
            f"{fmean(run.steps for run in played):.0f}",
            max(run.steps for run in played),
            f"{fmean(run.prompt_tokens_per_step for run in played):,.0f}",
            *(
                f"{fmean(each[name] for each in measures if each[name] is not None):.2f}"
                for name in ("precision", "recall", "stale", "unscored")
            ),
        )
    everything = [run for played in by_game.values() for run in played]
    tokens = sum(run.prompt_tokens for run in everything) / sum(run.steps for run in everything)
    print(f"\nPrompt tokens a step, by {TOKENIZER}: {tokens:,.0f}")


def print_ablations(games: Sequence[str]) -> None:
    table = defaultdict(lambda: defaultdict(list))
    for game, label, run in runs(games, ABLATIONS):
        table[label][next(task for task in TASKS if game.startswith(task))].append(run)
    tasks = list(table["ariadne"])
    row("Agent", *tasks, "Tokens")
    row(*["---"] * (len(tasks) + 2))
    for label, by_task in table.items():
        cells = [
            f"{fmean(run.normalised_score for run in played):.2f} in {fmean(run.steps for run in played):.0f}"
            for played in by_task.values()
        ]
        tokens = fmean(run.prompt_tokens_per_step for played in by_task.values() for run in played)
        row(label, *cells, f"{tokens:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["scores", "ablations"])
    parser.add_argument("files", nargs="*", help="games whose names start with hunt, cook or clean")
    parser.add_argument("--seeds", type=int, default=5, help="generated games of each kind")
    parser.add_argument("--first-seed", type=int, default=101)
    arguments = parser.parse_intermixed_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    games = [*arguments.files, *(f"{name}:{seed}" for name in GENERATED_GAMES for seed in seeds)]
    (print_scores if arguments.table == "scores" else print_ablations)(games)


if __name__ == "__main__":
    main()
