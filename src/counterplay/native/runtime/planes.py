"""Writing worlds as planes of cells: the whole level, or a window round an avatar."""

from counterplay.native.lowlevel import I32, I64, U8, Intrinsic, copy, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime import views as v
from counterplay.native.runtime.memory import at, pool_of

FACINGS = ("up", "left", "down", "right")
_LANES, _CELLS_WORTH_A_SPRITE = 16, 32
_EXACT_BELOW = 2**32
"""While a pixel times the block is less, multiplying by PER_PIXEL gives its very cell."""
_flag_nonzero = Intrinsic(
    "{r}.p = inttoptr i64 {0} to ptr\n{r}.s = inttoptr i64 {1} to ptr\n"
    "{r}.v = load <16 x i32>, ptr {r}.s, align 4\n{r}.b = icmp ne <16 x i32> {r}.v, zeroinitializer\n"
    "{r}.f = zext <16 x i1> {r}.b to <16 x i8>\nstore <16 x i8> {r}.f, ptr {r}.p, align 1\n{r} = add i64 0, 0"
)
"""_flag_nonzero(target, source) writes a byte for each of sixteen 32-bit words."""


@inline
def _cell_of(pixel: int, per_pixel: int, block: int) -> int:
    """The column or row of a pixel; -1 before the first."""
    # The reciprocal is rounded up, so the quotient is at most one too large.
    cell = (max(pixel, 0) * per_pixel) >> 32
    return cell - (cell * block > pixel)


@inline
def _column_of(world: int, sprite: int) -> int:
    return _cell_of(r.X[sprite] + (r.WIDTH[sprite] >> 1), r.PER_PIXEL[world], r.BLOCK[world])


@inline
def _row_of(world: int, sprite: int) -> int:
    return _cell_of(r.Y[sprite] + (r.HEIGHT[sprite] >> 1), r.PER_PIXEL[world], r.BLOCK[world])


@inline
def _add(cell: int, amount: int) -> None:
    U8[cell] = min(U8[cell] + amount, 255)


@inline
def _add_values(view: int, group: int, sprite: int, cell: int) -> None:
    """`cell` lies in the first plane of FACINGS. A plane for each of the group's fields follows those."""
    area = v.AREA[view]
    across, down = I64[sprite + v.ORIENTATION[view]], I64[sprite + v.ORIENTATION[view] + 8]
    # A real has its sign in the top bit, and is 0 if it has no other.
    if down << 1:
        _add(cell + (0 if down < 0 else 2 * area), 1)
    if across << 1:
        _add(cell + (area if across < 0 else 3 * area), 1)
    cell += 4 * area
    for field in range(v.FIELDS[group], v.FIELDS_END[group], v.FIELD.size):
        if I32[sprite + v.OFFSET[field]] > 0:
            _add(cell, I32[sprite + v.OFFSET[field]])
        cell += area


@inline
def _paint(view: int, world: int, group: int, out: int, left: int, top: int, has_values: int) -> None:
    """Add a group's sprites, with the cell at `left` and `top` first. It is the world's own, or edited."""
    width, block, per_pixel = v.WIDTH[view], r.BLOCK[world], r.PER_PIXEL[world]
    right, bottom = r.COLUMNS[world], r.ROWS[world]
    if has_values:
        right, bottom = min(right, left + width), min(bottom, top + v.AREA[view] // width)
    offset, channel, is_cell_sized = (
        r.HEAD[pool_of(world, v.KIND[group])],
        v.TARGET[group],
        v.IS_CELL_SIZED[group],
    )
    while offset:
        sprite = at(world, offset)
        offset = r.NEXT[sprite]
        # The size lies in another cache line.
        column = _cell_of(
            r.X[sprite] + ((block if is_cell_sized else r.WIDTH[sprite]) >> 1), per_pixel, block
        )
        row = _cell_of(r.Y[sprite] + ((block if is_cell_sized else r.HEIGHT[sprite]) >> 1), per_pixel, block)
        if r.ALIVE[sprite] and max(left, 0) <= column < right and max(top, 0) <= row < bottom:
            cell = out + (row - top) * width + column - left
            _add(cell + channel, 1)
            if has_values:
                _add_values(view, group, sprite, cell + v.VALUE_PLANES[view])


@inline
def _count_sprites(view: int, world: int, group: int, out: int) -> None:
    """As `_paint` for a grid, with less to work out in a level that is not vast."""
    block, per_pixel, width = r.BLOCK[world], r.PER_PIXEL[world], v.WIDTH[view]
    right, bottom = r.SCREEN_WIDTH[world] - 1, r.SCREEN_HEIGHT[world] - 1
    if not v.IS_CELL_SIZED[group] or (right | bottom) * block >= _EXACT_BELOW:
        _paint_grid(view, world, group, out)
        return
    offset, channel = r.HEAD[pool_of(world, v.KIND[group])], out + v.TARGET[group]
    while offset:
        sprite = at(world, offset)
        offset, x, y = r.NEXT[sprite], r.X[sprite] + (block >> 1), r.Y[sprite] + (block >> 1)
        if (x | y | (right - x) | (bottom - y) | (r.ALIVE[sprite] - 1)) >= 0:
            _add(channel + ((y * per_pixel) >> 32) * width + ((x * per_pixel) >> 32), 1)


@native
def _paint_grid(view: int, world: int, group: int, out: int) -> None:
    _paint(view, world, group, out, 0, 0, False)


@native
def _paint_channel(view: int, world: int, group: int, out: int) -> None:
    pool, cells = pool_of(world, v.KIND[group]), r.COLUMNS[world] * r.ROWS[world]
    is_dense = r.COUNT[pool] * _CELLS_WORTH_A_SPRITE > cells and r.LAST_TILE[pool] > 0
    if is_dense and v.WIDTH[view] == r.COLUMNS[world] and cells >= _LANES and not r.DOOMED[world]:
        channel, index = out + v.TARGET[group], world + r.GRID[pool]
        for cell in range(0, cells - _LANES, _LANES):
            _flag_nonzero(channel + cell, index + 4 * cell)
        _flag_nonzero(channel + cells - _LANES, index + 4 * (cells - _LANES))
    else:
        fill(out + v.TARGET[group], 0, v.AREA[view])
        _count_sprites(view, world, group, out)


@native
def grid(view: int, world: int, out: int) -> None:
    """Its background also has the first state of the kinds that only die. Most stay as they were."""
    v.lay_background(view, world, out)
    is_in_doubt = r.TOUCHED[world] | r.DOOMED[world]
    for group in range(v.first_group(view, world), v.groups_end(view, world), v.GROUP.size):
        count = r.COUNT[pool_of(world, v.KIND[group])]
        if v.ONLY_DIES[group]:
            if is_in_doubt or count != r.COUNT[pool_of(v.TEMPLATE[view], v.KIND[group])]:
                _paint_channel(view, world, group, out)
        elif count:
            _count_sprites(view, world, group, out)


@native
def _paint_all(view: int, world: int, out: int, left: int, top: int) -> None:
    for group in range(v.first_group(view, world), v.groups_end(view, world), v.GROUP.size):
        _paint(view, world, group, out, left, top, True)


@native
def planes(view: int, world: int, out: int) -> None:
    v.lay_background(view, world, out)
    _paint_all(view, world, out, 0, 0)


@inline
def _floor(pixel: int, block: int) -> int:
    """As `_cell_of`, however far off the screen."""
    return pixel // block if pixel >= 0 else -((block - 1 - pixel) // block)


@inline
def _copy_scenery(view: int, world: int, out: int, left: int, top: int) -> None:
    whole, side = v.WHOLE_VIEW[view], v.WIDTH[view]
    first, end = max(left, 0), min(left + side, r.COLUMNS[world])
    for entry in range(v.SCENIC_PLANES[view], v.SCENIC_PLANES_END[view] if first < end else 0, 8):
        target = out + I64[entry] * v.AREA[view] + first - left
        source = v.BACKGROUND[whole] + I64[entry] * v.AREA[whole] + first
        for row in range(max(top, 0), min(top + side, r.ROWS[world])):
            copy(target + (row - top) * side, source + row * v.WIDTH[whole], end - first)


@native
def egocentric(view: int, world: int, out: int) -> None:
    fill(out, 0, v.SIZE[view])
    centre, radius = v.avatar(view, world, v.CENTRE[view]), v.WIDTH[view] >> 1
    if centre:
        left = _floor(r.X[centre] + (r.WIDTH[centre] >> 1), r.BLOCK[world]) - radius
        top = _floor(r.Y[centre] + (r.HEIGHT[centre] >> 1), r.BLOCK[world]) - radius
        if not r.EDITED[world]:
            _copy_scenery(view, world, out, left, top)
        _paint_all(view, world, out, left, top)


@native
def around(view: int, world: int, out: int) -> None:
    fill(out, 0, v.SIZE[view])
    centre, last = v.avatar(view, world, v.CENTRE[view]), v.WIDTH[view] - 1
    if not centre:
        return
    left, top = _column_of(world, centre) - (last >> 1), _row_of(world, centre) - (last >> 1)
    for group in range(v.GROUPS[view], v.GROUPS_END[view], v.GROUP.size):
        source, channel = v.holder(view, world, v.KIND[group]), out + v.TARGET[group]
        offset = r.HEAD[pool_of(source, v.KIND[group])]
        while offset:
            sprite = at(source, offset)
            offset = r.NEXT[sprite]
            column = min(max(_column_of(world, sprite) - left, 0), last)
            row = min(max(_row_of(world, sprite) - top, 0), last)
            if r.ALIVE[sprite]:
                U8[channel + row * (last + 1) + column] = 1
