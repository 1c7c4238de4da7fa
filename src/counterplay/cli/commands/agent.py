"""`counterplay agent`: Ariadne and its baselines in TextWorld."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay.cli.output import JsonFlag, print_json, print_table, progress

if TYPE_CHECKING:
    from counterplay.agent import Run

_GAME_HELP = (
    "A .z8 or .json file, or hunt, cook or clean, with an optional -hard or -hardest and :SEED (cook-hard:3)."
)
_AGENT_HELP = (
    "ariadne, no-episodes, no-exploration, no-retrieval, full-history, summary, rag, simulacra or reflexion."
)

_Game = Annotated[str, typer.Argument(help=_GAME_HELP)]
_Brain = Annotated[str, typer.Option(help="rules, openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND.")]
_Task = Annotated[
    str | None, typer.Option(help="hunt, cook or clean: briefing and scoring. [default: detect]")
]
_Briefing = Annotated[
    str | None, typer.Option(help="Tell the agent this text in place of the task's briefing.")
]
_Homes = Annotated[Path | None, typer.Option(help="For Cleaning: a JSON file of misplaced things' homes.")]
_Steps = Annotated[int | None, typer.Option(min=1, help="The step limit. [default: the paper's]")]
_Budget = Annotated[int, typer.Option(help="Tokens of working memory.")]
_Paper = Annotated[
    bool, typer.Option("--paper-setup", help="Baselines get no go-to or exits, and act at temperature 1.")
]
_Drop = Annotated[float, typer.Option(help="Lose this share of the extracted facts.")]
_Garble = Annotated[float, typer.Option(help="Garble a name in this share of the extracted facts.")]
_Seed = Annotated[int, typer.Option(help="Seeds --drop and --garble. A game's seed is part of its name.")]
_Log = Annotated[Path | None, typer.Option(help="Keep every step in this folder, and resume from it.")]
_Embedder = Annotated[str | None, typer.Option(help="An embedding model other than all-MiniLM.")]
_Tokenizer = Annotated[
    str | None, typer.Option(help="Count tokens with this Hugging Face tokenizer, not the brain's own count.")
]
_BaseUrl = Annotated[str | None, typer.Option(help="The server of an openai: brain.")]


def register(app: typer.Typer) -> None:
    agent = typer.Typer(
        help="Agents with a graph memory.\n\nExample: counterplay agent play hunt --brain rules",
        no_args_is_help=True,
        rich_markup_mode=None,
    )
    for command in (play, compare, generate):
        agent.command()(command)
    app.add_typer(agent, name="agent")


def play(
    game: _Game,
    brain: _Brain,
    task: _Task = None,
    agent: Annotated[str, typer.Option(help=_AGENT_HELP)] = "ariadne",
    briefing: _Briefing = None,
    homes: _Homes = None,
    steps: _Steps = None,
    budget: _Budget = 800,
    paper_setup: _Paper = False,
    drop: _Drop = 0.0,
    garble: _Garble = 0.0,
    seed: _Seed = 0,
    log: _Log = None,
    embedder: _Embedder = None,
    tokenizer: _Tokenizer = None,
    base_url: _BaseUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """Play one game, and grade the agent's graph against the game's true state.

    Example: counterplay agent play cook-hard:3 --brain rules --log runs/cook
    """
    from counterplay import agent as agents
    from counterplay.agent.textworld import TextWorld

    settings = agents.Settings(agent, steps, budget, paper_setup, drop, garble, seed)
    with TextWorld(game, task, briefing=briefing, homes=homes) as world, progress("Steps") as report:
        model = agents.open_brain(brain, base_url=base_url)
        options = _model_options(embedder, tokenizer)
        run = agents.play(world, model, settings, log=log, measure=world.audit, progress=report, **options)
    accuracy = _mean_accuracy(run)
    faults = sum(len(step.faults) for step in run.history)
    if as_json:
        totals = {"normalised_score": run.normalised_score, "steps": run.steps, "failed_calls": faults}
        tokens = {"prompt_tokens_per_step": run.prompt_tokens_per_step, "tokenizer": tokenizer}
        print_json({"game": game, **totals, **tokens, "graph": accuracy, **asdict(run)})
        return
    print_table(
        ["Step", "Action", "Score"],
        ([s.number, s.action or "(none valid)", f"{s.score:g}"] for s in run.history),
    )
    print(f"Brain: {run.brain}")
    print(
        f"{agent} scored {run.score:g} of {run.max_score:g} ({run.normalised_score:.2f}) in {run.steps} steps"
    )
    print(f"Prompt tokens a step: {run.prompt_tokens_per_step:,.0f}. Calls: {run.calls}, {faults} failed")
    if accuracy:
        print("Graph, mean over steps:", ", ".join(f"{name} {value:.2f}" for name, value in accuracy.items()))


def compare(
    games: Annotated[list[str], typer.Argument(help=_GAME_HELP)],
    brain: _Brain,
    agent: Annotated[list[str] | None, typer.Option(help=f"{_AGENT_HELP} Repeat it. [default: all]")] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs of each agent on each game.")] = 5,
    plot: Annotated[
        Path | None, typer.Option("--plot", "-o", help="Draw the scores: .svg, .png or .pdf.")
    ] = None,
    task: _Task = None,
    briefing: _Briefing = None,
    homes: _Homes = None,
    steps: _Steps = None,
    budget: _Budget = 800,
    paper_setup: _Paper = False,
    drop: _Drop = 0.0,
    garble: _Garble = 0.0,
    seed: _Seed = 0,
    log: _Log = None,
    embedder: _Embedder = None,
    tokenizer: _Tokenizer = None,
    base_url: _BaseUrl = None,
    as_json: JsonFlag = False,
) -> None:
    """Compare Ariadne with its ablations and baselines: scores, steps and tokens.

    Example: counterplay agent compare hunt cook --brain rules --runs 1 -o scores.svg
    """
    from counterplay import agent as agents
    from counterplay.agent.textworld import TextWorld
    from counterplay.report.agent_plot import check_plot_path, plot_standings

    settings = agents.Settings("ariadne", steps, budget, paper_setup, drop, garble, seed)
    if plot:
        check_plot_path(plot)
    with ExitStack() as stack, progress("Runs") as report:
        worlds = {g: stack.enter_context(TextWorld(g, task, briefing=briefing, homes=homes)) for g in games}
        model = agents.open_brain(brain, base_url=base_url)
        options = {"runs": runs, "log": log, "progress": report, **_model_options(embedder, tokenizer)}
        standings = agents.compare(worlds, model, agent or agents.AGENTS, settings, **options)
    rows = [
        {
            "game": standing.game,
            "agent": standing.agent,
            "all_runs": standing.means(),
            "best_three_of_five": standing.means(best=True),
            "scores": [run.normalised_score for run in standing.runs],
        }
        for standing in standings
    ]
    if as_json:
        print_json({"brain": model.name, "runs": runs, "paper_setup": paper_setup, "standings": rows})
    else:
        print(f"Brain: {model.name}. Runs: {runs}. Best: the best three in five. Tokens: for each step.")
        _print_standings(rows)
    if plot:
        plot_standings(standings, plot)


def generate(
    game: _Game,
    output: Annotated[Path, typer.Option("--output", "-o", help="A .json definition, or a .z8 story.")],
    as_json: JsonFlag = False,
) -> None:
    """Save a generated game, to share it or to play it yourself.

    Example: counterplay agent generate hunt-hardest:7 -o hunt.z8
    """
    from counterplay.agent.textworld import save_game

    save_game(game, output)
    if as_json:
        print_json({"game": game, "output": str(output)})
    else:
        print(f"Wrote {output}")


def _model_options(embedder: str | None, tokenizer: str | None) -> dict[str, Any]:
    from counterplay.llm.embedding import DEFAULT_EMBEDDER, token_counter

    count: Callable[[str], int] | None = token_counter(tokenizer) if tokenizer else None
    return {"embedder": embedder or DEFAULT_EMBEDDER, "count_tokens": count}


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

    print_table(
        ["Game", "Agent", "Score", "Steps", "Prompt + reply", "Best score", "Best steps", "Best tokens"],
        (
            [row["game"], row["agent"], *cells(row["all_runs"]), *cells(row["best_three_of_five"])]
            for row in rows
        ),
    )
