"""The options that `agent play` and `agent compare` share, and the games and settings that they make."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay.cli.model_options import MODEL_NAMES, EmbedderOption, ModelOptions
from counterplay.cli.options import GameOptions
from counterplay.errors import FileError

if TYPE_CHECKING:
    from counterplay.agent import Settings
    from counterplay.agent.textworld import TextWorld
    from counterplay.agent.vgdl import VgdlGame

_TEXTWORLD_ONLY = ("task", "homes", "list_exits")
_VGDL_ONLY = (
    "episodes",
    "hide_names",
    "knows_rules",
    "lenient",
    "set",
    "dialect",
    "mechanisms",
    "tick_limit",
)


def _option(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text)


@dataclass(frozen=True)
class AgentOptions(ModelOptions, GameOptions):
    brain: Annotated[str, _option(f"rules, {MODEL_NAMES}")]
    task: Annotated[str | None, _option("TextWorld: hunt, cook or clean. [default: detect]")] = None
    homes: Annotated[Path | None, _option("For Cleaning: a JSON file of misplaced things' homes.")] = None
    episodes: Annotated[
        int, typer.Option(min=1, help="VGDL: play the level this often, with one memory.")
    ] = 1
    hide_names: Annotated[
        bool, _option("VGDL: show made-up words for types and resources.", "--hide-names")
    ] = False
    knows_rules: Annotated[
        bool,
        _option("VGDL: give the agent the compiled rules. compare plays with and without.", "--knows-rules"),
    ] = False
    briefing: Annotated[str | None, _option("Tell the agent this text in place of the task's briefing.")] = (
        None
    )
    steps: Annotated[
        int | None,
        typer.Option(min=1, help="The step limit. [default: AriGraph's; in VGDL, 150 an episode]"),
    ] = None
    budget: Annotated[int, _option("Tokens of working memory.")] = 800
    paper_setup: Annotated[
        bool,
        _option(
            "As in the AriGraph paper: baselines get no go-to or exits, and act at temperature 1.",
            "--paper-setup",
        ),
    ] = False
    drop: Annotated[float, _option("Lose this share of the extracted facts.")] = 0.0
    garble: Annotated[float, _option("Garble a name in this share of the extracted facts.")] = 0.0
    seed: Annotated[
        int, _option("Seeds a VGDL game, --drop and --garble. TextWorld's is in the game's name.")
    ] = 0
    list_exits: Annotated[
        bool,
        _option("TextWorld: give the agent each room's exits, which it otherwise reads.", "--list-exits"),
    ] = False
    max_failures: Annotated[
        int, typer.Option(min=0, help="Play on until more calls than this have had no usable reply.")
    ] = 0
    log: Annotated[Path | None, _option("Keep every step in this folder, and resume from it.")] = None
    embedder: EmbedderOption = None
    tokenizer: Annotated[
        str | None, _option("Count tokens with this Hugging Face tokenizer, not the brain's own count.")
    ] = None

    def settings(self, agent: str = "ariadne") -> "Settings":
        from counterplay.agent import Settings

        return Settings(
            agent=agent,
            step_limit=self.steps,
            token_budget=self.budget,
            paper_setup=self.paper_setup,
            drop=self.drop,
            garble=self.garble,
            seed=self.seed,
            list_exits=self.list_exits,
            max_failures=self.max_failures,
        )

    def keywords(self) -> dict[str, Any]:
        """Those that `play` and `compare` both take."""
        from counterplay.llm.embedding import token_counter

        count = token_counter(self.tokenizer) if self.tokenizer else None
        return {"log": self.log, "embedder": self.open_embedder(self.embedder), "count_tokens": count}

    @contextmanager
    def open(self, game: str, level: str | None) -> "Iterator[TextWorld | VgdlGame]":
        if not is_textworld(game):
            self._refuse(_TEXTWORLD_ONLY, game, "TextWorld")
            yield self._vgdl(game, level)
            return
        from counterplay.agent.textworld import TextWorld

        self._refuse(_VGDL_ONLY, game, "VGDL")
        if level is not None:
            raise typer.BadParameter(f"{game} is a TextWorld game, which has no levels", param_hint="LEVEL")
        with TextWorld(game, self.task, briefing=self.briefing, homes=self.homes) as world:
            yield world

    def _refuse(self, names: tuple[str, ...], game: str, family: str) -> None:
        for each in fields(self):
            if each.name in names and getattr(self, each.name) != each.default:
                flag = "--" + each.name.replace("_", "-")
                raise typer.BadParameter(f"it is for {family} games, and {game} is not one", param_hint=flag)

    def _vgdl(self, game: str, level: str | None) -> "VgdlGame":
        from counterplay.agent.textworld.games import GENERATED_GAMES
        from counterplay.agent.vgdl import VgdlGame
        from counterplay.vgdl import resolve_game

        try:
            resolve_game(game)
        except FileError as error:
            raise FileError(f"{error}\nThe TextWorld games are {', '.join(GENERATED_GAMES)}") from error
        model = self.compile(game, level or 0, self.seed)
        return VgdlGame(
            model,
            seed=self.seed,
            episodes=self.episodes,
            hide_names=self.hide_names,
            knows_rules=self.knows_rules,
            briefing=self.briefing,
        )


def is_textworld(game: str) -> bool:
    from counterplay.agent.textworld.games import GENERATED_GAMES

    return game.lower().endswith((".json", ".z8")) or re.sub(r":\w*$", "", game) in GENERATED_GAMES
