"""A comparison of agents as a picture: mean score against steps, one panel for each game."""

import math
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from counterplay._support.plots import new_figure, require_plot_path, save_figure
from counterplay.agent.comparison import Standing
from counterplay.agent.run import Run
from counterplay.agent.settings import LEARNER

_PANELS_PER_ROW = 3


def plot_standings(standings: Sequence[Standing], path: Path) -> None:
    require_plot_path(path)
    games = list(dict.fromkeys(standing.game for standing in standings))
    columns = min(len(games), _PANELS_PER_ROW)
    rows = math.ceil(len(games) / columns)
    figure = new_figure(4 * columns + 2, 3 * rows + 0.5)
    for number, game in enumerate(games, 1):
        panel = figure.add_subplot(rows, columns, number, xlabel="step", ylabel="normalised score")
        panel.set_title(game, parse_math=False)
        own = [standing for standing in standings if standing.game == game]
        steps = range(max(run.steps for standing in own for run in standing.runs) + 1)
        for order, standing in enumerate(own):
            means = [fmean(_score_at(run, step) for run in standing.runs) for step in steps]
            # Agents often tie, so the first is drawn wide beneath the others.
            width, style = (4, "-") if order == 0 else (1.3, ("-", "--", "-.", ":")[order % 4])
            panel.step(steps, means, where="post", label=standing.agent, linewidth=width, linestyle=style)
        panel.set_ylim(top=1.05)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside right center")
    brain = next((each for each in standings if each.agent != LEARNER), standings[0]).runs[0].brain
    figure.suptitle(f"Mean of {len(standings[0].runs)} runs. Brain: {brain}", parse_math=False)
    save_figure(figure, path)


def _score_at(run: Run, step: int) -> float:
    played = run.history[:step]
    return played[-1].score / run.max_score if played and run.max_score else 0.0
