"""Graphs, maps and lists of names in CSV, as spreadsheets save them."""

import csv
import io

from counterplay.errors import FileError
from counterplay.rl.scoring._claims import END_NAMES, Claim, Claims, claims_of_record, key_of

Rows = list[tuple[int, list[str]]]
"""Each with its line."""

_DELIMITERS = ",;\t|"
_TRUTHS = {"": False, "false": False, "true": True}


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


def claims_of_table(text: str, file: str) -> Claims:
    rows = rows_of(text, file)
    for start, (_, header) in enumerate(rows):
        keys = [key_of(cell) for cell in header]
        if any(set(pair) <= set(keys) for pair in END_NAMES):
            records = (
                (line, dict(zip(keys, [*row, *[""] * len(keys)], strict=False)))
                for line, row in rows[start + 1 :]
                if row != header
            )
            return Claims(
                [each for line, record in records for each in claims_of_record(record, f"{file}:{line}")]
            )
    while len(rows) > 1 and sum(map(bool, rows[0][1])) == 1:
        rows = rows[1:]
    if len(rows) > 2 and rows[0][1][1:] == [row[0] for _, row in rows[1:]] and len(rows[0][1]) > 2:
        return _matrix(rows, file)
    for line, row in rows:
        if len(row) != 2 or not all(row):
            raise FileError(
                f"{file}:{line}: cannot tell the edge in {','.join(row)[:80]!r}: give two names a row, "
                "or head two columns source and target"
            )
    return Claims([Claim(row[0], row[1]) for _, row in rows])


def _matrix(rows: Rows, file: str) -> Claims:
    """Rows are causes, and columns effects."""
    claims = Claims(nodes=rows[0][1][1:])
    for line, (source, *cells) in rows[1:]:
        for target, cell in zip(claims.nodes, cells, strict=False):
            try:
                weight = _TRUTHS[cell.lower()] if cell.lower() in _TRUTHS else float(cell)
            except ValueError:
                weight = -1
            if weight not in (0, 1):
                raise FileError(f"{file}:{line}: an adjacency matrix holds only 0 and 1, not {cell!r}")
            claims.edges += [Claim(source, target)] if weight else []
    return claims
