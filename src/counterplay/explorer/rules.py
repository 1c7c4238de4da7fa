"""The parts of the page that depend on the game alone: source, graphs and equations."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import networkx as nx

from counterplay.explorer.overview import overview
from counterplay.model import Model
from counterplay.scm.equations import Equation, rows_of
from counterplay.scm.spelling import TEXT
from counterplay.vgdl.lines import SECTIONS

_BEFORE_A_CONDITION = "   "


def describe_rules(model: Model) -> dict[str, Any]:
    graph, equations = model.graph("phased"), model.equations()
    return {
        "source": list(_source(model)),
        "overview": overview(model),
        "variables": list({data["variable"]: data["type"] for _, data in graph.nodes(data=True)}.items()),
        "edges": _reads(graph),
        "equations": [_equation(each, before) for before, each in pairwise([None, *equations]) if each],
        "notation": [
            *equations.conventions,
            *(f"{word}: {text}" for word, text in equations.glossary.items()),
        ],
    }


def lines_of(text: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))


def _equation(equation: Equation, before: Equation | None) -> dict[str, Any]:
    """`repeated` counts the headings that it shares with the one before."""
    both = [before, equation] if before else [equation]
    return {
        "variables": equation.variables,
        "step": equation.step,
        "mechanism": equation.mechanism,
        "lines": equation.lines,
        "rows": list(_rows(equation)),
        "repeated": sum(len(rows_of([each], TEXT)) for each in both) - len(rows_of(both, TEXT)),
    }


def _rows(equation: Equation) -> Iterator[tuple[int, str, str]]:
    """Depth, text and condition. Cases go beneath their variable, since aligned columns cannot wrap."""
    for (depth, row), (_, following) in pairwise([*rows_of([equation], TEXT), (0, "")]):
        is_case = _BEFORE_A_CONDITION in row.strip()
        if is_case and not row.startswith(" "):
            column = len(following) - len(following.lstrip())
            yield depth, row[:column].rstrip(), ""
            row = row[column:]
        value, _, condition = row.strip().partition(_BEFORE_A_CONDITION)
        yield depth + is_case, value, condition.strip()


def _reads(phased: nx.DiGraph) -> list[tuple[str, str, list[int]]]:
    """Which variable is read to write which, and on what lines. A two-slice edge is a path of these."""
    found: dict[tuple[str, str], set[int]] = {}
    for source, target, lines in phased.edges(data="lines"):
        ends = phased.nodes[source]["variable"], phased.nodes[target]["variable"]
        if ends[0] != ends[1] or lines:
            found.setdefault(ends, set()).update(lines)
    return [(*ends, sorted(lines)) for ends, lines in found.items()]


def _source(model: Model) -> Iterator[dict[str, Any]]:
    """Each line at the depth at which it was read, with the types that it names and the lines it governs."""
    families, types = model.targets.families, model.game.types
    declared = {each.location.line: each for each in types.values()}
    usual_depth = 0
    for number, text in enumerate(lines_of(model.game.text.rstrip()), 1):
        code, mark, comment = text.partition("#")
        words = re.split(r"[\s=,>]+", code.strip())
        depth, governed = usual_depth, [number]
        if words[0] in SECTIONS:
            depth, usual_depth = 1, 2
        elif own := declared.get(number):
            depth += len(own.ancestors)
            governed += [each.location.line for each in types.values() if own.name in each.ancestors]
        yield {
            "code": " ".join(code.split()),
            "comment": mark + comment.rstrip(),
            "depth": depth,
            "types": list(dict.fromkeys(kind for word in words for kind in families.get(word, ()))),
            "lines": governed,
        }
