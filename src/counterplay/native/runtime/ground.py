"""The ground map: for each cell, a bit for each kind of fixture that covers any of it.

A fixture is a sprite that no rule moves. The bits are never too few, and are exact unless UNSURE is set.
"""

from counterplay.native.lowlevel import U16, inline
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at

OWN_BITS = 13
SHARED, AT_EDGE, UNSURE = 1 << OWN_BITS, 2 << OWN_BITS, 4 << OWN_BITS
"""SHARED stands for every kind that has no bit of its own. AT_EDGE is only ever set in an occupancy."""
CELL_BYTES = 2


@inline
def cover(world: int, bits: int, left: int, top: int, right: int, bottom: int) -> None:
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            U16[at(world, r.GROUND[world] + CELL_BYTES * (row * r.COLUMNS[world] + column))] |= bits
    r.STALE[world] = True


@inline
def uncover(world: int, bit: int, cell: int) -> None:
    """The last fixture of a kind that was filed under a cell has gone."""
    entry = at(world, r.GROUND[world] + CELL_BYTES * cell)
    if not U16[entry] & UNSURE and bit != SHARED:
        U16[entry] &= bit ^ -1
        r.STALE[world] = True
