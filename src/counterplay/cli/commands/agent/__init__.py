"""`counterplay agent`: Ariadne and its baselines, in TextWorld and in VGDL games."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay._support.files import is_file
from counterplay.cli.commands.agent.mechanics import (
    COUNTS,
    mechanics_document,
    print_mechanics,
    summarise_mechanics,
)
from counterplay.cli.commands.agent.options import AgentOptions, is_textworld
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import OptionalLevelArgument
from counterplay.cli.output import JsonFlag, print_json, print_table, progress, say

if TYPE_CHECKING:
    from counterplay.agent.comparison import Standing
    from counterplay.agent.run import Run

_TEXTWORLD_HELP = (
    "A .z8 or .json file, or hunt, cook or clean, with an optional -hard or -hardest and :SEED (cook-hard:3)."
)
_GAME_HELP = f"VGDL: a file, or a name from `counterplay games`. TextWorld: {_TEXTWORLD_HELP}"
_AGENT_HELP = (
    "ariadne, no-episodes, no-exploration, no-retrieval, full-history, summary, rag, simulacra or reflexion."
)


def register(app: typer.Typer) -> None:
    agent = typer.Typer(
        help="Agents with a graph memory.\n\nExample: counterplay agent play hunt --brain rules",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (play, compare, generate):
        agent.command()(command)
    app.add_typer(agent, name="agent")


@with_option_groups
def play(
    *,
    game: Annotated[str, typer.Argument(metavar="GAME", help=_GAME_HELP)],
    level: OptionalLevelArgument = None,
    options: AgentOptions,
    agent: Annotated[str, typer.Option(help=_AGENT_HELP)] = "ariadne",
    as_json: JsonFlag = False,
) -> None:
    """Play one game, and grade what the agent remembers.

    Its graph is graded against a TextWorld game's state or a VGDL game's rules.

    Example: counterplay agent play heist 0 --brain rules --episodes 3 --hide-names
    """
    from counterplay import agent as agents
    from counterplay.agent.vgdl import VgdlGame

    settings = options.settings(agent)
    with options.open(game, level) as world, progress("Steps") as report:
        model = agents.open_brain(options.brain, **options.model_keywords())
        run = agents.play(world, model, settings, measure=world.audit, progress=report, **options.keywords())
    faults = len(run.faults)
    graded: dict[str, Any] = {"graph": _mean_accuracy(run)}
    if isinstance(world, VgdlGame):
        mechanics = mechanics_document(world, run)
        graded = {"knows_rules": options.knows_rules, "points": world.points, "mechanics": mechanics}
    if as_json:
        totals = {"normalised_score": run.normalised_score, "steps": run.steps, "failed_calls": faults}
        tokens = {"prompt_tokens_per_step": run.prompt_tokens_per_step, "tokenizer": options.tokenizer}
        print_json({"game": game, **totals, **tokens, **graded, **asdict(run)})
    else:
        _print_run(run, graded)
        print(f"Prompt tokens a step: {run.prompt_tokens_per_step:,.0f}. Calls: {run.calls}, {faults} failed")
    _warn_of_failures("This run", run.faults)


@with_option_groups
def compare(
    *,
    games: Annotated[
        list[str],
        typer.Argument(metavar="GAME", help=f"{_GAME_HELP} A VGDL game's level follows a colon."),
    ],
    options: AgentOptions,
    agent: Annotated[
        list[str] | None,
        typer.Option(help=f"{_AGENT_HELP} In VGDL games also learner. Repeat it. [default: all but learner]"),
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs of each agent on each game.")] = 5,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", help="Draw the scores: .svg, .png or .pdf.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare Ariadne with its ablations and baselines.

    Gives their scores, steps and tokens.

    Example: counterplay agent compare hunt cook --brain rules --runs 1 -o scores.svg
    """
    from counterplay import agent as agents
    from counterplay._support.plots import require_plot_path
    from counterplay.agent.plot import plot_standings
    from counterplay.agent.settings import AGENTS

    settings = options.settings()
    if plot:
        require_plot_path(plot)
    with ExitStack() as stack, progress("Runs") as report:
        entries = list(_entries(games, options))
        worlds = {label: stack.enter_context(own.open(game, level)) for label, game, level, own in entries}
        audits = {label: worlds[label].audit for label, game, _, _ in entries if not is_textworld(game)}
        model = agents.open_brain(options.brain, **options.model_keywords())
        keywords = {"runs": runs, "measures": audits, "progress": report, **options.keywords()}
        standings = agents.compare(worlds, model, agent or AGENTS, settings, **keywords)
    rows = [_row(standing) for standing in standings]
    if as_json:
        print_json({"brain": model.name, "runs": runs, "paper_setup": options.paper_setup, "standings": rows})
    else:
        print(f"Brain: {model.name}. Runs: {runs}. Best: the best three in five. Tokens: for each step.")
        _print_standings(rows)
    for each in standings:
        _warn_of_failures(
            f"{each.agent} on {each.game}", [fault for run in each.runs for fault in run.faults]
        )
    if plot:
        plot_standings(standings, plot)
        say(f"wrote {plot}")


def generate(
    game: Annotated[str, typer.Argument(metavar="GAME", help=_TEXTWORLD_HELP)],
    output: Annotated[Path, typer.Option("--output", "-o", help="A .json definition, or a .z8 story.")],
    as_json: JsonFlag = False,
) -> None:
    """Save a generated game, to share it or to play it yourself.

    Example: counterplay agent generate hunt-hardest:7 -o hunt.z8
    """
    from counterplay.agent.textworld.games import save_game

    save_game(game, output)
    if as_json:
        print_json({"game": game, "output": str(output)})
    else:
        print(f"Wrote {output}")


def _warn_of_failures(player: str, faults: Sequence[str]) -> None:
    if faults:
        say(
            f"warning: {player} went on after {len(faults)} failed calls, so its score does not show how "
            f"well the model plays. The first: {faults[0]}"
        )


def _entries(
    games: Sequence[str], options: AgentOptions
) -> Iterator[tuple[str, str, str | None, AgentOptions]]:
    """The label, game, level and options of each thing to play."""
    for label in dict.fromkeys(games):
        game, _, level = label.rpartition(":")
        if is_textworld(label) or not game or is_file(label):
            game, level = label, ""
        yield label, game, level or None, replace(options, knows_rules=False)
        if options.knows_rules:
            yield f"{label}, knowing the rules", game, level or None, options


def _row(standing: "Standing") -> dict[str, Any]:
    row = {
        "game": standing.game,
        "agent": standing.agent,
        "all_runs": standing.means(),
        "best_three_of_five": standing.means(best=True),
        "scores": [run.normalised_score for run in standing.runs],
        "failed_calls": sum(len(run.faults) for run in standing.runs),
    }
    if all(run.measures for run in standing.runs):
        row["mechanics"] = {name: fmean(run.measures[name] for run in standing.runs) for name in COUNTS}
    return row


def _print_run(run: "Run", graded: dict[str, Any]) -> None:
    result = f"{run.score:g} of {run.max_score:g} ({run.normalised_score:.2f}) in {run.steps} steps"
    if "points" in graded:
        if graded["mechanics"]:
            print_mechanics(graded["mechanics"])
        told = "given the rules" if graded["knows_rules"] else "not given the rules"
        points = ", ".join(f"{each:g}" for each in graded["points"])
        print(f"{run.agent}, {told}, won {result}. Points: {points}")
    else:
        print_table(
            ["Step", "Action", "Score"],
            ([s.number, s.action or "(none valid)", f"{s.score:g}"] for s in run.history),
        )
        print(f"{run.agent} scored {result}")
    if accuracy := graded.get("graph"):
        print("Graph, mean over steps:", ", ".join(f"{name} {value:.2f}" for name, value in accuracy.items()))
    for step in run.history:
        for fact in step.dropped:
            print(f"Not stored, at step {step.number}: {fact}")
    print(f"Brain: {run.brain}")


def _mean_accuracy(run: "Run") -> dict[str, float]:
    series = {
        name: [step.measures[name] for step in run.history if step.measures.get(name) is not None]
        for name in ("precision", "recall", "stale", "unscored")
    }
    return {name: sum(values) / len(values) for name, values in series.items() if values}


def _print_standings(rows: Sequence[dict[str, Any]]) -> None:
    def cells(means: dict[str, float]) -> list[str]:
        tokens = f"{means['prompt_tokens_per_step']:,.0f} + {means['reply_tokens_per_step']:,.0f}"
        return [f"{means['normalised_score']:.2f}", f"{means['steps']:.1f}", tokens]

    columns = ["Score", "Steps", "Prompt + reply", "Best score", "Best steps", "Best tokens"]
    print_table(
        ["Game", "Agent", *columns, "Failed calls"],
        (
            [
                row["game"],
                row["agent"],
                *cells(row["all_runs"]),
                *cells(row["best_three_of_five"]),
                row["failed_calls"],
            ]
            for row in rows
        ),
    )
    for row in rows:
        if "mechanics" in row:
            print(f"{row['game']}: {row['agent']} {summarise_mechanics(row['mechanics'])}")
