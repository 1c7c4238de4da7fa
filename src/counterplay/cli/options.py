"""Arguments and options that several commands share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay._support.words import printable
from counterplay.cli.output import say
from counterplay.errors import CounterplayError

if TYPE_CHECKING:
    from counterplay.model import Model
    from counterplay.planning.budget import Budget

DIALECT_HELP = "gvgai, gvgai-gym, py-vgdl or infer-vgdl. [default: by the signs in the text]"
_LEVEL_HELP = "A level file, or the number N of the game's own NAME_lvlN.txt."

GameArgument = Annotated[
    str, typer.Argument(metavar="GAME", help="A VGDL file, or a name from `counterplay games`.")
]
LevelArgument = Annotated[str, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
OptionalLevelArgument = Annotated[str | None, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
LevelsArgument = Annotated[list[str] | None, typer.Argument(metavar="LEVEL", help=_LEVEL_HELP)]
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of the noise. [default: 0]")
]
SearchSeedOption = Annotated[
    int, typer.Option("--seed", help="Seeds the search, and GameSpace parameters that are not set.")
]
DoOption = Annotated[
    list[str] | None,
    typer.Option("--do", metavar="TARGET=VALUE@WHEN", help="Such as enemy#0.alive=false@0. May be repeated."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."),
]


def parse_budget(seconds: float | None, steps: int | None) -> "Budget | None":
    """None if neither option is given."""
    from counterplay.planning.budget import Budget

    try:
        return None if seconds is None and steps is None else Budget(seconds, steps)
    except CounterplayError as error:
        raise typer.BadParameter(str(error), param_hint="--seconds") from error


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


@dataclass(frozen=True, kw_only=True)
class RuleOptions:
    mechanisms: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Run this Python file, and use its mechanisms. May be repeated."),
    ] = None
    tick_limit: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="Cut a game off here, in any dialect but gvgai. [default: 10,000 or its Timeout]",
        ),
    ] = None
    lenient: Annotated[
        bool,
        typer.Option(
            "--lenient", help="Read the files exactly as GVGAI, or the dialect named, does: faults and all."
        ),
    ] = False
    set: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Fix a parameter of a GameSpace. May be repeated."),
    ] = None


@dataclass(frozen=True, kw_only=True)
class GameOptions(RuleOptions):
    """How a game is read, and by which rules it is played."""

    dialect: Annotated[str | None, typer.Option(metavar="NAME", help=DIALECT_HELP)] = None

    @property
    def fixed(self) -> dict[str, str]:
        return parse_pairs(self.set or (), "--set", "NAME=VALUE")

    @property
    def decided_by_a_file(self) -> dict[str, object]:
        """By option, what an episode or a dataset brings of its own."""
        given = {"dialect": self.dialect, "tick-limit": self.tick_limit}
        return given | {"lenient": self.lenient, "set": self.set or None}

    def compile(self, game: str, level: str | int | None = None, seed: int = 0) -> "Model":
        from counterplay.model import compile

        model = compile(
            game,
            level,
            lenient=self.lenient,
            settings=self.fixed,
            seed=seed,
            dialect=self.dialect,
            mechanisms=self.mechanisms or (),
            tick_limit=self.tick_limit,
        )
        self.tell(model.dialect, model.dialect_reason)
        return model

    def tell(self, dialect: str, reason: str) -> None:
        """Say which dialect was chosen, unless it is the one that was named or the usual one."""
        if self.dialect is None and dialect != "gvgai":
            say(printable(f"dialect: {dialect}, since {reason}. --dialect chooses another"))

    def playable(self, game: str, level: str | None, seed: int = 0) -> "Model":
        model = self.compile(game, level, seed)
        if model.level is None:
            raise CounterplayError(f"playing needs a level: give a level file, or its number, after {game}")
        if drawn := [
            f"{name}={value}" for name, value in model.game.settings.items() if name not in self.fixed
        ]:
            say(f"drawn from the seed: {' '.join(drawn)}")
        return model
