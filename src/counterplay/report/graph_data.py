"""A causal graph as JSON and GraphML, and back from JSON."""

import json

import networkx as nx

from counterplay._support.files import StrPath, read_text
from counterplay.errors import FileError


def graph_json(graph: nx.DiGraph) -> dict[str, object]:
    return {
        **graph.graph,
        "nodes": [{"id": node, **data} for node, data in graph.nodes(data=True)],
        "edges": [
            {"source": source, "target": target, **data} for source, target, data in graph.edges(data=True)
        ],
    }


def graphml(graph: nx.DiGraph) -> str:
    """GraphML has no lists, so `lines` and `fields` are joined by commas."""
    flat = graph.copy()
    for data in (*flat.nodes.values(), *flat.edges.values()):
        data.update(
            {key: ",".join(map(str, value)) for key, value in data.items() if isinstance(value, list)}
        )
    return "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *nx.generate_graphml(flat), ""])


def read_graph(path: StrPath) -> nx.DiGraph:
    """The edges of a file like those that `compile -o FILE.json` writes."""
    try:
        edges = [(edge["source"], edge["target"]) for edge in json.loads(read_text(path))["edges"]]
        return nx.DiGraph(edges)
    except (ValueError, KeyError, TypeError, RecursionError, nx.NetworkXError) as error:
        raise FileError(
            f'{path} is not a graph: it needs "edges", each with a "source" and a "target", '
            "as in what `counterplay compile GAME -o FILE.json` writes"
        ) from error
