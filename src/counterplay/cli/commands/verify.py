"""`counterplay verify`: test a game's causal graph by intervention."""

from collections import defaultdict
from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions, LevelArgument, SearchSeedOption
from counterplay.cli.output import JsonFlag, print_json, progress

_GRAPH_HELP = "Test this graph in place of the derived one: a file like that of `compile -o FILE.json`."


def register(app: typer.Typer) -> None:
    app.command()(verify)


@with_option_groups
def verify(
    game: GameArgument,
    level: LevelArgument,
    trials: Annotated[int, typer.Option(min=1, help="How many single changes to try.")] = 20_000,
    seed: SearchSeedOption = 0,
    graph: Annotated[Path | None, typer.Option(metavar="FILE", help=_GRAPH_HELP)] = None,
    witnesses: Annotated[bool, typer.Option("--witnesses", help="Print each edge's witness too.")] = False,
    *,
    game_options: GameOptions,
    json: JsonFlag = False,
) -> None:
    """Test the causal graph by intervention.

    Each trial changes one variable, plays a tick, and compares what changes with the graph.

    Exits with 1 if an effect has no edge.

    Example: counterplay verify paper 0 --trials 5000
    """
    from counterplay.report.graph_data import read_graph

    model = game_options.compile(game, level, seed)
    with progress("trials") as report:
        found = model.verify(trials, seed, graph=read_graph(graph) if graph else None, progress=report)
    if json:
        print_json(found.to_json())
    else:
        _print_list("Witnessed", [str(each) for each in found.witnesses.values() if witnesses])
        sources: dict[str, list[str]] = defaultdict(list)
        for source, target in found.unwitnessed:
            sources[target].append(source)
        _print_list("Unwitnessed", [f"{target} ← {', '.join(names)}" for target, names in sources.items()])
        _print_list("Missing", [str(each) for each in found.missing_edges])
        print(found)
    if not found.ok:
        raise typer.Exit(1)


def _print_list(title: str, rows: list[str]) -> None:
    if rows:
        wrapped = (fill(row, 110, initial_indent="  ", subsequent_indent="      ") for row in rows)
        print(f"{title} edges:", *wrapped, sep="\n", end="\n\n")
