"""Quicker forms of `index.gather`, for when the box and the sprites are all one cell in size."""

from counterplay.native.lowlevel import U32, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.index import MOST_TO_SORT, add_hits, gather
from counterplay.native.runtime.memory import at


@inline
def is_within(sprite: int, x: int, y: int, reach: int) -> int:
    across, down = r.X[sprite] - x, r.Y[sprite] - y
    return max(max(across, -across), max(down, -down)) <= reach


@inline
def _scan(world: int, pool: int, x: int, y: int, end: int) -> int:
    offset, reach = r.HEAD[pool], r.BLOCK[world] - 1
    while offset:
        U32[end] = offset
        end += 4 * is_within(at(world, offset), x, y, reach)
        offset = r.NEXT[at(world, offset)]
    return end


@native
def gather_loose(world: int, pool: int, x: int, y: int, start: int) -> int:
    if r.GRID[pool]:
        return gather(world, pool, x, y, r.BLOCK[world], r.BLOCK[world], start)
    return _scan(world, pool, x, y, start)


@native
def gather_tiles(world: int, pool: int, x: int, y: int, end: int) -> int:
    """Where each sprite fills a cell of its own, the hits are whatever is under the box's corners."""
    far_x, far_y = x + r.BLOCK[world] - 1, y + r.BLOCK[world] - 1
    outside = x | y | (r.SCREEN_WIDTH[world] - 1 - far_x) | (r.SCREEN_HEIGHT[world] - 1 - far_y)
    if (outside | (r.LAST_TILE[pool] - 1)) < 0:
        return gather_loose(world, pool, x, y, end)
    scale = r.PER_PIXEL[world]
    left, top = (x * scale) >> 32, (y * scale) >> 32
    across, down = ((far_x * scale) >> 32) - left, ((far_y * scale) >> 32) - top
    upper = r.GRID[pool] + 4 * (top * r.COLUMNS[world] + left)
    lower = upper + 4 * down * r.COLUMNS[world]
    first, second = U32[at(world, upper)], U32[at(world, upper + 4 * across)]
    third, fourth = U32[at(world, lower)], U32[at(world, lower + 4 * across)]
    if first | second | third | fourth:
        U32[end] = first
        end += 4 * (first != 0)
        U32[end] = second
        end += 4 * (across & (second != 0))
        U32[end] = third
        end += 4 * (down & (third != 0))
        U32[end] = fourth
        end += 4 * (across & down & (fourth != 0))
    return end


@native
def touched(world: int, pool: int, home: int, others: int, start: int, end: int, ground_mask: int) -> int:
    """As `index.gather_touched`. Given the pool's bits, it trusts the others' occupancies."""
    offset = r.HEAD[others]
    while offset and end:
        other = at(home, offset)
        offset = r.NEXT[other]
        if r.OCCUPANCY[other] & ground_mask or not ground_mask:
            found = gather_tiles(world, pool, r.X[other], r.Y[other], end)
            if found != end:
                end = add_hits(world, start, end, found) if found - start <= MOST_TO_SORT else 0
    return end
