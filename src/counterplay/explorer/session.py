"""What a served page may ask. Each request says all that has been played, so no game is remembered."""

from typing import TYPE_CHECKING, Any

from counterplay.engine.interventions import LAST_STATE, as_interventions
from counterplay.errors import CounterplayError, LimitError
from counterplay.explain.history import History
from counterplay.explorer import events
from counterplay.explorer.films import Stamps
from counterplay.explorer.page import LISTED_EVENTS, describe_worlds, live_page

if TYPE_CHECKING:
    from counterplay.model import Episode

MAX_INTERVENTIONS = 100


class Session:
    """New actions are played on the luck of `episode`, and under its interventions."""

    def __init__(self, episode: "Episode", other: "Episode | None" = None) -> None:
        self._episode, self._stamps = episode, Stamps(episode.model)
        self.page = live_page(episode, other, self._stamps)

    def worlds(self, request: dict[str, Any]) -> dict[str, Any]:
        """With `since`, only the frames from that state on."""
        since = _field(request, "since", int, 0)
        factual, other = self._play(request, drops_later=since > 0)
        return describe_worlds(factual, other, self._stamps, LISTED_EVENTS, max(since, 0))

    def why(self, request: dict[str, Any]) -> dict[str, Any]:
        factual, other = self._play(request)
        history = History(
            (other if other is not None and _field(request, "world", int, 0) else factual).timeline
        )
        question, tick = (
            _field(request, "question", str, "outcome"),
            _field(request, "tick", int, history.last),
        )
        is_absence = _field(request, "is_absence", bool, False)
        tick = None if "@" in question else min(tick, history.last)
        return events.shown(events.answer(history, question, tick, is_absence=is_absence))

    def _play(
        self, request: dict[str, Any], *, drops_later: bool = False
    ) -> tuple["Episode", "Episode | None"]:
        actions, texts = _field(request, "actions", list, []), _field(request, "do", list, [])
        if len(actions) > LAST_STATE or len(texts) > MAX_INTERVENTIONS:
            raise LimitError(
                f"a request has at most {LAST_STATE:,} actions and {MAX_INTERVENTIONS} interventions"
            )
        # To play on from an earlier state discards the future, with the interventions in it.
        do = [each for each in as_interventions(texts) if not drops_later or each.first < len(actions)]
        factual = self._episode.counterfactual(actions=actions)
        return factual, factual.counterfactual(do, actions=actions) if do else None


def _field(request: dict[str, Any], name: str, sort: type, default: Any) -> Any:
    value = request.get(name, default)
    if not isinstance(value, sort):
        raise CounterplayError(f"the request's {name!r} must be of type {sort.__name__}")
    return value
