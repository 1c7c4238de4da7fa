"""Putting the page together."""

import base64
import hashlib
from dataclasses import asdict
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from counterplay._support.progress import Progress
from counterplay.engine.rendering import BACKGROUND
from counterplay.explain.history import History
from counterplay.explorer import events
from counterplay.explorer.films import Stamps, film
from counterplay.explorer.rules import describe_rules

if TYPE_CHECKING:
    from counterplay.model import Episode

EXPLAINED_EVENTS = 12
"""For each world of a file. A served page explains on demand, and so lists more."""
LISTED_EVENTS = 200

_SCRIPTS = ("common.js", "rules.js", "stage.js", "events.js", "live.js", "start.js")


def offline_page(factual: "Episode", other: "Episode | None" = None, progress: Progress | None = None) -> str:
    """Without `other`, the counterfactual is the one that confirms the ending's first cause or remedy."""
    stamps = Stamps(factual.model)
    worlds = describe_worlds(factual, other, stamps, EXPLAINED_EVENTS)
    _explain(factual, worlds["worlds"][0], progress)
    endings = [each for each in worlds["worlds"][0]["events"] if each["question"] in ("outcome", "win")]
    causes = [cause for each in endings for cause in each["answer"]["causes"]]
    if other is None and causes:
        other = factual.counterfactual([*causes[0]["do"], *causes[0]["given"]])
        worlds["worlds"].append(_world(other, stamps, EXPLAINED_EVENTS, 0))
        worlds |= _comparison(factual, other)
    if other is not None:
        _explain(other, worlds["worlds"][1], progress)
    return _render(factual, worlds, stamps, is_live=False)


def live_page(factual: "Episode", other: "Episode | None", stamps: Stamps) -> str:
    return _render(factual, describe_worlds(factual, other, stamps, LISTED_EVENTS), stamps, is_live=True)


def describe_worlds(
    factual: "Episode", other: "Episode | None", stamps: Stamps, limit: int, since: int = 0
) -> dict[str, Any]:
    worlds = [_world(each, stamps, limit, since) for each in (factual, other) if each is not None]
    return {"worlds": worlds, "stamps": stamps.pictures, **_comparison(factual, other)}


def _world(episode: "Episode", stamps: Stamps, limit: int, since: int) -> dict[str, Any]:
    found = events.key_events(History(episode.timeline), limit)
    return {"film": film(episode, stamps, since), "events": list(map(asdict, found))}


def _comparison(factual: "Episode", other: "Episode | None") -> dict[str, Any]:
    if other is None:
        return {"do": [], "divergence": None}
    added = other.interventions[len(factual.interventions) :]
    parting = factual.divergence(other)
    chain = [{"tick": link.tick, "text": link.text, "lines": link.lines} for link in parting.chain]
    return {"do": list(map(str, added)), "divergence": {"tick": parting.tick, "chain": chain}}


def _explain(episode: "Episode", world: dict[str, Any], progress: Progress | None) -> None:
    history = History(episode.timeline)
    for done, event in enumerate(world["events"], 1):
        found = events.answer(history, event["question"], event["tick"], is_absence=event["is_absence"])
        event["answer"] = events.shown(found)
        if progress:
            progress(done, len(world["events"]))


def _render(episode: "Episode", worlds: dict[str, Any], stamps: Stamps, *, is_live: bool) -> str:
    model, plan, folder = episode.model, episode.model.arena.plan, files(__package__)
    assert model.level is not None
    types = {
        kind: {"stamp": stamps.number(kind), "layer": look.layer, "isGround": look.shape == "ground"}
        for kind, look in stamps.looks.items()
    }
    data = {
        "rules": describe_rules(model),
        "board": {"columns": plan.columns, "rows": plan.rows, "block": plan.block, "colour": BACKGROUND},
        "types": list(types.items()),
        "live": {"menus": model.actions, "actions": episode.actions} if is_live else None,
        **worlds,
    }
    script = '"use strict";\n' + "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    style = (folder / "page.css").read_text("utf-8")
    policy = (
        f"default-src 'none'; img-src data:; script-src '{_digest(script)}'; style-src '{_digest(style)}'; "
        f"connect-src '{'self' if is_live else 'none'}'; base-uri 'none'; form-action 'none'"
    )
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    return environment.from_string((folder / "page.html.j2").read_text("utf-8")).render(
        game=Path(model.game.file).stem,
        level=Path(model.level.file).name,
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
