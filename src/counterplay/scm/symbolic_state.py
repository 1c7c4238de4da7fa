"""The state of a symbolic run through a procedure: what it has written so far, as terms."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from counterplay.ir import nodes as ir
from counterplay.scm.algebra import all_of, choose, conjuncts, negate
from counterplay.scm.clauses import Assignment, Birth, Each, Item
from counterplay.scm.terms import FALSE, TRUE, Binder, Term

OFFERS = ir.Local("options", ir.Type.INT)
"""Holds the list of options that the next offered draw will pick from."""


class OrderMattersError(Exception):
    """The statement reads or writes what the open group of equations may have written elsewhere."""


@dataclass
class SymbolicState:
    locals: dict[ir.Local, Term] = field(default_factory=dict)
    facts: dict[Term, Term] = field(default_factory=dict)
    """The tests that the enclosing branches have decided."""
    writes: dict[Term, Term] = field(default_factory=dict)
    lines: dict[Term, frozenset[int]] = field(default_factory=dict)
    items: tuple[Birth | Each, ...] = ()
    spread: frozenset[ir.Slot] = frozenset()
    """What the `Each` items write."""
    born: frozenset[str] = frozenset()

    def fork(self, condition: Term = TRUE) -> SymbolicState:
        facts = dict(self.facts)
        for test in (condition, *conjuncts(condition)):
            if test.op != "const":
                facts |= {test: TRUE, negate(test): FALSE}
        return replace(
            self, locals=dict(self.locals), facts=facts, writes=dict(self.writes), lines=dict(self.lines)
        )

    def adopt(self, other: SymbolicState) -> None:
        self.__dict__.update(other.__dict__)

    @property
    def newborn(self) -> set[Binder]:
        return {item.sprite for item in self.items if isinstance(item, Birth)}

    def claim(self, place: Term) -> None:
        """Raise unless `writes` says all that the open group does to a field."""
        sprite, name = place.detail.sprite, place.detail.field.name
        newborn = self.newborn
        if sprite in newborn:
            return
        if self.spread and not self.spread.isdisjoint(place.detail.slots):
            raise OrderMattersError
        for written in self.writes if sprite else ():
            other, other_field = written.detail
            if other_field.name == name and other and other is not sprite:  # noqa: SIM102
                if other not in newborn and sprite.may_be(other):
                    raise OrderMattersError

    def join(self, condition: Term, then: SymbolicState, otherwise: SymbolicState) -> None:
        """Take over what two forks have done, on the two sides of a condition."""
        for local in then.locals | otherwise.locals:
            first, second = then.locals.get(local), otherwise.locals.get(local)
            if first and second:
                self.locals[local] = first if first is second else choose(condition, first, second)
        fresh = (then.newborn | otherwise.newborn) - self.newborn
        for place, value in (then.writes | otherwise.writes).items():
            first, second = then.writes.get(place, place), otherwise.writes.get(place, place)
            is_settled = first is second or place.detail.sprite in fresh
            self.writes[place] = value if is_settled else choose(condition, first, second)
            self.lines[place] = then.lines.get(place, frozenset()) | otherwise.lines.get(place, frozenset())
        known = len(self.items)
        for test, side in ((condition, then), (negate(condition), otherwise)):
            self.items += tuple(
                replace(item, condition=all_of([test, item.condition])) for item in side.items[known:]
            )
        self.spread, self.born = then.spread | otherwise.spread, then.born | otherwise.born

    def equations(self, places: Iterable[Term], items: Iterable[Birth | Each]) -> tuple[Item, ...]:
        """The writes to some places, and then some items, with the newborn's fields inside their births."""
        newborn, wanted = self.newborn, list(places)
        assignments = [
            Assignment(place, self.writes[place], self.lines.get(place, frozenset()))
            for place in wanted
            if place.detail.sprite not in newborn and self.writes[place] is not place
        ]
        return (*assignments, *(self._filled(item) if isinstance(item, Birth) else item for item in items))

    def _filled(self, birth: Birth) -> Birth:
        own = [place for place in self.writes if place.detail.sprite is birth.sprite]
        values = [(place.detail.field, self.writes[place]) for place in own]
        return replace(birth, values=tuple(values))
