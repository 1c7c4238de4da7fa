"""The contacts that are worth trying: those not yet had, or not with what the avatar holds now."""

from collections import Counter
from collections.abc import Iterable
from enum import Enum, auto
from functools import cached_property

from counterplay.learn.casting import avatar_in
from counterplay.learn.catalogue import FIRST, SECOND
from counterplay.learn.conclusions import Conclusion
from counterplay.learn.frames import EDGE, Frame, Held
from counterplay.learn.induction import Induction
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Rule, Theory, unordered

_MOST_ATTEMPTS = 3
_SHARE_OF_GROUND = 0.3
_MUCH_MORE, _ENOUGH_TO_DARE = 2, 4
"""How many times the most that was held at a contact makes it urgent, and worth a life."""


class Urgency(Enum):
    FIRST = auto()
    LAST_RESORT = auto()
    """It probably kills, or differs little from what has been tried."""


def _with_named(theory: Theory, kinds: Iterable[str]) -> list[str]:
    """These types, and then those that their classes name."""
    listed = list(kinds)
    return list(dict.fromkeys((*listed, *(name for kind in listed for name in theory.types[kind].names))))


class Contacts:
    """The pairs that the player can bring about: those of the avatar, its missiles and what it pushes."""

    def __init__(
        self, induction: Induction, conclusion: Conclusion, attempts: Counter[tuple[Pair, Held]]
    ) -> None:
        self._induction, self._conclusion, self._attempts = induction, conclusion, attempts
        self._theory = theory = conclusion.theory
        self._own = [kind for kind in _with_named(theory, theory.avatars) if kind in induction.history.tracks]
        self.movers = {rule.first: rule for rule in theory.rules if self._pushes(rule)}
        """For each type that is pushed, the last rule that pushes it."""
        self._lethal = {unordered(*rule.pair) for rule in theory.rules if self._kills(rule)}
        self._guessed = {unordered(*rule.pair) for rule in conclusion.analogies}
        others = (*induction.history.tracks, EDGE)
        pairs = ((kind, other) for kind in (*self._own, *self.movers) for other in others)
        self.pairs = list(filter(self._may_matter, pairs))

    def _pushes(self, rule: Rule) -> bool:
        is_shoved = (FIRST, Aspect.POSITION) in self._induction.search.effects[rule.effect.name].writes
        is_by_us = rule.second in self._own and rule.first not in self._own
        return is_shoved and is_by_us and self._induction.fits[rule.first].is_inert

    def _kills(self, rule: Rule) -> bool:
        """Whether the avatar can die of it, and not merely become another."""
        effect, avatars = self._induction.search.effects[rule.effect.name], self._theory.avatars
        kills_first = rule.first in avatars and (FIRST, Aspect.DIED) in effect.writes
        # Where an effect has options, killing the second is mostly one of them.
        kills_second = (
            rule.second in avatars and (SECOND, Aspect.DIED) in effect.writes and not effect.optional
        )
        return (kills_first or kills_second) and set(rule.effect.names).isdisjoint(avatars)

    def _may_matter(self, pair: Pair) -> bool:
        """Each pair costs time in every imagined tick, and one with the ground costs the most."""
        (kind, other), key, theory = pair, unordered(*pair), self._theory
        if other in theory.avatars and (kind in theory.avatars or kind in self.movers):
            return False
        first = self._induction.history.episodes[-1].first
        is_ground = len(first.groups.get(other, ())) > _SHARE_OF_GROUND * first.width * first.height
        may_have_conditions = kind in theory.avatars and bool(theory.resources)
        return not is_ground or may_have_conditions or key in self._lethal or key not in self._conclusion.met

    def wanted(self, frame: Frame, urgency: Urgency) -> list[Pair]:
        held, possible = self.held(frame), {*_with_named(self._theory, frame.groups), EDGE}
        tries: Counter[Pair] = Counter()
        for (pair, _), count in self._attempts.items():
            tries[pair] += count * (unordered(*pair) not in self._induction.evidence.met)
        left = (
            pair for pair in self.pairs if max(self._attempts[pair, held], tries[pair] - 1) < _MOST_ATTEMPTS
        )
        return [pair for pair in left if set(pair) <= possible and self._urgency(pair, held) is urgency]

    def is_risky(self, pair: Pair) -> bool:
        """Whether it takes the avatar to something that moves by itself."""
        fit = self._induction.fits.get(pair[1])
        return pair[0] in self._theory.avatars and bool(fit and fit.is_lively)

    def held(self, frame: Frame) -> Held:
        number = avatar_in(frame, self._theory.avatars)
        return () if number is None else frame.sprites[number].held

    @cached_property
    def _confounded(self) -> set[Pair]:
        """Where the avatar died once among several things, any of them may have been to blame."""
        induction, found = self._induction, set[Pair]()
        for rule in induction.search.theory.rules:
            key = unordered(*rule.pair)
            is_unsure = key in self._lethal and induction.evidence.met[key] < _MOST_ATTEMPTS
            if is_unsure and any(unordered(*each.pair) != key for each in induction.rivals(rule)):
                found.add(key)
        return found

    def _urgency(self, pair: Pair, held: Held) -> Urgency | None:
        key, evidence = unordered(*pair), self._induction.evidence
        if key not in self._conclusion.met and key not in evidence.met:
            is_foreseen = key in self._guessed and pair[0] not in self._theory.avatars
            return Urgency.LAST_RESORT if key in self._lethal or is_foreseen else Urgency.FIRST
        if key in self._confounded:
            return Urgency.LAST_RESORT
        tried = [dict(each) for each in evidence.tried.get(key, ())]

        def holds_more(factor: int) -> bool:
            return any(
                all(amount > factor * each.get(name, 0) for each in tried) for name, amount in held if tried
            )

        if key in self._lethal:
            return Urgency.LAST_RESORT if holds_more(_ENOUGH_TO_DARE) else None
        return Urgency.FIRST if holds_more(_MUCH_MORE) else Urgency.LAST_RESORT if holds_more(1) else None


def strangers(conclusion: Conclusion, frame: Frame) -> list[Pair]:
    """The contacts with what is about that no avatar has had, and of which the theory says nothing."""
    theory = conclusion.theory
    known = {*conclusion.met, *(unordered(*rule.pair) for rule in theory.rules)}
    own = _with_named(theory, theory.avatars)
    others = (kind for kind in _with_named(theory, sorted(frame.groups)) if kind not in own)
    strange = [kind for kind in others if all(unordered(each, kind) not in known for each in theory.avatars)]
    return [(avatar, kind) for avatar in theory.avatars for kind in strange]
