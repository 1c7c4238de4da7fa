"""Episodes as the page shows them: each world's film and key events, and where two worlds part."""

from dataclasses import asdict
from typing import Any

from counterplay.explain.blame_answer import Blame
from counterplay.explain.history import History
from counterplay.explorer import events
from counterplay.explorer.films import board_of, film
from counterplay.model import Episode


def scene(factual: Episode, other: Episode | None, limit: int, since: int = 0) -> dict[str, Any]:
    """With at most `limit` events for each world, and only the frames from state `since` on."""
    if other is None:
        return {"worlds": [_world(factual, "Factual", limit, since)], "isEdited": False}
    if other.model is factual.model:
        worlds = [_world(factual, "Factual", limit, since), _world(other, "Counterfactual", limit, since)]
        return {"worlds": worlds, "isEdited": False}
    what = "level" if other.model.game.text == factual.model.game.text else "rules"
    # The source on show is the new one, so the old world's events would cite the wrong lines.
    worlds = [_world(factual, f"Old {what}", 0, since), _world(other, f"New {what}", limit, since)]
    return {"worlds": worlds, "isEdited": True}


def parting(factual: Episode, other: Episode | None) -> dict[str, Any] | None:
    """None unless there are two worlds of one game."""
    if other is None or other.model is not factual.model:
        return None
    found = factual.divergence(other)
    chain = [{"tick": link.tick, "text": link.text, "lines": link.lines} for link in found.chain]
    return {"tick": found.tick, "chain": chain}


def _world(episode: Episode, title: str, limit: int, since: int) -> dict[str, Any]:
    found = events.key_events(History(episode.timeline), limit) if limit else []
    return {
        "title": title,
        "board": board_of(episode.model),
        "film": film(episode.timeline, since),
        "events": list(map(asdict, found)),
    }


def chances(blame: Blame) -> dict[str, Any]:
    return {
        "values": blame.values,
        "intervals": blame.intervals,
        "isExact": blame.is_exact,
        "summary": blame.summary,
        "mistakes": [
            {"tick": each.tick, "text": str(each), "events": list(map(asdict, each.events))}
            for each in blame.mistakes
        ],
        "remedy": blame.remedy,
        "advice": blame.turning_point.advice if blame.outcome != 1 else "",
        "partsAt": blame.turning_point.parts_at,
    }
