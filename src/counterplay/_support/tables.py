"""CSV whose text stays text in a spreadsheet."""

import csv
import io
from collections.abc import Iterable

_FORMULA_STARTS = tuple("=+-@\t\r\n＝＋－＠")


def spreadsheet_text(text: str) -> str:
    """`text` as a CSV cell that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def from_spreadsheet(cell: str) -> str:
    """The text that `spreadsheet_text` was given."""
    return cell[1:] if cell.startswith("'") and cell.startswith(_FORMULA_STARTS, 1) else cell


def csv_text(rows: Iterable[Iterable[object]], line_end: str = "\n") -> str:
    sheet = io.StringIO()
    csv.writer(sheet, lineterminator=line_end).writerows(
        (spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row) for row in rows
    )
    return sheet.getvalue()
