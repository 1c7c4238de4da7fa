"""Several agents on several games."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from urllib.parse import quote

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.agent.environment import Environment
from counterplay.agent.loop import Measure, play
from counterplay.agent.run import Run
from counterplay.agent.settings import AGENTS, LEARNER, AgentError, Settings
from counterplay.agent.vgdl.environment import VgdlGame
from counterplay.agent.vgdl.theories import play_learner
from counterplay.llm import LanguageModel
from counterplay.llm.embedding import DEFAULT_EMBEDDER, Embedder, embedder_beside


@dataclass(frozen=True)
class Standing:
    """One agent's runs on one game."""

    game: str
    agent: str
    runs: tuple[Run, ...]

    def means(self, *, best: bool = False) -> dict[str, float]:
        """Score, steps and tokens a step: over all runs, or the best three in five as AriGraph has it."""
        runs = sorted(self.runs, key=lambda run: (-run.normalised_score, run.steps))
        runs = runs[: math.ceil(len(runs) * 3 / 5)] if best else runs
        return {
            "normalised_score": fmean(run.normalised_score for run in runs),
            "steps": fmean(run.steps for run in runs),
            "prompt_tokens_per_step": fmean(run.prompt_tokens_per_step for run in runs),
            "reply_tokens_per_step": fmean(run.reply_tokens / max(run.steps_played, 1) for run in runs),
        }


def compare(
    games: Mapping[str, Environment],
    brain: LanguageModel,
    agents: Sequence[str] = AGENTS,
    settings: Settings | None = None,
    *,
    runs: int = 5,
    log: StrPath | None = None,
    embedder: Embedder | str = DEFAULT_EMBEDDER,
    count_tokens: Callable[[str], int] | None = None,
    measures: Mapping[str, Measure] | None = None,
    progress: Progress | None = None,
) -> list[Standing]:
    """Play each game `runs` times with each agent. With a `log` folder, a stopped comparison resumes.

    `measures` holds, by game, the `measure` of `play`. The agent `learner` plays VGDL games, with no log.
    """
    if runs < 1:
        raise AgentError("a comparison needs at least one run")
    settings = settings or Settings()
    each_agent = {agent: settings if agent == LEARNER else replace(settings, agent=agent) for agent in agents}
    if LEARNER in agents and (others := [name for name in games if not isinstance(games[name], VgdlGame)]):
        raise AgentError(f"the learner plays only VGDL games, and {others[0]} is not one")
    embedder = embedder_beside(brain, embedder)
    standings: list[Standing] = []
    played: list[Run] = []

    def report(*_: int) -> None:
        if progress:
            progress(len(standings) * runs + len(played), len(games) * len(each_agent) * runs)

    for name, environment in games.items():
        for agent, own in each_agent.items():
            played.clear()
            for number in range(runs):
                seeded, measure = replace(own, seed=own.seed + number), (measures or {}).get(name)
                if agent == LEARNER and isinstance(environment, VgdlGame):
                    played.append(play_learner(environment, seeded, measure, report))
                    continue
                run = play(
                    environment,
                    brain,
                    seeded,
                    log=log and Path(log, quote(name, safe=""), agent, str(number + 1)),
                    embedder=embedder,
                    count_tokens=count_tokens,
                    measure=measure,
                    progress=report,
                )
                played.append(run)
            standings.append(Standing(name, agent, tuple(played)))
    return standings
