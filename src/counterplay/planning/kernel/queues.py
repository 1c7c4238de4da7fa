"""What the guided searches share: heaps, counts of what has been met, and luck of their own."""

from counterplay.ir import noise
from counterplay.native.lowlevel import I64, U16, inline, native
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t

ITEM_MASK = 2**32 - 1
_RANK_LIMIT = 2**29


@inline
def queue(search: int, index: int) -> int:
    return t.QUEUES[search] + index * t.QUEUE.size


@native
def push(queue: int, rank: int, item: int) -> None:
    entry = ((min(max(rank, -_RANK_LIMIT), _RANK_LIMIT) + _RANK_LIMIT) << 32) | item
    heap, slot = t.ENTRIES[queue], t.LENGTH[queue]
    t.LENGTH[queue] = slot + 1
    while slot and I64[heap + 8 * ((slot - 1) >> 1)] > entry:
        I64[heap + 8 * slot] = I64[heap + 8 * ((slot - 1) >> 1)]
        slot = (slot - 1) >> 1
    I64[heap + 8 * slot] = entry


@native
def pop(queue: int) -> int:
    """The entry of least rank. Its low half is the item."""
    heap, length = t.ENTRIES[queue], t.LENGTH[queue] - 1
    t.LENGTH[queue] = length
    first, sinking, slot = I64[heap], I64[heap + 8 * length], 0
    while 2 * slot + 1 < length:
        child = 2 * slot + 1
        child += child + 1 < length and I64[heap + 8 * child + 8] < I64[heap + 8 * child]
        if sinking <= I64[heap + 8 * child]:
            break
        I64[heap + 8 * slot], slot = I64[heap + 8 * child], child
    I64[heap + 8 * slot] = sinking
    return first


@inline
def rank_of(popped: int) -> int:
    return (popped >> 32) - _RANK_LIMIT


@inline
def counter(search: int, sort: int, feature: int) -> int:
    """Where a feature's count is. Features may share a place, which only blurs the ranks."""
    return t.TALLIES[search] + 2 * (mix(feature + sort * noise.PER_OPTION) & t.TALLY_MASK[search])


@inline
def tally(search: int, sort: int, feature: int) -> int:
    """Count a feature, and give how often it was met before."""
    slot = counter(search, sort, feature)
    before = U16[slot]
    U16[slot] = min(before + 1, 65535)
    return before


@inline
def random(search: int) -> int:
    """32 bits."""
    t.LUCK[search] += noise.PER_TICK
    return mix(t.LUCK[search]) >> 32
