"""A learned graph as its author gave it, whatever the format."""

import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import networkx as nx

from counterplay.errors import FileError

END_NAMES = (
    ("source", "target"),
    ("from", "to"),
    ("cause", "effect"),
    ("parent", "child"),
    ("node1", "node2"),
    ("src", "dst"),
    ("tail", "head"),
    ("u", "v"),
    ("variable_i", "variable_j"),
)
LAG_NAMES = ("time_lag", "lag", "tau", "time_lag_of_i")
WEIGHT_NAMES = ("weight", "coefficient", "coef", "strength", "value", "probability", "confidence", "score")
_LINK_TYPE = "link_type_i_j"
_TRUTHS = {"false": 0.0, "true": 1.0}


class Claim(NamedTuple):
    source: str
    target: str
    lag: int | None = None
    is_directed: bool = True
    weight: float = 1.0
    """Its size, whatever its sign."""


@dataclass
class Claims:
    edges: list[Claim] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    """Any that are listed apart from the edges."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(end for edge in self.edges for end in edge[:2]), *self.nodes]))

    def extend(self, other: "Claims") -> None:
        self.edges += other.edges
        self.nodes += other.nodes

    def undirected(self) -> "Claims":
        return Claims([edge._replace(is_directed=False) for edge in self.edges], self.nodes)

    def named(self, names: Sequence[str]) -> "Claims":
        """Without names, tigramite numbers its variables from 0, and causal-learn from X1."""
        for first, prefix in ((0, ""), (1, "X")):
            meant = {f"{prefix}{number}": name for number, name in enumerate(names, first)}
            if meant.keys() >= set(self.names):
                edges = [
                    each._replace(source=meant[each.source], target=meant[each.target]) for each in self.edges
                ]
                return Claims(edges, list(names))
        return self


def number_in(cell: object) -> float | None:
    """As a spreadsheet may spell it: with a decimal comma, or as a truth value."""
    text = str(cell).strip().lower()
    try:
        return (
            _TRUTHS[text] if text in _TRUTHS else float(text.replace(",", ".").replace("−", "-").rstrip("%"))
        )
    except ValueError:
        return None


def key_of(heading: object) -> str:
    """`Source node`, `source_node` and `SOURCE` are one heading."""
    key = "_".join(str(heading).lower().replace("-", " ").split()).replace("node_", "node")
    return key.removesuffix("_node").removesuffix("_variable")


def lags_of(value: object, where: str) -> list[int | None]:
    """DoWhy lists several lags in one cell, and tigramite writes them as negative numbers."""
    try:
        numbers = [float(part) for part in str(value).strip("()[] ").split(",") if part.strip()]
        if numbers and all(number.is_integer() for number in numbers):
            return [abs(int(number)) for number in numbers]
    except ValueError:
        pass
    raise FileError(f"{where}: a lag is a whole number of ticks, not {value!r}")


def claims_of_record(record: Mapping[Any, Any], where: str) -> Claims:
    """An edge of weight 0 is no edge, but the learner has seen its ends."""
    values = {key_of(key): value for key, value in record.items()}
    ends = next((pair for pair in END_NAMES if values.keys() >= set(pair)), ())
    names = ["" if values[end] is None else str(values[end]).strip() for end in ends]
    if not (names and all(names)):
        raise FileError(f"{where}: an edge needs a source and a target")
    lags = next((lags_of(values[name], where) for name in LAG_NAMES if values.get(name) is not None), [None])
    weight = next((values[name] for name in WEIGHT_NAMES if name in values), None)
    if (number := number_in(weight)) == 0:
        return Claims(nodes=names)
    link = str(values.get(_LINK_TYPE, "-->"))
    edges = (each for lag in lags if link for each in claims_of_link(names[0], link, names[1], lag))
    size = abs(number) if number and not math.isnan(number) else 1.0
    return Claims([each._replace(weight=size) for each in edges], names)


def claims_of_graph(graph: nx.Graph) -> Claims:
    """A node that is only numbered, as causal-learn and igraph write them, goes by its label."""

    def name(node: Any) -> str:
        data = graph.nodes[node]
        is_numbered = str(node).lstrip("nX").isdecimal()
        return str((is_numbered and (data.get("label") or data.get("name"))) or node).strip()

    claims = Claims(nodes=[name(node) for node in graph])
    for source, target, data in graph.edges(data=True):
        record = {key: value for key, value in data.items() if key_of(key) in LAG_NAMES + WEIGHT_NAMES}
        found = claims_of_record(record | {"source": name(source), "target": name(target)}, f"edge {source}")
        claims.extend(found if graph.is_directed() and data.get("is_directed", True) else found.undirected())
    return claims


def claims_of_pairs(pairs: Iterable[Sequence[str]]) -> Claims:
    claims = Claims()
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise FileError(f"an edge is a pair of names, not {pair!r}")
        claims.edges.append(Claim(str(pair[0]), str(pair[1])))
    return claims


def claims_of_link(one: str, link: str, other: str, lag: int | None) -> list[Claim]:
    """`link` is one of tigramite's types, and `one` is `lag` ticks before `other`."""
    claims = claims_of_marks(one, link.startswith("<"), link.endswith(">"), other)
    return [each._replace(lag=-lag if lag and link.startswith("<") else lag) for each in claims]


def claims_of_marks(one: str, left: bool, right: bool, other: str) -> list[Claim]:
    """An edge by the marks at its ends, each true if it is an arrowhead."""
    if left and right:
        warnings.warn("edges with two arrowheads claim only a hidden common cause: left out", stacklevel=2)
        return []
    return [Claim(other, one) if left else Claim(one, other, is_directed=right)]
