"""`counterplay diff`: are two rule sets the same game?"""

from dataclasses import dataclass, fields
from typing import Annotated

import typer

from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import (
    DIALECT_HELP,
    GameArgument,
    GameOptions,
    LevelArgument,
    RuleOptions,
    SearchSeedOption,
    parse_pairs,
)
from counterplay.cli.output import JsonFlag, print_json, progress

_MAP_HELP = "Pair a sprite type of the first game with one of the second. May be repeated."


@dataclass(frozen=True, kw_only=True)
class _BothOptions(RuleOptions):
    dialects: Annotated[
        list[str] | None,
        typer.Option(
            "--dialect", metavar="NAME", help=f"For both games, or twice for each in turn: {DIALECT_HELP}"
        ),
    ] = None

    def under(self, dialect: str | None) -> GameOptions:
        shared = {each.name: getattr(self, each.name) for each in fields(RuleOptions)}
        return GameOptions(dialect=dialect, **shared)


def register(app: typer.Typer) -> None:
    app.command()(diff)


@with_option_groups
def diff(
    game: GameArgument,
    other: Annotated[str, typer.Argument(metavar="OTHER", help="The game to compare it with.")],
    level: LevelArgument,
    pairs: Annotated[list[str] | None, typer.Option("--map", metavar="NAME=OTHER", help=_MAP_HELP)] = None,
    budget: Annotated[int, typer.Option(min=1, help="The most pairs of states to compare.")] = 12_000,
    seed: SearchSeedOption = 0,
    *,
    game_options: _BothOptions,
    json: JsonFlag = False,
) -> None:
    """Tell whether two games behave alike.

    Shows the edges and equations that differ, and a short play that tells the games apart.

    Exits with 0 whatever the verdict.

    Example: counterplay diff paper my_paper.txt 0 --map enemy=ghost

    Example: counterplay diff paper paper 0 --dialect gvgai --dialect py-vgdl
    """
    from counterplay import validate

    names = parse_pairs((pair for text in pairs or () for pair in text.split(",")), "--map", "NAME=OTHER")
    dialects = [name for text in game_options.dialects or () for name in text.split(",")]
    if dialects[2:]:
        raise typer.BadParameter("give one for both games, or one for each", param_hint="--dialect")
    first = game_options.under(dialects[0] if dialects else None).compile(game, level, seed)
    assert first.level is not None
    second = game_options.under(dialects[-1] if dialects else None).compile(other, first.level.file, seed)
    with progress("states compared") as report:
        found = validate.diff(first, second, names=names, budget=budget, seed=seed, progress=report)
    if json:
        print_json(found.to_json())
    else:
        print(found)
