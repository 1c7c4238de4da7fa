"""A memory's facts as a graph and as a picture."""

import html
from collections.abc import Sequence
from dataclasses import replace

import networkx as nx

from counterplay._support.files import StrPath, write_text
from counterplay._support.graphviz import render
from counterplay.errors import LimitError
from counterplay.memory.names import clean_name
from counterplay.memory.records import Fact

_MOST_DRAWN_FACTS = 1000


def fact_graph(facts: Sequence[Fact]) -> nx.MultiDiGraph:
    graph = nx.MultiDiGraph()
    for fact in _under_one_spelling(facts):
        graph.add_edge(fact.subject, fact.object, fact.relation, relation=fact.relation, opened=fact.opened)
    return graph


def write_svg(path: StrPath, facts: Sequence[Fact]) -> None:
    if len(facts) > _MOST_DRAWN_FACTS:
        raise LimitError(f"{len(facts):,} facts are too many to draw: the limit is {_MOST_DRAWN_FACTS:,}")
    import pygraphviz

    facts = _under_one_spelling(facts)
    picture = pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", name="memory")
    picture.node_attr.update(shape="box", style="rounded", fontname="sans-serif", fontsize="11", height="0.3")
    picture.edge_attr.update(fontname="sans-serif", fontsize="9", color="#777777")
    names = dict.fromkeys(name for fact in facts for name in (fact.subject, fact.object))
    node = {name: f"n{number}" for number, name in enumerate(names)}
    for name in names:
        picture.add_node(node[name], label=_literal(name))
    for fact in facts:
        picture.add_edge(node[fact.subject], node[fact.object], label=_literal(fact.relation))
    write_text(path, render(picture, "svg").decode())


def _under_one_spelling(facts: Sequence[Fact]) -> list[Fact]:
    """`The key` and `key` are one node, which is spelled as it first was."""
    first: dict[str, str] = {}

    def node(name: str) -> str:
        return first.setdefault(clean_name(name), name)

    return [replace(fact, subject=node(fact.subject), object=node(fact.object)) for fact in facts]


def _literal(text: str) -> str:
    """Graphviz reads backslashes, entities and <...> in a label as its own markup."""
    return html.escape(text.replace("\\", "\\\\"), quote=False)
