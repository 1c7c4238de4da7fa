"""The table as shown: a family in one row, many causes by their types, long equations by their steps."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from counterplay._support.words import citing, numbered
from counterplay.scm.dependence import NEXT, NOW
from counterplay.scm.equations import rows_of
from counterplay.scm.spelling import BRIEF, Text
from counterplay.scm.table_rows import ADDED, INERT, LIVE, START, MarkedEdge, Row
from counterplay.scm.type_families import TypeFamilies
from counterplay.scm.typesetting import Row as Line
from counterplay.scm.variables import Variable

_MOST_SOURCES = 6
_MOST_LINES = 6


class Bundle(NamedTuple):
    status: str
    sources: list[str]
    targets: list[str]


class Cells(NamedTuple):
    """One row, spelt in a dialect."""

    element: str
    """As plain text, and so are the `steps`."""
    nodes: list[str]
    edges: list[Bundle]
    steps: str
    equations: list[Line]
    """Those that are short enough to stand in the table."""


class _Node(NamedTuple):
    kind: str
    rest: str
    """The field, and the slice if it has one."""

    def __str__(self) -> str:
        return f"{self.kind}.{self.rest}" if self.kind else self.rest


class CellWriter:
    def __init__(self, kinds: Iterable[str], families: TypeFamilies, dialect: Text) -> None:
        self._kinds, self._families, self._dialect = set(kinds), families, dialect

    def cells(self, rows: Sequence[Row]) -> Iterator[Cells]:
        started: set[Line] = set()
        for row, owner in self._merged(rows):
            equations = [each for each in row.equations if each.step or row.section == "level"]
            steps = sorted({each.step for each in equations} - {0})
            lines = rows_of(equations, self._dialect)
            if row.section == "level":
                # How a type starts is said once.
                lines = [line for line in lines if line not in started or not line[0]]
                started.update(lines)
            elif len(steps) > 1 or len(rows_of(equations, BRIEF)) > _MOST_LINES:
                lines = []
            yield Cells(
                row.element,
                self._spelt(row.nodes, owner),
                list(self._bundles(row, owner)),
                numbered("step", steps) if steps else "",
                lines,
            )

    def _merged(self, rows: Sequence[Row]) -> Iterator[tuple[Row, str]]:
        """Each row, and the type whose name its variables can do without."""
        for _, group in groupby(rows, key=self._shape):
            alike = list(group)
            kinds = [self._kind_of(each) for each in alike]
            if len(alike) > 1 and (family := self._families.name(kinds)):
                yield self._family_row(alike, kinds, family), family
            else:
                for row, kind in zip(alike, kinds, strict=True):
                    yield replace(row, element=row.element + citing([row.line] if row.line else [])), kind

    def _kind_of(self, row: Row) -> str:
        return row.element.rpartition(" > ")[0] if row.section == "sprite" else ""

    def _shape(self, row: Row) -> object:
        """What the rows of a family have in common."""
        if not (kind := self._kind_of(row)):
            return id(row)
        return row.element.removeprefix(kind), {self._parsed(node).rest for node in row.nodes} - {"count"}

    def _family_row(self, rows: Sequence[Row], kinds: Sequence[str], family: str) -> Row:
        self._kinds.add(family)

        def renamed(name: str) -> str:
            node = self._parsed(name)
            return str(node._replace(kind=family) if node.kind in kinds else node)

        class_name = rows[0].element.removeprefix(kinds[0])
        edges = (MarkedEdge(renamed(a), renamed(b), status) for row in rows for a, b, status in row.edges)
        return replace(
            rows[0],
            element=f"{family} ({', '.join(kinds)}){class_name}{citing([row.line for row in rows])}",
            nodes=tuple(dict.fromkeys(renamed(node) for row in rows for node in row.nodes)),
            edges=tuple(dict.fromkeys(edges)),
            equations=tuple(each for row in rows for each in row.equations),
        )

    def _bundles(self, row: Row, owner: str) -> Iterator[Bundle]:
        for status in (LIVE, INERT, ADDED):
            sources: dict[str, list[str]] = defaultdict(list)
            for edge in (each for each in row.edges if each.status == status):
                sources[edge.target].append(edge.source)
            targets: dict[tuple[str, ...], list[str]] = defaultdict(list)
            if (
                status == ADDED
                and len({each for found in sources.values() for each in found}) > _MOST_SOURCES
            ):
                for target, found in sources.items():
                    targets[tuple(self._types_of(found))].append(target)
                if len(targets) > 2:
                    targets = {
                        tuple(self._types_of(each for found in sources.values() for each in found)): [
                            *sources
                        ]
                    }
            else:
                for target, found in sources.items():
                    targets[tuple(self._spelt(found, owner))].append(target)
            yield from (
                Bundle(status, list(left), self._spelt(right, owner)) for left, right in targets.items()
            )

    def _types_of(self, names: Iterable[str]) -> list[str]:
        nodes = [self._parsed(name) for name in names]
        kinds = self._families.abbreviated(sorted({node.kind for node in nodes} - {""}))
        of_the_game = sorted({node.rest for node in nodes if not node.kind})
        return [*self._spelt(of_the_game, ""), *map(self._dialect.name, kinds)]

    def _spelt(self, names: Iterable[str], owner: str) -> list[str]:
        kinds: dict[str, list[str]] = defaultdict(list)
        for node in map(self._parsed, names):
            kinds[node.rest].append(node.kind)
        return [
            self._spell(_Node("" if kind == owner else kind, rest))
            for rest, found in kinds.items()
            for kind in self._families.abbreviated(found)
        ]

    def _parsed(self, name: str) -> _Node:
        kind = max((each for each in self._kinds if name.startswith(f"{each}.")), key=len, default="")
        return _Node(kind, name.removeprefix(f"{kind}.") if kind else name)

    def _spell(self, node: _Node) -> str:
        dialect, (kind, rest) = self._dialect, node
        name = rest.rpartition("@")[0] if rest.endswith((NOW, NEXT, START)) else rest
        mark = None if rest.endswith(NEXT) else 0
        return dialect.variable(
            Variable("", kind, name), kind and dialect.name(kind), mark
        ) + "(0)" * rest.endswith(START)
