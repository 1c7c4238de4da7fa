"""PyArrow, or a message that names the extra."""

from typing import TYPE_CHECKING

import numpy as np

from counterplay._support.extras import require

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv as pa_csv
    import pyarrow.parquet as pq
else:
    pa, pc, pa_csv, pq = (require(f"pyarrow{part}", "data") for part in ("", ".compute", ".csv", ".parquet"))


def new_columns(count: int, rows: int) -> np.ndarray:
    """[column, row] of reals, not yet written. Unlike NumPy, Arrow's pool keeps the pages that are freed."""
    return np.frombuffer(pa.allocate_buffer(8 * count * rows), np.float64).reshape(count, rows)


__all__ = ["new_columns", "pa", "pa_csv", "pc", "pq"]
