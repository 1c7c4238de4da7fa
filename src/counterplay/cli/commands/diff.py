"""`counterplay diff`: are two rule sets the same game?"""

from typing import Annotated

import typer

from counterplay.cli.options import (
    GameArgument,
    LenientFlag,
    LevelArgument,
    SetOption,
    parse_pairs,
    parse_settings,
)
from counterplay.cli.output import JsonFlag, print_json, progress

_MAP_HELP = "Pair a sprite type of the first game with one of the second. May be repeated."


def register(app: typer.Typer) -> None:
    app.command()(diff)


def diff(
    game: GameArgument,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The game to compare it with.")],
    level: LevelArgument,
    pairs: Annotated[list[str] | None, typer.Option("--map", metavar="NAME=OTHER", help=_MAP_HELP)] = None,
    budget: Annotated[int, typer.Option(min=1, help="The most pairs of states to compare.")] = 12_000,
    seed: Annotated[
        int, typer.Option(help="Seeds the search, and GameSpace parameters that are not set.")
    ] = 0,
    lenient: LenientFlag = False,
    settings: SetOption = None,
    json: JsonFlag = False,
) -> None:
    """Tell whether two games behave alike.

    Shows the edges and equations that differ, and a short play that tells the games apart.

    Exits with 0 whatever the verdict.

    Example: counterplay diff paper my_paper.txt 0 --map enemy=ghost
    """
    import counterplay
    from counterplay import validate

    names = parse_pairs((pair for text in pairs or () for pair in text.split(",")), "--map", "NAME=OTHER")
    fixed = parse_settings(settings)
    first = counterplay.compile(game, level, lenient=lenient, settings=fixed, seed=seed)
    assert first.level is not None
    second = counterplay.compile(other, first.level.file, lenient=lenient, settings=fixed, seed=seed)
    with progress("states compared") as report:
        found = validate.diff(first, second, names=names, budget=budget, seed=seed, progress=report)
    if json:
        print_json(found.to_json())
    else:
        print(found)
