"""Measures that give nothing for what can be said without looking at the data."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Set
from itertools import product

import numpy as np

from counterplay.rl.scoring.truths import Pair, bare

_SELF, _KIN, _APART = range(3)
Stratum = tuple[object, object, int]


def correlation(pairs: np.ndarray, true: np.ndarray, learned: np.ndarray, both: np.ndarray) -> float | None:
    """Matthews' correlation within strata, from the counts in each. None if the truth varies in none."""
    pairs = np.maximum(pairs, 1).astype(float)
    spreads = [float((each - each * (each / pairs)).sum()) for each in (true, learned)]
    if not spreads[0]:
        return None
    shared = float((both - true * (learned / pairs)).sum())
    return round(shared / math.sqrt(spreads[0] * spreads[1]), 12) if spreads[1] else 0.0


def average_precision(weights: np.ndarray, is_true: np.ndarray, unlisted: int = 0, missed: int = 0) -> float:
    """The area under precision and recall. Equal weights enter together, and the `unlisted` pairs last,
    of which `missed` are true.
    """
    order = np.argsort(-weights, kind="stable")
    ends = np.flatnonzero(np.diff(weights[order], append=-np.inf))
    hits = np.append(is_true[order].cumsum()[ends], is_true.sum() + missed)
    taken = np.append(ends + 1, len(weights) + unlisted)
    return float((np.diff(hits, prepend=0) * hits / taken).sum() / hits[-1])


class Contest:
    """The ordered pairs of nodes on which data can decide, in strata that names alone give.

    Pairs are alike if they join the same slices, and join a variable to itself, to another of its owner's, or
    to a stranger's. A graph that takes all of a stratum or none of it shows no skill there.
    """

    def __init__(
        self, nodes: Collection[str], strangers: Set[str], true: Set[Pair], set_apart: Set[Pair]
    ) -> None:
        self._sorts = {node: (node.partition("@")[2], node in strangers) for node in (*nodes, *strangers)}
        self._set_apart = {edge for edge in set_apart if self._sorts.keys() >= set(edge)}
        self._pairs = self._count_pairs() - self._count(self._set_apart)
        self.true = self.among(true)

    def among(self, edges: Collection[Pair]) -> set[Pair]:
        return {edge for edge in edges if self._sorts.keys() >= set(edge) and edge not in self._set_apart}

    def _count(self, edges: Collection[Pair]) -> Counter[Stratum]:
        return Counter((self._sorts[one], self._sorts[other], _relation(one, other)) for one, other in edges)

    def _count_pairs(self) -> Counter[Stratum]:
        def sharing(key: Callable[[str], object]) -> Counter[tuple[object, object]]:
            groups: dict[object, Counter[object]] = {}
            for node, sort in self._sorts.items():
                groups.setdefault(key(node), Counter())[sort] += 1
            found: Counter[tuple[object, object]] = Counter()
            for group in groups.values():
                found.update(
                    {(one, other): group[one] * group[other] for one, other in product(group, group)}
                )
            return found

        selves, kin, every = sharing(bare), sharing(_owner), sharing(lambda _: None)
        levels = {_SELF: selves, _KIN: kin - selves, _APART: every - kin}
        return Counter({(*sorts, way): n for way, counts in levels.items() for sorts, n in counts.items()})

    def _skill(self, learned: Mapping[Stratum, int], both: Mapping[Stratum, int]) -> float | None:
        counts = self._pairs, self._count(self.true), learned, both
        return correlation(*(np.array([each.get(key, 0) for key in self._pairs]) for each in counts))

    def skill(self, learned: Collection[Pair]) -> float | None:
        edges = self.among(learned)
        return self._skill(self._count(edges), self._count(edges & self.true))

    def baselines(self) -> dict[str, float | None]:
        """The skill of three graphs that are made without the data."""
        graphs = {"empty": (), "complete": (_SELF, _KIN, _APART), "self_edges": (_SELF,)}
        counts = self._pairs, self._count(self.true)
        return {
            name: self._skill(*({key: n for key, n in each.items() if key[2] in ways} for each in counts))
            for name, ways in graphs.items()
        }

    def ranking(self, weights: Mapping[Pair, float]) -> tuple[float, float] | None:
        """The average precision between different variables, and what equal weights would have."""
        listed = [edge for edge in self.among(weights) if _relation(*edge) != _SELF]
        true = {edge for edge in self.true if _relation(*edge) != _SELF}
        if not true or len(set(weights.values())) < 2:
            return None
        into = {key[1] for key in self._count(true)}
        # A ranking is not credited for leaving out a slice that nothing causes.
        pairs = sum(n for key, n in self._pairs.items() if key[2] != _SELF and key[1] in into)
        listed = [edge for edge in listed if self._sorts[edge[1]] in into]
        is_true = np.array([edge in true for edge in listed], bool)
        values = np.array([weights[edge] for edge in listed], float)
        return average_precision(values, is_true, pairs - len(listed), len(true) - is_true.sum()), len(
            true
        ) / pairs


def _owner(node: str) -> str:
    """A sprite or a type. Each of the game's own variables stands alone."""
    return bare(node).partition(".")[0]


def _relation(one: str, other: str) -> int:
    return _SELF if bare(one) == bare(other) else _KIN if _owner(one) == _owner(other) else _APART
