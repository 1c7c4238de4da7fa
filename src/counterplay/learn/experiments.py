"""What is worth trying: the contacts that have not been had, and what would tell rival theories apart."""

import itertools
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property

from counterplay.engine.situation import Situation
from counterplay.engine.state import State
from counterplay.learn.casting import avatar_in
from counterplay.learn.catalogue import FIRST, SECOND, catalogue
from counterplay.learn.classes import with_guess
from counterplay.learn.frames import EDGE, Frame, Held
from counterplay.learn.imagination import Imagined
from counterplay.learn.induction import Conclusion, Induction
from counterplay.learn.scenes import Aspect, Pair
from counterplay.learn.theory import Rule, Theory, unordered
from counterplay.mechanisms.kinds import ACTIONS

_MOST_ATTEMPTS = 3
_SETTLED_EVENTS, _MOST_RIVALS = 60, 5
_SHARE_OF_GROUND = 0.3
_SCRIPTS, _LONGEST_SCRIPT, _SEEDS = 30, 12, 3


class Urgency(Enum):
    FIRST = auto()
    LAST_RESORT = auto()
    """It probably kills, or differs little from what has been tried."""


class Contacts:
    """The pairs that the player can bring about: those of the avatar, its missiles and what it pushes."""

    def __init__(
        self, induction: Induction, conclusion: Conclusion, attempts: Counter[tuple[Pair, Held]]
    ) -> None:
        self._induction, self._conclusion, self._attempts = induction, conclusion, attempts
        theory, history = conclusion.theory, induction.history
        effects = catalogue(induction.library.dialect)
        own = dict.fromkeys(
            (
                *theory.avatars,
                *(
                    name
                    for each in theory.avatars
                    for name in theory.types[each].names
                    if name in history.tracks
                ),
            )
        )
        self.movers: dict[str, Rule] = {}
        """For each type that is pushed, the last rule that pushes it."""
        self._lethal: set[Pair] = set()
        for rule in theory.rules:
            writes = effects[rule.effect.name].writes
            is_pushed = rule.second in own and rule.first not in own and induction.fits[rule.first].is_inert
            if is_pushed and (FIRST, Aspect.POSITION) in writes:
                self.movers[rule.first] = rule
            for role, kind in zip((FIRST, SECOND), rule.pair, strict=True):
                if (
                    kind in theory.avatars
                    and (role, Aspect.DIED) in writes
                    and not set(rule.effect.names) & set(theory.avatars)
                ):
                    self._lethal |= (
                        {unordered(*rule.pair)}
                        if role == FIRST or len(effects[rule.effect.name].optional) == 0
                        else set()
                    )
        first = history.episodes[-1].first
        ground = {
            kind
            for kind, numbers in first.groups.items()
            if len(numbers) > _SHARE_OF_GROUND * first.width * first.height
        }
        self._guessed = {unordered(*rule.pair) for rule in conclusion.analogies}
        self.pairs = [
            (kind, other)
            for kind in (*own, *self.movers)
            for other in (*history.tracks, EDGE)
            if not (other in theory.avatars and (kind in theory.avatars or kind in self.movers))
            if other not in ground
            or unordered(kind, other) in self._lethal
            or (kind in theory.avatars and theory.resources)
            or unordered(kind, other) not in conclusion.met
        ]

    def wanted(self, frame: Frame, urgency: Urgency) -> list[Pair]:
        theory = self._conclusion.theory
        held = self.held(frame)
        possible = {
            *frame.groups,
            EDGE,
            *(name for kind in frame.groups for name in theory.types[kind].names),
        }
        return [
            pair
            for pair in self.pairs
            if set(pair) <= possible
            and self._attempts[pair, held] < _MOST_ATTEMPTS
            and self._urgency(pair, held) is urgency
        ]

    @cached_property
    def _confounded(self) -> set[Pair]:
        """Where the avatar died once among several things, any of them may have been to blame."""
        induction, found = self._induction, set[Pair]()
        for rule in induction.search.theory.rules:
            if (key := unordered(*rule.pair)) in self._lethal and induction.evidence.met[
                key
            ] < _MOST_ATTEMPTS:
                found |= (
                    {key} if any(unordered(*each.pair) != key for each in induction.rivals(rule)) else set()
                )
        return found

    def held(self, frame: Frame) -> Held:
        number = avatar_in(frame, self._conclusion.theory.avatars)
        return () if number is None else frame.sprites[number].held

    def _urgency(self, pair: Pair, held: Held) -> Urgency | None:
        key, evidence = unordered(*pair), self._induction.evidence
        if key not in self._conclusion.met and key not in evidence.met:
            return (
                Urgency.LAST_RESORT
                if key in self._lethal
                or (key in self._guessed and pair[0] not in self._conclusion.theory.avatars)
                else Urgency.FIRST
            )
        if key in self._confounded:
            return Urgency.LAST_RESORT
        tried = [dict(each) for each in evidence.tried.get(key, ())]
        mosts = [(amount, max(each.get(name, 0) for each in tried)) for name, amount in held if tried]
        if not any(amount > most for amount, most in mosts):
            return None
        if key in self._lethal and not any(amount > 4 * most for amount, most in mosts):
            return None
        is_much_more = any(amount > 2 * most for amount, most in mosts)
        return Urgency.FIRST if is_much_more and key not in self._lethal else Urgency.LAST_RESORT


def strangers(conclusion: Conclusion, frame: Frame) -> list[Pair]:
    """The contacts with what is about that no avatar has had, and of which the theory says nothing."""
    theory = conclusion.theory
    known = {*conclusion.met, *(unordered(*rule.pair) for rule in theory.rules)}
    about = dict.fromkeys(name for kind in sorted(frame.groups) for name in (kind, *theory.types[kind].names))
    own = {name for kind in theory.avatars for name in (kind, *theory.types[kind].names)}
    strange = [
        kind
        for kind in about
        if kind not in own and all(unordered(each, kind) not in known for each in theory.avatars)
    ]
    return [(avatar, kind) for avatar in theory.avatars for kind in strange]


def rival_theories(induction: Induction, theory: Theory) -> Iterator[tuple[object, Theory]]:
    """The theory with one line changed for a rival's, after that rival. The least alike come first."""
    rules = induction.search.theory.rules
    rivals = [(rule, rival) for rule in rules for rival in induction.rivals(rule)]

    def replaced(is_same_pair: bool) -> Iterator[tuple[object, Theory]]:
        for rule, rival in rivals:
            if (rule.pair == rival.pair) == is_same_pair:
                yield (
                    rival,
                    replace(theory, rules=tuple(rival if each == rule else each for each in theory.rules)),
                )

    yield from replaced(False)
    # Any play at all soon shows the avatar's class, so that comes last.
    for kind, fit in sorted(induction.fits.items(), key=lambda each: each[0] in theory.avatars):
        if induction.history.events[kind] < _SETTLED_EVENTS:
            yield from (((kind, guess), with_guess(theory, kind, guess)) for guess in fit.rivals)
    yield from replaced(True)


def scripts_for(actions: Sequence[str], chance: random.Random, openings: Sequence[bytes] = ()) -> list[bytes]:
    """Short plays to compare theories on, the shortest first. An action tends to be kept up."""
    codes = [ACTIONS.index(name) for name in actions]
    scripts = [bytes([code]) * length for code in codes for length in (1, 3, _LONGEST_SCRIPT)]
    for _ in range(_SCRIPTS):
        runs = b"".join(bytes([chance.choice(codes)]) * chance.randint(1, 4) for _ in range(4))
        scripts.append(chance.choice([b"", *openings]) + runs[: chance.randint(2, _LONGEST_SCRIPT)])
    return sorted(dict.fromkeys(scripts), key=len)


def telling(one: Situation, other: Situation, scripts: Sequence[bytes]) -> bytes | None:
    """The first script after which the two theories differ, under each of a few seeds that they share."""
    # Either may have left out a type that none of its lines names.
    idle = {each.kind for each in one.placements} ^ {each.kind for each in other.placements}
    for seed in range(_SEEDS):
        ends = zip(scripts, one.after(scripts, seed), other.after(scripts, seed), strict=True)
        scripts = [
            script
            for script, mine, theirs in ends
            if _appearance(one, mine, idle) != _appearance(other, theirs, idle)
        ]
    return next(iter(scripts), None)


def design(
    induction: Induction, conclusion: Conclusion, frames: Sequence[Frame], scripts: Sequence[bytes]
) -> tuple[int, bytes] | None:
    """A start and a script. Where a contact has never been had, that it ends the game is a rival too."""
    theory, library, actions = conclusion.theory, induction.library, induction.actions
    own = Imagined(library, theory, is_whole=True)
    rivals: Iterator[tuple[Imagined, Sequence[Pair]]] = (
        (Imagined(library, each, is_whole=True), ()) for _, each in rival_theories(induction, theory)
    )
    untried = list(dict.fromkeys(pair for frame in frames for pair in strangers(conclusion, frame)))
    probed = ((Imagined(library, theory, pairs, is_whole=True), pairs) for pairs in [untried] if pairs)
    for other, wanted in itertools.chain(itertools.islice(rivals, _MOST_RIVALS), probed):
        for index, frame in enumerate(frames):
            if script := telling(
                own.situated(frame, {}, actions), other.situated(frame, {}, actions, wanted), scripts
            ):
                return index, script
    return None


def _appearance(situation: Situation, data: bytes, idle: Collection[str]) -> object:
    state = State(situation, data, situation.level_names)
    sprites = Counter(
        (each.type, each.x, each.y, each.health, *each.resources.items())
        for each in state.sprites
        if each.type not in idle
    )
    return sprites, state.scores, state.outcomes
