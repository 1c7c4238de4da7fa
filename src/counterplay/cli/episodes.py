"""How a command is told which episode it is about, and how it reports and saves one."""

import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from counterplay._files import read_text, replacing, write_text
from counterplay.cli.options import parse_settings
from counterplay.cli.output import progress
from counterplay.cli.policies import open_policy
from counterplay.errors import ActionError, CounterplayError, FileError

if TYPE_CHECKING:
    from counterplay.causal.actions import Action
    from counterplay.causal.episode import Episode
    from counterplay.causal.model import Model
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
SeedOption = Annotated[
    int | None, typer.Option("--seed", metavar="N", help="The seed of the noise. [default: 0]")
]
NoiseOption = Annotated[
    str | None, typer.Option("--noise", metavar="keyed|gvgai", help="Keyed noise, or GVGAI's own stream.")
]
TicksOption = Annotated[
    int | None,
    typer.Option("--ticks", min=0, metavar="N", help="Play up to N ticks, with NIL after the actions."),
]
DoOption = Annotated[
    list[str] | None,
    typer.Option("--do", metavar="TARGET=VALUE@WHEN", help="Such as enemy#0.alive=false@0. May be repeated."),
]
SchedulerOption = Annotated[
    str | None,
    typer.Option("--scheduler", metavar="ADDRESS", help="Work on the Dask cluster at this address."),
]

_OUTCOMES = {-1: "undecided", 0: "lost", 1: "won"}
_TICK = re.compile(r"(.+?)(?:\*([0-9]{1,4}))?")


@dataclass(frozen=True)
class Played:
    episode: "Episode"
    plan: Sequence["Action"] | None = None
    """The actions that were typed, with any that the game's end cut off."""
    record: "ActionFile | None" = None

    @property
    def differences(self) -> list[str]:
        from counterplay.causal.replays import differences

        return differences(self.episode, self.record) if self.record else []

    def require_as_recorded(self) -> None:
        if wrong := self.differences:
            raise CounterplayError(
                f"the action file does not give its result on this level: {'; '.join(wrong)}"
            )


def open_model(
    game: str, level: str | None, lenient: bool, settings: list[str] | None, seed: int = 0
) -> "Model":
    from counterplay.causal.model import compile

    chosen = parse_settings(settings)
    model = compile(game, level, lenient=lenient, settings=chosen, seed=seed)
    if model.level is None:
        raise CounterplayError(f"playing needs a level: give a level file, or its number, after {game}")
    if drawn := [f"{name}={value}" for name, value in model.game.settings.items() if name not in chosen]:
        print(f"drawn from the seed: {' '.join(drawn)}", file=sys.stderr)
    return model


def is_episode_file(name: str) -> bool:
    return name.lower().endswith(".json")


def refuse_options(source: str, **given: object) -> None:
    if extra := [name for name, value in given.items() if value is not None and value is not False]:
        listed = " and ".join(name if name.isupper() else f"--{name}" for name in extra)
        raise CounterplayError(f"{source} already decides the episode: leave out {listed}")


def play(
    game: str,
    level: str | None,
    *,
    actions: str | None = None,
    policy: str | None = None,
    seed: int | None = None,
    noise: str | None = None,
    ticks: int | None = None,
    do: list[str] | None = None,
    lenient: bool = False,
    settings: list[str] | None = None,
) -> Played:
    """The episode that an episode file holds, that an action file records, or that the options describe."""
    if is_episode_file(game):
        from counterplay.causal.episode_file import load_episode

        refuse_options(game, LEVEL=level, actions=actions, policy=policy, seed=seed, noise=noise, ticks=ticks)
        refuse_options(game, do=do or None, lenient=lenient, set=settings or None)
        return Played(load_episode(game))
    model = open_model(game, level, lenient, settings, seed or 0)
    given = None if actions is None else _read_actions(actions, lenient)
    if given is not None and not isinstance(given, list):
        noise = None if noise == "gvgai" else noise
        refuse_options(f"the action file {actions}", policy=policy, seed=seed, noise=noise, ticks=ticks)
        if do:
            raise CounterplayError("to intervene in the episode of an action file, use `counterplay whatif`")
        return _replayed(model, given)
    if given is None and policy is None and ticks is None:
        raise ActionError("say who plays: give --actions, such as RIGHT,UP, or --policy, such as random")
    player = None if policy is None else open_policy(policy, model)
    episode = model.run(given or (), seed or 0, noise or "keyed", do or (), policy=player, ticks=ticks)
    return Played(episode, given if policy is None and ticks is None else None)


def _replayed(model: "Model", record: "ActionFile") -> Played:
    from counterplay.causal import replays

    if lines := replays.unseeded_lines(model):
        print(
            f"{model.game.file}: note: GVGAI draws from an unseeded generator for line "
            f"{', '.join(map(str, lines))}; keyed noise stands in, so the result may differ",
            file=sys.stderr,
        )
    return Played(replays.replay(model, record), record=record)


def _read_actions(given: str, lenient: bool) -> "list[Action] | ActionFile":
    from counterplay import vgdl
    from counterplay.vgdl.limits import MAX_ACTION_FILE_SIZE

    if not (os.path.isfile(given) or re.search(r"[/\\]|\.[a-z]+$", given)):  # noqa: PTH113 - see resolve_game
        return _listed(given)
    text = read_text(given, max_bytes=MAX_ACTION_FILE_SIZE)
    if text.strip() and not re.search(r"^\W*[0-9]", text, re.MULTILINE):
        return _listed(re.sub(r"#.*", "", text))
    reading = vgdl.read_action_file(text, file=given, lenient=lenient)
    record = reading.unwrap()
    for warning in reading.warnings:
        print(warning, file=sys.stderr)
    return record


def _listed(text: str) -> "list[Action]":
    from counterplay.causal.interventions import LAST_STATE

    ticks: list[Action] = []
    for word in re.findall(r"[^\s,;\[\]\"']+", re.sub(r"\s*([+*])\s*", r"\1", text)):
        parts = _TICK.fullmatch(word)
        assert parts is not None
        action = parts[1].split("+") if "+" in parts[1] else parts[1]
        ticks += [action] * min(int(parts[2] or 1), LAST_STATE - len(ticks))
    return ticks


def summary(episode: "Episode") -> dict[str, Any]:
    last = episode.states[-1]
    return {
        "scores": last.scores,
        "outcomes": last.outcomes,
        "ticks": last.tick,
        "ended": last.ended,
        "truncated": last.truncated,
        "reached_limit": last.reached_limit,
        "seed": episode.seed,
        "interventions": list(map(str, episode.interventions)),
        "actions": episode.actions,
    }


def in_words(episode: "Episode") -> str:
    last = episode.states[-1]
    results = [
        f"{_OUTCOMES[outcome]} with score {score:g}"
        for outcome, score in zip(last.outcomes, last.scores, strict=True)
    ]
    if len(results) > 1:
        results = [f"player {player} {result}" for player, result in enumerate(results)]
    text = f"{' and '.join(results)} after {last.tick} tick{'s' * (last.tick != 1)}"
    return text + " (GVGAI's limit on sprites or log messages was reached)" * last.reached_limit


def require_formats(paths: Sequence[Path], suffixes: Collection[str], *inputs: str | None) -> None:
    """Refuse, before any work, an output of an unknown format or one that would replace an input."""
    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise FileError(f"cannot tell the format of {path}: end its name in {', '.join(suffixes)}")
        if any(os.path.isfile(each) and Path(each).resolve() == path.resolve() for each in inputs if each):  # noqa: PTH113
            raise FileError(f"{path} is an input of this command: choose another name for the output")


def save(path: Path, worlds: Mapping[str, "Episode"]) -> None:
    """A picture shows all the worlds, under their titles. Any other format holds the last of them."""
    episode, suffix = list(worlds.values())[-1], path.suffix.lower()
    if suffix == ".gif":
        from counterplay.report.animation import save_gif

        with progress(f"drawing {path.name}") as report:
            save_gif(path, worlds, report)
    elif suffix == ".png":
        from counterplay.report.animation import side_by_side

        with replacing(path) as temporary:
            side_by_side({title: each.states[-1] for title, each in worlds.items()}).save(temporary, "PNG")
    elif suffix == ".txt":
        from counterplay.causal.replays import action_file_of
        from counterplay.vgdl import format_action_file

        write_text(path, format_action_file(action_file_of(episode)))
    elif suffix == ".jsonl":
        from counterplay.causal.abduction.traces import write_trace

        write_trace(episode, path)
    else:
        episode.save(path)
    print(f"wrote {path}", file=sys.stderr)
