"""Totals that many sprites add to, such as a score. One diagram for a total would join all their draws."""

import operator
from dataclasses import dataclass, field

from counterplay.errors import LimitError
from counterplay.inference.abduction.diagrams import Diagram, Diagrams, Node, values_of
from counterplay.ir.arithmetic import INT_MAX, OPERATIONS

COMPARISONS = frozenset({"lt", "le", "gt", "ge", "eq", "ne"})


@dataclass
class Tally:
    """A sum whose terms are kept apart until a rule needs more than its bounds."""

    known: float
    terms: list[Diagram] = field(default_factory=list)
    spread: tuple[float, float] = (0, 0)
    """The least and the most that the terms and `forgotten` add."""
    forgotten: tuple[float, float] = (0, 0)
    """The bounds of terms of earlier ticks, which a count that only meets a limit need not keep."""

    def add(self, term: Diagram) -> None:
        if type(term) is not Node:
            self.known = OPERATIONS["add"](self.known, term)
            return
        values = values_of(term)
        self.terms.append(term)
        self.spread = self.spread[0] + min(values), self.spread[1] + max(values)

    def compared(self, name: str, bound: float) -> bool | None:
        """None if the bounds leave it open."""
        low, high = self.known + self.spread[0], self.known + self.spread[1]
        if max(-low, high) >= INT_MAX or (name in ("eq", "ne") and low <= bound <= high and low < high):
            return None
        test = getattr(operator, name)
        return test(low, bound) if test(low, bound) == test(high, bound) else None

    def whole(self, diagrams: Diagrams) -> Diagram:
        if self.forgotten != (0, 0):
            raise LimitError(
                "the number of sprites may be near GVGAI's limit, and unseen births leave it open"
            )
        if not self.terms:
            return self.known
        total = self.terms[0]
        for term in self.terms[1:]:
            total = diagrams.apply(OPERATIONS["add"], total, term)
        self.terms, self.spread = [], (0, 0)
        self.add(total)
        return diagrams.apply(OPERATIONS["add"], self.known, total if self.terms else 0)
