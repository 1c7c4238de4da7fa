"""`counterplay blame`: which move lost the game, and how much was luck."""

from pathlib import Path
from typing import Annotated

import typer

from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import DoOption
from counterplay.cli.output import JsonFlag, print_json, progress, say_written
from counterplay.cli.policies import open_policy

_JUDGE_HELP = (
    "Whose chance of a win is measured: search, random, a saved policy's file, or MODULE:FUNCTION. "
    "For an episode file, --policy says the same."
)
_STEPS_HELP = "The ticks that playouts may take, where the values are estimates. [default: up to 15,000,000]"


def register(app: typer.Typer) -> None:
    app.command()(blame)


@with_option_groups
def blame(
    source: EpisodeOptions,
    judge: Annotated[str | None, typer.Option("--judge", metavar="POLICY", help=_JUDGE_HELP)] = None,
    player: Annotated[int, typer.Option(help="In a game for two, whose moves are judged.")] = 0,
    steps: Annotated[int | None, typer.Option("--steps", min=1, metavar="N", help=_STEPS_HELP)] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", metavar="FILE", help="Draw it, as .svg, .png or .pdf.")
    ] = None,
    do: DoOption = None,
    json: JsonFlag = False,
) -> None:
    """Say which move lost the game, and how much was luck.

    Shows the chance of a win, the worst mistakes, and moves that would have won.

    Example: counterplay blame heist 0 --policy random --seed 1 --plot blame.svg
    """
    from dataclasses import replace

    from counterplay._support.plots import require_plot_path

    if plot:
        require_plot_path(plot)
    if source.is_episode_file and judge is None:
        judge, source = source.policy, replace(source, policy=None)
    episode = source.play(do).episode
    policy = None if judge in (None, "search") else open_policy(str(judge), episode.model)
    with progress("playing on from each state") as report:
        answer = episode.blame(policy, player=player, steps=steps, progress=report)
    if json:
        print_json(answer.to_json())
    else:
        print(answer)
    if plot:
        answer.plot(plot)
        say_written(plot)
