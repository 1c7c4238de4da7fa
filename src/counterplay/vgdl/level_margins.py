"""Tells the blank space round a pasted level from empty cells that belong to it."""

from counterplay.vgdl.codes import Code
from counterplay.vgdl.reporter import Reporter
from counterplay.vgdl.source import Word

_DRAW_EMPTY_CELLS = "draw empty cells at the edge with a mapped character, or read the level leniently"


def without_margins(rows: list[Word], report: Reporter) -> list[Word]:
    """The rows of a level, at least one of which is not blank."""
    rows = _without_blank_ends(rows, report)
    drawn = [row for row in rows if row.text.strip()]
    margin = _common_indent(drawn)
    is_block = _is_block([row.text[len(margin) :].rstrip() for row in rows])
    # Someone who pads every row to one width with spaces is drawing empty cells.
    is_padded = len({len(row.text) for row in rows}) == 1 and any(row.text.endswith(" ") for row in rows)
    if margin and is_padded and not is_block and "\t" not in margin:
        message = "every row starts with spaces, which are read as empty cells"
        report.warn(
            Code.LEVEL_MARGIN, drawn[0].part(0, len(margin)), message, "remove them if they are an indent"
        )
    elif margin:
        message = "the level is indented, and is read without the indent; GVGAI would read it as empty cells"
        report.warn(Code.LEVEL_MARGIN, drawn[0].part(0, len(margin)), message, _DRAW_EMPTY_CELLS)
        rows = [row.part(len(margin)) for row in rows]
    width = len(rows[0].text.rstrip())
    if is_block and len(rows[0].text) > width:
        message = "the spaces that end the first row are left out; GVGAI would widen the level by them"
        report.warn(Code.LEVEL_MARGIN, rows[0].part(width), message, _DRAW_EMPTY_CELLS)
        rows = [row.part(0, width) for row in rows]
    return rows


def _without_blank_ends(rows: list[Word], report: Reporter) -> list[Word]:
    """A line of spaces as wide as the level is a row of empty cells, and stays."""
    empty_cells = " " * next(len(row.text) for row in rows if row.text.strip())
    kept = [index for index, row in enumerate(rows) if row.text.strip() or row.text == empty_cells]
    for row in (*rows[: kept[0]], *rows[kept[-1] + 1 :]):
        message = "a blank line round the level is left out; GVGAI would count it as a row"
        report.warn(Code.LEVEL_MARGIN, row, message)
    return rows[kept[0] : kept[-1] + 1]


def _common_indent(rows: list[Word]) -> str:
    indents = [row.text[: len(row.text) - len(row.text.lstrip())] for row in rows]
    shortest = min(indents, key=len)
    return shortest if all(indent.startswith(shortest) for indent in indents) else ""


def _is_block(rows: list[str]) -> bool:
    """Whether the rows make a rectangle with drawn top and sides."""
    width = len(rows[0])
    has_sides = all(len(row) == width and row[:1].strip() for row in rows)
    return len(rows) > 1 and width > 2 and has_sides and " " not in rows[0]
