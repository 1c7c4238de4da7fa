"""How a command is told which episode it is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from counterplay.cli.options import GameOptions, OptionalLevelArgument, SeedOption
from counterplay.cli.output import say
from counterplay.cli.policies import PolicyOption, open_policy
from counterplay.cli.typed_actions import read_actions
from counterplay.errors import ActionError, CounterplayError, FileError

if TYPE_CHECKING:
    from counterplay.engine.actions import Action
    from counterplay.model import Episode, Model
    from counterplay.vgdl import ActionFile

SourceArgument = Annotated[
    str,
    typer.Argument(metavar="GAME", help="A VGDL file, a name from `counterplay games`, or a .json episode."),
]
ActionsOption = Annotated[
    str | None,
    typer.Option(
        "--actions",
        "--replay",
        metavar="LIST|FILE",
        help="Such as RIGHT,UP*3,USE, or UP+LEFT for two players; a file of those; or a GVGAI action file.",
    ),
]
NoiseOption = Annotated[
    str | None, typer.Option("--noise", metavar="keyed|gvgai", help="Keyed noise, or GVGAI's own stream.")
]
TicksOption = Annotated[
    int | None,
    typer.Option("--ticks", min=0, metavar="N", help="Play up to N ticks, with NIL after the actions."),
]


@dataclass(frozen=True)
class Played:
    episode: "Episode"
    plan: Sequence["Action"] | None = None
    """The actions that were typed, with any that the game's end cut off."""
    record: "ActionFile | None" = None

    @property
    def differences(self) -> list[str]:
        from counterplay.engine.action_files import differences

        return differences(self.episode.timeline, self.record) if self.record else []

    def require_as_recorded(self) -> None:
        if wrong := self.differences:
            raise CounterplayError(
                f"the action file does not give its result on this level: {'; '.join(wrong)}"
            )


@dataclass(frozen=True)
class EpisodeOptions(GameOptions):
    game: SourceArgument
    level: OptionalLevelArgument = None
    actions: ActionsOption = None
    policy: PolicyOption = None
    seed: SeedOption = None
    noise: NoiseOption = None
    ticks: TicksOption = None

    @property
    def is_episode_file(self) -> bool:
        return self.game.lower().endswith(".json")

    def model(self, seed: int = 0) -> "Model":
        return self.playable(self.game, self.level, seed)

    def play(self, do: list[str] | None = None) -> Played:
        """The episode that an episode file holds, an action file records, or the options describe."""
        from counterplay.engine.episode_file import OTHER_OUTPUTS
        from counterplay.model import load_episode

        actions, policy, seed, noise, ticks = self.actions, self.policy, self.seed, self.noise, self.ticks
        if Path(self.game).suffix.lower() in OTHER_OUTPUTS:
            raise FileError(f"{self.game} cannot be played: give the .json episode that `run -o` saves")
        if self.is_episode_file:
            refuse_options(
                self.game,
                LEVEL=self.level,
                actions=actions,
                policy=policy,
                seed=seed,
                noise=noise,
                ticks=ticks,
            )
            refuse_options(self.game, do=do or None, **self.decided_by_a_file)
            return Played(load_episode(self.game, mechanisms=self.mechanisms or ()))
        model = self.model(seed or 0)
        given = None if actions is None else read_actions(actions, self.lenient)
        if given is not None and not isinstance(given, list):
            noise = None if noise == "gvgai" else noise
            refuse_options(f"the action file {actions}", policy=policy, seed=seed, noise=noise, ticks=ticks)
            if do:
                raise CounterplayError(
                    "to intervene in the episode of an action file, use `counterplay whatif`"
                )
            return _replayed(model, given)
        if given is None and policy is None and ticks is None:
            raise ActionError("say who plays: give --actions, such as RIGHT,UP, or --policy, such as random")
        player = None if policy is None else open_policy(policy, model)
        episode = model.run(given or (), seed or 0, noise or "keyed", do or (), policy=player, ticks=ticks)
        return Played(episode, given if policy is None and ticks is None else None)


def refuse_options(source: str, **given: object) -> None:
    if extra := [name for name, value in given.items() if value is not None and value is not False]:
        listed = " and ".join(name if name.isupper() else f"--{name}" for name in extra)
        raise CounterplayError(f"{source} already decides the episode: leave out {listed}")


def _replayed(model: "Model", record: "ActionFile") -> Played:
    from counterplay.engine import action_files
    from counterplay.model import Episode

    if lines := action_files.unseeded_lines(model):
        say(
            f"{model.game.file}: note: GVGAI draws from an unseeded generator for line "
            f"{', '.join(map(str, lines))}; keyed noise stands in, so the result may differ"
        )
    return Played(Episode(action_files.replay(model, record)), record=record)
