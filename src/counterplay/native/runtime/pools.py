"""Sprites join their kind's list at birth, and leave it in a sweep."""

from counterplay.ir import noise
from counterplay.ir.journal import BIRTH
from counterplay.native.lowlevel import I64, U32, copy, inline, native
from counterplay.native.runtime import journal
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.edits import hold_newborn
from counterplay.native.runtime.index import admit, unfile
from counterplay.native.runtime.memory import at, made_whole, pool_of, resized


@native
def _sprites_in(context: int, world: int) -> int:
    """The records in use, less the waiting timers."""
    total = 0
    for kind in range(r.KINDS[context]):
        total += r.COUNT[pool_of(world, kind)]
    return total


@inline
def _free_list(world: int, pool: int) -> int:
    return world + (r.FREE_TRACKED.offset if r.IS_TRACKED[pool] else r.FREE.offset)


@native
def _grown(context: int, world: int, stride: int) -> int:
    """The world with one more record, whose offset is left in NEWEST; or else with a fault."""
    is_in_reserve = r.OWN_END[world] + stride <= r.SCENERY_FROM[context]
    offset = r.OWN_END[world] if is_in_reserve else r.USED[world]
    if offset + stride > r.MAX_WORLD_BYTES:
        r.FAULT[world] = r.FAULT[world] or r.TOO_LARGE
        return world
    larger = world
    if offset + stride > r.CAPACITY[world]:
        larger = resized(world, offset + stride + (offset >> 3))
    if not larger:
        r.FAULT[world] = r.OUT_OF_MEMORY
        return world
    if is_in_reserve:
        r.OWN_END[larger] = offset + stride
    else:
        r.USED[made_whole(larger)] = offset + stride
    r.NEWEST[context] = offset
    return larger


@native
def birth(context: int, world: int, kind: int, parent: int, tag: int) -> int:
    """Add a sprite, whose offset is left in NEWEST. Gives the world, which moves if it has to grow."""
    stride = r.STRIDE[context]
    r.NEWEST[context] = r.SPARE[world]
    if r.SPRITES[world] >= r.MAX_SPRITES and _sprites_in(context, world) >= r.MAX_SPRITES:
        r.FAULT[world] = r.FAULT[world] or r.TOO_MANY_SPRITES
        return world
    free = _free_list(world, pool_of(world, kind))
    offset, length = U32[free], r.EXTENT[context]
    if offset:
        U32[free] = r.NEXT[at(world, offset)]
    else:
        # Fresh memory is written whole, padding too, so that equal worlds have equal bytes.
        world, length = _grown(context, world, stride), stride
        offset = r.NEWEST[context]
        if offset == r.SPARE[world]:
            return world
    r.NEWEST[context] = offset
    sprite, pool = at(world, offset), pool_of(world, kind)
    copy(sprite, r.NEWBORNS[context] + kind * stride, length)
    r.PREVIOUS[sprite] = r.TAIL[pool]
    if r.TAIL[pool]:
        r.NEXT[at(world, r.TAIL[pool])] = offset
    else:
        r.HEAD[pool] = offset
    r.TAIL[pool] = offset
    r.COUNT[pool] += 1
    r.SPRITES[world] += 1
    salt = I64[r.KIND_KEYS[context] + 8 * kind] + r.TIME[world] * noise.PER_TICK + tag * noise.PER_OPTION
    r.LINEAGE[sprite] = parent if tag < 0 else mix(parent + salt)
    if r.JOURNALING[context] & BIRTH:
        journal.note(context, world, BIRTH, kind, r.LINEAGE[sprite], parent, tag, 0)
    return world


@native
def welcome(context: int, world: int, offset: int) -> None:
    """Finish a birth, once the sprite's fields are written."""
    if offset != r.SPARE[world]:
        admit(world, at(world, offset))
        if r.HOLDING[world] and hold_newborn(context, world, at(world, offset)):
            doom(world, offset)


@native
def doom(world: int, offset: int) -> None:
    sprite = at(world, offset)
    if not r.IS_DOOMED[sprite]:
        r.IS_DOOMED[sprite], r.NEXT_DOOMED[sprite] = True, r.DOOMED[world]
        r.DOOMED[world] = offset


@inline
def sweep(world: int) -> None:
    if r.DOOMED[world]:
        drop_doomed(world)


@native
def drop_doomed(world: int) -> None:
    while r.DOOMED[world]:
        offset = r.DOOMED[world]
        sprite = at(world, offset)
        r.DOOMED[world] = r.NEXT_DOOMED[sprite]
        pool, previous, following = pool_of(world, r.KIND[sprite]), r.PREVIOUS[sprite], r.NEXT[sprite]
        if previous:
            r.NEXT[at(world, previous)] = following
        else:
            r.HEAD[pool] = following
        if following:
            r.PREVIOUS[at(world, following)] = previous
        else:
            r.TAIL[pool] = previous
        if r.CELL[sprite]:
            unfile(world, pool, sprite)
        r.COUNT[pool] -= 1
        if not r.COUNT[pool]:
            r.POOL_OCCUPANCY[pool] = 0
        r.SPRITES[world] -= 1
        free = _free_list(world, pool)
        r.NEXT[sprite], U32[free] = U32[free], offset
