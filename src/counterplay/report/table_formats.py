"""The four-column table in Markdown and LaTeX."""

import re
from itertools import groupby

from counterplay.scm.spelling import LATEX, escape_latex
from counterplay.scm.table import COLUMNS, Table
from counterplay.scm.table_cells import Cells

LEGEND = (
    "P position, O orientation, Vel speed, A alive, R resource, H health, T time, U noise; a prime means "
    "t+1, and (0) the start. In a type's own row its name is left out, and a family's name stands for its "
    "members. An edge is live if both the template of arXiv 2609.05459 and the exact graph have it, inert "
    "if only the template does, and added if only the exact graph does. Where the causes are many, only "
    "their types are named, and each has an edge to some of the variables after the arrow."
)
_SHARES = (0.27, 0.22, 0.4, 0.11)
_STARTS = r"\noindent A level's character at column $c$ and row $r$ gives each of its types a sprite:\par"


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

    rows = [COLUMNS, ("---",) * len(COLUMNS), *(tuple(map(cell, row)) for row in table.texts())]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def latex_table(table: Table) -> str:
    """It needs the packages amsmath, array and longtable."""
    column = r">{{\raggedright\arraybackslash}}p{{\dimexpr{}\linewidth-2\tabcolsep}}"
    shown = list(table.cells(LATEX))
    rows = [" & ".join(_latex_cells(row)) + r" \\ \hline" for row in shown]
    head = rf"\hline {' & '.join(COLUMNS)} \\ \hline \endhead"
    opening = rf"\begin{{longtable}}{{{''.join(map(column.format, _SHARES))}}}"
    starts = [(0, text) for row in shown if not row.steps for depth, text in row.equations if depth]
    below = [_STARTS, r"{\raggedright", LATEX.paragraphs(starts), "}"] if starts else []
    return "\n".join([opening, head, *rows, r"\end{longtable}", *below])


def _latex_cells(row: Cells) -> list[str]:
    def listed(names: list[str]) -> str:
        return ", ".join(f"${name}$" for name in names)

    edges = (
        rf"\emph{{{status}}}: "
        + "; ".join(rf"{listed(left)} $\to$ {listed(right)}" for _, left, right in bundles)
        for status, bundles in groupby(row.edges, key=lambda bundle: bundle.status)
    )
    # The column is too narrow for the equations, which follow the table.
    equations = row.steps or ("see below" if row.equations else "")
    return ["{}" + escape_latex(row.element), listed(row.nodes), r" \newline ".join(edges), equations]
