"""Drawing a causal graph with Graphviz. Each view has a layout of its own."""

import html
import math
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from textwrap import wrap
from typing import Any

import networkx as nx
import pygraphviz

from counterplay._support.graphviz import render
from counterplay._support.words import numbered
from counterplay.report.graph_families import with_families_merged
from counterplay.vgdl import Game

_FONT = "DejaVu Sans"
_FONT_FOLDERS = ("/usr/share/fonts", "/usr/local/share/fonts", "~/.local/share/fonts", "~/.fonts")
_INKS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#b8860b", "#56a0d3", "#7b4fa3", "#8c564b")
_GREY, _SPRITE, _EXOGENOUS, _OF_THE_GAME = "#707070", "#eef3f8", "#fff3d6", "#eeeeee"
_EFFECTS = {"moves": "#0072b2", "kills": "#d55e00", "creates": "#009e73", "other": _GREY}
Place = tuple[float, float]
_ROW, _COLUMN = 30, 230
_MOST_EDGES_TO_ROUTE = 400
"""Beyond this, `dot` takes minutes to route curves."""


def draw(graph: nx.DiGraph, game: Game, extension: str) -> bytes:
    """The picture in the format `svg`, `png` or `dot`."""
    picture = pygraphviz.AGraph(directed=True, strict=False, name="causal_graph")
    picture.graph_attr.update(rankdir="LR", fontname=_FONT, fontsize=11, pad=0.2, outputorder="edgesfirst")
    picture.node_attr.update(fontname=_FONT, fontsize=11, shape="box", style="rounded,filled", height=0.3)
    picture.edge_attr.update(fontname=_FONT, fontsize=9, arrowsize=0.7)
    if graph.graph["view"] == "types":
        graph = with_families_merged(graph, game)
        _draw_types(picture, graph, game)
    else:
        _draw_variables(picture, graph)
    if places := fixed_places(graph):
        _pin(picture, places)
    if _is_in_columns(graph):
        picture.node_attr.update(width=2.4)
    if extension == "dot":
        return picture.to_string().encode()
    if extension == "png":
        _warn_without_fonts()
        picture.graph_attr.update(size="60,60", dpi=110)
    return render(picture, extension, picture.graph_attr.get("layout") or "dot")


def fixed_places(graph: nx.DiGraph) -> dict[str, Place]:
    """Where each node goes, with y downwards. It is empty for a graph that `dot` should lay out."""
    if _is_in_columns(graph):
        return _columns(graph)
    if graph.number_of_edges() <= _MOST_EDGES_TO_ROUTE:
        return {}
    return (
        _circle([node for node in graph if graph.degree(node)])
        if graph.graph["view"] == "types"
        else _grid(graph)
    )


def _is_in_columns(graph: nx.DiGraph) -> bool:
    return graph.graph["view"] == "two-slice" and "focus" not in graph.graph


def _warn_without_fonts() -> None:
    folders = (Path(each).expanduser() for each in _FONT_FOLDERS)
    if sys.platform == "linux" and not any(any(folder.rglob("*.[ot]t[fc]")) for folder in folders):
        warnings.warn(
            "no font is installed, so a PNG's labels may be boxes: write an SVG instead", stacklevel=2
        )


def _plain(text: str) -> str:
    """Graphviz gives a backslash a meaning even inside an HTML label."""
    return text.replace("\\", "\\\\")


def _id(name: str) -> str:
    """Graphviz copies what looks like an entity into an SVG as it is, which could make it ill-formed."""
    return _plain(name).replace("&", "&amp;")


def _label(rows: Iterable[str]) -> str:
    return f"<{'<br/>'.join(rows)}>"


def _text(text: str, size: int = 0, colour: str = "") -> str:
    style = f' point-size="{size}"' * bool(size) + f' color="{colour}"' * bool(colour)
    escaped = html.escape(_plain(text))
    return f"<font{style}>{escaped}</font>" if style else escaped


def _node_style(data: dict[str, Any]) -> dict[str, object]:
    if data["exogenous"]:
        return {"fillcolor": _EXOGENOUS, "style": "rounded,filled,dashed"}
    return {"fillcolor": _SPRITE if data["type"] else _OF_THE_GAME}


def _draw_types(picture: pygraphviz.AGraph, graph: nx.DiGraph, game: Game) -> None:
    effects = {rule.location.line: rule.effect for rule in game.rules}
    endings = {f"terminal.{index}": each for index, each in enumerate(game.terminations)}
    idle = [node for node in graph if not graph.degree(node) and graph.number_of_edges()]
    for node, data in graph.nodes(data=True):
        if node in idle:
            continue
        notes = wrap(", ".join(data["fields"]), 30) if data["type"] and not data["exogenous"] else []
        if not data["type"] and node in endings:
            notes = wrap(endings[node].location.text.partition("#")[0].strip(), 30)
        members = [_text(row, 9) for row in wrap(", ".join(data.get("members", ())), 30)]
        rows = [f"<b>{_text(node)}</b>", *members, *(_text(" ".join(row.split()), 8, _GREY) for row in notes)]
        picture.add_node(_id(node), label=_label(rows), **_node_style(data))
    for source, target, data in graph.edges(data=True):
        is_of_sprite = bool(graph.nodes[target]["type"])
        colour = _EFFECTS[effect_of(data) if is_of_sprite else "other"]
        named: dict[str, list[int]] = defaultdict(list)
        for line in data["lines"]:
            named[effects.get(line, "line")].append(line)
        rows = [f" {name} {', '.join(map(str, lines))} " for name, lines in named.items()]
        is_evident = target in (*endings, "outcome") or graph.nodes[source]["exogenous"]
        if not is_of_sprite:
            rows = [", ".join(map(str, data["lines"]))]
        label = "" if is_evident else _label(_text(row, colour=colour) for row in rows)
        style = {"color": colour, "label": label, "tooltip": numbered("line", data["lines"])}
        picture.add_edge(
            _id(source),
            _id(target),
            **style,
            weight=3 if is_of_sprite else 1,
            style="solid" if is_of_sprite else "dotted",
        )
    key = "   ".join(_text(f"→ {word}", colour=colour) for word, colour in _EFFECTS.items())
    notes = ["An arrow points from what a rule reads to what it changes. Numbers are lines of the game."]
    notes += wrap(f"No rule concerns {', '.join(idle)}.", 100) if idle else []
    picture.graph_attr.update(
        label=_label([" ", key, *(_text(note, 9, _GREY) for note in notes)]), rankdir="TB", ranksep=0.35
    )


def effect_of(edge: dict[str, Any]) -> str:
    fields = edge["fields"]
    if edge["creates"] or "alive" in fields:
        return "creates" if edge["creates"] else "kills"
    return "moves" if {"position", "orientation", "speed"}.intersection(fields) else "other"


def _draw_variables(picture: pygraphviz.AGraph, graph: nx.DiGraph) -> None:
    kinds = dict.fromkeys(kind for _, kind in graph.nodes(data="type") if kind)
    inks = {kind: _INKS[index % len(_INKS)] for index, kind in enumerate(kinds)} | {"": _GREY}
    focus = graph.graph.get("focus")
    for node, data in graph.nodes(data=True):
        rows = [_text(node), *([_text(data["mechanism"], 8, _GREY)] if data.get("mechanism") else [])]
        width = 2.5 if node == focus else 1
        picture.add_node(
            _id(node), label=_label(rows), color=inks[data["type"]], penwidth=width, **_node_style(data)
        )
    for source, target, lines in graph.edges(data="lines"):
        ink = inks[graph.nodes[source]["type"]]
        ports = {"tailport": "e"} | ({} if focus else {"headport": "w"})
        picture.add_edge(_id(source), _id(target), color=f"{ink}b0", tooltip=numbered("line", lines), **ports)
        if target == focus and graph.graph["view"] == "two-slice":
            picture.get_node(_id(source)).attr["label"] = _label(
                [f"{_text(source)}  {_text(numbered('line', lines), 8, _GREY)}"]
            )
    picture.graph_attr.update(nodesep=0.08, ranksep=1.6 if focus else 0.6)


def _columns(graph: nx.DiGraph) -> dict[str, Place]:
    """Slice t on the left, slice t+1 on the right, and then the counts, the terminals and the outcome."""
    rows: dict[str, float] = {}
    height, last_type = 0.0, None
    for data in graph.nodes.values():
        if data["slice"] == "t":
            height += 3 if data["field"].startswith("outcome") else 1.5 if data["type"] != last_type else 1
            rows[data["variable"]], last_type = height, data["type"]
    gap = max(2 * _COLUMN, height * _ROW / 2)
    depths: dict[str, int] = {}
    places: dict[str, Place] = {}
    taken: set[tuple[int, int]] = set()
    for node in nx.topological_sort(graph):
        data = graph.nodes[node]
        beside = [each for each in graph.pred[node] if graph.nodes[each]["slice"] == "t+1"]
        depth = depths[node] = max((depths[each] + 1 for each in beside), default=0)
        if data["variable"] not in rows:
            near = [rows[graph.nodes[each]["variable"]] for each in beside] or [height := height + 1]
            row = sum(near) / len(near)
            while (depth, round(row)) in taken:
                row += 1
            taken.add((depth, round(row)))
            rows[data["variable"]] = row
        x = 0 if data["slice"] == "t" else gap + depth * _COLUMN
        places[node] = x, rows[data["variable"]] * _ROW
    return places


def _circle(nodes: Sequence[str]) -> dict[str, Place]:
    radius = len(nodes) * _COLUMN / math.tau
    angles = {node: math.tau * index / len(nodes) for index, node in enumerate(nodes)}
    return {node: (radius * math.cos(angle), radius * math.sin(angle)) for node, angle in angles.items()}


def _grid(graph: nx.DiGraph) -> dict[str, Place]:
    """A row for each variable, and a column for each step."""
    names = dict.fromkeys(name for _, name in graph.nodes(data="variable"))
    rows = {name: index * 1.5 * _ROW for index, name in enumerate(names)}
    return {
        node: (data.get("step", node.endswith("@t+1")) * _COLUMN, rows[data["variable"]])
        for node, data in graph.nodes(data=True)
    }


def _pin(picture: pygraphviz.AGraph, places: Mapping[str, Place]) -> None:
    for node, (x, y) in places.items():
        picture.get_node(_id(node)).attr["pos"] = f"{x:.0f},{-y:.0f}"
    picture.graph_attr.update(layout="nop", splines="false")
