"""`counterplay effect`: the average effect of an intervention."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import (
    DoOption,
    GameArgument,
    GameOptions,
    OptionalLevelArgument,
    SchedulerOption,
    SeedOption,
)
from counterplay.cli.output import JsonFlag, print_json, progress, say_written
from counterplay.cli.policies import PolicyOption, open_policy
from counterplay.errors import InterventionError

if TYPE_CHECKING:
    from counterplay.inference.effects import Effect
    from counterplay.inference.sweeps import Curve

_ON_HELP = "win, loss, score, length, a variable such as avatar.health@10, or a condition such as score>=5."
_GIVEN_HELP = "Also print P(Y | X), where X merely happens. With no --do, X is the intervention too."
_THROUGH_HELP = "Split the effect into what passes through this variable and what does not. May be repeated."
_SWEEP_HELP = "A curve over values, as in enemy.cooldown=1,2,4,8, or N evenly spaced: alien.prob=0:0.1:6."


def register(app: typer.Typer) -> None:
    app.command()(effect)


@with_option_groups
def effect(
    game: GameArgument,
    level: OptionalLevelArgument = None,
    do: DoOption = None,
    on: Annotated[str, typer.Option("--on", metavar="Y", help=_ON_HELP)] = "win",
    given: Annotated[list[str] | None, typer.Option("--given", metavar="X", help=_GIVEN_HELP)] = None,
    through: Annotated[list[str] | None, typer.Option("--through", metavar="M", help=_THROUGH_HELP)] = None,
    sweep: Annotated[str | None, typer.Option("--sweep", metavar="X=VALUES", help=_SWEEP_HELP)] = None,
    plot: Annotated[
        Path | None, typer.Option("--plot", metavar="FILE", help="Draw the sweep, as .svg, .png or .pdf.")
    ] = None,
    policy: PolicyOption = "random",
    episodes: Annotated[int, typer.Option(min=1, help="Pairs of worlds.")] = 10_000,
    ticks: Annotated[int | None, typer.Option(min=1, help="Stop each episode after so many ticks.")] = None,
    player: Annotated[int, typer.Option(help="Whose win or score is measured.")] = 0,
    seed: SeedOption = None,
    scheduler: SchedulerOption = None,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Estimate an intervention's average effect.

    The policy plays pairs of worlds that share their noise.

    Example: counterplay effect paper 1 --do enemy#0.alive=false@0 --on win
    """
    from counterplay._support.executors import open_executor
    from counterplay._support.plots import require_plot_path
    from counterplay.inference.sweeps import read_sweep
    from counterplay.report.curves import plot_curve

    if not (do or given or sweep):
        raise InterventionError("say what to change, as in --do enemy#0.alive=false@0")
    if sweep and (given or through):
        raise InterventionError("--given and --through are for a single effect, and not for --sweep")
    if plot and not sweep:
        raise InterventionError("--plot draws a curve: give --sweep too")
    if plot:
        require_plot_path(plot)
    model = game_options.playable(game, level, seed or 0)
    agent = open_policy(policy or "random", model)
    found: Curve | Effect
    with open_executor(scheduler) as executor, progress("playing pairs") as report:
        options: dict[str, Any] = {"seed": seed or 0, "ticks": ticks, "player": player}
        options |= {"executor": executor, "progress": report}
        if sweep:
            found = model.sweep(*read_sweep(sweep), on, agent, episodes, do=do or (), **options)
            if plot:
                plot_curve(found, plot)
        else:
            options |= {"given": given or (), "through": through or ()}
            found = model.effect(do or given or (), on, agent, episodes, **options)
    say_written(plot)
    if json:
        print_json(found.to_json())
    else:
        print(found)
