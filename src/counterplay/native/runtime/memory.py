"""Blocks of memory for worlds, and buffers that grow."""

from counterplay.native.lowlevel import I64, allocate, copy, inline, is_checked, native, release
from counterplay.native.runtime import records as r


@inline
def at(world: int, offset: int) -> int:
    """The address of a sprite or a cell."""
    if is_checked() and not r.POOLS <= offset <= r.USED[world] - 4:
        r.FAULT[world] = r.OUT_OF_BOUNDS
        return world + r.SPARE[world]
    return world + offset


@inline
def pool_of(world: int, kind: int) -> int:
    return world + r.POOLS + kind * r.POOL_SIZE


@native
def resized(world: int, capacity: int) -> int:
    """A larger block with the contents of `world`, which is freed; 0, and no change, if memory is out."""
    block = allocate(r.PREAMBLE + capacity)
    if not block:
        return 0
    r.CAPACITY[block + r.PREAMBLE] = capacity
    if world:
        copy(block + r.PREAMBLE, world, r.USED[world])
        release(world - r.PREAMBLE)
    return block + r.PREAMBLE


@native
def copy_world(slot: int, source: int) -> int:
    """Make the world whose address is in `slot` a copy of `source`. False if memory is out."""
    world, size = I64[slot], r.USED[source]
    if not world or r.CAPACITY[world] < size:
        world = resized(world, size + (size >> 3))
        if not world:
            return False
        I64[slot] = world
    if world != source:
        copy(world, source, size)
    return True


@native
def free_blocks(table: int, count: int, preamble: int) -> None:
    for slot in range(table, table + 8 * count, 8):
        if I64[slot]:
            release(I64[slot] - preamble)
            I64[slot] = 0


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
