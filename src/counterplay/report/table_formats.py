"""The four-column table in Markdown and LaTeX."""

import re

from counterplay._support.words import numbered
from counterplay.scm.equations import rows_of
from counterplay.scm.spelling import LATEX, escape_latex
from counterplay.scm.table import COLUMNS, Row, Table

LEGEND = (
    "P position, O orientation, Vel speed, A alive, R resource, H health, T time, U noise; a prime means "
    "t+1. An edge is live if both the paper's template and the exact graph have it, inert if only the "
    "template does, and added if only the exact graph does."
)
_MOST_ROWS_IN_A_CELL = 12
"""A table's row cannot break across pages."""
_MOST_SOURCES = 24


def escape_markdown(text: str) -> str:
    return re.sub(
        r"[\\`*_\[\]<>|&~$#!]",
        lambda found: f"&#{ord(found[0])};" if found[0] in "<&|" else f"\\{found[0]}",
        text,
    )


def markdown_table(table: Table) -> str:
    def cell(text: str) -> str:
        rows = (
            re.sub("^ +", lambda indent: "&nbsp;" * len(indent[0]), escape_markdown(row))
            for row in text.split("\n")
        )
        return "<br>".join(rows)

    rows = [COLUMNS, ("---",) * len(COLUMNS), *(tuple(map(cell, table.cells(row))) for row in table)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex_table(table: Table) -> str:
    """It needs the packages amsmath, array, graphicx and longtable."""
    widths = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{share}\linewidth}}" for share in (0.13, 0.13, 0.25, 0.41)
    )
    rows = [" & ".join(_latex_cells(table, row)) + r" \\ \hline" for row in table]
    head = rf"\hline {' & '.join(COLUMNS)} \\ \hline \endhead"
    return "\n".join([rf"\begin{{longtable}}{{{widths}}}", head, *rows, r"\end{longtable}"])


def _latex_cells(table: Table, row: Row) -> list[str]:
    def listed(names: list[str]) -> str:
        more = f" and {len(names) - _MOST_SOURCES} more" if len(names) > _MOST_SOURCES else ""
        return ", ".join(f"${name}$" for name in names[:_MOST_SOURCES]) + more

    edges = [
        rf"\emph{{{status}}}: {listed(left)} $\to$ {listed(right)}"
        for status, left, right in table.bundles(row, LATEX)
    ]
    rows = rows_of(row.equations, LATEX)
    equations = [LATEX.fitted(r"\quad " * depth + text) for depth, text in rows]
    if len(rows) > _MOST_ROWS_IN_A_CELL:
        steps = dict.fromkeys(str(each.step) for each in row.equations if each.step)
        equations = [f"See {numbered('step', list(steps))} below."]
    nodes = listed([table.spell(node, LATEX) for node in row.nodes])
    return [
        "{}" + escape_latex(table.cells(row)[0]),
        nodes,
        r" \newline ".join(edges),
        r" \newline ".join(equations),
    ]
