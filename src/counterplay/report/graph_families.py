"""Drawing sibling types as one node, where the rules treat them alike."""

from collections import defaultdict

import networkx as nx

from counterplay.vgdl import Game

_NOISE = ".noise"


def with_families_merged(graph: nx.DiGraph, game: Game) -> nx.DiGraph:
    """A graph of types in which each such family goes by its parent's name, and lists its `members`."""
    families: dict[str, list[str]] = defaultdict(list)
    for node, kind in graph.nodes(data="type"):
        if node == kind and kind in game.types and game.types[kind].ancestors:
            families[game.types[kind].ancestors[-1]].append(kind)
    rule_lines = {rule.location.line for rule in game.rules}

    def dealings(kind: str, family: list[str]) -> set[object]:
        def role(other: str) -> str:
            return "" if other in family else _NOISE if other == kind + _NOISE else other

        ends = [("from", role(other), data) for other, data in graph.pred[kind].items()]
        ends += [("to", role(other), data) for other, data in graph.succ[kind].items()]
        return {(way, other, frozenset(rule_lines.intersection(data["lines"]))) for way, other, data in ends}

    names: dict[str, str] = {}
    for parent, family in families.items():
        is_whole = len(family) > 1 and parent not in graph and graph.graph.get("focus") not in family
        if is_whole and all(dealings(kind, family) == dealings(family[0], family) for kind in family):
            names |= {kind + suffix: parent + suffix for kind in family for suffix in ("", _NOISE)}

    merged = nx.DiGraph(**graph.graph)
    for node, data in graph.nodes(data=True):
        name = names.get(node, node)
        fields = [*merged.nodes.get(name, {}).get("fields", ()), *data["fields"]]
        members = families.get(name, []) if node in names else []
        merged.add_node(name, **data | {"fields": list(dict.fromkeys(fields)), "members": members})
    for source, target, data in graph.edges(data=True):
        ends = names.get(source, source), names.get(target, target)
        known = merged.get_edge_data(*ends, default=data)
        joined = {key: sorted({*known[key], *data[key]}) for key in ("lines", "fields")}
        merged.add_edge(*ends, **joined, creates=known["creates"] or data["creates"])
    return merged
