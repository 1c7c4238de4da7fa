"""The steps of a tick in one case: with some values known, and some kinds absent, when it starts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, role_of
from counterplay.scm.algebra import rebuild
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
    descend,
)
from counterplay.scm.terms import FALSE, QUANTIFIERS, TRUE, ZERO, Term


@dataclass(frozen=True)
class Case:
    absent: frozenset[str] = frozenset()
    known: Mapping[ir.Slot, Term] = field(default_factory=dict)
    """Constants. That of a kind's field holds for each of its sprites."""
    is_steered: bool = False
    """Whether there is one player, whose avatar is the only one."""

    def given(self, slot: ir.Slot, value: Term) -> "Case":
        return replace(self, known={**self.known, slot: value})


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

    def clauses(self, body: Iterable[Clause]) -> tuple[Clause, ...]:
        return tuple(part for clause in body for part in self._clause(clause))

    def _clause(self, clause: Clause) -> tuple[Clause, ...]:
        match clause:
            case Departure():
                return (clause,)
            case Group():
                items = tuple(self._items(clause.body))
                self._forget_written(items)
                return (Group(items),) if items else ()
            case When():
                condition = self._term(clause.condition)
                if condition.op == "const":
                    return self.clauses(clause.body if condition is TRUE else clause.otherwise)
                return (When(condition, self.clauses(clause.body), self.clauses(clause.otherwise)),)
        return self._loop(clause)

    def _loop(self, loop: Fold | Repeat) -> tuple[Clause, ...]:
        """A later round knows only what no round changes."""
        while True:
            before, condition = self.case, self._condition(loop)
            body = () if condition is FALSE else self.clauses(loop.body)
            if self.case is before:
                return (replace(loop, condition=condition, body=body),) if body else ()

    def _condition(self, loop: Each | Fold | Repeat) -> Term:
        is_empty = not isinstance(loop, Repeat) and self.case.absent.issuperset(loop.sprite.kinds)
        return FALSE if is_empty else self._term(loop.condition)

    def _items(self, body: Iterable[Item]) -> Iterator[Item]:
        for item in body:
            if isinstance(item, Assignment):
                if (value := self._term(item.value)) is not self._term(item.target):
                    yield Assignment(item.target, value, item.lines)
            elif isinstance(item, Birth):
                if (condition := self._term(item.condition)) is not FALSE:
                    values = tuple((each, self._term(value)) for each, value in item.values)
                    yield Birth(item.sprite, condition, item.line, values)
            elif (condition := self._condition(item)) is not FALSE:  # noqa: SIM102
                if inner := tuple(self._items(item.body)):
                    yield Each(item.sprite, condition, inner)

    def _forget_written(self, items: tuple[Item, ...]) -> None:
        born: set[str] = set()
        written: set[ir.Slot] = set()
        for part in descend(items):
            if isinstance(part, Birth):
                born.update(part.sprite.kinds)
            elif isinstance(part, Assignment) and part.target.op == "read":
                written.update(part.target.detail.slots)
        known = self.case.known.items()
        kept = {slot: value for slot, value in known if slot not in written and slot[0] not in born}
        is_steered = self.case.is_steered and not any(role_of(name) is Role.AVATAR for _, name in written)
        if (case := Case(self.case.absent - born, kept, is_steered)) != self.case:
            self.case, self._done = case, {}

    def _term(self, term: Term) -> Term:
        if term not in self._done:
            self._done[term] = self._simplified(term)
        return self._done[term]

    def _simplified(self, term: Term) -> Term:
        absent, known = self.case.absent, self.case.known
        if term.op == "read":
            values = {known.get(slot, term) for slot in term.detail.slots if slot[0] not in absent}
            return values.pop() if len(values) == 1 else term
        if term.op == "population":
            return ZERO if term.detail in absent else term
        arguments = tuple(map(self._term, term.arguments))
        if term.op in QUANTIFIERS and absent.issuperset(term.detail.kinds):
            arguments = (FALSE, *arguments[1:])
        return term if arguments == term.arguments else rebuild(term, arguments)
