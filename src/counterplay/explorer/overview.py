"""The graph of types, in rows. The page fits the rows to its panel, so that no label has to shrink."""

from collections import defaultdict
from typing import Any

import networkx as nx
import pygraphviz

from counterplay._support.graphviz import render
from counterplay.model import Model
from counterplay.report.graph_families import with_families_merged
from counterplay.report.graph_picture import effect_of

_INCHES_A_LETTER = 0.1


def overview(model: Model) -> dict[str, Any]:
    graph = with_families_merged(model.graph("types"), model.game)
    graph.remove_nodes_from(list(nx.isolates(graph)))
    effects = {rule.location.line: rule.effect for rule in model.game.rules}
    types = {
        node: [kind for kind in data["members"] or [data["type"]] if kind]
        for node, data in graph.nodes(data=True)
    }

    def described(node: str, across: float) -> dict[str, Any]:
        data = graph.nodes[node]
        sort = "given" if data["exogenous"] else "sprite" if data["type"] else "game"
        return {"name": node, "sort": sort, "types": types[node], "fields": data["fields"], "across": across}

    edges = [
        {
            "ends": (source, target),
            "lines": data["lines"],
            "types": types[source] + types[target],
            "into": types[target] or [target],
            "effect": effect_of(data) if types[target] else "other",
            "rules": list(dict.fromkeys(effects[line] for line in data["lines"] if line in effects)),
        }
        for source, target, data in graph.edges(data=True)
    ]
    return {"rows": [[described(*each) for each in row] for row in _rows(graph)], "edges": edges}


def _rows(graph: nx.DiGraph) -> list[list[tuple[str, float]]]:
    """Graphviz's ranks from the top. Each node comes with its place across, from 0 to 1."""
    names, picture = list(graph), pygraphviz.AGraph(directed=True, splines="none", nslimit=20, nodesep=0.15)
    numbers = {name: str(index) for index, name in enumerate(names)}
    for name in names:
        picture.add_node(numbers[name], label="", width=(len(name) + 2) * _INCHES_A_LETTER, height=0.3)
    for source, target in graph.edges:
        picture.add_edge(numbers[source], numbers[target], weight=3 if graph.nodes[target]["type"] else 1)
    heading, *statements = (line.split() for line in render(picture, "plain").decode().splitlines())
    rows = defaultdict(list)
    for _, number, x, y, *_ in (each for each in statements if each[0] == "node"):
        rows[-float(y)].append((float(x) / float(heading[2]), names[int(number)]))
    return [[(name, round(x, 3)) for x, name in sorted(rows[y])] for y in sorted(rows)]
