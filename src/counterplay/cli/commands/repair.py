"""`counterplay repair`: the fewest edits that make a level winnable."""

import re
from itertools import chain, product
from pathlib import Path
from typing import Annotated

import typer

from counterplay._support.words import printable
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import GameArgument, GameOptions, LevelArgument, SearchSeedOption, parse_budget
from counterplay.cli.output import JsonFlag, print_json, progress, say_written
from counterplay.errors import FileError

_SPAN = r"(\d{1,4})(?:\.\.(\d{1,4}))?"
_CELLS_HELP = "Cells that may change, such as 3,4 or 1..11,1..7, counted from 0. May be repeated."
_RULES_HELP = "Change one rule, and no cell. [default: only if no level of the game can be won]"
_OUTPUT_HELP = "Write the repaired level here, or the game if a rule was changed."


def register(app: typer.Typer) -> None:
    app.command()(repair)


@with_option_groups
def repair(
    game: GameArgument,
    level: LevelArgument,
    characters: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The only characters that may be written, such as '.+'."),
    ] = None,
    cells: Annotated[list[str] | None, typer.Option(metavar="COLUMN,ROW", help=_CELLS_HELP)] = None,
    rules: Annotated[bool | None, typer.Option(help=_RULES_HELP, show_default=False)] = None,
    seconds: Annotated[
        float | None, typer.Option(help="Processor time. [default: 10, without --steps]")
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Simulated ticks in all: repeatable.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT_HELP)] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the level before and after, as a .png.")] = None,
    *,
    game_options: GameOptions,
    seed: SearchSeedOption = 0,
    json: JsonFlag = False,
) -> None:
    """Make a level winnable with the fewest edits.

    What the win counts stays, and doing nothing does not win. Exits with 1 if no repair is found.

    Example: counterplay repair paper level.txt -o mended.txt --plot mended.png
    """
    from counterplay import validate, vgdl
    from counterplay._support.files import read_text, replacing, write_text
    from counterplay.vgdl.limits import MAX_LEVEL_SIZE

    budget = parse_budget(seconds, steps)
    if plot and plot.suffix.lower() != ".png":
        raise FileError(f"cannot write {plot}: the picture is saved as .png")
    allowed = chain.from_iterable([product(*_spans(each)) for each in cells]) if cells else None
    model = game_options.compile(game, seed=seed)
    path = vgdl.resolve_level(level, model.game.file)
    text = read_text(path, max_bytes=MAX_LEVEL_SIZE)
    with progress("repairing") as report:
        found = validate.repair(
            model,
            text,
            budget,
            characters=characters,
            cells=allowed,
            rules=rules,
            seed=seed,
            file=str(path),
            progress=report,
        )
    if json:
        print_json(found.to_json())
    else:
        print(f"{printable(str(path))}: {found}")
        if found.level and found.edits and not found.game and not output:
            print("", *map(printable, found.level.splitlines()), sep="\n")
    if found.level is None:
        raise typer.Exit(1)
    if output:
        write_text(output, found.game or found.level)
    if plot:
        with replacing(plot) as temporary:
            found.picture().save(temporary)
    say_written(output, plot)


def _spans(text: str) -> tuple[range, range]:
    if found := re.fullmatch(f"{_SPAN},{_SPAN}", re.sub(r"[\s()]", "", text)):
        left, right, top, bottom = found.groups()
        columns, rows = range(int(left), int(right or left) + 1), range(int(top), int(bottom or top) + 1)
        if columns and rows:
            return columns, rows
    raise typer.BadParameter(f"write 3,4 or 1..11,1..7, not {text!r}", param_hint="--cells")
