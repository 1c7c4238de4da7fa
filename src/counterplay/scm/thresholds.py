"""Following `clock ≥ 1` as a value of its own, by predicate abstraction.

A clock that is never negative passes that test once it has ticked, whatever it read before. So what only
tests it does not depend on its value at t, although its value at t+1 does.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.scm.algebra import apply, choose, negate
from counterplay.scm.clauses import Assignment, Birth, EquationStep, Item, descend
from counterplay.scm.facts import Case
from counterplay.scm.specialisation import Specialiser
from counterplay.scm.terms import ONE, TRUE, Term, read

_SUFFIX = " ≥ 1"


def with_thresholds(steps: Sequence[EquationStep]) -> list[EquationStep]:
    """The steps with a flag beside each field that is 0 or more, and its tests reading the flag."""
    births = (part for step in steps for part in descend(step.body) if isinstance(part, Birth))
    # A birth sets no flag, which hides nothing only if the value is a constant.
    inherited = {field.name for birth in births for field, value in birth.values if value.op != "const"}
    rewriter = _Rewriter(inherited)
    return [replace(step, body=rewriter.clauses(step.body)) for step in steps]


def underlying(slot: ir.Slot) -> ir.Slot:
    """The field that a flag is about, or any other field itself."""
    return slot[0], slot[1].removesuffix(_SUFFIX)


class _Rewriter(Specialiser):
    def __init__(self, inherited: set[str]) -> None:
        super().__init__(Case())
        self._inherited = inherited

    def _flag(self, place: Term) -> Term | None:
        if place.op != "read":
            return None
        sprite, field = place.detail
        if not sprite or field.type is not ir.Type.INT or field.minimum != 0 or field.name in self._inherited:
            return None
        return read(sprite, ir.Field(field.name + _SUFFIX, ir.Type.BOOL, False))

    def _items(self, body: Iterable[Item]) -> Iterator[Item]:
        for item in super()._items(body):
            yield item
            if isinstance(item, Assignment) and (flag := self._flag(item.target)):
                yield Assignment(flag, self._is_positive(item.value), item.lines, item.idle)

    def _simplified(self, term: Term) -> Term:
        if term.op in ("ge", "lt") and term.arguments[1] is ONE and (flag := self._flag(term.arguments[0])):
            return flag if term.op == "ge" else negate(flag)
        return super()._simplified(term)

    def _is_positive(self, value: Term) -> Term:
        if value.op == "select":
            condition, then, otherwise = value.arguments
            return choose(condition, self._is_positive(then), self._is_positive(otherwise))
        if value.op == "add" and value.arguments[1] is ONE and self._flag(value.arguments[0]):
            return TRUE
        return self._flag(value) or apply("ge", value, ONE)
