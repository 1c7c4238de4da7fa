"""A causal graph as a TikZ picture, to be edited and put in a paper."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import networkx as nx
import pygraphviz

from counterplay._support.graphviz import render
from counterplay.report.graph_families import with_families_merged
from counterplay.report.graph_picture import Place, effect_of, fixed_places
from counterplay.scm.spelling import escape_latex
from counterplay.vgdl import Game

_OPENING = r"""% For a document that loads tikz. The numbers on an edge are lines of the game.
\begin{tikzpicture}[x=1pt, y=1pt, font=\footnotesize, >=stealth,
  sprite/.style={draw, rounded corners=2pt, inner sep=3pt, fill=blue!6},
  game/.style={sprite, fill=black!6},
  exogenous/.style={sprite, dashed, fill=yellow!15},
  lines/.style={font=\scriptsize, inner sep=0pt},
  moves/.style={->, blue!70!black}, kills/.style={->, red!80!black},
  creates/.style={->, green!50!black}, other/.style={->, black!55}]"""
_POINTS_PER_INCH, _LETTER_WIDTH, _PADDING, _HEIGHT = 72, 4.5, 8, 14
_SCALE = 0.55
"""From the places in a picture, whose type is larger."""


def tikz(graph: nx.DiGraph, game: Game) -> str:
    if graph.graph["view"] == "types":
        graph = with_families_merged(graph, game)
        graph.remove_nodes_from(list(nx.isolates(graph)) if graph.number_of_edges() else [])
    # A type's name could hold anything, so the nodes are numbered.
    names = {node: f"n{number}" for number, node in enumerate(graph)}
    if places := fixed_places(graph):
        places = {names[node]: (x * _SCALE, -y * _SCALE) for node, (x, y) in places.items()}
        routes: dict[tuple[str, str], dict[str, str]] = {}
    else:
        places, routes = _laid_out(graph, names)
    rows = []
    for node, data in graph.nodes(data=True):
        name, label = names[node], escape_latex(node)
        rows.append(rf"\node[{_node_style(data)}] ({name}) at {_point(places[name])} {{{label}}};")
    for source, target, data in graph.edges(data=True):
        style = effect_of(data) if "creates" in data and graph.nodes[target]["type"] else "other"
        ends = names[source], names[target]
        if ends in routes:
            rows += _routed(routes[ends], style)
        elif source == target:
            rows.append(rf"\draw[{style}] ({ends[0]}) to[loop above] ({ends[1]});")
        else:
            sides = ("", "") if graph.graph["view"] == "types" else (".east", ".west")
            rows.append(rf"\draw[{style}] ({ends[0]}{sides[0]}) -- ({ends[1]}{sides[1]});")
    return "\n  ".join([_OPENING, *rows]) + "\n\\end{tikzpicture}\n"


def _laid_out(
    graph: nx.DiGraph, names: Mapping[str, str]
) -> tuple[dict[str, Place], dict[tuple[str, str], dict[str, str]]]:
    """Where Graphviz puts each node, and its attributes for each edge."""
    is_of_types = graph.graph["view"] == "types"
    picture = pygraphviz.AGraph(
        directed=True, rankdir="TB" if is_of_types else "LR", nodesep=0.12, ranksep=0.25
    )
    picture.node_attr.update(shape="box", fixedsize=True, label="", height=_HEIGHT / _POINTS_PER_INCH)
    picture.edge_attr.update(fontsize=7, arrowsize=0.3)
    for node, name in names.items():
        picture.add_node(name, width=(len(node) * _LETTER_WIDTH + _PADDING) / _POINTS_PER_INCH)
    for source, target, lines in graph.edges(data="lines"):
        is_labelled = is_of_types and graph.nodes[target]["type"] and not graph.nodes[source]["exogenous"]
        picture.add_edge(names[source], names[target], label=",".join(map(str, lines)) if is_labelled else "")
    layout = json.loads(render(picture, "json0"))
    nodes = {each["_gvid"]: each for each in layout.get("objects", ())}
    routes = {
        (nodes[each["tail"]]["name"], nodes[each["head"]]["name"]): each for each in layout.get("edges", ())
    }
    return {each["name"]: _place(each["pos"]) for each in nodes.values()}, routes


def _routed(edge: Mapping[str, str], style: str) -> Iterator[str]:
    """Graphviz gives the arrow's tip, and then the points of a chain of cubic curves."""
    tip, start, *rest = (_point(_place(each.removeprefix("e,"))) for each in edge["pos"].split())
    curves = (f".. controls {rest[at]} and {rest[at + 1]} .. {rest[at + 2]}" for at in range(0, len(rest), 3))
    yield rf"\draw[{style}] {start} {' '.join(curves)} -- {tip};"
    if edge.get("label"):
        yield rf"\node[{style}, lines] at {_point(_place(edge['lp']))} {{{edge['label']}}};"


def _node_style(data: Mapping[str, Any]) -> str:
    return "exogenous" if data["exogenous"] else "sprite" if data["type"] else "game"


def _place(text: str) -> Place:
    x, y = map(float, text.split(","))
    return x, y


def _point(place: Place) -> str:
    return f"({place[0]:.1f},{place[1]:.1f})"
