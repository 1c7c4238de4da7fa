"""The steps of a tick in one case: with some values known, and some kinds absent, when it starts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from counterplay.scm.algebra import rebuild, substitute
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
    Repeat,
    When,
)
from counterplay.scm.facts import Case
from counterplay.scm.terms import FALSE, QUANTIFIERS, TRUE, ZERO, Term


def specialised(steps: Sequence[EquationStep], case: Case) -> Iterator[EquationStep]:
    """A value is known until something may write it, and a kind is absent until one may be born."""
    specialiser = Specialiser(case)
    for step in steps:
        if body := specialiser.clauses(step.body):
            yield replace(
                step, body=body, absent=specialiser.case.absent, is_steered=specialiser.case.is_steered
            )


class Specialiser:
    def __init__(self, case: Case) -> None:
        self.case = case
        self._done: dict[Term, Term] = {}

    def clauses(self, body: Iterable[Clause], *, is_certain: bool = True) -> tuple[Clause, ...]:
        return tuple(part for clause in body for part in self._clause(clause, is_certain))

    def _clause(self, clause: Clause, is_certain: bool) -> tuple[Clause, ...]:
        match clause:
            case Departure():
                return (clause,)
            case Group():
                items = tuple(self._items(clause.body))
                if items and (case := self.case.after(items, is_certain=is_certain)) != self.case:
                    self.case, self._done = case, {}
                return (Group(items),) if items else ()
            case When():
                condition = self._term(clause.condition)
                if condition.op == "const":
                    taken = clause.body if condition is TRUE else clause.otherwise
                    return self.clauses(taken, is_certain=is_certain)
                sides = (self.clauses(each, is_certain=False) for each in (clause.body, clause.otherwise))
                return (When(condition, *sides),)
            case Fold() if self.case.is_single(clause.sprite):
                clause = replace(clause, is_single=True)
        return self._loop(clause)

    def _loop(self, loop: Fold | Repeat) -> tuple[Clause, ...]:
        """A later round knows only what no round changes."""
        while True:
            before, condition = self.case, self._condition(loop)
            body = () if condition is FALSE else self.clauses(loop.body, is_certain=False)
            if self.case is before or (isinstance(loop, Fold) and loop.is_single):
                return (replace(loop, condition=condition, body=body),) if body else ()

    def _condition(self, loop: Each | Fold | Repeat) -> Term:
        is_empty = not isinstance(loop, Repeat) and self.case.absent.issuperset(loop.sprite.kinds)
        return FALSE if is_empty else self._term(loop.condition)

    def _items(self, body: Iterable[Item]) -> Iterator[Item]:
        for item in body:
            if isinstance(item, Assignment):
                if (value := self._term(item.value)) is not self._term(item.target):
                    yield Assignment(item.target, value, item.lines, self._idle(item.target, value))
            elif isinstance(item, Birth):
                if (condition := self._term(item.condition)) is not FALSE:
                    values = tuple((each, self._term(value)) for each, value in item.values)
                    yield Birth(item.sprite, condition, item.line, values)
            elif (condition := self._condition(item)) is not FALSE:  # noqa: SIM102
                if inner := tuple(self._items(item.body)):
                    yield Each(item.sprite, condition, inner)

    def _idle(self, target: Term, value: Term) -> frozenset[str]:
        """Among several kinds, those that keep their value: a sprite that has not moved is stepped back."""
        sprite = target.detail.sprite if target.op == "read" else None
        if not sprite or len(kinds := self.case.present(sprite)) < 2:
            return frozenset()
        own = [each for each in value.atoms if each.op == "read" and each.detail.sprite is sprite]

        def is_idle(kind: str) -> bool:
            known = {each: found for each in own if (found := self.case.value_of(each, kind)) is not each}
            return substitute(value, known) is self.case.value_of(target, kind)

        return frozenset(filter(is_idle, kinds))

    def _term(self, term: Term) -> Term:
        if term not in self._done:
            self._done[term] = self._simplified(term)
        return self._done[term]

    def _simplified(self, term: Term) -> Term:
        absent = self.case.absent
        if term.op == "read":
            values = {self.case.value_of(term, kind) for kind in self.case.present(term.detail.sprite)}
            return values.pop() if len(values) == 1 else term
        if term.op == "population":
            return ZERO if term.detail in absent else term
        arguments = tuple(map(self._term, term.arguments))
        if term.op in QUANTIFIERS and absent.issuperset(term.detail.kinds):
            arguments = (FALSE, *arguments[1:])
        return term if arguments == term.arguments else rebuild(term, arguments)
