"""`counterplay run`: play one episode."""

from pathlib import Path
from typing import Annotated

import typer

from counterplay.cli import episodes
from counterplay.cli.options import LenientFlag, OptionalLevelArgument, SetOption
from counterplay.cli.output import JsonFlag, print_json
from counterplay.cli.policies import PolicyOption

_FORMATS = (".json", ".gif", ".png", ".txt", ".jsonl")
_OUTPUT_HELP = (
    "Save an episode file (.json), an animation (.gif), the last state (.png), a GVGAI action file (.txt, "
    "which makes gvgai the default noise) or a trace of states (.jsonl). May be repeated."
)


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    game: episodes.SourceArgument,
    level: OptionalLevelArgument = None,
    actions: episodes.ActionsOption = None,
    policy: PolicyOption = None,
    seed: episodes.SeedOption = None,
    noise: episodes.NoiseOption = None,
    ticks: episodes.TicksOption = None,
    do: episodes.DoOption = None,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    lenient: LenientFlag = False,
    settings: SetOption = None,
    json: JsonFlag = False,
) -> None:
    """Play actions or a policy, or replay an episode file or a GVGAI action file and check its result.

    Example: counterplay run paper 1 --policy random --seed 3 -o episode.json -o episode.gif
    """
    paths = output or []
    episodes.require_formats(paths, _FORMATS, game, level, actions)
    if any(path.suffix.lower() == ".txt" for path in paths) and not episodes.is_episode_file(game):
        noise = noise or "gvgai"
    played = episodes.play(
        game,
        level,
        actions=actions,
        policy=policy,
        seed=seed,
        noise=noise,
        ticks=ticks,
        do=do,
        lenient=lenient,
        settings=settings,
    )
    episode, model = played.episode, played.episode.model
    for path in paths:
        episodes.save(path, {Path(model.game.file).stem: episode})
    wrong = played.differences
    if json:
        checked = {"matches_record": not wrong} if played.record else {}
        print_json(episodes.summary(episode) | {"settings": dict(model.game.settings)} | checked)
    else:
        print(episodes.in_words(episode) + (", as recorded" if played.record and not wrong else ""))
    played.require_as_recorded()
