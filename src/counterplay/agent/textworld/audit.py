"""A graph graded against the truth, over the places and states of things already seen."""

import re
from collections.abc import Iterable

from counterplay.agent.textworld.truth import INVENTORY, STATES, Truth
from counterplay.memory import Triplet
from counterplay.memory.names import key_of

_Claim = tuple[str, str, str]

_PLACING = re.compile(r"is (in|on|at|on (the )?floor of)")
_HOLDING = re.compile(r"has|holds|has on (the )?floor")
_BEING = re.compile(r"is|has been|appears( to be)?")
_STATE_WORDS = {"opened": "open", "unlocked": "unlocked"} | {state: state for state in STATES}


class Audit:
    """Shown the truth at every move, it can tell a stale fact from one that never held."""

    def __init__(self) -> None:
        self._seen: set[str] = set()
        self._names = {INVENTORY}
        self._once_true: set[_Claim] = set()
        self._direct: set[_Claim] = set()
        self._true: set[_Claim] = set()

    def witness(self, truth: Truth) -> None:
        self._seen |= truth.in_view()
        self._names |= {*truth.holders, *truth.holders.values(), *(thing for thing, _ in truth.states)}
        self._direct = {(thing, "place", holder) for thing, holder in truth.holders.items()}
        self._direct |= {(thing, "state", state) for thing, state in truth.states}
        # Also true, though not asked for: a cup on the kitchen table is in the kitchen; locked is closed.
        implied = {(thing, "place", outer) for thing in truth.holders for outer in truth.surroundings(thing)}
        implied |= {(thing, "state", "closed") for thing, state in truth.states if state == "locked"}
        implied |= {
            (thing, "state", "unlocked") for thing, state in truth.states if state in ("open", "closed")
        }
        self._true = self._direct | implied
        self._once_true |= self._true

    def grade(self, facts: Iterable[Triplet]) -> dict[str, float | None]:
        """Precision, recall, the number of stale facts, and the share of facts that say something else."""
        read = [self._claim(fact) for fact in facts]
        claims = {claim for claim in read if claim}
        # Neither the text nor the player ever remarks that an apple is raw.
        expected = {claim for claim in self._direct if claim[0] in self._seen and claim[2] != "raw"}
        return {
            "facts": len(read),
            "precision": _share(len(claims & self._true), len(claims)),
            "recall": _share(len(claims & expected), len(expected)),
            "stale": len((claims - self._true) & self._once_true),
            "unscored": _share(read.count(None), len(read)),
        }

    def _claim(self, fact: Triplet) -> _Claim | None:
        subject, relation, target = map(self._name, key_of(fact))
        if _HOLDING.fullmatch(relation):
            subject, relation, target = target, "is in", subject
        if subject not in self._seen:
            return None
        if _PLACING.fullmatch(relation) and target in self._names:
            return subject, "place", target
        state = target if _BEING.fullmatch(relation) else relation.removeprefix("is ")
        return (
            (subject, "state", _STATE_WORDS[state]) if state in _STATE_WORDS and target != "false" else None
        )

    def _name(self, name: str) -> str:
        """`name` as the engine has it, if it differs only by a leading state or by spaces."""
        words = name.split()
        while len(words) > 1 and words[0] in STATES and " ".join(words) not in self._names:
            del words[0]
        return next((known for known in (" ".join(words), "".join(words)) if known in self._names), name)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
