"""Graphs, maps and lists of names in CSV, as spreadsheets save them."""

import csv
import io
from collections.abc import Sequence

import numpy as np

from counterplay.errors import FileError
from counterplay.rl.scoring.claims import END_NAMES, Claim, Claims, claims_of_record, key_of, number_in
from counterplay.rl.scoring.matrices import LINK, claims_of_array, claims_of_matrix

Rows = list[tuple[int, list[str]]]
"""Each with its line."""

_DELIMITERS = ",;\t|"


def rows_of(text: str, file: str) -> Rows:
    """Without comments, empty rows and the empty columns at either side."""
    rows: Rows = []
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            found = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise FileError(f"{file}:{reader.line_num}: {error}") from error
        found = [(line, row) for line, row in found if any(row) and not row[0].startswith(("#", "sep="))]
        if not rows or sum(len(row) > 1 for _, row in found) > sum(len(row) > 1 for _, row in rows):
            rows = found
    filled = [index for _, row in rows for index, cell in enumerate(row) if cell]
    return [(line, row[min(filled) : max(filled) + 1]) for line, row in rows]


def claims_of_table(text: str, file: str, format: str | None, names: Sequence[str] | None) -> Claims:
    rows = rows_of(text, file)
    if all(len(row) == 1 for _, row in rows):
        # As numpy.savetxt writes a matrix.
        spaced = [(line, row[0].split()) for line, row in rows]
        rows = spaced if all(_is_entry(cell) for _, row in spaced for cell in row) else rows
    for start, (_, header) in enumerate(rows):
        keys = [key_of(cell) for cell in header]
        if any(set(pair) <= set(keys) for pair in END_NAMES):
            records = (
                (line, dict(zip(keys, [*row, *[""] * len(keys)], strict=False)))
                for line, row in rows[start + 1 :]
                if row != header
            )
            claims = Claims()
            for line, record in records:
                claims.extend(claims_of_record(record, f"{file}:{line}"))
            return claims
    while len(rows) > 1 and sum(map(bool, rows[0][1])) == 1 and not _is_entry(max(rows[0][1])):
        rows = rows[1:]
    if matrix := _matrix(rows, file, format, names):
        return matrix
    for line, row in rows:
        if len(row) != 2 or not all(row):
            raise FileError(
                f"{file}:{line}: cannot tell the edge in {','.join(row)[:80]!r}: give two names a row, "
                "head two columns source and target, or give a matrix with only names above and to the left"
            )
    return Claims([Claim(row[0], row[1]) for _, row in rows])


def _is_entry(cell: str) -> bool:
    return not cell or number_in(cell) is not None or bool(LINK.fullmatch(cell))


def _matrix(rows: Rows, file: str, format: str | None, names: Sequence[str] | None) -> Claims | None:
    """None unless the table is one. Its rows may have labels, be numbered, or follow the columns."""
    header, body = (rows[0][1], rows[1:]) if rows else ([], [])
    if not body:
        return None
    if all(_is_entry(cell) for _, row in rows for cell in row):
        numbers = [str(number) for number in range(len(body))]
        if header in (numbers, ["", *numbers]):
            # pandas heads the columns of a bare array with their numbers.
            return claims_of_array(
                _entries(body, len(header) - len(body), len(header), file), names, format, file
            )
        if len(rows) == len(header):
            return claims_of_array(_entries(rows, 0, len(header), file), names, format, file)
        return None
    has_labels = not any(_is_entry(row[0]) for _, row in body)
    is_indexed = not header[0] and [row[0] for _, row in body] == [str(number) for number in range(len(body))]
    start = int(has_labels or is_indexed)
    # R writes no heading above the labels.
    columns = header if all(len(row) == len(header) + start for _, row in body) else header[start:]
    labels = [row[0] for _, row in body] if has_labels else columns
    if len(columns) < 2 or len(labels) != len(body) or any(map(_is_entry, columns)):
        return None
    if set(labels) != set(columns) and not all(_is_entry(cell) for _, row in body for cell in row[start:]):
        return None
    return claims_of_matrix(_entries(body, start, start + len(columns), file), labels, columns, format, file)


def _entries(rows: Rows, start: int, end: int, file: str) -> np.ndarray:
    """Numbers, or tigramite's links. A spreadsheet leaves out the empty cells at the end of a row."""
    for line, row in rows:
        if any(row[end:]):
            raise FileError(f"{file}:{line}: this row of the matrix has more entries than there are columns")
        if wrong := [cell for cell in row[start:] if not _is_entry(cell)]:
            raise FileError(f"{file}:{line}: a matrix holds numbers, not {wrong[0][:80]!r}")
    cells = [[*row, *[""] * end][start:end] for _, row in rows]
    if any(LINK.fullmatch(cell) for row in cells for cell in row):
        return np.array(cells)
    return np.array([[number_in(cell or 0) for cell in row] for row in cells], float)
