"""An episode's key events, each as a question for `why`."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from typing import Any

from counterplay.explain.answers import Explanation
from counterplay.explain.history import History
from counterplay.explain.versions import WORLD, Variable
from counterplay.explain.why import why, why_not
from counterplay.explain.wording import fact
from counterplay.ir.roles import Role, role_of

_OF_AN_AVATAR = (Role.ALIVE, Role.TYPE, Role.HEALTH, Role.RESOURCE)


@dataclass(frozen=True)
class Event:
    tick: int
    title: str
    question: str
    is_absence: bool = False


def key_events(history: History, limit: int) -> list[Event]:
    """The outcome and, while there is room, changes to scores and avatars and a few deaths, latest first."""
    outcome, last = Variable(WORLD, "outcome.0"), history.last
    result = history.value(outcome, last)
    ending = [Event(last, fact(history, outcome, result), "outcome")] if result != -1 else []
    ending += [Event(last, "why not won?", "win", is_absence=True)] if result != 1 and last else []
    by_tick: dict[int, Event] = {}
    changes = sorted(_changes(history), key=lambda each: -each.tick)
    for event in (*changes, *_deaths(history)[: limit // 4]):
        if event.tick < last or result == -1:
            by_tick.setdefault(event.tick, event)
    return [*ending, *sorted(islice(by_tick.values(), limit - len(ending)), key=lambda each: -each.tick)]


def _changes(history: History) -> Iterator[Event]:
    fields = ("type", *history.simulator.machine.layout.sprite.fields)
    watched = [Variable(WORLD, Role.SCORE.of(player)) for player in range(history.simulator.players)]
    for avatar in filter(history.is_avatar, history.kinds):
        watched += [Variable(avatar, name) for name in fields if role_of(name) in _OF_AN_AVATAR]
    before = [history.value(each, 0) for each in watched]
    for tick in range(1, history.last + 1):
        now = [history.value(each, tick) for each in watched]
        for variable, old, new in zip(watched, before, now, strict=True):
            if old != new and None not in (old, new):
                yield Event(tick, fact(history, variable, new), history.label(variable))
        before = now


def _deaths(history: History) -> list[Event]:
    """Of the level's own sprites: what is spawned comes and goes too often."""
    living = {each.name for each in history.state(0).sprites}
    living -= {each.name for each in history.state(history.last).sprites}
    doomed = [
        Variable(sprite, "alive") for sprite, name in history.simulator.level_names.items() if name in living
    ]

    def death(alive: Variable) -> Event:
        tick = bisect_left(range(history.last), True, key=lambda each: not history.value(alive, each))
        return Event(tick, f"{history.name(alive.owner)} was killed", history.label(alive))

    return sorted(map(death, doomed), key=lambda each: -each.tick)


def answer(history: History, question: str, tick: int | None, *, is_absence: bool) -> Explanation:
    return (why_not if is_absence else why)(history, question, tick)


def shown(explanation: Explanation) -> dict[str, Any]:
    point = explanation.turning_point
    return {
        "headline": explanation.headline,
        "notes": [point.verdict] if point else [],
        "chain": list(map(asdict, explanation.chain)),
        "tallies": list(map(str, explanation.tallies)),
        "causes": [asdict(each) | {"sentence": str(each)} for each in explanation.causes],
        "idle": explanation.idle,
    }
