"""Lineages that the observations leave open, as when either of two sprites may be a newborn's parent.

No rule's result depends on a lineage, only the address of a draw does, so these wait for a sample.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from counterplay.inference.abduction.diagrams import Diagram, Unknown, value_in


@dataclass(eq=False, repr=False)
class OpenLineage:
    """A function of other lineages and of diagrams. A birth's tag can be one too."""

    function: Callable[..., int]
    arguments: tuple[Diagram, ...]


Lineage = int | OpenLineage


class Lineages:
    """Those of one sample."""

    def __init__(self, outcomes: Mapping[Unknown, int]) -> None:
        self._outcomes = outcomes
        self._known: dict[OpenLineage, int] = {}

    def __getitem__(self, lineage: Diagram) -> int:
        wanted = value_in(lineage, self._outcomes)
        # A line of descent can be longer than Python's stack.
        pending = [wanted]
        while pending:
            if not isinstance(each := pending.pop(), OpenLineage) or each in self._known:
                continue
            arguments = [value_in(argument, self._outcomes) for argument in each.arguments]
            if missing := [
                one for one in arguments if isinstance(one, OpenLineage) and one not in self._known
            ]:
                pending += [each, *missing]
            else:
                self._known[each] = each.function(*(self._known.get(one, one) for one in arguments))
        return self._known[wanted] if isinstance(wanted, OpenLineage) else wanted
