"""PyArrow, or a message that names the extra."""

from typing import TYPE_CHECKING

from counterplay._support.extras import require

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.csv as pa_csv
    import pyarrow.parquet as pq
else:
    pa, pa_csv, pq = (require(name, "data") for name in ("pyarrow", "pyarrow.csv", "pyarrow.parquet"))

__all__ = ["pa", "pa_csv", "pq"]
