"""A mechanic of a VGDL game, as an agent states it: two sprites, an effect and a condition."""

import re
from typing import NamedTuple

from counterplay.memory import Triplet

NOTHING, EDGE, SCORE, HEALTH = "nothing", "edge", "score", "health"
"""Words of the view that name no sprite type or resource."""

VANISHES, APPEARS, BECOMES = "vanishes", "appears", "becomes"
PUT_BACK, MOVED, TURNS, CHANGES_SPEED = "is put back", "is moved", "turns", "changes speed"
GAINS, LOSES, RISES, FALLS = "gains", "loses", "rises", "falls"
MOTIONS = (PUT_BACK, MOVED, TURNS, CHANGES_SPEED)

VERBS = (VANISHES, APPEARS, BECOMES, *MOTIONS, GAINS, LOSES, RISES, FALLS)

_EFFECT = re.compile(
    rf"(\w+) (?:({VANISHES}|{APPEARS}|{'|'.join(MOTIONS)}|{RISES}|{FALLS})(?: by [\d.]+)?"
    rf"|({BECOMES}|{GAINS}|{LOSES})(?: \d+)? (\w+))\b"
)


class Effect(NamedTuple):
    subject: str
    verb: str
    object: str = ""

    def __str__(self) -> str:
        return " ".join(self).strip()


class Bound(NamedTuple):
    """`holder` has at least, or at most, `amount` of `quantity`, a resource or health."""

    holder: str
    quantity: str
    at_least: bool
    amount: int

    def __str__(self) -> str:
        return f"{self.holder} has at {'least' if self.at_least else 'most'} {self.amount} {self.quantity}"


class Condition(NamedTuple):
    """`sometimes` stands for all that bounds cannot say: chance, motion, and counts of sprites."""

    bounds: frozenset[Bound] = frozenset()
    sometimes: bool = False

    def __str__(self) -> str:
        tests = f" if {' and '.join(sorted(map(str, self.bounds)))}" if self.bounds else ""
        return " sometimes" * self.sometimes + tests


class Mechanic(NamedTuple):
    """The order of the two sprites means nothing: the effect names the one that it acts on."""

    first: str
    second: str
    effect: Effect
    condition: Condition = Condition()

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.first, self.second))

    @property
    def triplet(self) -> Triplet:
        return Triplet(self.first, f"{self.effect}{self.condition}", self.second)


def read_effect(text: str) -> Effect | None:
    """The effect that `text` starts with, less any amount."""
    found = _EFFECT.match(text)
    return Effect(found[1], found[2] or found[3], found[4] or "") if found else None
