"""The true graph at each grain, and the part of it that has been witnessed."""

from collections.abc import Callable, Iterable, Set
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from counterplay._support.progress import Progress
from counterplay.model import Model
from counterplay.scm.projection import project

if TYPE_CHECKING:
    from counterplay.rl.dataset.dataset import Dataset

Pair = tuple[str, str]
_PROBES_A_TRIAL = 8


def bare(node: str) -> str:
    return node.partition("@")[0]


class Evidence(NamedTuple):
    """The part of a true graph that there is evidence of."""

    edges: nx.DiGraph | None
    """None if none was sought."""
    varying: Set[str] | None = None
    """In a dataset, the nodes that take more than one value."""


@dataclass(frozen=True)
class Grain:
    """`columns`, `variables` or `types`."""

    name: str
    groups: dict[str, list[str]]
    """Each name without its slice, with the wider names that select it."""
    graph: Callable[[], nx.DiGraph]
    evidence: Callable[[int, Progress | None], Evidence]
    """After so many trials."""


def grains_of(model: Model, dataset: "Dataset | None") -> list[Grain]:
    """The finest comes first."""
    whole, types = model.graph(), model.game.types

    def groups_of(graph: nx.DiGraph) -> dict[str, list[str]]:
        kinds = {
            bare(node): None if data["exogenous"] else data["type"] for node, data in graph.nodes(data=True)
        }
        return {
            name: [] if kind is None else [kind, *(types[kind].ancestors if kind in types else ())]
            for name, kind in kinds.items()
        }

    variables = groups_of(whole)
    if dataset:
        groups = {bare(name): [each, *variables.get(each, ())] for name, each in dataset.columns.items()}
        nodes = {name: f"{each}@{name.rpartition('@')[2]}" for name, each in dataset.columns.items()}
        return [
            Grain("columns", groups, dataset.graph, partial(_shown, dataset, str)),
            Grain("variables", variables, lambda: whole, partial(_shown, dataset, nodes.__getitem__)),
        ]
    by_type = model.graph("types")
    owners = {
        node: data["type"] if data["type"] and not data["exogenous"] else data["variable"]
        for node, data in whole.nodes(data=True)
    }
    return [
        Grain("variables", variables, lambda: whole, partial(_witnessed, model, whole, str)),
        Grain(
            "types",
            groups_of(by_type),
            lambda: by_type,
            partial(_witnessed, model, whole, owners.__getitem__),
        ),
    ]


def _witnessed(
    model: Model, whole: nx.DiGraph, rename: Callable[[str], str], trials: int, progress: Progress | None
) -> Evidence:
    if trials <= 0 or not model.level:
        return Evidence(None)
    return Evidence(merged(_keeping(whole, model.verify(trials, progress=progress).witnesses), rename))


def _shown(
    dataset: "Dataset", rename: Callable[[str], str], trials: int, progress: Progress | None
) -> Evidence:
    graph = dataset.shown(trials * _PROBES_A_TRIAL, progress=progress)
    acted = merged(_keeping(graph, [edge for edge, data in graph.edges.items() if data["acted"]]), rename)
    varying = {rename(node) for node, is_constant in graph.nodes(data="constant") if not is_constant}
    return Evidence(acted if trials > 0 else None, varying)


def _keeping(graph: nx.DiGraph, edges: Iterable[Pair]) -> nx.DiGraph:
    kept = nx.create_empty_copy(graph)
    kept.add_edges_from((*edge, graph.edges[edge]) for edge in edges if edge in graph.edges)
    return kept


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
