"""Writing the rows of `ir.journal`."""

from counterplay.ir.journal import FIRING, ROW
from counterplay.native.lowlevel import I64, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import has_room, push


@native
def note(
    context: int, world: int, sort: int, subject: int, first: int, second: int, third: int, last: int
) -> None:
    journal = context + r.JOURNAL.offset
    if has_room(world, journal, ROW):
        push(journal, sort)
        push(journal, r.TIME[world])
        push(journal, subject)
        push(journal, first)
        push(journal, second)
        push(journal, third)
        push(journal, last)


@native
def note_firing(context: int, world: int, line: int, first: int, second: int) -> None:
    """The sprites are given by their addresses, or as 0."""
    if r.JOURNALING[context] & FIRING:
        first_lineage, first_id = r.LINEAGE[first] if first else 0, r.ID[first] if first else -1
        lineage, second_id = r.LINEAGE[second] if second else 0, r.ID[second] if second else -1
        note(context, world, FIRING, line, first_lineage, lineage, first_id, second_id)


@inline
def count_run(context: int, procedure: int) -> None:
    I64[r.RUNS[context] + 8 * procedure] += 1
