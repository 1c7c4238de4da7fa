"""Names for one thing. A merger is a fact like any other, so closing that fact undoes it."""

import itertools
from collections.abc import Iterable

from counterplay.memory.names import ALIAS
from counterplay.memory.records import Triplet


class Aliases:
    def __init__(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._groups: dict[str, list[str]] = {}
        for one, other in pairs:
            if other not in self.of(one):
                merged = [*self.of(one), *self.of(other)]
                self._groups.update(dict.fromkeys(merged, merged))

    def of(self, key: str) -> list[str]:
        """All the keys of the thing with this key."""
        return self._groups.get(key, [key])

    def wordings(self, fact: Triplet) -> list[Triplet]:
        """`fact` under each name of its subject and its object. A merger holds either way round."""
        if fact.relation == ALIAS:
            return [fact, Triplet(fact.object, ALIAS, fact.subject)]
        ends = itertools.product(self.of(fact.subject), self.of(fact.object))
        return [Triplet(subject, fact.relation, target) for subject, target in ends]
