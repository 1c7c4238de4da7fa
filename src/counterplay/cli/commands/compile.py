"""`counterplay compile`: a game's causal table, equations and graph."""

from __future__ import annotations

import sys
from enum import StrEnum
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions, OptionalLevelArgument
from counterplay.cli.output import JsonFlag, print_json, print_table

if TYPE_CHECKING:
    import networkx

    from counterplay.report.model_files import ModelReport

_WIDTH = 110
_COLUMN_WIDTHS = (20, 22, 36, 69)


class _View(StrEnum):
    TYPES = "types"
    TWO_SLICE = "two-slice"
    PHASED = "phased"


class _Part(StrEnum):
    TABLE = "table"
    EQUATIONS = "equations"
    GRAPH = "graph"
    IR = "ir"


_OUTPUT_HELP = "Write a .svg, .png, .dot, .graphml, .json, .md, .tex or .tikz file. May be repeated."
_VIEW_HELP = "Which graph. By default a whole game is shown as types, and data is two-slice."
_DO_HELP = "Show the graph under this intervention, and the equations that it changes. May be repeated."


def register(app: typer.Typer) -> None:
    app.command("compile")(compile_game)


@with_option_groups
def compile_game(
    game: GameArgument,
    level: OptionalLevelArgument = None,
    outputs: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    view: Annotated[_View | None, typer.Option(help=_VIEW_HELP)] = None,
    focus: Annotated[
        str | None,
        typer.Option(metavar="NODE", help="Only the causes of one variable, such as avatar.alive."),
    ] = None,
    do: Annotated[list[str] | None, typer.Option(metavar="TARGET=VALUE@WHEN", help=_DO_HELP)] = None,
    this_level: Annotated[
        bool, typer.Option("--this-level", help="Leave out the types that the level cannot have.")
    ] = False,
    show: Annotated[
        list[_Part] | None,
        typer.Option(metavar="table|equations|graph|ir", help="Print only this part. May be repeated."),
    ] = None,
    *,
    game_options: GameOptions,
    seed: Annotated[int, typer.Option(help="Draws the GameSpace parameters that are not set.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Show a game's causal model: table, equations and graph.

    Example: counterplay compile paper --focus avatar.alive -o causes.svg
    """
    from counterplay.engine.parameters import under
    from counterplay.ir.printer import format_program
    from counterplay.report.model_files import ModelReport, format_of

    for path in outputs or ():
        format_of(path)
    model = game_options.compile(game, level, seed)
    report = ModelReport(model, view and view.value, focus, do or (), this_level)
    graph = report.graph(to_be_read=True)
    for path in outputs or ():
        report.write(path)
        print(f"wrote {path}", file=sys.stderr if json else sys.stdout)
    if json:
        print_json(report.to_json() | {"dialect": model.dialect, "dialect_reason": model.dialect_reason})
        return
    if do and not (show or outputs) and report.changed_equations:
        print(report.changed_equations, end="\n\n")
    usual = [_Part.TABLE, _Part.EQUATIONS, _Part.GRAPH][2 if do else 1 if focus else 0 :]
    for index, part in enumerate(show or ([] if outputs else usual)):
        print(end="\n" * bool(index))
        if part is _Part.TABLE:
            _print_table(report)
        elif part is _Part.EQUATIONS:
            print(report.equations)
        elif part is _Part.IR:
            print(format_program(under(model, do).program), end="")
        else:
            _print_graph(graph)


def _print_table(report: ModelReport) -> None:
    from counterplay.report.table_formats import LEGEND
    from counterplay.scm.table import COLUMNS

    def narrowed(cell: str, width: int) -> str:
        rows = (fill(row, width, subsequent_indent="  ", break_long_words=False) for row in cell.split("\n"))
        return "\n".join(rows)

    rows = (list(map(narrowed, row, _COLUMN_WIDTHS)) for row in report.table.texts())
    print_table(COLUMNS, rows, ruled=True)
    print(fill(LEGEND, _WIDTH))


def _print_graph(graph: networkx.DiGraph) -> None:
    size = f"{len(graph):,} nodes and {graph.number_of_edges():,} edges"
    print(f"Graph ({graph.graph['view']}): {size}, each with its [lines]")
    for node, parents in graph.pred.items():
        causes = [f"{parent}[{','.join(map(str, data['lines']))}]" for parent, data in parents.items()]
        if causes:
            row = f"{node} ← {', '.join(causes)}"
            print(fill(row, _WIDTH, initial_indent="  ", subsequent_indent="      "))
