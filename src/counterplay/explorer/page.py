"""Putting the page together."""

import base64
import hashlib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2

from counterplay._support.progress import Progress
from counterplay.explain.history import History
from counterplay.explorer import events
from counterplay.explorer.rules import describe_rules, lines_of
from counterplay.explorer.scenes import chances, parting, scene
from counterplay.model import Episode

EXPLAINED_EVENTS = 12
"""For each world of a file. A served page explains on demand, and so lists more."""
BLAME_STEPS = 4_000_000

_SCRIPTS = ("common", "source", "equations", "graph", "film", "stage", "record", "why", "chance")
_LIVE_SCRIPTS = ("bench", "moves", "editor", "painter", "controls", "verdict", "learner")


def offline_page(factual: Episode, other: Episode | None = None, progress: Progress | None = None) -> str:
    """Without `other`, the counterfactual is the one that confirms the ending's first cause or remedy."""
    other = other or _first_cause(factual)
    shown = _explained(factual, other, progress)
    subject = other if other is not None and shown["isEdited"] else factual
    data = {"rules": describe_rules(subject.model), "scene": shown, "chances": None, "remedied": None}
    if subject.model.players == 1 and subject.actions:
        blame = subject.blame(steps=BLAME_STEPS, progress=progress)
        data["chances"] = chances(blame)
        if blame.remedy:
            data["remedied"] = _with_notes(subject, subject.counterfactual(blame.remedy), 0)
    return _render(factual, data, _SCRIPTS)


def live_page(start: Episode, do: Sequence[str] = ()) -> str:
    """It holds only where play begins, and asks the server for all that it shows."""
    model = start.model
    assert model.level is not None
    live = {
        "actions": start.actions,
        "do": do,
        "seed": str(start.seed),
        "texts": {
            "game": "\n".join(lines_of(model.game.text)),
            "level": "\n".join(lines_of(model.level.text)),
        },
        "files": {"game": _file_name(model.game.file), "level": _file_name(model.level.file)},
    }
    return _render(start, {"live": live}, (*_SCRIPTS, *_LIVE_SCRIPTS))


def _file_name(path: str) -> str:
    """A text that came from no file is called such as `<game>`."""
    return f"{path.strip('<>')}.txt" if path.startswith("<") else Path(path).name


def _first_cause(episode: Episode) -> Episode | None:
    outcome = episode.states[-1].outcomes[0]
    causes = episode.why().causes if outcome != -1 else ()
    if not causes and outcome != 1 and episode.actions:
        causes = episode.why_not().causes
    return episode.counterfactual([*causes[0].do, *causes[0].given]) if causes else None


def _with_notes(factual: Episode, other: Episode | None, limit: int) -> dict[str, Any]:
    added = [each for each in other.interventions if each not in factual.interventions] if other else []
    notes = [{"text": str(each), "state": "applied", "note": ""} for each in added]
    played = max(factual.actions, other.actions if other and not added else (), key=len)
    return scene(factual, other, limit) | {
        "do": notes,
        "actions": played,
        "divergence": parting(factual, other),
    }


def _explained(factual: Episode, other: Episode | None, progress: Progress | None) -> dict[str, Any]:
    shown = _with_notes(factual, other, EXPLAINED_EVENTS)
    for episode, world in zip(filter(None, (factual, other)), shown["worlds"], strict=True):
        history = History(episode.timeline)
        for done, event in enumerate(world["events"], 1):
            found = events.answer(history, event["question"], event["tick"], is_absence=event["is_absence"])
            event["answer"] = events.shown(found)
            if progress:
                progress(done, len(world["events"]))
    return shown


def _render(episode: Episode, data: dict[str, Any], scripts: Sequence[str]) -> str:
    model, folder, is_live = episode.model, files(__package__) / "web", "live" in data
    assert model.level is not None
    parts = ((folder / f"{name}.js").read_text("utf-8") for name in (*scripts, "start"))
    script, style = "\n".join(['"use strict";', *parts]), (folder / "page.css").read_text("utf-8")
    policy = (
        f"default-src 'none'; img-src data:; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        f"connect-src '{'self' if is_live else 'none'}'; base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string((folder / "page.html.j2").read_text("utf-8")).render(
        game=Path(model.game.file).stem,
        level=Path(model.level.file).name,
        dialect=model.dialect,
        seed=episode.seed,
        interventions=episode.interventions,
        is_live=is_live,
        data=data,
        script=script,
        style=style,
        policy=policy,
    )


def _digest(text: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
