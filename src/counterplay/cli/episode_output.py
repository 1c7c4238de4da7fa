"""How a command reports and saves an episode."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from counterplay._support.files import replacing, write_text
from counterplay._support.words import OUTCOMES, counted
from counterplay.cli.output import progress, say
from counterplay.errors import FileError

if TYPE_CHECKING:
    from counterplay.model import Episode


def summary(episode: "Episode") -> dict[str, Any]:
    last = episode.states[-1]
    return {
        "scores": last.scores,
        "outcomes": last.outcomes,
        "ticks": last.tick,
        "ended": last.ended,
        "truncated": last.truncated,
        "reached_limit": last.reached_limit,
        "dialect": episode.model.dialect,
        "seed": episode.seed,
        "interventions": list(map(str, episode.interventions)),
        "actions": episode.actions,
    }


def in_words(episode: "Episode") -> str:
    last = episode.states[-1]
    results = [
        f"{OUTCOMES[outcome]} with score {score:g}"
        for outcome, score in zip(last.outcomes, last.scores, strict=True)
    ]
    if len(results) > 1:
        results = [f"player {player} {result}" for player, result in enumerate(results)]
    text = f"{' and '.join(results)} after {counted(last.tick, 'tick')}"
    return text + " (GVGAI's limit on sprites or log messages was reached)" * last.reached_limit


def require_formats(paths: Sequence[Path], suffixes: Collection[str]) -> None:
    """Refuse, before any work, an output of an unknown format."""
    for path in paths:
        if path.suffix.lower() not in suffixes:
            raise FileError(f"cannot tell the format of {path}: end its name in {', '.join(suffixes)}")


def save(path: Path, worlds: Mapping[str, "Episode"]) -> None:
    """A picture shows all the worlds, under their titles. Any other format holds the last of them."""
    episode, suffix = list(worlds.values())[-1], path.suffix.lower()
    if suffix == ".gif":
        from counterplay.report.animation import save_gif

        with progress(f"drawing {path.name}") as report:
            save_gif(path, {title: each.timeline for title, each in worlds.items()}, report)
    elif suffix == ".png":
        from counterplay.report.animation import side_by_side

        with replacing(path) as temporary:
            side_by_side({title: each.states[-1] for title, each in worlds.items()}).save(temporary, "PNG")
    elif suffix == ".txt":
        from counterplay.engine.action_files import action_file_of
        from counterplay.vgdl import format_action_file

        write_text(path, format_action_file(action_file_of(episode.timeline)))
    elif suffix == ".jsonl":
        from counterplay.inference.abduction.traces import write_trace

        write_trace(episode.timeline, path)
    else:
        episode.save(path)
    say(f"wrote {path}")
