"""How far apart sprites are, round whatever is in the way. A distance is in quarters of a cell.

A *field* has the price of the cheapest path from some cells to every cell. Fields are cached by a hash of
all that they depend on.
"""

from counterplay.native.lowlevel import I32, I64, U8, U16, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t

FAR = 1 << 14
_BUCKETS = 64
"""More than any cell's price."""
_UNSEEN = 65535


@inline
def _quarters(world: int, pixels: int) -> int:
    return (4 * max(pixels, 0) * r.PER_PIXEL[world]) >> 32


@inline
def _cell(world: int, column: int, row: int) -> int:
    return min(row, r.ROWS[world] - 1) * r.COLUMNS[world] + min(column, r.COLUMNS[world] - 1)


@inline
def _cell_of(world: int, sprite: int) -> int:
    return _cell(world, (_quarters(world, r.X[sprite]) + 2) >> 2, (_quarters(world, r.Y[sprite]) + 2) >> 2)


@inline
def gap(world: int, first: int, second: int) -> int:
    """With nothing in the way."""
    across, down = r.X[first] - r.X[second], r.Y[first] - r.Y[second]
    return _quarters(world, max(across, -across) + max(down, -down))


@native
def _pool_hash(world: int, pool: int) -> int:
    total, offset = 0, r.HEAD[world + pool]
    while offset:
        spread = (_cell_of(world, world + offset) + 1) * 0x9E3779B97F4A7C15
        total += spread * (spread >> 29)
        offset = r.NEXT[world + offset]
    return mix(total + pool)


@native
def _terrain_hash(world: int, terrain: int) -> int:
    total = t.TERRAIN_NUMBER[terrain]
    for row in range(t.PRICES[terrain], t.PRICES_END[terrain], t.PRICE.size):
        total += _pool_hash(world, t.PRICED[row]) if t.CAN_CHANGE[row] else 0
    return mix(total)


@inline
def _reach(atlas: int, field: int, cell: int, before: int) -> int:
    """Prices lie on cells, so the first path that gets to a cell is the cheapest."""
    if U16[field + 2 * cell] != _UNSEEN:
        return 0
    price = min(before + U8[t.CELL_PRICES[atlas] + cell], _UNSEEN - 1) if before >= 0 else 0
    bucket = t.BUCKETS[atlas] + 4 * (price & (_BUCKETS - 1))
    U16[field + 2 * cell], I32[t.LINKS[atlas] + 4 * cell], I32[bucket] = price, I32[bucket], cell + 1
    return 1


@native
def _flood(search: int, world: int, terrain: int, field: int, pool: int, start: int) -> None:
    """Dial's algorithm, from the sprites of a pool or else from one cell."""
    atlas, columns = t.ATLAS[search], r.COLUMNS[world]
    cells = columns * r.ROWS[world]
    fill(t.CELL_PRICES[atlas], 1, cells)
    fill(field, 255, 2 * cells)
    for row in range(t.PRICES[terrain], t.PRICES_END[terrain], t.PRICE.size):
        offset = r.HEAD[world + t.PRICED[row]]
        while offset:
            place = t.CELL_PRICES[atlas] + _cell_of(world, world + offset)
            U8[place], offset = max(U8[place], 1 + t.AMOUNT[row]), r.NEXT[world + offset]
    waiting, price = 0 if pool else _reach(atlas, field, start, -1), 0
    offset = r.HEAD[world + pool] if pool else 0
    while offset:
        waiting += _reach(atlas, field, _cell_of(world, world + offset), -1)
        offset = r.NEXT[world + offset]
    while waiting:
        bucket = t.BUCKETS[atlas] + 4 * (price & (_BUCKETS - 1))
        while I32[bucket]:
            cell = I32[bucket] - 1
            I32[bucket], sides = I32[t.LINKS[atlas] + 4 * cell], U8[t.SIDES[atlas] + cell]
            waiting += (sides & 1 and _reach(atlas, field, cell - 1, price)) - 1
            waiting += sides & 2 and _reach(atlas, field, cell + 1, price)
            waiting += sides & 4 and _reach(atlas, field, cell - columns, price)
            waiting += sides & 8 and _reach(atlas, field, cell + columns, price)
        price += 1
    r.EFFORT[t.CONTEXT[search]] += cells


@inline
def _field(search: int, world: int, terrain: int, key: int, shelf: int, pool: int, start: int) -> int:
    """Fields on different shelves never displace each other."""
    atlas = t.ATLAS[search]
    slot = t.FIELDS[atlas] + (t.SHELVES * (key & t.FIELD_MASK[atlas]) + shelf) * t.FIELD_SIZE[atlas]
    if I64[slot] != key | 1:
        I64[slot] = key | 1
        _flood(search, world, terrain, slot + 8, pool, start)
    return slot + 8


@native
def _least(world: int, field: int, pool: int) -> int:
    least, offset = FAR, r.HEAD[world + pool]
    while offset:
        least = min(least, 4 * U16[field + 2 * _cell_of(world, world + offset)])
        offset = r.NEXT[world + offset]
    return least


@native
def from_hero(search: int, world: int, pool: int) -> int:
    """To the nearest sprite of a pool. Between cells, the avatar may set out from any that it covers."""
    terrain, least = t.TERRAIN[t.HERO_GROUP[search]], FAR
    t.HERO_TERRAIN[search] = t.HERO_TERRAIN[search] or _terrain_hash(world, terrain)
    x, y = _quarters(world, r.X[t.HERO[search]]), _quarters(world, r.Y[t.HERO[search]])
    for row in range(y >> 2, ((y + 3) >> 2) + 1):
        for column in range(x >> 2, ((x + 3) >> 2) + 1):
            cell, shelf = _cell(world, column, row), 2 * (row & 1) + (column & 1)
            field = _field(search, world, terrain, mix(t.HERO_TERRAIN[search] + cell), shelf, 0, cell)
            detour = max(x - 4 * column, 4 * column - x) + max(y - 4 * row, 4 * row - y)
            least = min(least, detour + _least(world, field, pool))
    return least


@native
def between(search: int, world: int, terrain: int, movers: int, targets: int, of_all: int) -> int:
    """From the nearest sprite of one pool to any of another; or the sum over all of the first."""
    key = mix(_terrain_hash(world, terrain) + _pool_hash(world, targets))
    field = _field(search, world, terrain, key, t.SHELVES - 1, targets, 0)
    total, offset = 0 if of_all else _least(world, field, movers), r.HEAD[world + movers] if of_all else 0
    while offset:
        total += 4 * U16[field + 2 * _cell_of(world, world + offset)]
        offset = r.NEXT[world + offset]
    return min(total, FAR)
