"""How far apart sprites are, round whatever is in the way. A distance is in quarters of a cell.

A *field* has the price of the cheapest path from some cells to every cell. Fields are cached by a hash of
all that they depend on.
"""

from counterplay.native.lowlevel import I32, I64, U8, U16, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t

FAR = 1 << 14
WALL = 48
"""The price of what cannot be passed."""
BUCKETS = 64
"""More than any cell's price."""
_UNSEEN = 65535
_THROUGH_A_WALL = 16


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


@inline
def _astray(world: int, sprite: int) -> int:
    """How far off the screen it is."""
    across = max(-r.X[sprite], r.X[sprite] + r.BLOCK[world] - r.SCREEN_WIDTH[world])
    down = max(-r.Y[sprite], r.Y[sprite] + r.BLOCK[world] - r.SCREEN_HEIGHT[world])
    return _quarters(world, across) + _quarters(world, down)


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
def _file(cache: int, cell: int, price: int) -> int:
    bucket = t.BUCKETS[cache] + 4 * (price & (BUCKETS - 1))
    I32[t.LINKS[cache] + 4 * cell], I32[bucket] = I32[bucket], cell + 1
    return 1


@inline
def _reach(cache: int, field: int, cell: int, before: int) -> int:
    """Prices lie on cells, so the first path that gets to a cell is the cheapest. Gives 1 if it is filed."""
    if U16[field + 2 * cell] != _UNSEEN:
        return 0
    own = U8[t.CELL_PRICES[cache] + cell] if before >= 0 else 1
    U16[field + 2 * cell] = price = min(before + (_THROUGH_A_WALL if own > WALL else own), _UNSEEN - 1)
    if own <= WALL:
        return _file(cache, cell, price)
    I32[t.WALLS_END[cache]] = cell
    t.WALLS_END[cache] += 4
    return 0


@inline
def _spread(cache: int, field: int, columns: int, price: int) -> int:
    """From the cells of one price to their neighbours. Gives the change in the number that are filed."""
    bucket, change = t.BUCKETS[cache] + 4 * (price & (BUCKETS - 1)), 0
    while I32[bucket]:
        cell = I32[bucket] - 1
        I32[bucket], sides = I32[t.LINKS[cache] + 4 * cell], U8[t.SIDES[cache] + cell]
        change += (sides & 1 and _reach(cache, field, cell - 1, price)) - 1
        change += sides & 2 and _reach(cache, field, cell + 1, price)
        change += sides & 4 and _reach(cache, field, cell - columns, price)
        change += sides & 8 and _reach(cache, field, cell + columns, price)
    return change


@inline
def _price_cells(world: int, terrain: int, prices: int) -> None:
    fill(prices, 1, r.COLUMNS[world] * r.ROWS[world])
    for row in range(t.PRICES[terrain], t.PRICES_END[terrain], t.PRICE.size):
        offset = r.HEAD[world + t.PRICED[row]]
        while offset:
            place = prices + _cell_of(world, world + offset)
            U8[place], offset = max(U8[place], 1 + t.AMOUNT[row]), r.NEXT[world + offset]


@native
def _flood(search: int, world: int, terrain: int, field: int, pool: int, start: int) -> None:
    """Dial's algorithm, from the sprites of a pool or else from one cell.

    It goes through walls only once there is nowhere else to go, so that no way through one beats a true way.
    """
    cache, cells = t.DISTANCE_CACHE[search], r.COLUMNS[world] * r.ROWS[world]
    _price_cells(world, terrain, t.CELL_PRICES[cache])
    fill(field, 255, 2 * cells)
    wall = due = t.WALLS_END[cache] = t.WALLS[cache]
    filed, price = 0 if pool else _reach(cache, field, start, -1), 0
    offset = r.HEAD[world + pool] if pool else 0
    while offset:
        filed += _reach(cache, field, _cell_of(world, world + offset), -1)
        offset = r.NEXT[world + offset]
    while filed or wall < t.WALLS_END[cache]:
        if not filed:
            due, price = t.WALLS_END[cache] if wall == due else due, U16[field + 2 * I32[wall]]
        while wall < due and U16[field + 2 * I32[wall]] <= price:
            filed, wall = filed + _file(cache, I32[wall], price), wall + 4
        filed, price = filed + _spread(cache, field, r.COLUMNS[world], price), price + 1
    r.EFFORT[t.CONTEXT[search]] += cells


@inline
def _field(search: int, world: int, terrain: int, key: int, shelf: int, pool: int, start: int) -> int:
    """Fields on different shelves never displace each other."""
    cache = t.DISTANCE_CACHE[search]
    slot = t.FIELDS[cache] + (t.SHELVES * (key & t.FIELD_MASK[cache]) + shelf) * t.FIELD_SIZE[cache]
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
def from_avatar(search: int, world: int, pool: int) -> int:
    """To the nearest sprite of a pool. Between cells, the avatar may set out from any that it covers."""
    group, least = t.AVATAR_GROUP[search], FAR
    terrain = t.WARY_TERRAIN[group] if t.IS_WARY[search] else t.TERRAIN[group]
    t.AVATAR_TERRAIN[search] = t.AVATAR_TERRAIN[search] or _terrain_hash(world, terrain)
    x, y = _quarters(world, r.X[t.AVATAR[search]]), _quarters(world, r.Y[t.AVATAR[search]])
    for row in range(y >> 2, ((y + 3) >> 2) + 1):
        for column in range(x >> 2, ((x + 3) >> 2) + 1):
            cell, shelf = _cell(world, column, row), 2 * (row & 1) + (column & 1)
            field = _field(search, world, terrain, mix(t.AVATAR_TERRAIN[search] + cell), shelf, 0, cell)
            detour = max(x - 4 * column, 4 * column - x) + max(y - 4 * row, 4 * row - y)
            least = min(least, detour + _least(world, field, pool))
    return min(least + _astray(world, t.AVATAR[search]), FAR)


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
