"""A mechanic of a VGDL game, as an agent states it: two sprites, an effect and a condition."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from counterplay.memory import Triplet

NOTHING, EDGE, SCORE, HEALTH = "nothing", "edge", "score", "health"
"""Words of the view that name no sprite type or resource."""

VANISHES, APPEARS, BECOMES = "vanishes", "appears", "becomes"
PUT_BACK, MOVED, TURNS, CHANGES_SPEED = "is put back", "is moved", "turns", "changes speed"
GAINS, LOSES, RISES, FALLS = "gains", "loses", "rises", "falls"
MOTIONS = (PUT_BACK, MOVED, TURNS, CHANGES_SPEED)

GUIDANCE = (
    "Keep only the game's mechanics, never positions or the score so far. Write each as [sprite, effect, "
    "the sprite that it touches], where either may be 'edge' or 'nothing'. One effect to a fact, worded as: "
    "X vanishes, X appears, X becomes Y, X is put back, X is moved, X turns, X changes speed, X gains R, "
    "X loses R, score rises, score falls. R is a resource or health. If the effect does not always follow, "
    "add 'if X has at least N R', 'if X has at most N R' or 'sometimes'."
)

_EFFECT = re.compile(
    rf"(\w+) (?:({VANISHES}|{APPEARS}|{'|'.join(MOTIONS)}|{RISES}|{FALLS})(?: by [\d.]+)?"
    rf"|({BECOMES}|{GAINS}|{LOSES})(?: \d+)? (\w+))\b"
)
_BOUND = re.compile(r"(\w+) has at (least|most) (-?\d{1,10}) (\w+)")
_SOMETIMES = "sometimes"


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
        return f" {_SOMETIMES}" * self.sometimes + tests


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


def read_mechanic(fact: Sequence[str]) -> Mechanic | None:
    """None if the fact is not worded as a mechanic."""
    first, relation, second = fact
    words = relation.replace(",", " ").split()
    stated, _, tests = " ".join(word for word in words if word != _SOMETIMES).partition(" if ")
    effect = read_effect(stated)
    if effect is None:
        return None
    bounds = frozenset(
        Bound(holder, quantity, side == "least", int(amount))
        for holder, side, amount, quantity in _BOUND.findall(tests)
    )
    return Mechanic(
        first, second, effect, Condition(bounds, _SOMETIMES in words or bool(tests and not bounds))
    )
