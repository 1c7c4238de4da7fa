"""The parts of the page that depend on the game alone: source, graphs and equations."""

import re
from typing import TYPE_CHECKING, Any
from xml.etree import ElementTree

import networkx as nx

from counterplay.report.graph_families import with_families_merged
from counterplay.report.graph_picture import draw

if TYPE_CHECKING:
    from counterplay.model import Model

_SHAPES = {"path", "polygon", "polyline", "ellipse", "text"}
_ATTRIBUTES = {
    *("viewBox", "transform", "d", "points", "x", "y", "cx", "cy", "rx", "ry"),
    *("fill", "fill-opacity", "stroke", "stroke-opacity", "stroke-width", "stroke-dasharray"),
    *("text-anchor", "font-size", "font-weight"),
}


def describe_rules(model: "Model") -> dict[str, Any]:
    graph, equations = model.graph("phased"), model.equations()
    return {
        "source": _source(model),
        "overview": _overview(model),
        "variables": list({data["variable"]: data["type"] for _, data in graph.nodes(data=True)}.items()),
        "edges": _reads(graph),
        "equations": [
            {key: value for key, value in each.to_json().items() if key != "latex"} for each in equations
        ],
        "notation": [
            *equations.conventions,
            *(f"{word}: {text}" for word, text in equations.glossary.items()),
        ],
    }


def _reads(phased: nx.DiGraph) -> list[tuple[str, str, list[int]]]:
    """Which variable is read to write which, and on what lines. A two-slice edge is a path of these."""
    found: dict[tuple[str, str], set[int]] = {}
    for source, target, lines in phased.edges(data="lines"):
        ends = phased.nodes[source]["variable"], phased.nodes[target]["variable"]
        if ends[0] != ends[1] or lines:
            found.setdefault(ends, set()).update(lines)
    return [(*ends, sorted(lines)) for ends, lines in found.items()]


def _source(model: "Model") -> list[dict[str, Any]]:
    """Each line, with the concrete types that it names."""
    families, lines = model.targets.families, []
    for text in re.split(r"\r\n|\r|\n", model.game.text.rstrip()):
        words = re.split(r"[\s=,>]+", text.partition("#")[0])
        kinds = dict.fromkeys(kind for word in words for kind in families.get(word, ()))
        lines.append({"text": text.rstrip().expandtabs(1), "types": list(kinds)})
    return lines


def _overview(model: "Model") -> dict[str, Any]:
    """Graphviz's picture of the types as plain data, so that none of its markup reaches the page."""
    graph = model.graph("types")
    merged = with_families_merged(graph, model.game)

    def meaning(*nodes: str) -> dict[str, Any]:
        described = [merged.nodes[node] for node in nodes]
        kinds = [kind for data in described for kind in data["members"] or [data["type"]] if kind]
        return {"label": " → ".join(nodes), "nodes": nodes, "types": kinds}

    meanings = {
        node: meaning(node) | {"isGiven": is_given} for node, is_given in merged.nodes(data="exogenous")
    }
    for source, target, lines in merged.edges(data="lines"):
        meanings[f"{source}->{target}"] = meaning(source, target) | {
            "lines": lines,
            "into": meaning(target)["types"] or [target],
        }

    def plain(element: ElementTree.Element) -> dict[str, Any]:
        tag = element.tag.rpartition("}")[2]
        title = element.findtext("{*}title", "").replace("\\\\", "\\")
        return {
            "tag": tag if tag in _SHAPES or tag == "svg" else "g",
            "attributes": {name: value for name, value in element.items() if name in _ATTRIBUTES},
            "text": element.text if tag == "text" else None,
            "meaning": meanings.get(title) if element.get("class") in ("node", "edge") else None,
            "children": [plain(child) for child in element if not child.tag.endswith("title")],
        }

    return plain(ElementTree.fromstring(draw(graph, model.game, "svg")))
