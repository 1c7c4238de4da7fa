"""Room for the fields of distances that the kernel works out on one level."""

import numpy as np

from counterplay.native.block import Block
from counterplay.planning.kernel import distances
from counterplay.planning.kernel import tables as t

_MOST_FIELD_BYTES = 2**22


def distance_cache(columns: int, rows: int) -> Block:
    """It belongs to one thread."""
    cells = columns * rows
    size = 8 + 8 * -(-cells // 4)  # A key, and 16 bits for each cell, in whole words.
    most = min(_MOST_FIELD_BYTES // (size * t.SHELVES), 8 * cells)
    count = 1 << max(most.bit_length() - 1, 0)
    y, x = np.divmod(np.arange(cells), columns)
    sides = (x > 0) + 2 * (x < columns - 1) + 4 * (y > 0) + 8 * (y < rows - 1)
    return Block(
        t.CACHE,
        {
            t.FIELDS: np.zeros(count * t.SHELVES * size, np.uint8),
            t.FIELD_MASK: count - 1,
            t.FIELD_SIZE: size,
            t.CELL_PRICES: np.zeros(cells, np.uint8),
            t.WALLS: np.zeros(cells, np.int32),
            t.LINKS: np.zeros(cells, np.int32),
            t.BUCKETS: np.zeros(distances.BUCKETS, np.int32),
            t.SIDES: sides.astype(np.uint8),
        },
    )
