"""A learned graph as its author gave it, whatever the format."""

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
)
LAG_NAMES = ("time_lag", "lag", "tau")


class Claim(NamedTuple):
    source: str
    target: str
    lag: int | None = None
    is_directed: bool = True


@dataclass
class Claims:
    edges: list[Claim] = field(default_factory=list)
    nodes: list[str] = field(default_factory=list)
    """Any that are listed apart from the edges."""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([*(end for edge in self.edges for end in edge[:2]), *self.nodes]))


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


def claims_of_record(record: Mapping[Any, Any], where: str) -> list[Claim]:
    values = {key_of(key): value for key, value in record.items()}
    ends = next((pair for pair in END_NAMES if values.keys() >= set(pair)), ())
    names = ["" if values[end] is None else str(values[end]).strip() for end in ends]
    if not (names and all(names)):
        raise FileError(f"{where}: an edge needs a source and a target")
    lags = next((lags_of(values[name], where) for name in LAG_NAMES if values.get(name) is not None), [None])
    return [Claim(names[0], names[1], lag) for lag in lags]


def claims_of_graph(graph: nx.Graph) -> Claims:
    """A node that is only numbered, as causal-learn and igraph write them, goes by its label."""

    def name(node: Any) -> str:
        data = graph.nodes[node]
        is_numbered = str(node).lstrip("nX").isdecimal()
        return str((is_numbered and (data.get("label") or data.get("name"))) or node).strip()

    claims = Claims(nodes=[name(node) for node in graph])
    for source, target, data in graph.edges(data=True):
        record = {key: data[key] for key in LAG_NAMES if key in data}
        found = claims_of_record(record | {"source": name(source), "target": name(target)}, f"edge {source}")
        is_directed = graph.is_directed() and data.get("is_directed", True)
        claims.edges += [claim._replace(is_directed=is_directed) for claim in found]
    return claims


def claims_of_pairs(pairs: Iterable[Sequence[str]]) -> Claims:
    claims = Claims()
    for pair in pairs:
        if isinstance(pair, str) or len(pair) != 2:
            raise FileError(f"an edge is a pair of names, not {pair!r}")
        claims.edges.append(Claim(str(pair[0]), str(pair[1])))
    return claims


def claims_of_marks(one: str, left: bool, right: bool, other: str) -> list[Claim]:
    """An edge by the marks at its ends, each true if it is an arrowhead."""
    if left and right:
        warnings.warn("edges with two arrowheads claim only a hidden common cause: left out", stacklevel=2)
        return []
    return [Claim(other, one) if left else Claim(one, other, is_directed=right)]
