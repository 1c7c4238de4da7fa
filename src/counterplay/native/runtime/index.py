"""Finding the sprites that overlap a box.

A large pool files each sprite under the cell of its top-left corner, and sprites off the screen under
the nearest cell. A small pool is simply gone through.
"""

from counterplay.native.lowlevel import U32, fill, inline, is_checked, native
from counterplay.native.runtime import ground
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at, may_visit, pool_of

MOST_TO_SORT = 4 * 48
"""In bytes of hits. Beyond this, going through the pool in order is cheaper than sorting."""


@inline
def _band(world: int, pixel: int, bands: int) -> int:
    return min((max(pixel, 0) * r.PER_PIXEL[world]) >> 32, bands - 1)


@inline
def unfile(world: int, pool: int, sprite: int) -> None:
    following = r.NEXT_IN_CELL[sprite]
    U32[at(world, r.LINK_IN_CELL[sprite])] = following
    if following:
        r.LINK_IN_CELL[at(world, following)] = r.LINK_IN_CELL[sprite]
    if r.GROUND_BIT[pool] and not U32[at(world, r.CELL[sprite])]:
        ground.uncover(world, r.GROUND_BIT[pool], (r.CELL[sprite] - r.GRID[pool]) >> 2)


@inline
def _link(world: int, pool: int, sprite: int, cell: int) -> None:
    if cell != r.CELL[sprite]:
        if r.CELL[sprite]:
            unfile(world, pool, sprite)
        following = U32[at(world, cell)]
        r.CELL[sprite], r.LINK_IN_CELL[sprite], r.NEXT_IN_CELL[sprite] = cell, cell, following
        U32[at(world, cell)] = sprite - world
        if following:
            r.LINK_IN_CELL[at(world, following)] = sprite - world + r.NEXT_IN_CELL.offset


@inline
def _refile_square(world: int, pool: int, sprite: int) -> None:
    """A tracked sprite is one cell in size, and no fixture."""
    x, y, columns, block = r.X[sprite], r.Y[sprite], r.COLUMNS[world], r.BLOCK[world]
    column, row = _band(world, x, columns), _band(world, y, r.ROWS[world])
    if (x - column * block) | (y - row * block):
        # The cells at the edges reach outwards without end.
        r.SPAN_X[pool] |= (x > column * block) & (column < columns - 1)
        r.SPAN_Y[pool] |= (y > row * block) & (row < r.ROWS[world] - 1)
    _link(world, pool, sprite, r.GRID[pool] + 4 * (row * columns + column))


@native
def _refile_box(world: int, pool: int, sprite: int) -> None:
    columns, rows = r.COLUMNS[world], r.ROWS[world]
    column, row = _band(world, r.X[sprite], columns), _band(world, r.Y[sprite], rows)
    right = _band(world, r.X[sprite] + r.WIDTH[sprite] - 1, columns)
    bottom = _band(world, r.Y[sprite] + r.HEIGHT[sprite] - 1, rows)
    r.SPAN_X[pool], r.SPAN_Y[pool] = max(r.SPAN_X[pool], right - column), max(r.SPAN_Y[pool], bottom - row)
    cell, block = r.GRID[pool] + 4 * (row * columns + column), r.BLOCK[world]
    misfit = (r.X[sprite] - column * block) | (r.Y[sprite] - row * block)
    misfit |= (r.WIDTH[sprite] - block) | (r.HEIGHT[sprite] - block)
    is_tile = not misfit and 0 <= r.LAST_TILE[pool] < cell and not r.CELL[sprite]
    r.LAST_TILE[pool] = cell if is_tile else r.NOT_TILED
    _link(world, pool, sprite, cell)
    if r.GROUND_BIT[pool]:
        bits = r.GROUND_BIT[pool] | (ground.UNSURE if misfit else 0)
        ground.cover(world, bits, column, row, max(right, column), max(bottom, row))


@inline
def _refile(world: int, pool: int, sprite: int) -> None:
    if r.IS_TRACKED[pool] and r.LAST_TILE[pool] == r.NOT_TILED:
        _refile_square(world, pool, sprite)
    else:
        _refile_box(world, pool, sprite)


@native
def refile(world: int, pool: int, sprite: int) -> None:
    """File a sprite anew after it has moved or been resized, unless it is not filed at all."""
    if r.CELL[sprite]:
        _refile(world, pool, sprite)


@native
def refile_all(world: int, pool: int) -> None:
    offset = r.HEAD[pool]
    while offset:
        _refile(world, pool, at(world, offset))
        offset = r.NEXT[at(world, offset)]


@native
def admit(world: int, sprite: int) -> None:
    """Index a newborn, and its whole pool if that has just become worth it."""
    pool = pool_of(world, r.KIND[sprite])
    if r.GRID[pool]:
        _refile(world, pool, sprite)
    elif r.GRID_SPACE[pool] and r.COUNT[pool] >= r.INDEX_FROM[pool]:
        r.GRID[pool], r.WOKEN[world] = r.GRID_SPACE[pool], True
        fill(at(world, r.GRID[pool]), 0, 4 * r.COLUMNS[world] * r.ROWS[world])
        refile_all(world, pool)


@inline
def may_touch_its_kind(pool: int, sprite: int) -> int:
    """Filed sprites that each lie within one cell can only touch by sharing it."""
    shares_its_cell = r.NEXT_IN_CELL[sprite] | (r.LINK_IN_CELL[sprite] ^ r.CELL[sprite])
    return not r.GRID[pool] or r.SPAN_X[pool] | r.SPAN_Y[pool] | shares_its_cell


@inline
def _overlaps(sprite: int, x: int, y: int, width: int, height: int) -> int:
    across = (r.X[sprite] < x + width) & (x < r.X[sprite] + r.WIDTH[sprite])
    down = (r.Y[sprite] < y + height) & (y < r.Y[sprite] + r.HEIGHT[sprite])
    return across & down and min(min(width, height), min(r.WIDTH[sprite], r.HEIGHT[sprite])) > 0


@inline
def _insert(world: int, start: int, end: int, offset: int) -> None:
    """Put a sprite among the hits from `start` to `end`, keeping them in order of creation."""
    while end > start and r.ID[at(world, U32[end - 4])] > r.ID[at(world, offset)]:
        U32[end] = U32[end - 4]
        end -= 4
    U32[end] = offset


@inline
def _scan(world: int, pool: int, x: int, y: int, width: int, height: int, start: int) -> int:
    """As `gather`, without the index."""
    end, offset = start, r.HEAD[pool]
    while offset:
        if _overlaps(at(world, offset), x, y, width, height):
            U32[end] = offset
            end += 4
        offset = r.NEXT[at(world, offset)]
    if is_checked() and end - start > 4 * r.COUNT[pool]:
        r.FAULT[world] = r.OUT_OF_BOUNDS
    return end


@native
def _scan_crowd(world: int, pool: int, x: int, y: int, width: int, height: int, start: int) -> int:
    """The template, which has no seed, is shared by all worlds and keeps no count of their work."""
    is_allowed = not r.SEED_KEY[world] or may_visit(world, r.COUNT[pool])
    return _scan(world, pool, x, y, width, height, start) if is_allowed else start


@native
def gather(world: int, pool: int, x: int, y: int, width: int, height: int, start: int) -> int:
    """Write the offsets of the pool's sprites that overlap a box, oldest first; return where they end."""
    if not r.GRID[pool]:
        return _scan(world, pool, x, y, width, height, start)
    columns, rows = r.COLUMNS[world], r.ROWS[world]
    left, right = max(_band(world, x, columns) - r.SPAN_X[pool], 0), _band(world, x + width - 1, columns)
    top, bottom = max(_band(world, y, rows) - r.SPAN_Y[pool], 0), _band(world, y + height - 1, rows)
    end = start
    for row in range(r.GRID[pool] + 4 * top * columns, r.GRID[pool] + 4 * bottom * columns + 1, 4 * columns):
        for cell in range(row + 4 * left, row + 4 * right + 1, 4):
            offset = U32[at(world, cell)]
            while offset:
                if _overlaps(at(world, offset), x, y, width, height):
                    if end - start >= MOST_TO_SORT:
                        return _scan_crowd(world, pool, x, y, width, height, start)
                    _insert(world, start, end, offset)
                    end += 4
                offset = r.NEXT_IN_CELL[at(world, offset)]
    return end


@native
def gather_touched(world: int, pool: int, home: int, others: int, start: int, end: int) -> int:
    """Add to the hits from `start` to `end` those of `pool` that touch one of `others`, once each.

    `others` is a pool of the world `home`. Gives the hits' new end; or 0, here and from then on, if there are
    too many to be worth it.
    """
    offset = r.HEAD[others]
    while offset and end:
        other = at(home, offset)
        found = gather(world, pool, r.X[other], r.Y[other], r.WIDTH[other], r.HEIGHT[other], end)
        if found != end:
            end = add_hits(world, start, end, found) if found - start <= MOST_TO_SORT else 0
        offset = r.NEXT[other]
    return end


@native
def add_hits(world: int, start: int, end: int, found: int) -> int:
    """Merge the hits from `end` to `found` into those before them, and give the new end."""
    for hit in range(end, found, 4):
        known = start
        while known < end and U32[known] != U32[hit]:
            known += 4
        if known == end:
            _insert(world, start, end, U32[hit])
            end += 4
    return end
