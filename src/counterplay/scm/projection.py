"""Choosing some of a graph's variables, and the graph that is left when the others are hidden."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

import networkx as nx

from counterplay._support.words import choices
from counterplay.errors import CounterplayError


def select(patterns: Iterable[str], groups: Mapping[str, Iterable[str]]) -> set[str]:
    """The keys of `groups` that a pattern matches, by their own name or by that of one of their groups."""
    members: dict[str, set[str]] = {}
    for name, wider in groups.items():
        for each in filter(None, (name, *wider)):
            members.setdefault(each, set()).add(name)
    chosen: set[str] = set()
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        bare = pattern.partition("@")[0].strip()
        found = [bare] if bare in members else [each for each in members if fnmatchcase(each, bare)]
        if not found:
            raise CounterplayError(f"no variable or type is named {pattern!r}: {choices(bare, members)}")
        chosen.update(*(members[each] for each in found))
    if not chosen:
        raise CounterplayError("the list of variables is empty")
    return chosen


def project(graph: nx.DiGraph, visible: Iterable[str]) -> nx.DiGraph:
    """An edge wherever a path runs through hidden nodes alone, with the `lines` of all such paths."""
    seen = set(visible)
    projected = nx.DiGraph()
    projected.add_nodes_from((node, data) for node, data in graph.nodes(data=True) if node in seen)
    for source in list(projected):
        lines: dict[str, set[int]] = {}
        pending: list[tuple[str, set[int]]] = [(source, set())]
        while pending:
            node, so_far = pending.pop()
            for target, data in graph.succ[node].items():
                found = so_far.union(data["lines"])
                if target not in lines or not found <= lines[target]:
                    lines[target] = found | lines.get(target, set())
                    pending += [] if target in seen else [(target, lines[target])]
        projected.add_edges_from(
            (source, target, {"lines": sorted(found)}) for target, found in lines.items() if target in seen
        )
    return projected
