"""The ideal observer: it infers a VGDL game's mechanics from the text of the view, and from nothing else."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from counterplay.agent.mechanics import Bound, Condition, Effect, Mechanic, read_effect

_SIDE = r"(\w+)(?: at \S+?)?(?: \(has ([^)]*)\))?"
_CONTACT = re.compile(rf"^- {_SIDE} touches {_SIDE}: (.+)$", re.MULTILINE)
_FEWEST_SIGHTINGS_FOR_A_BOUND = 3

_Holdings = Mapping[tuple[str, str], int]


class _Sighting(NamedTuple):
    holdings: _Holdings
    effects: tuple[Effect, ...]


class Observer:
    def __init__(self) -> None:
        self._sightings: defaultdict[tuple[str, str], list[_Sighting]] = defaultdict(list)

    def read(self, text: str) -> list[Mechanic]:
        """Take in a view. Return what is now believed of the pairs that touch in it."""
        pairs: dict[tuple[str, str], None] = {}
        for first, first_has, second, second_has, changes in _CONTACT.findall(text):
            holdings = {
                (holder, quantity): int(amount)
                for holder, held in ((first, first_has), (second, second_has))
                for amount, quantity in re.findall(r"(-?\d+) (\w+)", held)
            }
            effects = tuple(effect for change in changes.split("; ") if (effect := read_effect(change)))
            pair = (second, first) if (second, first) in self._sightings else (first, second)
            self._sightings[pair].append(_Sighting(holdings, effects))
            pairs[pair] = None
        return [mechanic for pair in pairs for mechanic in self._mechanics(*pair)]

    @property
    def mechanics(self) -> list[Mechanic]:
        return [mechanic for pair in self._sightings for mechanic in self._mechanics(*pair)]

    def has_seen(self, first: str, second: str) -> bool:
        return (first, second) in self._sightings or (second, first) in self._sightings

    def _mechanics(self, first: str, second: str) -> Iterator[Mechanic]:
        sightings = self._sightings[first, second]
        for effect in dict.fromkeys(effect for each in sightings for effect in each.effects):
            followed = [each.holdings for each in sightings if effect in each.effects]
            failed = [each.holdings for each in sightings if effect not in each.effects]
            yield Mechanic(first, second, effect, _condition(followed, failed))


def _condition(followed: Sequence[_Holdings], failed: Sequence[_Holdings]) -> Condition:
    """A bound is claimed only if it alone tells the contacts with the effect from those without."""
    if not failed:
        return Condition()
    bounds = []
    for key in {key for holdings in (*followed, *failed) for key in holdings}:
        with_effect, without = ([each.get(key, 0) for each in group] for group in (followed, failed))
        if min(with_effect) > max(without):
            bounds.append(Bound(*key, True, min(with_effect)))
        elif max(with_effect) < min(without):
            bounds.append(Bound(*key, False, max(with_effect)))
    if len(bounds) == 1 and len(followed) + len(failed) >= _FEWEST_SIGHTINGS_FOR_A_BOUND:
        return Condition(frozenset(bounds))
    return Condition(sometimes=True)
