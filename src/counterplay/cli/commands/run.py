"""`counterplay run`: play one episode."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from counterplay.cli.episode_options import EpisodeOptions
from counterplay.cli.episode_output import in_words, require_formats, save, summary
from counterplay.cli.option_groups import with_option_groups
from counterplay.cli.options import DoOption
from counterplay.cli.output import JsonFlag, print_json

_FORMATS = (".json", ".gif", ".png", ".txt", ".jsonl")
_OUTPUT_HELP = (
    "Save an episode file (.json), an animation (.gif), the last state (.png), a GVGAI action file (.txt, "
    "which makes gvgai the default noise) or a trace of states (.jsonl). May be repeated."
)


def register(app: typer.Typer) -> None:
    app.command()(run)


@with_option_groups
def run(
    source: EpisodeOptions,
    do: DoOption = None,
    output: Annotated[
        list[Path] | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
    json: JsonFlag = False,
) -> None:
    """Play one episode, or replay a saved one.

    Actions or a policy play. An episode file or a GVGAI action file is checked against its result.

    Example: counterplay run paper 1 --policy random --seed 3 -o episode.json -o episode.gif
    """
    paths = output or []
    require_formats(paths, _FORMATS)
    if any(path.suffix.lower() == ".txt" for path in paths) and not source.is_episode_file:
        source = replace(source, noise=source.noise or "gvgai")
    played = source.play(do)
    episode, model = played.episode, played.episode.model
    for path in paths:
        save(path, {Path(model.game.file).stem: episode})
    wrong = played.differences
    if json:
        checked = {"matches_record": not wrong} if played.record else {}
        print_json(summary(episode) | {"settings": dict(model.game.settings)} | checked)
    else:
        print(in_words(episode) + (", as recorded" if played.record and not wrong else ""))
    played.require_as_recorded()
