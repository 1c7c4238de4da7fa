"""`counterplay conform`."""

import dataclasses
from pathlib import Path
from typing import Annotated

import typer

from counterplay.cli.output import JsonFlag, print_json, print_table, progress


def register(app: typer.Typer) -> None:
    app.command()(conform)


def conform(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Your own checkout of GVGAI.")],
    game: Annotated[list[str] | None, typer.Option(help="Check only this game. May be repeated.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Check that GVGAI's games play as in GVGAI, tick for tick.

    Exits with 1 if an episode differs, or if none could be checked.

    Example: counterplay conform GVGAI --game aliens
    """
    from counterplay.validate import conformance

    with progress("games") as report:
        results = list(conformance.conform(folder, game or (), report))
    totals = {
        name: sum(getattr(each, name) for each in results) for name in ("agree", "differ", "skipped", "ticks")
    }
    if as_json:
        print_json({**totals, "games": [dataclasses.asdict(each) for each in results]})
    else:
        print_table(["game", *totals], [*map(dataclasses.astuple, results), ("all", *totals.values())])
        if totals["skipped"]:
            print(
                "An episode is skipped if its game or level is missing, or is not the file that was recorded."
            )
    raise typer.Exit(1 if totals["differ"] or not totals["agree"] else 0)
