"""`counterplay effect`: the average effect of an intervention."""

from typing import Annotated

import typer

from counterplay.cli.options import (
    DoOption,
    GameArgument,
    LenientFlag,
    OptionalLevelArgument,
    SchedulerOption,
    SeedOption,
    SetOption,
    playable_model,
)
from counterplay.cli.output import JsonFlag, print_json, progress
from counterplay.cli.policies import PolicyOption, open_policy
from counterplay.errors import InterventionError

_ON_HELP = "win, loss, score, length, a variable such as avatar.health@10, or a condition such as score>=5."
_GIVEN_HELP = "Also print P(Y | X), where X merely happens. With no --do, X is the intervention too."


def register(app: typer.Typer) -> None:
    app.command()(effect)


def effect(
    game: GameArgument,
    level: OptionalLevelArgument = None,
    do: DoOption = None,
    on: Annotated[str, typer.Option("--on", metavar="Y", help=_ON_HELP)] = "win",
    given: Annotated[list[str] | None, typer.Option("--given", metavar="X", help=_GIVEN_HELP)] = None,
    policy: PolicyOption = "random",
    episodes: Annotated[int, typer.Option(min=1, help="Pairs of worlds.")] = 10_000,
    ticks: Annotated[int | None, typer.Option(min=1, help="Stop each episode after so many ticks.")] = None,
    player: Annotated[int, typer.Option(help="Whose win or score is measured.")] = 0,
    seed: SeedOption = None,
    scheduler: SchedulerOption = None,
    lenient: LenientFlag = False,
    settings: SetOption = None,
    json: JsonFlag = False,
) -> None:
    """Estimate an intervention's average effect.

    The policy plays pairs of worlds that share their noise.

    Example: counterplay effect paper 1 --do enemy#0.alive=false@0 --on win
    """
    from counterplay._support.executors import open_executor

    if not (done := do or given):
        raise InterventionError("say what to change, as in --do enemy#0.alive=false@0")
    model = playable_model(game, level, lenient, settings, seed or 0)
    agent = open_policy(policy or "random", model)
    with open_executor(scheduler) as executor, progress("playing pairs") as report:
        found = model.effect(
            done,
            on,
            agent,
            episodes,
            seed=seed or 0,
            ticks=ticks,
            given=given or (),
            player=player,
            executor=executor,
            progress=report,
        )
    if json:
        print_json(found.to_json())
    else:
        print(found)
