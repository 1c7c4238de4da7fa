"""What follows from a sprite's being born in another's place. That one, its host, stays until the tick ends.

The newborn touches its host, and all that the host touches. So a later rule may be sure to kill it, and a
test of whether any such sprite touches something comes out as it would without the newborn.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.scm.algebra import apply, conjuncts
from counterplay.scm.clauses import (
    Assignment,
    Birth,
    Clause,
    Departure,
    Each,
    EquationStep,
    Fold,
    Group,
    Item,
    When,
    descend,
    terms_of,
)
from counterplay.scm.terms import FALSE, QUANTIFIERS, TRUE, Binder, Term, read

_Body = tuple[Clause | Item, ...]
_CELL = read(None, ir.CELL)


class Newborns:
    def __init__(self, program: ir.Program, steps: Sequence[EquationStep]) -> None:
        self._steps = steps
        parts = [list(descend(step.body)) for step in steps]
        self._moved = [_kinds_moved(program, each) for each in parts]
        self._born = [[each.sprite for each in own if isinstance(each, Birth)] for own in parts]
        self._touched = {birth.sprite: touched for step in steps for birth, touched in _births(step.body, ())}
        """The host comes first."""
        self.doomed = {
            sprite
            for index, born in enumerate(self._born)
            for sprite in born
            if self._is_doomed(program.kinds[sprite.kinds[0]], self._touched.get(sprite, ()), index)
        }
        """Those that never outlast their tick."""
        self.shadowed: dict[tuple[Binder, str], int] = {
            (sprite, kind): step
            for index, own in enumerate(parts)
            for sprite in _sought(own)
            for kind, step in self._shadowed(sprite, index).items()
        }
        """By binder and kind: the number of the step from which on births make no difference to it."""

    def _is_doomed(self, kind: ir.KindInfo, touched: Sequence[Binder], index: int) -> bool:
        for other in touched:
            victim = _Victim(kind, frozenset(other.kinds))
            for at in range(index, len(self._steps)):
                if not self._moved[at].isdisjoint((kind.name, *other.kinds, *touched[0].kinds)):
                    break
                if at > index and victim.is_killed(self._steps[at].body):
                    return True
        return False

    def _shadowed(self, sprite: Binder, index: int) -> dict[str, int]:
        kinds, found = frozenset(sprite.kinds), dict[str, int]()
        hidden = set(kinds)
        for at in range(index, -1, -1):
            if not kinds.isdisjoint(self._moved[at]):
                break
            born = [each for each in self._born[at] if each.kinds[0] in hidden]
            hidden -= {each.kinds[0] for each in born if at == index or not self._has_host_among(each, kinds)}
            found |= {each.kinds[0]: self._steps[at].number for each in born if each.kinds[0] in hidden}
        return found

    def _has_host_among(self, newborn: Binder, kinds: frozenset[str]) -> bool:
        return newborn in self._touched and kinds.issuperset(self._touched[newborn][0].kinds)


def _kinds_moved(program: ir.Program, parts: Sequence[Clause | Item]) -> set[str]:
    """To leave the game counts as a move."""
    if any(isinstance(each, Departure) for each in parts):
        return set(program.kinds)
    written = (slot for each in parts if isinstance(each, Assignment) for slot in each.slots)
    return {kind for kind, name in written if name == ir.POSITION.name}


def _sought(parts: Sequence[Clause | Item]) -> set[Binder]:
    """The binders that only ask whether there is a sprite in some place."""
    asked, barred = set[Binder](), {each.sprite for each in parts if isinstance(each, Each | Fold)}
    pending, seen = [term for part in parts for term in terms_of(part)], set[Term]()
    while pending:
        if (term := pending.pop()) in seen:
            continue
        seen.add(term)
        pending += term.arguments
        if term.op in QUANTIFIERS:
            (asked if term.op == "exists" else barred).add(term.detail)
        elif term.op == "read" and not _holder(term):
            barred.add(term.detail.sprite)
        elif term.op == "draw":
            barred.update(term.detail[1:])
    for each in filter(None, asked | barred):
        # Where two sprites must differ, it matters how many there are.
        if each.other_than and not set(each.kinds).isdisjoint(each.other_than.kinds):
            barred |= {each, each.other_than}
    return {each for each in asked - barred if not each.control}


def _holder(place: Term) -> Binder | None:
    """The sprite whose position this is."""
    return place.detail.sprite if place.op == "read" and place.detail.field == ir.POSITION else None


def _partner(test: Term, sprite: Binder) -> Binder | None:
    """The other of two sprites, if the test is whether their cells overlap."""
    if test.op != "overlap" or test.arguments[1::2] != (_CELL, _CELL):
        return None
    one, other = map(_holder, test.arguments[::2])
    return other if one is sprite else one if other is sprite else None


def _births(body: _Body, tests: tuple[Term, ...]) -> Iterator[tuple[Birth, list[Binder]]]:
    """Each birth in a sprite's place, with that sprite and those that it is known to touch."""
    for part in body:
        if isinstance(part, Birth):
            if host := _holder(dict(part.values).get(ir.POSITION, TRUE)):
                partners = (_partner(each, host) for each in (*tests, *conjuncts(part.condition)))
                yield part, [host, *filter(None, partners)]
        elif isinstance(part, Group):
            yield from _births(part.body, tests)
        elif isinstance(part, Each | Fold | When):
            yield from _births(part.body, (*tests, *conjuncts(part.condition)))


class _Victim(NamedTuple):
    kind: ir.KindInfo
    touched: frozenset[str]
    """It touches a sprite that is of one of these kinds."""

    def is_killed(
        self, body: _Body, victim: Binder | None = None, true: frozenset[Term] = frozenset()
    ) -> bool:
        return any(self._kills(part, victim, true) for part in body)

    def _kills(self, part: Clause | Item, victim: Binder | None, true: frozenset[Term]) -> bool:
        """`victim` stands for it, once a loop has come to it. It is taken to be there still."""
        match part:
            case Group():
                return self.is_killed(part.body, victim, true)
            case Each() | Fold() if not victim:
                victim, true = part.sprite, frozenset({read(part.sprite, self.kind.presence)})
                is_visited = self.kind.name in victim.kinds and not (victim.control or victim.other_than)
                is_visited = is_visited and self._value(part.condition, victim, true) is TRUE
                return is_visited and self.is_killed(part.body, victim, true)
            case Each() | Fold() if victim and self._finds_one(part.sprite, part.condition, victim):
                return self.is_killed(part.body, victim, true | {part.condition})
            case When() if victim and self._value(part.condition, victim, true) is TRUE:
                return self.is_killed(part.body, victim, true)
            case Assignment() if victim and part.target is read(victim, self.kind.presence):
                return self._value(part.value, victim, true) is FALSE
        return False

    def _finds_one(self, sprite: Binder, condition: Term, victim: Binder) -> bool:
        is_whole = self.touched.issubset(sprite.kinds) and not sprite.control
        return is_whole and sprite.other_than in (None, victim) and _partner(condition, victim) is sprite

    def _value(self, test: Term, victim: Binder, true: frozenset[Term]) -> Term:
        if test in true or (test.op == "exists" and self._finds_one(test.detail, test.arguments[0], victim)):
            return TRUE
        if test.op in ("and", "or", "not", "select"):
            return apply(test.op, *(self._value(each, victim, true) for each in test.arguments))
        return test
