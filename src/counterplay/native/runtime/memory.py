"""Blocks of memory for worlds, and buffers that grow."""

from counterplay.native.lowlevel import I64, allocate, copy, inline, is_checked, native, release
from counterplay.native.runtime import records as r

_SLACK = 1024


@inline
def at(world: int, offset: int) -> int:
    """The address of a sprite or a cell."""
    if is_checked() and not r.POOLS <= offset <= r.USED[world] - 4:
        r.FAULT[world] = r.OUT_OF_BOUNDS
        return world + r.SPARE[world]
    return world + offset


@inline
def may_visit(world: int, sprites: int) -> int:
    """Stops an episode that would take hours, as when thousands of sprites share one cell.

    Ctrl-C waits for the end of a tick. So a tick has its own limit, and is cut short past any of ours.
    """
    if r.FAULT[world] < 0:
        return False
    if r.WORK_TICK[world] != r.TIME[world] & 0xFFFF:
        r.WORK_TICK[world], r.EARLIER_WORK[world] = r.TIME[world], r.WORK[world] >> 16
    work = r.WORK[world] + sprites
    if work <= min(r.MAX_WORK, (r.EARLIER_WORK[world] << 16) + r.MAX_WORK_IN_A_TICK):
        r.WORK[world] = work
        return True
    r.FAULT[world] = r.FAULT[world] or r.TOO_MUCH_WORK
    return False


@inline
def pool_of(world: int, kind: int) -> int:
    return world + r.POOLS + kind * r.POOL_SIZE


@inline
def is_scenery(context: int, pool: int) -> int:
    """Whether the pool's sprites lie in the scenery of a world that is not EDITED."""
    return r.SCENERY_FROM[context] <= r.HEAD[pool] < r.SCENERY_TO[context]


@inline
def scenery_of(context: int, world: int) -> int:
    """The world from which to read this one's scenery."""
    return world if r.EDITED[world] else r.TEMPLATE[context]


@inline
def _free_world(world: int) -> None:
    if not r.IN_SLAB[world]:
        release(world - r.PREAMBLE)


@native
def resized(world: int, capacity: int) -> int:
    """A larger block with the contents of `world`, which is freed; 0, and no change, if memory is out."""
    block = allocate(r.PREAMBLE + capacity)
    if not block:
        return 0
    moved = block + r.PREAMBLE
    r.CAPACITY[moved], r.IN_SLAB[moved], r.SHARED_FROM[moved] = capacity, False, 0
    if world:
        r.SHARED_FROM[moved] = r.SHARED_FROM[world]
        copy(moved, world, r.OWN_END[world] if r.SHARED_FROM[world] else r.USED[world])
        _free_world(world)
    return moved


@native
def made_whole(world: int) -> int:
    """The world with a copy of the scenery. It may have moved; 0, and no change, if memory is out."""
    template, own, size = r.SHARED_FROM[world], r.OWN_END[world], r.USED[world]
    if template and r.CAPACITY[world] < size:
        world = resized(world, size + _SLACK)
    if template and world:
        copy(world + own, template + own, size - own)
        r.SHARED_FROM[world] = 0
    return world


@inline
def _with_room(slot: int, size: int) -> int:
    """The world in a slot, with room for so many bytes; 0 if memory is out."""
    world = I64[slot]
    if not world or r.CAPACITY[world] < size:
        world = resized(world, size + _SLACK)
        I64[slot] = world if world else I64[slot]
    return world


@native
def copy_whole(slot: int, source: int) -> int:
    """Make the world whose address is in `slot` a copy of a whole one. False if memory is out."""
    world = _with_room(slot, r.USED[source])
    if world:
        copy(world, source, r.USED[source])
        r.SHARED_FROM[world] = 0
    return world != 0


@inline
def can_share(context: int, world: int) -> int:
    """Whether a world differs from the template in its own part alone."""
    return not r.EDITED[world] and r.USED[world] == r.SCENERY_TO[context]


@native
def copy_world(context: int, slot: int, source: int) -> int:
    """As `copy_whole`, for any world of the context's level. The copy shares the scenery if it can."""
    if not can_share(context, source):
        return copy_whole(slot, source)
    world, template, end = _with_room(slot, r.OWN_END[source]), r.TEMPLATE[context], r.OWN_END[source]
    if not world:
        return False
    start = 0
    if r.SHARED_FROM[world] == template and not r.WOKEN[source] | r.WOKEN[world]:
        copy(world, source, r.DORMANT_FROM[context])
        start = r.DORMANT_TO[context]
    copy(world + start, source + start, end - start)
    r.SHARED_FROM[world] = template
    return True


@native
def free_worlds(table: int, count: int) -> None:
    for slot in range(table, table + 8 * count, 8):
        if I64[slot]:
            _free_world(I64[slot])


@native
def divide_slab(table: int, count: int, slab: int, size: int) -> None:
    """Give each slot of a new table so many bytes of a block that the caller owns."""
    for index in range(count):
        world = I64[table + 8 * index] = slab + index * size + r.PREAMBLE
        r.CAPACITY[world], r.IN_SLAB[world], r.SHARED_FROM[world] = size - r.PREAMBLE, True, 0
        r.USED[world] = 0


@native
def free_blocks(table: int, count: int) -> None:
    for slot in range(table, table + 8 * count, 8):
        release(I64[slot])


@inline
def has_room(world: int, buffer: int, words: int) -> int:
    return r.LENGTH[buffer] + words <= r.ROOM[buffer] or _grow(world, buffer, words)


@native
def _grow(world: int, buffer: int, words: int) -> int:
    room = 2 * (r.LENGTH[buffer] + words) + 64
    data = allocate(8 * room)
    if not data:
        r.FAULT[world] = r.OUT_OF_MEMORY
        return False
    copy(data, r.DATA[buffer], 8 * r.LENGTH[buffer])
    release(r.DATA[buffer])
    r.DATA[buffer], r.ROOM[buffer] = data, room
    return True


@inline
def push(buffer: int, word: int) -> None:
    """Ask `has_room` first."""
    I64[r.DATA[buffer] + 8 * r.LENGTH[buffer]] = word
    r.LENGTH[buffer] += 1
