"""Dropping the running values that nothing reads, and the clauses that this leaves empty."""

from dataclasses import replace

from counterplay.scm.algebra import negate
from counterplay.scm.clauses import (
    Assignment,
    Clause,
    Departure,
    Group,
    Item,
    When,
    descend,
    terms_of,
)
from counterplay.scm.terms import Term


def without_unread(body: tuple[Clause, ...]) -> tuple[Clause, ...]:
    while (pruned := _pruned(body, _needed(body))) != body:
        body = pruned
    return body


def _is_running(part: Clause | Item) -> bool:
    return isinstance(part, Assignment) and part.target.op == "running"


def _needed(body: tuple[Clause, ...]) -> set[Term]:
    needed: set[Term] = set()
    waiting: list[Assignment] = []
    for part in descend(body):
        if isinstance(part, Assignment) and _is_running(part):
            waiting.append(part)
        else:
            needed.update(*(term.atoms for term in terms_of(part)))
    while ready := [each for each in waiting if each.target in needed]:
        waiting = [each for each in waiting if each.target not in needed]
        needed.update(*(each.value.atoms for each in ready))
    return needed


def _pruned(body: tuple[Clause, ...], needed: set[Term]) -> tuple[Clause, ...]:
    def is_needed(item: Item) -> bool:
        return not (isinstance(item, Assignment) and _is_running(item)) or item.target in needed

    kept: list[Clause] = []
    for clause in body:
        if isinstance(clause, Group):
            clause = Group(tuple(filter(is_needed, clause.body)))
        elif isinstance(clause, When):
            then, otherwise = _pruned(clause.body, needed), _pruned(clause.otherwise, needed)
            clause = (
                When(clause.condition, then, otherwise) if then else When(negate(clause.condition), otherwise)
            )
        elif not isinstance(clause, Departure):
            clause = replace(clause, body=_pruned(clause.body, needed))
        if isinstance(clause, Departure) or clause.body:
            kept.append(clause)
    return tuple(kept)
