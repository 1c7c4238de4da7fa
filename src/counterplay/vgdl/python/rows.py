"""The rows of a level."""

from counterplay.vgdl.codes import Code
from counterplay.vgdl.reporter import Reporter
from counterplay.vgdl.source import Word


def even_rows(lines: list[Word], report: Reporter) -> list[Word]:
    """Empty lines are dropped, and the rest are of one length. A strict reading allows for stray blanks."""
    rows = [line for line in lines if line.text]
    if len({len(row.text) for row in rows}) > 1 and not report.lenient:
        trimmed = [row.spelt(row.text.rstrip()) for row in rows if row.text.strip()]
        if len({len(row.text) for row in trimmed}) == 1:
            message = f"blanks after the rows are left out; {report.engine} would fail on them"
            report.warn(
                Code.LEVEL_MARGIN, next(row for row in rows if row.text != row.text.rstrip()), message
            )
            return trimmed
    width = len(rows[0].text)
    for row in rows:
        if len(row.text) != width:
            message = f"the row has {len(row.text):,} cells and the first has {width:,}"
            report.give_up(Code.UNEVEN_ROW, row, message, "make every row as long as the first")
    return rows
