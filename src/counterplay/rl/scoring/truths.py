"""The true graph at each grain, and the part of it that has been witnessed."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import networkx as nx

from counterplay.model import Model
from counterplay.scm.projection import project

if TYPE_CHECKING:
    from counterplay.rl.dataset.dataset import Dataset

Pair = tuple[str, str]


def bare(node: str) -> str:
    return node.partition("@")[0]


@dataclass(frozen=True)
class Grain:
    """`columns`, `variables` or `types`."""

    name: str
    groups: dict[str, list[str]]
    """Each name without its slice, with the wider names that select it."""
    graph: Callable[[], nx.DiGraph]
    unseen: Callable[[nx.DiGraph, Collection[Pair]], list[Pair]]
    """Its unwitnessed edges, given the witnessed ones of the two-slice graph."""


def grains_of(model: Model, dataset: "Dataset | None") -> list[Grain]:
    """The finest comes first."""
    whole, types = model.graph(), model.game.types

    def family(kind: str) -> list[str]:
        return [kind, *(types[kind].ancestors if kind in types else ())]

    variables = {
        data["variable"]: [] if data["exogenous"] else family(data["type"]) for data in whole.nodes.values()
    }
    by_variable = Grain("variables", variables, lambda: whole, lambda graph, seen: [*graph.edges - set(seen)])
    if dataset:
        groups = {bare(name): [each, *variables.get(each, ())] for name, each in dataset.columns.items()}
        nodes = {name: f"{each}@{name.rpartition('@')[2]}" for name, each in dataset.columns.items()}

        def unseen_columns(graph: nx.DiGraph, seen: Collection[Pair]) -> list[Pair]:
            witnessed = project(whole.edge_subgraph(seen), nodes.values())
            idle = project(whole, nodes.values()).edges - witnessed.edges
            return [edge for edge in graph.edges if (nodes[edge[0]], nodes[edge[1]]) in idle]

        return [Grain("columns", groups, dataset.graph, unseen_columns), by_variable]

    def unseen_types(graph: nx.DiGraph, seen: Collection[Pair]) -> list[Pair]:
        group = {
            node: data["type"] if data["type"] and not data["exogenous"] else data["variable"]
            for node, data in whole.nodes(data=True)
        }
        return [*graph.edges - {(group[source], group[target]) for source, target in seen}]

    by_type = model.graph("types")
    groups = {
        node: [] if data["exogenous"] else family(data["type"]) for node, data in by_type.nodes(data=True)
    }
    return [by_variable, Grain("types", groups, lambda: by_type, unseen_types)]


def merged(graph: nx.DiGraph, rename: Callable[[str], str]) -> nx.DiGraph:
    """Nodes that get one name become one, and their edges pool their lines."""
    names, lines = {node: rename(node) for node in graph}, dict[Pair, set[int]]()
    for source, target, found in graph.edges(data="lines"):
        lines.setdefault((names[source], names[target]), set()).update(found)
    result = nx.DiGraph()
    result.add_nodes_from(names.values())
    result.add_edges_from((*ends, {"lines": sorted(found)}) for ends, found in lines.items())
    return result


def as_seen(graph: nx.DiGraph, visible: Iterable[str], *, has_slices: bool) -> nx.DiGraph:
    """Without slices, a path through hidden variables may take any number of ticks."""
    graph, names = graph if has_slices else merged(graph, bare), set(visible)
    nodes = [node for node in graph if bare(node) in names]
    return graph if len(nodes) == len(graph) else project(graph, nodes)
