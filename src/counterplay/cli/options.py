"""Arguments and options that several commands share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.output import say
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from counterplay.model import Model

_LEVEL_HELP = "A level file, or the number N of the game's own NAME_lvlN.txt."

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="A VGDL file, or a name from `counterplay games`.")
]
LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
OptionalLevelArgument = Annotated[str | None, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
LevelsArgument = Annotated[list[str] | None, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
LenientFlag = Annotated[
    bool, typer.Option("--lenient", help="Read the files exactly as GVGAI does, faults and all.")
]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter of a GameSpace. May be repeated."),
]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of the noise. [default: 0]")
]
DoOption = Annotated[
    list[str] | None,
    typer.Option("--do", metavar="TARGET=VALUE@WHEN", help="Such as enemy#0.alive=false@0. May be repeated."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."),
]


def parse_pairs(texts: Iterable[str], option: str, form: str) -> dict[str, str]:
    """The values of a repeated option such as `--set NAME=VALUE`, by name."""
    pairs: dict[str, str] = {}
    for text in texts:
        name, _, value = (part.strip() for part in text.partition("="))
        if not name or not value:
            raise typer.BadParameter(f"write {form}, not {text!r}", param_hint=option)
        if pairs.setdefault(name, value) != value:
            raise typer.BadParameter(f"{name} is given two values", param_hint=option)
    return pairs


def parse_settings(texts: list[str] | None) -> dict[str, str]:
    return parse_pairs(texts or (), "--set", "NAME=VALUE")


def playable_model(
    game: str, level: str | None, lenient: bool, settings: list[str] | None, seed: int = 0
) -> "Model":
    from counterplay.model import compile

    chosen = parse_settings(settings)
    model = compile(game, level, lenient=lenient, settings=chosen, seed=seed)
    if model.level is None:
        raise CounterplayError(f"playing needs a level: give a level file, or its number, after {game}")
    if drawn := [f"{name}={value}" for name, value in model.game.settings.items() if name not in chosen]:
        say(f"drawn from the seed: {' '.join(drawn)}")
    return model
