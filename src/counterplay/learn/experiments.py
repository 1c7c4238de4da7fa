"""Experiments that tell a theory from its rivals, found by playing both on the same luck."""

import itertools
import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from counterplay.engine.situation import Situation
from counterplay.engine.state import State
from counterplay.learn.classes import with_guess
from counterplay.learn.conclusions import Conclusion
from counterplay.learn.contacts import strangers
from counterplay.learn.frames import Frame
from counterplay.learn.imagination import Imagined
from counterplay.learn.induction import Induction
from counterplay.learn.scenes import Pair
from counterplay.learn.theory import Theory
from counterplay.mechanisms.kinds import ACTIONS

_SETTLED_EVENTS, _MOST_RIVALS = 60, 5
_SCRIPTS, _LONGEST_SCRIPT, _SEEDS = 30, 12, 3


def rival_theories(induction: Induction, theory: Theory) -> Iterator[tuple[object, Theory]]:
    """The theory with one line changed for a rival's, after that rival. The least alike come first."""
    rules = induction.search.theory.rules
    rivals = [(rule, rival) for rule in rules for rival in induction.rivals(rule)]

    def replaced(is_same_pair: bool) -> Iterator[tuple[object, Theory]]:
        for rule, rival in rivals:
            if (rule.pair == rival.pair) == is_same_pair:
                swapped = tuple(rival if each == rule else each for each in theory.rules)
                yield rival, replace(theory, rules=swapped)

    yield from replaced(False)
    # Any play at all soon shows the avatar's class, so that comes last.
    for kind, fit in sorted(induction.fits.items(), key=lambda each: each[0] in theory.avatars):
        if induction.history.events[kind] < _SETTLED_EVENTS:
            yield from (((kind, guess), with_guess(theory, kind, guess)) for guess in fit.rivals)
    yield from replaced(True)


def scripts_for(actions: Sequence[str], chance: random.Random) -> list[bytes]:
    """Short plays to compare theories on, the shortest first. An action tends to be kept up."""
    codes = [ACTIONS.index(name) for name in actions]
    scripts = [bytes([code]) * length for code in codes for length in (1, 3, _LONGEST_SCRIPT)]
    for _ in range(_SCRIPTS):
        runs = b"".join(bytes([chance.choice(codes)]) * chance.randint(1, 4) for _ in range(4))
        scripts.append(runs[: chance.randint(2, _LONGEST_SCRIPT)])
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
    untried = list(dict.fromkeys(pair for frame in frames for pair in strangers(conclusion, frame)))
    rivals = itertools.islice(rival_theories(induction, theory), _MOST_RIVALS)
    others: list[tuple[Theory, list[Pair]]] = [(rival, []) for _, rival in rivals]
    for rival, pairs in others + [(theory, untried)] * bool(untried):
        other = Imagined(library, rival, pairs, is_whole=True)
        for index, frame in enumerate(frames):
            situations = own.situated(frame, {}, actions), other.situated(frame, {}, actions, pairs)
            if script := telling(*situations, scripts):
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
