"""A tape holds moments of play as columns can be read from them: headers, living sprites, and firings.

A sprite keeps its *slot* from one moment to the next. A newcomer takes the lowest slot that was free,
after those of the level's own sprites.
"""

from counterplay.ir import journal
from counterplay.native.lowlevel import I64, U8, Struct, copy, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at, has_room, pool_of, push, scenery_of
from counterplay.native.runtime.play import play

TAPE = Struct()
MOMENTS, SPRITES, PAIRS, FIRINGS, BIRTHS, SCRATCH = (TAPE.add(count=r.BUFFER.size // 8) for _ in range(6))
"""Buffers. SPRITES has whole records, of which the first is all zeros. BIRTHS has rows of the journal."""
KINDS, KINDS_END, MOMENT_SIZE, FIRED_SIZE, HEADER_SIZE = (TAPE.add() for _ in range(5))

KIND = Struct()
INDEX, LIFE, HOMES = (KIND.add() for _ in range(3))
"""LIFE is the offset of the flag of a living sprite, and HOMES counts the level's own."""

MOMENT = Struct()
EARLIER, SPRITES_FROM, SPRITES_TO, PAIRS_FROM, PAIRS_TO, FIRINGS_FROM, FIRINGS_TO = (
    MOMENT.add() for _ in range(7)
)
"""The bits of the rules that fired follow these, and then the world's header."""

PAIR = Struct()
BEFORE, AFTER = PAIR.add(), PAIR.add()
"""A sprite's records in the earlier moment and in this one."""
FIRING_WORDS = 3
"""A line, and the lineages of two sprites."""
SLOT = r.NEXT
"""A record on a tape is in no list."""

_FEW = 16
_MOST_WORDS = 2**20
"""Of sprites, after which play returns to Python."""


@inline
def _count(buffer: int, size: int) -> int:
    return 8 * r.LENGTH[buffer] // size


@inline
def _end(buffer: int) -> int:
    return r.DATA[buffer] + 8 * r.LENGTH[buffer]


@native
def append(world: int, buffer: int, source: int, size: int) -> int:
    """False, with a fault in the world, if memory is out."""
    if not has_room(world, buffer, size >> 3):
        return False
    copy(_end(buffer), source, size)
    r.LENGTH[buffer] += size >> 3
    return True


@inline
def _find(records: int, size: int, first: int, end: int, guess: int, lineage: int) -> int:
    """The index of the record with a lineage among those from `first` to `end`, or 0."""
    for index in range(guess, guess + end - first):
        place = index if index < end else index - end + first
        if r.LINEAGE[records + place * size] == lineage:
            return place
    return 0


@inline
def _take_slot(taken: int, slot: int) -> int:
    while U8[taken + slot]:
        slot += 1
    U8[taken + slot] = True
    return slot


@native
def _seat_newcomers(tape: int, context: int, world: int, kind: int, first: int, end: int, pairs: int) -> None:
    """`first` to `end` are the kind's earlier records. The pairs from `pairs` on are those of newcomers.

    One that dies in the tick of its birth takes a slot too, so that its death moves no other.
    """
    records, size, rows = r.DATA[tape + SPRITES.offset], r.EXTENT[context], context + r.JOURNAL.offset
    scratch, pairs_end, slot = tape + SCRATCH.offset, _end(tape + PAIRS.offset), HOMES[kind]
    slots = slot + end - first + r.LENGTH[rows] // journal.ROW + (pairs_end - pairs) // PAIR.size
    if not has_room(world, scratch, slots // 8 + 1):
        return
    fill(r.DATA[scratch], 0, slots + 1)
    for index in range(first, end):
        U8[r.DATA[scratch] + min(SLOT[records + index * size], slots)] = True
    for pair in range(pairs, pairs_end, PAIR.size):
        SLOT[records + AFTER[pair] * size] = 0
    born_from, born_to = AFTER[pairs], AFTER[pairs_end - PAIR.size] + 1
    guess = born_from
    for row in range(r.DATA[rows], _end(rows), 8 * journal.ROW):
        if I64[row] == journal.BIRTH and I64[row + 16] == INDEX[kind]:
            lineage = I64[row + 24]
            if r.INTERVENED[world] and _find(records, size, first, end, first, lineage):
                continue  # A cell that is held has its sprite placed anew.
            slot = _take_slot(r.DATA[scratch], slot)
            born = _find(records, size, born_from, born_to, guess, lineage)
            if born:
                SLOT[records + born * size], guess = slot + 1, born + 1
    for pair in range(pairs, pairs_end, PAIR.size):
        record = records + AFTER[pair] * size
        if not SLOT[record]:
            slot = _take_slot(r.DATA[scratch], slot)
            SLOT[record] = slot + 1
        SLOT[record] -= 1


@inline
def _add_pair(tape: int, before: int, after: int) -> None:
    push(tape + PAIRS.offset, before)
    push(tape + PAIRS.offset, after)


@native
def _capture_kind(tape: int, context: int, world: int, kind: int, first: int, end: int) -> None:
    """`first` to `end` are the kind's records in the earlier moment."""
    sprites, pairs, size = tape + SPRITES.offset, tape + PAIRS.offset, r.EXTENT[context]
    source = world if U8[r.CHANGING_KINDS[context] + INDEX[kind]] else scenery_of(context, world)
    offset, count = r.HEAD[pool_of(source, INDEX[kind])], r.COUNT[pool_of(source, INDEX[kind])]
    if not (
        has_room(world, sprites, count * size >> 3) and has_room(world, pairs, 2 * (end - first + count))
    ):
        return
    records, own_pairs, index, guess = r.DATA[sprites], _end(pairs), _count(sprites, size), first
    for earlier in range(first, end):
        _add_pair(tape, earlier, 0)
    # Sprites come oldest first, so after one newborn there are only newborns, unless something has revived.
    newcomers, may_revive = _end(pairs), r.INTERVENED[world] or end - first <= _FEW
    while offset:
        sprite = at(source, offset)
        offset = r.NEXT[sprite]
        if U8[sprite + LIFE[kind]]:
            copy(records + index * size, sprite, size)
            may_be_known = may_revive or _end(pairs) == newcomers
            earlier = _find(records, size, first, end, guess, r.LINEAGE[sprite]) if may_be_known else 0
            if earlier:
                SLOT[records + index * size], guess = SLOT[records + earlier * size], earlier + 1
                AFTER[own_pairs + (earlier - first) * PAIR.size] = index
            else:
                _add_pair(tape, 0, index)
            index += 1
    r.LENGTH[sprites] = index * size >> 3
    if _end(pairs) != newcomers:
        _seat_newcomers(tape, context, world, kind, first, end, newcomers)


@inline
def _take_journal(tape: int, context: int, world: int) -> None:
    rows = context + r.JOURNAL.offset
    for row in range(r.DATA[rows], _end(rows), 8 * journal.ROW):
        if I64[row] == journal.FIRING:
            append(world, tape + FIRINGS.offset, row + 16, 8 * FIRING_WORDS)
        else:
            append(world, tape + BIRTHS.offset, row, 8 * journal.ROW)
    r.LENGTH[rows] = 0


@native
def capture(tape: int, context: int, world: int, earlier: int) -> int:
    """Add a moment, and give its number. If memory is out, the world gets a fault."""
    moments, sprites, size = tape + MOMENTS.offset, tape + SPRITES.offset, r.EXTENT[context]
    if not has_room(world, moments, MOMENT_SIZE[tape] >> 3):
        return 0
    moment, previous = _end(moments), r.DATA[moments] + earlier * MOMENT_SIZE[tape]
    EARLIER[moment], SPRITES_FROM[moment] = earlier, _count(sprites, size)
    PAIRS_FROM[moment] = _count(tape + PAIRS.offset, PAIR.size)
    FIRINGS_FROM[moment] = _count(tape + FIRINGS.offset, 8 * FIRING_WORDS)
    end = SPRITES_FROM[previous]
    for kind in range(KINDS[tape], KINDS_END[tape], KIND.size):
        first = end
        while end < SPRITES_TO[previous] and r.KIND[r.DATA[sprites] + end * size] == INDEX[kind]:
            end += 1
        _capture_kind(tape, context, world, kind, first, end)
    _take_journal(tape, context, world)
    SPRITES_TO[moment], PAIRS_TO[moment] = _count(sprites, size), _count(tape + PAIRS.offset, PAIR.size)
    FIRINGS_TO[moment] = _count(tape + FIRINGS.offset, 8 * FIRING_WORDS)
    copy(moment + MOMENT.size, r.FIRED[context], FIRED_SIZE[tape])
    copy(moment + MOMENT.size + FIRED_SIZE[tape], world, HEADER_SIZE[tape])
    r.LENGTH[moments] += MOMENT_SIZE[tape] >> 3
    return _count(moments, MOMENT_SIZE[tape]) - 1


@native
def record(tape: int, context: int, slot: int, earlier: int, script: int, ticks: int, may_pause: int) -> int:
    """Play and capture up to so many ticks of a script, which receives the actions after any intervention.

    Gives how many. A tick that faults is left out.
    """
    start = r.LENGTH[tape + SPRITES.offset]
    for tick in range(ticks):
        fill(r.FIRED[context], 0, FIRED_SIZE[tape])
        codes = script + tick * r.PLAYERS[context]
        if not play(context, slot, codes, 1, codes) or r.FAULT[I64[slot]]:
            return tick
        earlier = capture(tape, context, I64[slot], earlier)
        if r.FAULT[I64[slot]]:
            return tick
        if may_pause and r.LENGTH[tape + SPRITES.offset] - start > _MOST_WORDS:
            return tick + 1
    return ticks
