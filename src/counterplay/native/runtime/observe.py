"""Writing what worlds look like into arrays. A view is a table that says what goes where, for one level.

What no rule changes is drawn once, into STILL, and copied from there unless the world has been edited.
"""

from counterplay.native.lowlevel import I32, I64, U8, U32, Intrinsic, Struct, copy, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import at, pool_of

GRID, AROUND, OBJECTS, VARIABLES = range(4)

VIEW = Struct()
SORT, SIZE, WIDTH, STILL, STILL_SIZE = (VIEW.add() for _ in range(5))
"""SIZE is that of one observation, and WIDTH that of a row of cells or of one object, in bytes."""
GROUPS, CHANGING_END, GROUPS_END = (VIEW.add() for _ in range(3))
"""The groups to write, those that rules can change first."""
HOMES, HOMES_MASK, WORLD_GROUP, CENTRE = (VIEW.add() for _ in range(4))
"""CENTRE is where the world keeps the id of the sprite that AROUND follows."""

# A group: the sprites of one kind.
GROUP = Struct()
KIND, ALIVE, TARGET, TARGET_END, FIELDS, FIELDS_END, PEAK = (GROUP.add() for _ in range(7))
"""TARGET is a channel's place, an object's label, or the place of the first slot for a spawned sprite.
PEAK is written: the most bytes that spawned sprites have needed at once."""

FIELD = Struct()
OFFSET, FORM = FIELD.add(), FIELD.add()
FLAG, WHOLE, REAL, PIXELS = range(4)

# A hash table, by lineage, of the slots of the level's own sprites. An empty entry has no owner.
HOME = Struct()
HOME_LINEAGE, HOME_OWNER, HOME_TARGET = (HOME.add() for _ in range(3))
"""The owner is one more than the index of the kind."""

LARGEST = 2.0**31
_AS_BITS = "\n{r}.b = bitcast float {r}.f to i32\n{r} = zext i32 {r}.b to i64"
_whole_as_float = Intrinsic("{r}.f = sitofp i64 {0} to float" + _AS_BITS)
_ratio_as_float = Intrinsic(
    "{r}.n = sitofp i64 {0} to float\n{r}.d = sitofp i64 {1} to float\n{r}.f = fdiv float {r}.n, {r}.d"
    + _AS_BITS
)
_real_as_float = Intrinsic(
    "{r}.v = bitcast i64 {0} to double\n"
    "{r}.n = fcmp uno double {r}.v, 0.0\n{r}.w = select i1 {r}.n, double 0.0, double {r}.v\n"
    f"{{r}}.h = fcmp ogt double {{r}}.w, {LARGEST}\n"
    f"{{r}}.x = select i1 {{r}}.h, double {LARGEST}, double {{r}}.w\n"
    f"{{r}}.l = fcmp olt double {{r}}.x, -{LARGEST}\n"
    f"{{r}}.y = select i1 {{r}}.l, double -{LARGEST}, double {{r}}.x\n"
    "{r}.f = fptrunc double {r}.y to float" + _AS_BITS
)
"""Within LARGEST, and 0 for a NaN, so that an observation always lies in its space."""


@inline
def _write_fields(world: int, group: int, record: int, target: int) -> None:
    for field in range(FIELDS[group], FIELDS_END[group], FIELD.size):
        source = record + OFFSET[field]
        if FORM[field] == PIXELS:
            U32[target] = _ratio_as_float(I32[source], r.BLOCK[world])
        elif FORM[field] == REAL:
            U32[target] = _real_as_float(I64[source])
        else:
            U32[target] = _whole_as_float(U8[source] if FORM[field] == FLAG else I32[source])
        target += 4


@inline
def _cell_of(world: int, corner: int, side: int) -> int:
    """The column or row of a sprite's centre; -1 before the first."""
    pixel = corner + (side >> 1)
    # The reciprocal is rounded up, so the quotient is at most one too large.
    cell = (max(pixel, 0) * r.PER_PIXEL[world]) >> 32
    return cell - (cell * r.BLOCK[world] > pixel)


@inline
def _start(view: int, world: int, out: int) -> int:
    """Lay the background, and give the end of the groups that are still to be written."""
    if r.EDITED[world]:
        fill(out, 0, SIZE[view])
        return GROUPS_END[view]
    copy(out, STILL[view], SIZE[view])
    return CHANGING_END[view]


@native
def _grid(view: int, world: int, out: int) -> None:
    columns, rows, width = r.COLUMNS[world], r.ROWS[world], WIDTH[view]
    for group in range(GROUPS[view], _start(view, world, out), GROUP.size):
        offset, channel = r.HEAD[pool_of(world, KIND[group])], out + TARGET[group]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            column = _cell_of(world, r.X[sprite], r.WIDTH[sprite])
            row = _cell_of(world, r.Y[sprite], r.HEIGHT[sprite])
            if r.ALIVE[sprite] and 0 <= column < columns and 0 <= row < rows:
                cell = channel + row * width + column
                U8[cell] = min(U8[cell] + 1, 255)


@inline
def _followed(view: int, world: int) -> int:
    for group in range(GROUPS[view], GROUPS_END[view], GROUP.size):
        offset = r.HEAD[pool_of(world, KIND[group])]
        while offset:
            sprite = at(world, offset)
            if r.ID[sprite] == I32[world + CENTRE[view]]:
                return sprite
            offset = r.NEXT[sprite]
    return 0


@native
def _around(view: int, world: int, out: int) -> None:
    fill(out, 0, SIZE[view])
    centre, last = _followed(view, world), WIDTH[view] - 1
    if not centre:
        return
    left = _cell_of(world, r.X[centre], r.WIDTH[centre]) - (last >> 1)
    top = _cell_of(world, r.Y[centre], r.HEIGHT[centre]) - (last >> 1)
    for group in range(GROUPS[view], GROUPS_END[view], GROUP.size):
        offset, channel = r.HEAD[pool_of(world, KIND[group])], out + TARGET[group]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            column = min(max(_cell_of(world, r.X[sprite], r.WIDTH[sprite]) - left, 0), last)
            row = min(max(_cell_of(world, r.Y[sprite], r.HEIGHT[sprite]) - top, 0), last)
            if r.ALIVE[sprite]:
                U8[channel + row * (last + 1) + column] = 1


@native
def _objects(view: int, world: int, out: int) -> int:
    end, width, edited = out + SIZE[view], WIDTH[view], r.EDITED[world]
    for group in range(GROUPS[view], GROUPS_END[view] if edited else CHANGING_END[view], GROUP.size):
        offset = r.HEAD[pool_of(world, KIND[group])]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if r.ALIVE[sprite]:
                if out == end:
                    return True
                U32[out] = _whole_as_float(TARGET[group])
                _write_fields(world, group, sprite, out + 4)
                out += width
    still = 0 if edited else STILL_SIZE[view]
    copied = min(still, end - out)
    copy(out, STILL[view], copied)
    fill(out + copied, 0, end - out - copied)
    return copied < still


@inline
def _home(view: int, kind: int, lineage: int) -> int:
    place = lineage
    while True:
        entry = HOMES[view] + (place & HOMES_MASK[view]) * HOME.size
        if not HOME_OWNER[entry]:
            return -1
        if HOME_LINEAGE[entry] == lineage and HOME_OWNER[entry] == kind + 1:
            return HOME_TARGET[entry]
        place += 1


@native
def _variables(view: int, world: int, out: int) -> int:
    is_crowded = False
    for group in range(GROUPS[view], _start(view, world, out), GROUP.size):
        offset, spare = r.HEAD[pool_of(world, KIND[group])], TARGET[group]
        width = (FIELDS_END[group] - FIELDS[group]) // FIELD.size * 4
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if not U8[sprite + ALIVE[group]]:
                continue
            target = _home(view, KIND[group], r.LINEAGE[sprite])
            if target < 0:
                target, spare = spare, spare + width
            if target < TARGET_END[group]:
                _write_fields(world, group, sprite, out + target)
        PEAK[group] = max(PEAK[group], spare - TARGET[group])
        is_crowded |= spare > TARGET_END[group]
    _write_fields(world, WORLD_GROUP[view], world, out + TARGET[WORLD_GROUP[view]])
    return is_crowded


@native
def observe(worlds: int, count: int, views: int, view_stride: int, out: int) -> int:
    """Write a table of worlds, each by its own view or, with a stride of 0, all by one.

    Gives whether a sprite was left out for want of room.
    """
    is_crowded = 0
    for index in range(count):
        view, world = I64[views + index * view_stride], I64[worlds + 8 * index]
        if SORT[view] == GRID:
            _grid(view, world, out)
        elif SORT[view] == AROUND:
            _around(view, world, out)
        elif SORT[view] == OBJECTS:
            is_crowded |= _objects(view, world, out)
        else:
            is_crowded |= _variables(view, world, out)
        out += SIZE[view]
    return is_crowded
