"""The tables from which `runtime.occupancies` reads what lies under a box."""

import functools

import numpy as np

from counterplay.native.runtime import ground, occupancies

_MARK = np.dtype([("possible", np.uint64), ("first_cell", np.uint32), ("last_cell", np.uint32)])
_MOST_MARKS = 2**20


def is_divided_exactly(columns: int, rows: int, block: int) -> bool:
    """A pixel's cell is found by a multiplication, which is exact only so far."""
    return max(columns, rows) * block**2 < 2**32


@functools.lru_cache(maxsize=16)
def axis_tables(columns: int, rows: int, block: int) -> tuple[np.ndarray, np.ndarray]:
    """Across and down. They are empty for a vast level, where every sprite then counts as anywhere."""
    if max(columns, rows) * block > _MOST_MARKS or not is_divided_exactly(columns, rows, block):
        return np.empty(0, _MARK), np.empty(0, _MARK)
    across = _axis_table(columns, block, ground.CELL_BYTES, occupancies.COLUMNS_FROM)
    down = _axis_table(rows, block, ground.CELL_BYTES * columns, occupancies.ROWS_FROM)
    sides = np.where(
        across["first_cell"] == across["last_cell"], occupancies.LEFT_BITS, occupancies.GROUND_BITS
    )
    across["possible"] |= sides.astype(np.uint64) | np.uint64(occupancies.ROW_BITS)
    down["possible"] |= np.uint64(occupancies.GROUND_BITS | occupancies.COLUMN_BITS)
    return across, down


def _axis_table(cells: int, block: int, stride: int, first_band: int) -> np.ndarray:
    pixels = np.arange((cells - 1) * block + 1, dtype=np.uint64)
    first, last = pixels // block, (pixels + block - 1) // block
    marks = np.empty(len(pixels), _MARK)
    marks["first_cell"], marks["last_cell"] = first * stride, last * stride
    marks["possible"] = ((1 << (first % occupancies.BANDS)) | (1 << (last % occupancies.BANDS))) << first_band
    return marks
