"""PyArrow, or a message that names the extra."""

from typing import TYPE_CHECKING

from counterplay._support.extras import require

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv as pa_csv
    import pyarrow.parquet as pq
else:
    pa, pc, pa_csv, pq = (require(f"pyarrow{part}", "data") for part in ("", ".compute", ".csv", ".parquet"))

__all__ = ["pa", "pa_csv", "pc", "pq"]
