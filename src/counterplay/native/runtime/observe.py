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
HOMES, HOMES_MASK, WORLD_GROUP, CENTRE, OTHER_CENTRE = (VIEW.add() for _ in range(5))
"""The centres are where the world keeps the ids of the avatars. AROUND follows the first."""
AVATAR_KINDS, AVATAR_KINDS_END = VIEW.add(), VIEW.add()

# A group: the sprites of one kind.
GROUP = Struct()
KIND, ALIVE, TARGET, TARGET_END, FIELDS, FIELDS_END, HAS_PLACE, PEAK = (GROUP.add() for _ in range(8))
"""TARGET is a channel's place, an object's label, or the place of the first slot for a spawned sprite.
PEAK is written: the most bytes that spawned sprites have needed at once."""

FIELD = Struct()
OFFSET, FORM = FIELD.add(), FIELD.add()
FLAG, WHOLE, REAL, PIXELS = range(4)

# A hash table, by lineage, of the slots of the level's own sprites. An empty entry has no owner.
HOME = Struct()
HOME_LINEAGE, HOME_OWNER, HOME_TARGET = (HOME.add() for _ in range(3))
"""The owner is one more than the index of the kind."""

_FARTHEST = 2**20
_BEYOND_ALL = 4 * _FARTHEST**2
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
def _avatar(view: int, world: int, centre: int) -> int:
    for entry in range(AVATAR_KINDS[view], AVATAR_KINDS_END[view], 8):
        offset = r.HEAD[pool_of(world, I64[entry])]
        while offset:
            sprite = at(world, offset)
            if r.ID[sprite] == I32[world + centre]:
                return sprite
            offset = r.NEXT[sprite]
    return 0


@native
def _around(view: int, world: int, out: int) -> None:
    fill(out, 0, SIZE[view])
    centre, last = _avatar(view, world, CENTRE[view]), WIDTH[view] - 1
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


@inline
def _apart(sprite: int, avatar: int) -> int:
    across, down = r.X[sprite] - r.X[avatar], r.Y[sprite] - r.Y[avatar]
    across, down = min(max(across, -across), _FARTHEST), min(max(down, -down), _FARTHEST)
    return across * across + down * down


@inline
def _distance(sprite: int, one: int, other: int) -> int:
    """Squared, to the nearer of two avatars, which may be the same. With none, all are equally near."""
    return min(_apart(sprite, one), _apart(sprite, other)) if one else 0


@inline
def _needs_room(view: int, group: int, sprite: int) -> int:
    return U8[sprite + ALIVE[group]] and _home(view, KIND[group], r.LINEAGE[sprite]) < 0


@native
def _count_within(view: int, world: int, groups: int, end: int, one: int, other: int, reach: int) -> int:
    count = 0
    for group in range(groups, end, GROUP.size):
        offset = r.HEAD[pool_of(world, KIND[group])]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if _needs_room(view, group, sprite) and _distance(sprite, one, other) <= reach:
                count += 1
    return count


@native
def _write_nearest(view: int, world: int, groups: int, end: int, out: int, room: int, width: int) -> None:
    """Of more sprites than there is room for, those nearest an avatar, in their usual order."""
    one, other = _avatar(view, world, CENTRE[view]), _avatar(view, world, OTHER_CENTRE[view])
    one, other = one if one else other, other if other else one
    one = one if HAS_PLACE[groups] else 0
    # Fewer than `room` are within `short`, and enough within `reach`. Bisection needs no memory.
    short, reach = -1, 1
    while reach < _BEYOND_ALL and _count_within(view, world, groups, end, one, other, reach) < room:
        short, reach = reach, 4 * reach
    while reach - short > 1:
        middle = (short + reach) >> 1
        if _count_within(view, world, groups, end, one, other, middle) < room:
            short = middle
        else:
            reach = middle
    ties = room - _count_within(view, world, groups, end, one, other, short)
    label = 4 if SORT[view] == OBJECTS else 0
    for group in range(groups, end, GROUP.size):
        offset = r.HEAD[pool_of(world, KIND[group])]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            distance = _distance(sprite, one, other)
            if _needs_room(view, group, sprite) and (distance < reach or (distance == reach and ties)):
                ties -= distance == reach
                if label:
                    U32[out] = _whole_as_float(TARGET[group])
                _write_fields(world, group, sprite, out + label)
                out += width


@inline
def _write_objects(view: int, world: int, out: int) -> int:
    """Gives whether all have fitted."""
    end, width, edited = out + SIZE[view], WIDTH[view], r.EDITED[world]
    for group in range(GROUPS[view], GROUPS_END[view] if edited else CHANGING_END[view], GROUP.size):
        offset = r.HEAD[pool_of(world, KIND[group])]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if r.ALIVE[sprite]:
                if out == end:
                    return False
                U32[out] = _whole_as_float(TARGET[group])
                _write_fields(world, group, sprite, out + 4)
                out += width
    still = 0 if edited else STILL_SIZE[view]
    if still > end - out:
        return False
    copy(out, STILL[view], still)
    fill(out + still, 0, end - out - still)
    return True


@native
def _objects(view: int, world: int, out: int) -> int:
    if _write_objects(view, world, out):
        return False
    _write_nearest(view, world, GROUPS[view], GROUPS_END[view], out, SIZE[view] // WIDTH[view], WIDTH[view])
    return True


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
        if spare > TARGET_END[group]:
            is_crowded, room = True, (TARGET_END[group] - TARGET[group]) // width
            if room:
                _write_nearest(view, world, group, group + GROUP.size, out + TARGET[group], room, width)
    _write_fields(world, WORLD_GROUP[view], world, out + TARGET[WORLD_GROUP[view]])
    return is_crowded


@native
def observe(worlds: int, count: int, views: int, view_stride: int, out: int, flags: int) -> int:
    """Write a table of worlds, each by its own view or, with a stride of 0, all by one.

    Gives whether a sprite was left out for want of room. `flags`, unless 0, gets that for each world.
    """
    is_any_crowded = 0
    for index in range(count):
        view, world, is_crowded = I64[views + index * view_stride], I64[worlds + 8 * index], 0
        if SORT[view] == GRID:
            _grid(view, world, out)
        elif SORT[view] == AROUND:
            _around(view, world, out)
        elif SORT[view] == OBJECTS:
            is_crowded = _objects(view, world, out)
        else:
            is_crowded = _variables(view, world, out)
        if flags:
            U8[flags + index] = is_crowded
        is_any_crowded |= is_crowded
        out += SIZE[view]
    return is_any_crowded
