"""`counterplay games`: the bundled games."""

import typer

from counterplay.cli.output import JsonFlag, print_json, print_table


def register(app: typer.Typer) -> None:
    app.command()(games)


def games(json: JsonFlag = False) -> None:
    """List the bundled games. Any command takes one's name as GAME, and a number as LEVEL.

    Example: counterplay games --json
    """
    from counterplay.vgdl.bundled import bundled_games

    found = bundled_games()
    if json:
        listed = [
            {
                "name": game.name,
                "description": game.description,
                "file": str(game.path),
                "levels": [str(level) for level in game.levels],
            }
            for game in found
        ]
        print_json({"games": listed})
    else:
        rows = [(game.name, " ".join(map(str, range(len(game.levels)))), game.description) for game in found]
        print_table(("Game", "Levels", "Description"), rows)
