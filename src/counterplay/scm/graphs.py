"""The three views of the causal graph, as networkx graphs."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

import networkx as nx

from counterplay.errors import InterventionError
from counterplay.scm.dependence import NEXT, NOW, Edge, Structure
from counterplay.scm.variables import Variable

VIEWS = ("two-slice", "phased", "types")


def graph_of(structure: Structure, view: str = "two-slice") -> nx.DiGraph:
    if view not in VIEWS:
        raise InterventionError(f"there is no view named {view!r}: the views are {', '.join(VIEWS)}")
    graph = nx.DiGraph(view=view)
    {"two-slice": _add_two_slices, "phased": _add_phases, "types": _add_types}[view](graph, structure)
    return graph


def _describe(structure: Structure, variable: Variable) -> dict[str, object]:
    return {
        "variable": variable.name,
        "type": variable.type,
        "field": variable.field,
        "symbol": variable.symbol,
        "exogenous": variable.is_exogenous,
        "line": structure.line_of(variable),
        "intervened": bool(structure.surgery and variable in structure.surgery.touched),
    }


def _add_edges(graph: nx.DiGraph, edges: Iterable[Edge]) -> None:
    graph.add_edges_from((edge.source, edge.target, {"lines": list(edge.lines)}) for edge in edges)


def _add_two_slices(graph: nx.DiGraph, structure: Structure) -> None:
    read = {edge.source for edge in structure.edges}
    for name, variable in structure.variables.items():
        if not variable.is_verdict or name + NOW in read:
            graph.add_node(name + NOW, **_describe(structure, variable), slice="t")
    for name, variable in structure.variables.items():
        if not variable.is_exogenous:
            graph.add_node(name + NEXT, **_describe(structure, variable), slice="t+1")
    _add_edges(graph, structure.edges)


def _add_phases(graph: nx.DiGraph, structure: Structure) -> None:
    endogenous = {name for name, each in structure.variables.items() if not each.is_exogenous}
    joined = {end for edge in structure.phased_edges for end in edge[:2]}
    for variable in dict.fromkeys(structure.slots.values()):
        steps = structure.writers.get(variable, [])
        nodes = {structure.phased_name(variable, step): step for step in (0, *steps)}
        for node, step in ({variable.name + NEXT: len(structure.steps) + 1} | nodes).items():
            if node in joined or (node.endswith(NEXT) and (steps or variable.name in endogenous)):
                name = structure.steps[step - 1].name if step in steps else ""
                graph.add_node(node, **_describe(structure, variable), step=step, mechanism=name)
    _add_edges(graph, structure.phased_edges)


def _add_types(graph: nx.DiGraph, structure: Structure) -> None:
    """The phased graph with each type's variables drawn together. A two-slice edge is a path in it."""
    phased = graph_of(structure, "phased")

    def group(variable: Variable) -> str:
        return variable.type if variable.type and not variable.is_exogenous else variable.name

    every = {variable.name: variable for variable in structure.slots.values()}
    for name in dict.fromkeys([*structure.variables, *(name for _, name in phased.nodes(data="variable"))]):
        variable = every[name]
        if group(variable) not in graph:
            line, is_exogenous = structure.line_of(variable), variable.is_exogenous
            graph.add_node(group(variable), type=variable.type, exogenous=is_exogenous, line=line, fields=[])
        if name in structure.variables:
            graph.nodes[group(variable)]["fields"].append(variable.field)
    lines: dict[tuple[str, str], set[int]] = defaultdict(set)
    fields: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for edge in structure.phased_edges:
        source, target = (every[phased.nodes[end]["variable"]] for end in edge[:2])
        ends = group(source), group(target)
        among_kin = structure.lines_among_kin.get(target.type, set())
        if found := set(edge.lines) if ends[0] != ends[1] else among_kin.intersection(edge.lines):
            lines[ends] |= found
            fields[ends][target.field] = None
    for ends, found in lines.items():
        creates = not found.isdisjoint(structure.lines_creating.get(ends[1], ()))
        graph.add_edge(*ends, lines=sorted(found), fields=list(fields[ends]), creates=creates)


def causes_of(graph: nx.DiGraph, name: str) -> nx.DiGraph:
    """The part of a graph that leads to one node. A variable's name stands for its value at t+1."""
    node = next((each for each in (name, name + NEXT, name + NOW) if each in graph), None)
    if node is None:
        choices = list(dict.fromkeys(each.partition("@")[0] for each in graph))
        close = get_close_matches(name.partition("@")[0], choices, n=1)
        hint = f"did you mean {close[0]}? " if close else ""
        raise InterventionError(f"the graph has no node {name!r}: {hint}The choices are {', '.join(choices)}")
    kept = {node, *(graph.pred[node] if graph.graph["view"] == "types" else nx.ancestors(graph, node))}
    causes = nx.DiGraph(**graph.graph, focus=node)
    causes.add_nodes_from((each, data) for each, data in graph.nodes(data=True) if each in kept)
    targets = {node} if graph.graph["view"] == "types" else kept
    causes.add_edges_from(edge for edge in graph.edges(data=True) if edge[1] in targets)
    return causes
