"""Writing worlds as floats: a list of objects, or the causal variables."""

from counterplay.native.lowlevel import I32, I64, U8, U32, Intrinsic, Struct, copy, fill, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime import views as v
from counterplay.native.runtime.memory import at, pool_of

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
    for field in range(v.FIELDS[group], v.FIELDS_END[group], v.FIELD.size):
        source = record + v.OFFSET[field]
        if v.FORM[field] == v.PIXELS:
            U32[target] = _ratio_as_float(I32[source], r.BLOCK[world])
        elif v.FORM[field] == v.REAL:
            U32[target] = _real_as_float(I64[source])
        else:
            U32[target] = _whole_as_float(U8[source] if v.FORM[field] == v.FLAG else I32[source])
        target += 4


@inline
def _home(view: int, kind: int, lineage: int) -> int:
    place = lineage
    while True:
        entry = v.HOMES[view] + (place & v.HOMES_MASK[view]) * HOME.size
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
    return U8[sprite + v.ALIVE[group]] and _home(view, v.KIND[group], r.LINEAGE[sprite]) < 0


@native
def _count_within(view: int, world: int, groups: int, end: int, one: int, other: int, reach: int) -> int:
    count = 0
    for group in range(groups, end, v.GROUP.size):
        source = v.holder(view, world, v.KIND[group])
        offset = r.HEAD[pool_of(source, v.KIND[group])]
        while offset:
            sprite = at(source, offset)
            offset = r.NEXT[sprite]
            if _needs_room(view, group, sprite) and _distance(sprite, one, other) <= reach:
                count += 1
    return count


@native
def _write_nearest(view: int, world: int, groups: int, end: int, out: int, room: int, width: int) -> None:
    """Of more sprites than there is room for, those nearest an avatar, in their usual order."""
    one, other = v.avatar(view, world, v.CENTRE[view]), v.avatar(view, world, v.OTHER_CENTRE[view])
    one, other = one if one else other, other if other else one
    one = one if v.HAS_PLACE[groups] else 0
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
    label = 4 if v.WIDTH[view] else 0  # Only objects have a width, and start with their type.
    for group in range(groups, end, v.GROUP.size):
        source = v.holder(view, world, v.KIND[group])
        offset = r.HEAD[pool_of(source, v.KIND[group])]
        while offset:
            sprite = at(source, offset)
            offset = r.NEXT[sprite]
            distance = _distance(sprite, one, other)
            if _needs_room(view, group, sprite) and (distance < reach or (distance == reach and ties)):
                ties -= distance == reach
                if label:
                    U32[out] = _whole_as_float(v.TARGET[group])
                _write_fields(world, group, sprite, out + label)
                out += width


@inline
def _write_objects(view: int, world: int, out: int) -> int:
    """Gives whether all have fitted."""
    end, width, edited = out + v.SIZE[view], v.WIDTH[view], r.EDITED[world]
    for group in range(v.first_group(view, world), v.groups_end(view, world), v.GROUP.size):
        offset = r.HEAD[pool_of(world, v.KIND[group])]
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if r.ALIVE[sprite]:
                if out == end:
                    return False
                U32[out] = _whole_as_float(v.TARGET[group])
                _write_fields(world, group, sprite, out + 4)
                out += width
    scenery = 0 if edited else v.BACKGROUND_SIZE[view]
    if scenery > end - out:
        return False
    copy(out, v.BACKGROUND[view], scenery)
    fill(out + scenery, 0, end - out - scenery)
    return True


@native
def objects(view: int, world: int, out: int) -> int:
    if _write_objects(view, world, out):
        return False
    _write_nearest(
        view, world, v.GROUPS[view], v.GROUPS_END[view], out, v.SIZE[view] // v.WIDTH[view], v.WIDTH[view]
    )
    return True


@native
def variables(view: int, world: int, out: int) -> int:
    is_crowded = False
    v.lay_background(view, world, out)
    for group in range(v.first_group(view, world), v.groups_end(view, world), v.GROUP.size):
        offset, spare = r.HEAD[pool_of(world, v.KIND[group])], v.TARGET[group]
        width = (v.FIELDS_END[group] - v.FIELDS[group]) // v.FIELD.size * 4
        while offset:
            sprite = at(world, offset)
            offset = r.NEXT[sprite]
            if not U8[sprite + v.ALIVE[group]]:
                continue
            target = _home(view, v.KIND[group], r.LINEAGE[sprite])
            if target < 0:
                target, spare = spare, spare + width
            if target < v.TARGET_END[group]:
                _write_fields(world, group, sprite, out + target)
        v.PEAK[group] = max(v.PEAK[group], spare - v.TARGET[group])
        if spare > v.TARGET_END[group]:
            is_crowded, room = True, (v.TARGET_END[group] - v.TARGET[group]) // width
            if room:
                _write_nearest(view, world, group, group + v.GROUP.size, out + v.TARGET[group], room, width)
    _write_fields(world, v.WORLD_GROUP[view], world, out + v.TARGET[v.WORLD_GROUP[view]])
    return is_crowded
