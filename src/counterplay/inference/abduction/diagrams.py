"""Values that depend on unknowns, as reduced decision diagrams.

A diagram tests an unknown only where the value really turns on it, so two draws share a diagram only if
the tick has read them together.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from counterplay.ir import nodes as ir

Diagram = Any
"""A `Node`, or a plain value that is known."""

_serials = itertools.count()


class TooEntangled(Exception):
    """One operation has passed its budget."""


class Unknown:
    """A draw, or hidden values that are not settled. Its outcomes are the indices of `weights`."""

    __slots__ = ("log_share", "order", "outcomes", "weights")

    def __init__(self, weights: Sequence[float], near: int = 0) -> None:
        """`near` is the id of its sprite: diagrams stay small when neighbours are tested together."""
        self.weights, self.outcomes = tuple(weights), tuple(range(len(weights)))
        self.order = near, next(_serials)
        self.log_share = 0.0
        """The logarithm of the chance that the outcomes still possible had at first."""

    def narrow(self, outcomes: Sequence[int]) -> None:
        """Rule out every other outcome."""
        chance = math.fsum(self.weights[each] for each in outcomes)
        self.outcomes = tuple(sorted(outcomes))
        kept = set(outcomes)
        self.weights = tuple(each / chance * (index in kept) for index, each in enumerate(self.weights))
        self.log_share += math.log(chance)


class Node:
    """Tests one unknown. An outcome that is ruled out shares another's branch."""

    __slots__ = ("branches", "unknown")

    def __init__(self, unknown: Unknown, branches: tuple[Diagram, ...]) -> None:
        self.unknown, self.branches = unknown, branches

    def __bool__(self) -> bool:
        raise TypeError("this value is not known")


def identity(value: Diagram) -> object:
    """Tells 1 from 1.0, and 0.0 from -0.0, as the rules can."""
    return value if type(value) is Node else repr(value)


def nodes_of(diagram: Diagram) -> list[Node]:
    """Parents before their branches."""
    found = {diagram: None} if type(diagram) is Node else {}
    pending = list(found)
    while pending:
        node = pending.pop()
        for outcome in node.unknown.outcomes:
            if type(branch := node.branches[outcome]) is Node and branch not in found:
                found[branch] = None
                pending.append(branch)
    return sorted(found, key=lambda node: node.unknown.order)


def unknowns_of(diagram: Diagram) -> list[Unknown]:
    return list(dict.fromkeys(node.unknown for node in nodes_of(diagram)))


def values_of(diagram: Diagram) -> list[ir.Value]:
    """Those that it can take, each once."""
    if type(diagram) is not Node:
        return [diagram]
    branches = (node.branches[each] for node in nodes_of(diagram) for each in node.unknown.outcomes)
    return list({repr(each): each for each in branches if type(each) is not Node}.values())


def value_in(diagram: Diagram, outcomes: Mapping[Unknown, int]) -> ir.Value:
    while type(diagram) is Node:
        diagram = diagram.branches[outcomes[diagram.unknown]]
    return diagram


class Diagrams:
    """Builds diagrams, and keeps one copy of each, so that equal ones are the same object."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        """The most steps of one operation."""
        self._unique: dict[tuple[object, ...], Node] = {}

    def node(self, unknown: Unknown, branch: Callable[[int], Diagram]) -> Diagram:
        """`branch` gives the value for an outcome, and may test only later unknowns."""
        branches = [branch(outcome) for outcome in unknown.outcomes]
        identities = list(map(identity, branches))
        if identities.count(identities[0]) == len(identities):
            return branches[0]
        key = unknown, unknown.outcomes, *identities
        if key not in self._unique:
            by_outcome = dict(zip(unknown.outcomes, branches, strict=True))
            spread = tuple(by_outcome.get(each, branches[0]) for each in range(len(unknown.weights)))
            self._unique[key] = Node(unknown, spread)
        return self._unique[key]

    def apply(self, function: Callable[..., ir.Value], *arguments: Diagram) -> Diagram:
        """A function of plain values, over every outcome."""
        for argument in arguments:
            if type(argument) is Node:
                return self._combine(lambda *each: _OPEN if _any_node(each) else function(*each), arguments)
        return function(*arguments)

    def select(self, condition: Diagram, then: Diagram, otherwise: Diagram) -> Diagram:
        if type(condition) is not Node:
            return then if condition else otherwise
        return self._combine(_selected, (condition, then, otherwise))

    def both(self, one: Diagram, other: Diagram) -> Diagram:
        return one if other is True or one is other else other is not False and self.select(one, other, False)

    def either(self, one: Diagram, other: Diagram) -> Diagram:
        return one if other is False or one is other else other is True or self.select(one, True, other)

    def negated(self, condition: Diagram) -> Diagram:
        return self.select(condition, False, True)

    def narrowed(self, diagram: Diagram) -> Diagram:
        """Without the tests that the outcomes ruled out since have made pointless."""
        return self.apply(lambda value: value, diagram)

    def substituted(self, diagram: Diagram, change: Callable[[ir.Value], Diagram]) -> Diagram:
        """With a diagram in the place of each value."""
        result = None
        for index, value in enumerate(values_of(diagram)):
            is_it = self.apply(lambda one, other: repr(one) == repr(other), diagram, value)
            result = self.select(is_it, change(value), result) if index else change(value)
        return result

    def extended(self, rows: Diagram, value: Diagram) -> Diagram:
        """Tuples with one more value each. None stays None, and nothing behind it is looked at."""

        def shortcut(row: Diagram, last: Diagram) -> Diagram:
            return None if row is None else _OPEN if _any_node((row, last)) else (*row, last)

        return self._combine(shortcut, (rows, value))

    def _combine(self, shortcut: Callable[..., Diagram], arguments: tuple[Diagram, ...]) -> Diagram:
        """Split on the first unknown until `shortcut` has an answer."""
        known: dict[tuple[object, ...], Diagram] = {}

        def visit(parts: tuple[Diagram, ...]) -> Diagram:
            if (result := shortcut(*parts)) is not _OPEN:
                return result
            key = tuple(map(identity, parts))
            if key not in known:
                if len(known) > self.budget:
                    raise TooEntangled
                first = min((each.unknown for each in parts if type(each) is Node), key=_order)
                known[key] = self.node(first, lambda outcome: visit(tuple(_given(parts, first, outcome))))
            return known[key]

        try:
            return visit(arguments)
        except RecursionError:
            raise TooEntangled from None


_OPEN = object()


def _order(unknown: Unknown) -> tuple[int, int]:
    return unknown.order


def _any_node(values: Sequence[Diagram]) -> bool:
    return Node in map(type, values)


def _given(parts: Sequence[Diagram], unknown: Unknown, outcome: int) -> Iterator[Diagram]:
    return (
        each.branches[outcome] if type(each) is Node and each.unknown is unknown else each for each in parts
    )


def _selected(condition: Diagram, then: Diagram, otherwise: Diagram) -> Diagram:
    if type(condition) is not Node:
        return then if condition else otherwise
    return then if then is otherwise else _OPEN
