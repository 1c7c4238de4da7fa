"""Which variables could have acted on which in a tick, given only the rules that fired."""

from collections.abc import Iterable
from weakref import WeakKeyDictionary

import networkx as nx
import numpy as np

from counterplay.scm.dependence import NEXT, NOW, Structure
from counterplay.scm.graphs import graph_of

_MOST_KEPT = 4096


class QuickMasks:
    """`mask[i, j]` is true if a path of the phased graph leads from `names[i]` at t to `names[j]` at t + 1
    through no idle rule. `possible` is the mask of the two-slice graph itself, which holds all the others."""

    def __init__(self, structure: Structure) -> None:
        two_slice, phased = graph_of(structure), graph_of(structure, "phased")
        self.names: tuple[str, ...] = tuple(
            dict.fromkeys(name for _, name in two_slice.nodes(data="variable"))
        )
        self.possible = self._paths((source, target) for source, target, _ in _in_order(two_slice))
        self._rules = {rule.location.line for rule in structure.game.rules}
        self._edges, self._variable = _in_order(phased), dict(phased.nodes(data="variable"))
        self._known: dict[frozenset[int], np.ndarray] = {}

    def __call__(self, fired: Iterable[int]) -> np.ndarray:
        """The mask of a tick in which the rules on these lines fired. It is shared, so do not write to it."""
        lines = frozenset(fired)
        if (mask := self._known.get(lines)) is None:
            if len(self._known) >= _MOST_KEPT:
                self._known.clear()
            idle, variable = self._rules - lines, self._variable
            live = (
                (source, target)
                for source, target, behind in self._edges
                if variable[source] == variable[target] or not idle.issuperset(behind)
            )
            keeps_value = np.eye(len(self.names), dtype=bool)
            mask = self._known[lines] = self.possible & (self._paths(live) | keeps_value)
        return mask

    def _paths(self, edges: Iterable[tuple[str, str]]) -> np.ndarray:
        # By node, a bit for each variable at t that reaches it.
        reached = {name + NOW: 1 << index for index, name in enumerate(self.names)}
        for source, target in edges:
            reached[target] = reached.get(target, 0) | reached.get(source, 0)
        size = len(self.names)
        packed = b"".join(
            reached.get(name + NEXT, 0).to_bytes(size // 8 + 1, "little") for name in self.names
        )
        columns = np.frombuffer(packed, np.uint8).reshape(size, -1)
        return np.unpackbits(columns, axis=1, count=size, bitorder="little").T.astype(bool, order="C")


_KEPT: WeakKeyDictionary[Structure, QuickMasks] = WeakKeyDictionary()


def quick_masks(structure: Structure) -> QuickMasks:
    """One for all who ask, with the masks that it has found so far."""
    return _KEPT.get(structure) or _KEPT.setdefault(structure, QuickMasks(structure))


def _in_order(graph: nx.DiGraph) -> list[tuple[str, str, list[int]]]:
    """The edges with their lines, each after all those into its source."""
    return list(graph.edges(list(nx.topological_sort(graph)), data="lines"))
