"""Turning a tape's records into columns of reals, in one pass over the records."""

from counterplay.native.lowlevel import I32, I64, U8, Intrinsic, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime import tape
from counterplay.native.runtime import views as v

ROUTE = Struct()
SLICE, OFFSET, FORM, TARGET, SLOT_STEP, SLOTS = (ROUTE.add() for _ in range(6))
"""One number of one of a pair's records goes to the column at TARGET, or to one SLOT_STEP further for
each slot, if there are so many."""

_as_real = Intrinsic("{r}.f = sitofp i64 {0} to double\n{r} = bitcast double {r}.f to i64")
_ratio = Intrinsic(
    "{r}.n = sitofp i64 {0} to double\n{r}.d = sitofp i64 {1} to double\n"
    "{r}.f = fdiv double {r}.n, {r}.d\n{r} = bitcast double {r}.f to i64"
)


@inline
def _number(source: int, form: int, block: int) -> int:
    if form == v.REAL:
        return I64[source]
    if form == v.PIXELS:
        return _ratio(I32[source], block)
    return _as_real(U8[source] if form == v.FLAG else I32[source])


@native
def scatter(records: int, size: int, pairs: int, count: int, places: int, routes: int, block: int) -> None:
    """`places` has each pair's row in the columns. `routes` has where each kind's start, and one more."""
    for index in range(count):
        pair, place = pairs + index * tape.PAIR.size, 8 * I64[places + 8 * index]
        either = records + size * max(tape.BEFORE[pair], tape.AFTER[pair])
        own, slot = routes + 8 * r.KIND[either], tape.SLOT[either]
        for route in range(I64[own], I64[own + 8], ROUTE.size):
            if slot < SLOTS[route]:
                source = records + size * I64[pair + 8 * SLICE[route]] + OFFSET[route]
                I64[TARGET[route] + slot * SLOT_STEP[route] + place] = _number(source, FORM[route], block)
