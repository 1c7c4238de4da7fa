"""Graphs as matrices. Each tool has its own convention for what an entry means."""

import re
from collections.abc import Sequence

import numpy as np

from counterplay.errors import FileError
from counterplay.rl.scoring.claims import Claim, Claims, claims_of_link, claims_of_marks
from counterplay.rl.scoring.names import split_slice

FORMATS = ("adjacency", "lingam", "causal-learn", "tigramite")
LINK = re.compile(r"[-<ox+][-?][->ox+]")
"""One of tigramite's link types, such as `-->` or `o-o`."""

# causal-learn's `Endpoint`. The last two stand for a pair of edges, of which one has two arrowheads.
_TAIL, _ARROW, _CIRCLE, _TAIL_AND_ARROW, _ARROW_AND_ARROW = -1, 1, 2, 4, 5


def claims_of_array(array: np.ndarray, names: Sequence[str] | None, format: str | None, file: str) -> Claims:
    """A matrix with no labels of its own; or one for each lag, as tigramite and VAR-LiNGAM give them."""
    has_lags_first = array.ndim == 3 and format == "lingam"
    by_lag = np.moveaxis(array, 0, 2) if has_lags_first else array
    if array.ndim not in (2, 3) or by_lag.shape[0] != by_lag.shape[1]:
        raise FileError(
            f"{file} has the shape {array.shape}: a graph is [N, N] or [N, N, lags], "
            "or with --format lingam [lags, N, N]"
        )
    if names is None:
        raise FileError(f"{file} does not name its variables: list them in order, with --names")
    if len(names) != len(by_lag):
        raise FileError(f"{file} has {len(by_lag):,} variables, but {len(names):,} names were given")
    if array.ndim == 2:
        return claims_of_matrix(array, names, names, format, file)
    claims = Claims(nodes=list(names))
    for lag in range(by_lag.shape[2]):
        claims.edges += _edges(by_lag[:, :, lag], names, names, format or "tigramite", file, lag)
    return claims


def claims_of_matrix(
    cells: np.ndarray, rows: Sequence[str], columns: Sequence[str], format: str | None, file: str
) -> Claims:
    """Rows and columns go by their labels, so they may differ in order and in number."""
    for labels in (rows, columns):
        if len(set(labels)) < len(labels):
            twice = next(name for name in labels if labels.count(name) > 1)
            raise FileError(f"{file} has two rows or two columns for {twice}")
    if set(rows) == set(columns):
        place = {name: index for index, name in enumerate(rows)}
        cells, rows = cells[[place[name] for name in columns]], columns
    return Claims(_edges(cells, rows, columns, format, file), list(dict.fromkeys([*columns, *rows])))


def _edges(
    cells: np.ndarray,
    rows: Sequence[str],
    columns: Sequence[str],
    format: str | None,
    file: str,
    lag: int | None = None,
) -> list[Claim]:
    is_square = list(rows) == list(columns)
    if cells.dtype.kind in "US":
        marks = cells.astype(str)
        # Within a slice, tigramite has each link twice: once from either end.
        places = np.argwhere(np.triu(marks != "") if is_square and not lag else marks != "")
        if wrong := [mark for mark in np.unique(marks).tolist() if mark and not LINK.fullmatch(mark)]:
            raise FileError(f"{file} holds {wrong[0]!r}, which is neither a number nor a link such as -->")
        return [each for i, j in places for each in claims_of_link(rows[i], marks[i, j], columns[j], lag)]
    if cells.dtype.kind not in "biuf":
        raise FileError(f"{file} holds values of type {cells.dtype}, and not numbers or links such as -->")
    if np.isnan(cells).any():
        raise FileError(f"{file} holds NaN: write 0 where there is no edge")
    has_endpoints = is_square and _holds_endpoints(cells)
    if format == "causal-learn" and not has_endpoints:
        raise FileError(f"{file} is not causal-learn's G.graph, which marks both ends of each edge")
    if format == "causal-learn" or (format is None and has_endpoints and (cells == _TAIL).any()):
        return _from_endpoints(cells, rows)
    edges = [Claim(rows[i], columns[j], lag, weight=abs(float(cells[i, j]))) for i, j in np.argwhere(cells)]
    are_rows_effects = format == "lingam" if format else _are_rows_effects(edges, cells, file)
    if are_rows_effects:
        return [each._replace(source=each.target, target=each.source) for each in edges]
    return edges


def _holds_endpoints(cells: np.ndarray) -> bool:
    codes = 0, _TAIL, _ARROW, _CIRCLE, _TAIL_AND_ARROW, _ARROW_AND_ARROW
    is_marked = cells != 0
    return bool(np.isin(cells, codes).all() and (is_marked == is_marked.T).all() and not is_marked.trace())


def _from_endpoints(cells: np.ndarray, names: Sequence[str]) -> list[Claim]:
    """`cells[i, j]` is the mark at i's end of the edge between i and j."""
    heads = np.isin(cells, (_ARROW, _ARROW_AND_ARROW))
    return [
        each
        for i, j in np.argwhere(np.triu(cells))
        for each in claims_of_marks(names[i], bool(heads[i, j]), bool(heads[j, i]), names[j])
    ]


def _are_rows_effects(edges: list[Claim], cells: np.ndarray, file: str) -> bool:
    """Time tells, if it can. A matrix of 0 and 1 has causes as rows, but tools differ on one of weights."""
    offsets = {name: split_slice(name).offset for name in {end for edge in edges for end in edge[:2]}}
    times = [(offsets[edge.source], offsets[edge.target]) for edge in edges]
    steps = [end - start for start, end in times if start is not None and end is not None]
    forward, backward = sum(step > 0 for step in steps), sum(step < 0 for step in steps)
    if bool(forward) != bool(backward):
        return bool(backward)
    if backward <= forward and np.isin(cells, (0, 1)).all():
        return False
    raise FileError(
        f"cannot tell which way the edges of {file} point: "
        "give --format adjacency if its rows are causes, or --format lingam if they are effects"
    )
