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
    """Stops an episode that would take hours, as when thousands of sprites share one cell."""
    r.WORK[world] += sprites
    if r.WORK[world] <= r.MAX_WORK:
        return True
    r.FAULT[world] = r.FAULT[world] or r.TOO_MUCH_WORK
    return False


@inline
def pool_of(world: int, kind: int) -> int:
    return world + r.POOLS + kind * r.POOL_SIZE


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
    r.CAPACITY[block + r.PREAMBLE], r.IN_SLAB[block + r.PREAMBLE] = capacity, False
    if world:
        copy(block + r.PREAMBLE, world, r.USED[world])
        _free_world(world)
    return block + r.PREAMBLE


@native
def copy_world(slot: int, source: int) -> int:
    """Make the world whose address is in `slot` a copy of `source`. False if memory is out."""
    world, size = I64[slot], r.USED[source]
    if not world or r.CAPACITY[world] < size:
        world = resized(world, size + _SLACK)
        if not world:
            return False
        I64[slot] = world
    if world != source:
        copy(world, source, size)
    return True


@native
def free_worlds(table: int, count: int) -> None:
    for slot in range(table, table + 8 * count, 8):
        if I64[slot]:
            _free_world(I64[slot])


@native
def move_to_slab(slot: int, block: int, size: int, source: int) -> None:
    """Fill an empty slot with a copy of `source`, in a block that the caller owns."""
    world = I64[slot] = block + r.PREAMBLE
    r.CAPACITY[world], r.IN_SLAB[world] = size - r.PREAMBLE, True
    copy(world, source, r.USED[source])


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
