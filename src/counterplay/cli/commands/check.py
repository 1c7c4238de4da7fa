"""`counterplay check`: what is wrong with a game and its levels."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.options import GameArgument, LenientFlag, LevelsArgument, SetOption, parse_settings
from counterplay.cli.output import JsonFlag, print_json
from counterplay.errors import FileError, LimitError

if TYPE_CHECKING:
    from counterplay.vgdl import Diagnostic, Game, Level, Reading


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    game: GameArgument,
    levels: LevelsArgument = None,
    lenient: LenientFlag = False,
    settings: SetOption = None,
    seed: Annotated[int, typer.Option(help="Draws the GameSpace parameters that are not set.")] = 0,
    json: JsonFlag = False,
) -> None:
    """Report every fault of a game and its levels. Exits with 1 if any is an error.

    Example: counterplay check heist 0 1
    """
    from counterplay.vgdl import Severity

    reading = _read_game(game, lenient, parse_settings(settings), seed)
    level_readings = [(level, _read_level(level, game, reading.value, lenient)) for level in levels or ()]
    diagnostics = _merged([reading, *(found for _, found in level_readings)])
    errors = sum(found.severity is Severity.ERROR for found in diagnostics)
    if json:
        print_json(
            {
                "ok": not errors,
                "diagnostics": [found.to_json() for found in diagnostics],
                "settings": dict(reading.value.settings) if reading.value else {},
                "levels": [_level_entry(level, found) for level, found in level_readings],
            }
        )
    else:
        for found in diagnostics:
            print(found, end="\n\n", file=sys.stderr)
        print(f"{game}: {_counted(errors, 'error')}, {_counted(len(diagnostics) - errors, 'warning')}")
    if errors:
        raise typer.Exit(1)


def _read_game(game: str, lenient: bool, settings: dict[str, str], seed: int) -> Reading[Game]:
    from counterplay._files import read_text
    from counterplay.mechanisms import vocabulary
    from counterplay.vgdl import Reading, read_game, resolve_game
    from counterplay.vgdl.limits import MAX_GAME_SIZE

    try:
        path = resolve_game(game)
        text = read_text(path, max_bytes=MAX_GAME_SIZE)
    except (FileError, LimitError) as error:
        return Reading(None, (_unreadable(game, error),))
    return read_game(text, vocabulary(), file=str(path), lenient=lenient, settings=settings, seed=seed)


def _read_level(level: str, game_name: str, game: Game | None, lenient: bool) -> Reading[Level]:
    from counterplay._files import read_text
    from counterplay.vgdl import Reading, read_level, resolve_level
    from counterplay.vgdl.limits import MAX_LEVEL_SIZE

    if game is None:
        return Reading(None, ())
    try:
        path = resolve_level(level, game_name)
        text = read_text(path, max_bytes=MAX_LEVEL_SIZE)
    except (FileError, LimitError) as error:
        return Reading(None, (_unreadable(level, error),))
    return read_level(text, game, file=str(path), lenient=lenient)


def _unreadable(file: str, error: FileError | LimitError) -> Diagnostic:
    from counterplay.vgdl import Code, Diagnostic, Location, Severity

    code = Code.PAST_LIMIT if isinstance(error, LimitError) else Code.UNREADABLE_FILE
    return Diagnostic(Severity.ERROR, code, str(error), Location(file, 0))


def _merged(readings: list[Reading[Game] | Reading[Level]]) -> list[Diagnostic]:
    """Each fault once: a level that meets a fault of the game turns the warning about it into an error."""
    merged: dict[object, Diagnostic] = {}
    for reading in readings:
        earlier = {(found.code, found.location): key for key, found in merged.items() if not found.repeats}
        for found in reading.diagnostics:
            merged[earlier.get((found.code, found.location), found)] = found
    return list(merged.values())


def _level_entry(name: str, reading: Reading[Level]) -> dict[str, object]:
    level = reading.value
    return {
        "level": name,
        "ok": level is not None and not reading.errors,
        "width": level.width if level else None,
        "height": level.height if level else None,
    }


def _counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'' if count == 1 else 's'}"
