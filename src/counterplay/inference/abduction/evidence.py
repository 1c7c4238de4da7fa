"""What one tick's observations say of its unknowns. Those that share no condition are solved apart."""

import math
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from counterplay.inference.abduction.diagrams import (
    Diagram,
    Diagrams,
    Node,
    TooEntangled,
    Unknown,
    nodes_of,
    unknowns_of,
    values_of,
)
from counterplay.ir import nodes as ir

Reason = Callable[[], str]
"""Says why a condition cannot hold. It is only called then."""


class Impossible(Exception):
    pass


@dataclass(eq=False)
class Component:
    """Unknowns that bear on one another, and for which of their outcomes all that was seen comes about."""

    unknowns: list[Unknown]
    fits: Diagram = True


@dataclass(frozen=True)
class Factor:
    """One group's posterior. `joint` gives an outcome of `successor`, or None where nothing fits."""

    joint: Diagram
    successor: Unknown
    _reach: dict[int, dict[Node, list[float]]] = field(default_factory=dict)

    def sample(self, outcomes: dict[Unknown, int], generator: random.Random) -> None:
        """Add this group's outcomes, given its successor's."""
        target, node = outcomes[self.successor], self.joint
        if target not in self._reach:
            self._reach[target] = self._weights(target)
        while type(node) is Node:
            (outcome,) = generator.choices(node.unknown.outcomes, self._reach[target][node])
            outcomes[node.unknown], node = outcome, node.branches[outcome]

    def _weights(self, target: int) -> dict[Node, list[float]]:
        """For each node and outcome, the chance of taking it and then reaching the target."""
        weights: dict[Node, list[float]] = {}
        for node in reversed(nodes_of(self.joint)):
            branches = [(node.unknown.weights[each], node.branches[each]) for each in node.unknown.outcomes]
            weights[node] = [
                chance * (sum(weights[branch]) if type(branch) is Node else branch == target)
                for chance, branch in branches
            ]
        return weights


class Evidence:
    def __init__(self, diagrams: Diagrams) -> None:
        self._diagrams = diagrams
        self._pending: list[tuple[Diagram, Reason]] = []
        self._groups: dict[Unknown, Component] = {}
        self.log_chance = 0.0
        """That the groups fit, given the outcomes that narrowing has left to each unknown."""

    def require(self, condition: Diagram, reason: Reason) -> None:
        if condition is False:
            raise Impossible(reason())
        if condition is not True:
            self._pending.append((condition, reason))

    def narrow(self) -> None:
        """Rule out each outcome that fails a condition whatever the others are, until none is left."""
        changed = True
        while changed:
            changed, conditions, self._pending = False, self._pending, []
            for condition, reason in conditions:
                condition = self._diagrams.narrowed(condition)
                self.require(condition, reason)
                for unknown, outcomes in _possible_outcomes(condition).items():
                    if len(outcomes) < len(unknown.outcomes):
                        unknown.narrow(list(outcomes))
                        changed = True

    def solve(self) -> None:
        """Gather the conditions into groups."""
        self.narrow()
        self.gather()

    def gather(self) -> None:
        for condition, reason in sorted(self._pending, key=lambda each: each[0].unknown.order):
            group = self.join([condition])
            group.fits = self._diagrams.both(group.fits, condition)
            if group.fits is False:
                raise Impossible(reason())
        self._pending = []

    def groups_of(self, diagrams: Iterable[Diagram]) -> list[Component]:
        unknowns = [unknown for diagram in diagrams for unknown in unknowns_of(diagram)]
        for unknown in unknowns:
            if unknown not in self._groups:
                self._groups[unknown] = Component([unknown])
        return list(dict.fromkeys(self._groups[unknown] for unknown in unknowns))

    def join(self, diagrams: Iterable[Diagram]) -> Component:
        largest, *others = sorted(self.groups_of(diagrams), key=lambda group: -len(group.unknowns))
        for group in others:
            largest.fits = self._diagrams.both(group.fits, largest.fits)
            largest.unknowns += group.unknowns
            self._groups.update(dict.fromkeys(group.unknowns, largest))
        return largest

    def values(self, diagram: Diagram) -> list[ir.Value]:
        """Those that it takes where all fits."""
        for group in self.groups_of([diagram]):
            diagram = self._diagrams.select(group.fits, diagram, None)
        return [each for each in values_of(diagram) if each is not None]

    def settled(self, diagram: Diagram) -> Diagram:
        """As a plain value, if the observations leave it only one."""
        diagram = self._diagrams.narrowed(diagram)
        values = self.values(diagram) if type(diagram) is Node else [diagram]
        return diagram if values[1:] else values[0]

    def conclude(self, hidden: Sequence[Diagram]) -> tuple[list[Diagram], list[Factor]]:
        """Restate these values over one new unknown a group, so that diagrams do not grow with time."""
        for diagram in hidden:
            self.join([diagram])
        places = defaultdict(list)
        for place, diagram in enumerate(hidden):
            places[self._groups[diagram.unknown]].append(place)
        restated, factors = list(hidden), []
        for group in dict.fromkeys(self._groups.values()):
            if group.fits is True and group not in places:
                continue
            cases, factor = self._factor(group, [hidden[place] for place in places[group]])
            factors.append(factor)
            for index, place in enumerate(places[group]):
                restated[place] = self._diagrams.node(
                    factor.successor, [each[index] for each in cases].__getitem__
                )
        return restated, factors

    def _factor(
        self, group: Component, hidden: Sequence[Diagram]
    ) -> tuple[list[tuple[ir.Value, ...]], Factor]:
        diagrams = self._diagrams
        joint = diagrams.select(group.fits, (), None)
        for diagram in hidden:
            joint = diagrams.extended(joint, diagram)
        cases = [each for each in values_of(joint) if each is not None]
        if len(cases) > diagrams.budget:
            raise TooEntangled
        indices = {repr(case): index for index, case in enumerate(cases)}
        joint = diagrams.apply(lambda case: indices.get(repr(case)), joint)
        chances = _chances(joint, len(cases))
        total = math.fsum(chances)
        self.log_chance += math.log(total)
        near = min(unknown.order[0] for unknown in group.unknowns)
        return cases, Factor(joint, Unknown([each / total for each in chances], near))


def _possible_outcomes(condition: Diagram) -> dict[Unknown, set[int]]:
    """For the unknowns that every path to True tests, the outcomes on those paths."""
    found: dict[Node, dict[Unknown, set[int]]] = {}
    for node in reversed(nodes_of(condition)):
        taken = {
            each: node.branches[each] for each in node.unknown.outcomes if node.branches[each] is not False
        }
        below = [found[branch] if type(branch) is Node else {} for branch in taken.values()]
        shared = [unknown for unknown in below[0] if all(unknown in each for each in below)]
        found[node] = {unknown: set().union(*(each[unknown] for each in below)) for unknown in shared}
        found[node][node.unknown] = set(taken)
    return found[condition] if type(condition) is Node else {}


def _chances(joint: Diagram, leaves: int) -> list[float]:
    if type(joint) is not Node:
        return [1.0]
    chances, reaching = [0.0] * leaves, defaultdict(float, {joint: 1.0})
    for node in nodes_of(joint):
        for outcome in node.unknown.outcomes:
            branch, chance = node.branches[outcome], reaching[node] * node.unknown.weights[outcome]
            if type(branch) is Node:
                reaching[branch] += chance
            elif branch is not None:
                chances[branch] += chance
    return chances
