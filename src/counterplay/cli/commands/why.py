"""`counterplay why` and `counterplay why-not`: explain a value in an episode, or its absence."""

from collections.abc import Callable
from typing import Annotated

import typer

from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import DoOption
from counterplay.cli.output import JsonFlag, print_json
from counterplay.errors import CounterplayError

_WHY = """Explain the outcome, the score or any variable.

Shows what led to it, and what made a difference.

Example: counterplay why heist 0 --policy random --seed 1 --about outcome
"""
_WHY_NOT = """Explain what did not happen.

Shows what stood in the way, and what would have brought it about.

Example: counterplay why-not heist 0 --policy random --seed 1 --about van#0.alive=false
"""
_ABOUT_HELP = "Such as outcome, win, score, enemy#0.position or goal#0.alive=false. [default: the outcome]"


def register(app: typer.Typer) -> None:
    app.command("why", help=_WHY)(_command(is_absence=False))
    app.command("why-not", help=_WHY_NOT)(_command(is_absence=True))


def _command(*, is_absence: bool) -> Callable[..., None]:
    @with_option_groups
    def ask(
        source: EpisodeOptions,
        about: Annotated[
            str, typer.Option("--about", metavar="VARIABLE[=VALUE]", help=_ABOUT_HELP, show_default=False)
        ] = "outcome",
        tick: Annotated[
            int | None,
            typer.Option("--at", min=0, metavar="TICK", help="The state in question. [default: the last]"),
        ] = None,
        full: Annotated[bool, typer.Option("--all", help="Leave nothing out to fit one screen.")] = False,
        do: DoOption = None,
        json: JsonFlag = False,
    ) -> None:
        if source.is_episode_file and source.level is not None:
            raise CounterplayError(
                f"{source.game} brings its own level; to ask about that, write --about {source.level}"
            )
        episode = source.play(do).episode
        answer = episode.why_not(about, tick) if is_absence else episode.why(about, tick)
        if json:
            print_json(answer.to_json())
        else:
            print(answer.in_full() if full else answer)

    return ask
