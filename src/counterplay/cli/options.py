"""Arguments and options that several commands share."""

from typing import Annotated

import typer

_LEVEL_HELP = "A level file, or the number N of the game's own NAME_lvlN.txt."

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="A VGDL file, or a name from `counterplay games`.")
]
LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
OptionalLevelArgument = Annotated[str | None, typer.Argument(metavar="[LEVEL]", help=_LEVEL_HELP)]
LevelsArgument = Annotated[list[str] | None, typer.Argument(metavar="[LEVEL]...", help=_LEVEL_HELP)]
LenientFlag = Annotated[
    bool, typer.Option("--lenient", help="Read the files exactly as GVGAI does, faults and all.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter of a GameSpace. May be repeated."),
]


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    """The values of `--set`, by name."""
    settings: dict[str, str] = {}
    for pair in pairs or ():
        name, _, value = (part.strip() for part in pair.partition("="))
        if not name or not value:
            raise typer.BadParameter(f"write NAME=VALUE, not {pair!r}", param_hint="--set")
        if settings.setdefault(name, value) != value:
            raise typer.BadParameter(f"{name} is given two values", param_hint="--set")
    return settings
