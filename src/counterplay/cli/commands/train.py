"""`counterplay train`: a learner with the causal aids, beside the same learner without them."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import DoOption, GameArgument, GameOptions, LevelsArgument
from counterplay.cli.output import JsonFlag, print_json, print_table, progress, say

if TYPE_CHECKING:
    from counterplay.rl.learner.comparison import Comparison

_Learner = StrEnum("_Learner", ["q", "ppo"])

_LEARNER_HELP = "A small Q-learner, or Stable-Baselines3's PPO, which needs the sb3 extra."
_AID_HELP = (
    "prune, randomise or, for q, masks, counterfactual or fresh-noise. May be repeated. "
    "[default: prune, masks and counterfactual; for ppo, prune and randomise]"
)
_SHIFT_HELP = "Test on variations of positions, layout, types, parameters or bystanders. May be repeated."
_CUE_HELP = "Add a sprite that lies on a cause of reward in training, and anywhere in the test."
_TEST_DO_HELP = "An intervention that is made only at test time. May be repeated."


def register(app: typer.Typer) -> None:
    app.command()(train)


@with_option_groups
def train(
    game: GameArgument,
    levels: LevelsArgument = None,
    learner: Annotated[_Learner, typer.Option(help=_LEARNER_HELP)] = _Learner.q,
    aid: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_AID_HELP)] = None,
    steps: Annotated[int, typer.Option(min=1, help="Simulator steps for each learner and seed.")] = 100_000,
    seeds: Annotated[int, typer.Option(min=1, max=1000, help="How many seeds to train on.")] = 1,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first seed.")] = 0,
    ticks: Annotated[int, typer.Option(min=1, help="Cut episodes off at this many ticks.")] = 500,
    episodes: Annotated[int, typer.Option(min=1, help="Episodes behind each measured return.")] = 32,
    do: DoOption = None,
    test_level: Annotated[
        list[str] | None, typer.Option(metavar="LEVEL", help="A held-out level. May be repeated.")
    ] = None,
    test_do: Annotated[
        list[str] | None, typer.Option(metavar="TARGET=VALUE@WHEN", help=_TEST_DO_HELP)
    ] = None,
    shift: Annotated[list[str] | None, typer.Option(metavar="WHAT", help=_SHIFT_HELP)] = None,
    cue: Annotated[bool, typer.Option("--cue", help=_CUE_HELP)] = False,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Save the causal learner's policy.")
    ] = None,
    plain_output: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the plain one's.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Curves, as .svg, .png or .pdf.")] = None,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Train a learner with the causal aids and without.

    Both get the same number of simulator steps.
    With no LEVEL it trains on level 0. A saved policy is that of the first seed, and works as --policy.

    Example: counterplay train lure 0 1 2 3 --steps 20000 --test-do lamp.position=1,0@0 -o policy.json
    """
    from counterplay._support.plots import require_plot_path
    from counterplay.rl.learner.comparison import compare
    from counterplay.rl.learner.plots import plot_learning
    from counterplay.rl.learner.training import CAUSAL_AIDS
    from counterplay.rl.task import Levels, Task
    from counterplay.rl.variations.cues import with_cue
    from counterplay.rl.variations.distribution import randomise

    levels, do = levels or ["0"], do or []
    model = game_options.playable(game, levels[0], seed)
    if cue:
        if output or plain_output:
            raise typer.BadParameter(
                "a policy for the game with a cue would not play the game itself", param_hint="--cue"
            )
        model, shift = with_cue(model), [*(shift or ()), "bystanders"]
    tests = {"training": Task(model, [model, *levels[1:]], do=do, max_ticks=ticks)}
    if test_level or test_do or shift:
        chosen: Levels = test_level or tests["training"].levels
        if shift:
            with progress("variations to test on") as report:
                # Training draws its variations by its own seeds, which are smaller.
                chosen = randomise(
                    model, chosen, count=episodes, vary=shift, seed=2**63 + seed, progress=report
                )
        tests["test"] = Task(model, chosen, do=[*do, *(test_do or [])], max_ticks=ticks)
    if plot:
        require_plot_path(plot)
    with progress("steps of all learners") as report:
        found = compare(
            tests["training"],
            {"plain": (), "causal": tuple(dict.fromkeys(aid or CAUSAL_AIDS[learner]))},
            tests,
            learner=learner.value,
            steps=steps,
            seeds=range(seed, seed + seeds),
            points=10 if plot or json else 1,
            episodes=episodes,
            progress=report,
        )
    for name, path in (("causal", output), ("plain", plain_output)):
        if path:
            found.policies[name].save(path)
            say(f"wrote {path}")
    if plot:
        plot_learning({Path(model.game.file).stem: found}, plot)
        say(f"wrote {plot}")
    if json:
        print_json(found.to_json())
    else:
        _print_returns(found, list(tests))


def _print_returns(found: "Comparison", tests: list[str]) -> None:
    rows: list[list[object]] = []
    for name, curves in found.curves.items():
        cells = [
            (curves[test].intervals()[-1], f"{curves[test].win_rates[:, -1].mean():.0%}") for test in tests
        ]
        rows.append([name, ", ".join(found.aids[name]) or "none", *(cell for pair in cells for cell in pair)])
    print_table(
        ["learner", "aids", *(f"{test} {what}" for test in tests for what in ("return", "wins"))], rows
    )
    over = f"means of {len(found.seeds)} seeds, with 95% intervals" if len(found.seeds) > 1 else "one seed"
    print(f"\nAfter {found.steps[-1]:,} simulator steps each; {over}.")
