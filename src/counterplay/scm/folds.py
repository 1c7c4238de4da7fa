"""Closed forms for a loop over sprites: "there is one", a sum or a minimum in place of an ordered fold."""

from collections.abc import Collection, Mapping

from counterplay.scm.algebra import (
    all_of,
    apply,
    as_update,
    choose,
    conjuncts,
    exists,
    negate,
    substitute,
    total,
)
from counterplay.scm.clauses import Assignment, Birth, Each, atoms_of, binders_of, descend
from counterplay.scm.terms import FALSE, NO_OPTIONS, TRUE, ZERO, Binder, Sort, Term, make, sprite


class Loop:
    """`rounds` gives each carried value after a round, in terms of the carried values before it."""

    def __init__(
        self, binder: Binder, condition: Term, starts: Mapping[Term, Term], rounds: Mapping[Term, Term]
    ) -> None:
        self._binder, self._condition, self._starts, self._rounds = binder, condition, starts, rounds
        self._carried = frozenset(rounds)
        self._varying = self._carried | {sprite(binder)}

    def results(self) -> dict[Term, Term] | None:
        """The carried values after the loop, or None if the order of the sprites may matter."""
        results = {}
        for carried in self._rounds:
            result = self._overwritten(carried) or self._summed(carried) or self._least(carried)
            if result is None:
                return self._fired_once()
            results[carried] = result
        return results

    def _some(self, test: Term) -> Term:
        return exists(self._binder, all_of([self._condition, substitute(test, self._starts)]))

    def _overwritten(self, carried: Term) -> Term | None:
        test, value = as_update(self._rounds[carried], carried)
        if test.atoms.isdisjoint(self._carried) and value.atoms.isdisjoint(self._varying):
            return choose(self._some(test), value, self._starts[carried])
        return None

    def _summed(self, carried: Term) -> Term | None:
        amount = _increase(self._rounds[carried], carried, {})
        if amount is None or not amount.atoms.isdisjoint(self._carried):
            return None
        return apply("add", self._starts[carried], total(self._binder, self._condition, amount))

    def _least(self, carried: Term) -> Term | None:
        test, value = as_update(self._rounds[carried], carried)
        improves = apply("lt", value, carried)
        others = all_of([self._condition, *(each for each in conjuncts(test) if each is not improves)])
        if improves not in conjuncts(test) or not self._carried.isdisjoint(others.atoms | value.atoms):
            return None
        return make("least", (others, value, self._starts[carried]), self._binder, value.sort)

    def _fired_once(self) -> dict[Term, Term] | None:
        """Where one test guards every change, and only the first sprite to pass it changes anything."""
        updates = {carried: as_update(after, carried) for carried, after in self._rounds.items()}
        guard = max((test for test, _ in updates.values()), key=lambda test: len(conjuncts(test)))
        values = {carried: value for carried, (_, value) in updates.items()}
        for carried, (test, value) in updates.items():
            changes = carried if value is FALSE else negate(carried) if value is TRUE else None
            if {*conjuncts(test), changes} != {*conjuncts(guard), changes}:
                return None
            if sprite(self._binder) in value.atoms:
                return None
        is_settled = all(substitute(value, values) is value for value in values.values())
        if not is_settled and substitute(guard, values) is not FALSE:
            return None
        fires = self._some(guard)
        return {
            carried: choose(fires, substitute(value, self._starts), self._starts[carried])
            for carried, value in values.items()
        }


def _increase(after: Term, before: Term, seen: dict[Term, Term | None]) -> Term | None:
    """What `after` adds to `before`, if it is a sum."""
    if after is before:
        return NO_OPTIONS if before.sort is Sort.OPTIONS else ZERO
    if after not in seen:
        seen[after] = None
        match after:
            case Term("add", (left, right)) if rest := _increase(left, before, seen):
                seen[after] = apply("add", rest, right)
            case Term("select", (test, then, otherwise)):
                first, second = _increase(then, before, seen), _increase(otherwise, before, seen)
                seen[after] = first and second and choose(test, first, second)
    return seen[after]


def is_parallel(each: Each, starts: Collection[Term], rounds: dict[Term, Term]) -> bool:
    """Whether no round of a loop can see what another round has done, apart from the carried values."""
    parts = list(descend(each.body))
    written = [part.target.detail for part in parts if isinstance(part, Assignment)]
    newborn = [part.sprite for part in parts if isinstance(part, Birth)]
    own_atoms = atoms_of(each.body)
    if any(access.sprite is not each.sprite for access in written) or not own_atoms.isdisjoint(starts):
        return False
    fields = {access.field.name for access in written}
    born = {new.kinds[0] for new in newborn}
    carried_atoms = frozenset[Term]().union(*(term.atoms for term in rounds.values()))
    if not carried_atoms.isdisjoint(map(sprite, newborn)):
        return False
    ranged = binders_of(each.body) + [atom.detail for atom in carried_atoms if atom.op == "members"]
    if any(not binder.old_only and not born.isdisjoint(binder.kinds) for binder in ranged):
        return False
    for atom in own_atoms | carried_atoms:
        if atom.op == "population" and atom.detail in born:
            return False
        if atom.op == "read" and atom.detail.field.name in fields:
            other = atom.detail.sprite
            is_kin = other and other is not each.sprite and not set(other.kinds).isdisjoint(each.sprite.kinds)
            if is_kin and each.sprite.other_than is not other:
                return False
    return True
