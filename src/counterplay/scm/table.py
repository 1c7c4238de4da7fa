"""The table of arXiv 2609.05459: each element of a game with its nodes, edges and equations."""

from collections.abc import Iterator
from dataclasses import dataclass

from counterplay.scm.dependence import Structure
from counterplay.scm.spelling import BRIEF, Text
from counterplay.scm.table_cells import Cells, CellWriter
from counterplay.scm.table_rows import Row, RowBuilder
from counterplay.scm.type_families import TypeFamilies
from counterplay.vgdl import Level

COLUMNS = ("VGDL element", "Nodes", "Edges", "Structural equations")


@dataclass(frozen=True, repr=False)
class Table:
    """Each element of a game with its nodes, edges and equations. Print it."""

    rows: tuple[Row, ...]
    _kinds: tuple[str, ...]
    _families: TypeFamilies

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def cells(self, dialect: Text) -> Iterator[Cells]:
        return CellWriter(self._kinds, self._families, dialect).cells(self.rows)

    def texts(self) -> Iterator[tuple[str, str, str, str]]:
        """The four columns of each row that is shown, with the VGDL paper's letters."""
        for row in self.cells(BRIEF):
            edges = (f"{status}: {', '.join(left)} → {', '.join(right)}" for status, left, right in row.edges)
            equations = BRIEF.block(row.equations) or row.steps
            yield row.element, ", ".join(row.nodes), "\n".join(edges), equations

    def to_json(self) -> list[dict[str, object]]:
        return [row.to_json() for row in self.rows]

    def __repr__(self) -> str:
        def stacked(element: str, nodes: str, edges: str, equations: str) -> str:
            lines = [element, nodes and f"nodes: {nodes}", *edges.split("\n"), *equations.split("\n")]
            return "\n  ".join(filter(None, lines))

        return "\n\n".join(stacked(*row) for row in self.texts())


def table_of(structure: Structure, level: Level | None) -> Table:
    return Table(tuple(RowBuilder(structure).rows(level)), structure.kinds, structure.families)
