"""The two worlds that a request describes. It says all that has been played, so no game is remembered."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from counterplay.engine import checks, playing
from counterplay.engine.actions import Action
from counterplay.engine.interventions import Intervention, as_interventions
from counterplay.engine.resolution import bind
from counterplay.engine.timeline import Setting
from counterplay.errors import CounterplayError, InterventionError, LimitError
from counterplay.explorer.editions import Editions, Texts
from counterplay.model import Episode, Model

MAX_INTERVENTIONS = 2_500
"""Enough for a remedy that changes every action."""

Request = Mapping[str, Any]
_SPACE_WITHIN_ONE = re.compile(r"(?<=[,(=@~])\s+|\s+(?=[,)=@~]|[-+*]=|\.\.)|(?<=\.\.)\s+(?=\d)")


@dataclass(frozen=True)
class Worlds:
    factual: Episode
    other: Episode | None
    """Under the new rules, if there are any, and the interventions."""
    actions: Sequence[Action]
    """Those of the request that either world lasted for."""
    notes: Sequence[dict[str, str]]
    """For each intervention, its text and whether it is `applied`, `waiting` or `refused`, and why."""

    def chosen(self, request: Request) -> Episode:
        return self.other if self.other is not None and field(request, "world", int, 0) else self.factual


class Bench:
    """New actions are played on the luck of `start`, and under its interventions, unless a seed is given."""

    def __init__(self, start: Episode) -> None:
        self._start, self.editions = start, Editions(start.model)

    def model(self, request: Request, name: str = "new") -> Model:
        return self.editions.of(texts_of(request, name)).playable()

    def play(self, request: Request) -> Worlds:
        old, new = self.model(request, "old"), self.model(request, "new")
        actions, texts = field(request, "actions", list, []), field(request, "do", list, [])
        if len(actions) > old.last_state or len(texts) > MAX_INTERVENTIONS:
            raise LimitError(
                f"a request has at most {old.last_state:,} actions and {MAX_INTERVENTIONS:,} interventions"
            )
        if actions and old.players != new.players:
            raise CounterplayError("the new rules have another number of players: start again to play them")
        is_edited = texts_of(request, "old") != texts_of(request, "new")
        factual = self._replay(old, actions, request)
        plain = self._replay(new, actions, request) if is_edited else factual
        other, notes = _intervened(plain, as_interventions(texts), actions)
        lasted = max(len(factual.actions), len(other.actions))
        return Worlds(factual, other if texts or is_edited else None, actions[:lasted], notes)

    def _replay(self, model: Model, actions: list[Action], request: Request) -> Episode:
        if (seed := field(request, "seed", str, None)) is not None:
            if not re.fullmatch(r"-?[0-9]{1,20}", seed):
                raise CounterplayError(f"a seed is a whole number, not {seed[:30]!r}")
            return model.run(actions, int(seed))
        start = self._start
        if model is start.model:
            return start.counterfactual(actions=actions)
        luck = replace(Setting.of(start.seed), forcings=start.timeline.keyed_setting.conditions)
        plain = Episode(playing.run(model, luck, actions))
        return _intervened(plain, start.interventions, actions)[0]


def _intervened(
    plain: Episode, do: Sequence[Intervention], actions: Sequence[Action]
) -> tuple[Episode, list[dict[str, str]]]:
    """An intervention whose tick has not come waits for it, and one that misses does not stop the rest."""
    ticks = len(actions)
    for each in sorted(do, key=lambda each: each.first):
        if each.target.partition(".")[0] == "action" and each.last is not None and each.first <= ticks:
            ticks = max(ticks, each.last + 1)

    def under(chosen: Sequence[Intervention]) -> Episode:
        return plain.counterfactual(chosen, actions=actions, ticks=ticks) if chosen else plain

    notes = {each: _note(each, "applied") for each in do}

    def is_due(given: Intervention, last: int) -> bool:
        (change,) = bind(plain.model, [given], plain.interventions)[1]
        if not (is_in_range := checks.is_in_range(change, last)):
            notes[given] = _note(given, "waiting", f"waits for tick {given.first}")
        return is_in_range

    try:
        world = under([each for each in do if each.first < ticks or is_due(each, ticks)])
    except InterventionError:
        world = plain
        taken: list[Intervention] = []
        for each in do:
            try:
                if is_due(each, max(len(world.actions), len(plain.actions))):
                    world = under([*taken, each])
                    taken.append(each)
            except InterventionError as error:
                notes[each] = _note(each, "refused", str(error))
    return world, [notes[each] for each in do]


def _note(intervention: Intervention, state: str, why: str = "") -> dict[str, str]:
    return {"text": str(intervention), "state": state, "note": why}


def typed_interventions(text: str, now: int) -> list[str]:
    """Spaces part one from the next, but may also stand within one, as in `(3, 1)`."""
    return [str(each) for each in as_interventions(_SPACE_WITHIN_ONE.sub("", text).split(), now)]


def texts_of(request: Request, name: str) -> Texts:
    given = field(request, name, dict, {})
    return Texts(field(given, "game", str, None), field(given, "level", str, None))


def field(request: Request, name: str, sort: type, default: Any) -> Any:
    value = request.get(name)
    if value is not None and not isinstance(value, sort):
        raise CounterplayError(f"the request's {name!r} must be of type {sort.__name__}")
    return default if value is None else value
