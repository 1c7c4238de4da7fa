"""Interventions as data: a table of edits, each in force from one state to another."""

from counterplay.ir.edits import Operation, Source
from counterplay.ir.noise import PER_OPTION, PER_PARTNER
from counterplay.native.lowlevel import (
    I32,
    I64,
    U8,
    Struct,
    call,
    copy,
    fill,
    inline,
    native,
    nearest_int,
    real_affine,
    real_of,
)
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.index import refile
from counterplay.native.runtime.memory import at, is_scenery, made_whole, pool_of

SET_WORLD, SET_SPRITES, KILL, CLEAR_CELL, PLACE, SET_ACTION = map(int, Operation)
GIVEN, SCALED, KEPT, UNIFORM, ONE_OF, DIRECTION, FREE = map(int, Source)
EVERY_KIND = -1

EDIT = Struct()
FIRST, LAST, OPERATION, KIND, BY_LINEAGE, LINEAGE, OFFSET, SIZE, LOCK, VALUE, SECOND = (
    EDIT.add() for _ in range(11)
)
"""To set is to copy SIZE bytes from VALUE to OFFSET. For a cell, VALUE and SECOND are its corner.
To kill, OFFSET is that of the world's tally of kills, and LOCK that of an avatar's `present`."""
SOURCE, APPLIED = EDIT.add(), EDIT.add()
"""Which of the caller's edits the row comes from, and whether it has yet found anything to set."""
PART, SCALE = EDIT.add(), EDIT.add(count=2)
"""PART is 4 for a field of ints. What VALUE and SCALE hold goes by the WAY: see `native.changes`."""
WAY, FLAGS, KEY = (EDIT.add() for _ in range(3))
"""WAY is the edit's `Source`."""
SETTLES, SPARES_NEWBORNS, DERIVES = 1, 2, 4
KIND_BITS = 128
"""Kinds whose indices differ by this share a bit, so that a cell may wrongly count as taken."""


@inline
def _luck(world: int, edit: int, lineage: int) -> int:
    return mix(r.SEED_KEY[world] + KEY[edit] + lineage * PER_PARTNER)


@inline
def _below(luck: int, count: int) -> int:
    return ((luck >> 32) * count) >> 32


@native
def _write(edit: int, field: int, luck: int) -> None:
    if WAY[edit] == GIVEN:
        copy(field, edit + VALUE.offset, SIZE[edit])
    elif WAY[edit] == ONE_OF:
        fill(field, 0, SIZE[edit])
        U8[field] = U8[edit + VALUE.offset + _below(luck, SCALE[edit])]
    elif WAY[edit] == DIRECTION:
        way = _below(luck, 4)
        I64[field], I64[field + 8] = real_of((way & 1) * (way - 2)), real_of((1 - (way & 1)) * (way - 1))
    elif WAY[edit] == UNIFORM and PART[edit] == 4:
        I32[field] = VALUE[edit] + _below(luck, SCALE[edit])
    elif WAY[edit] == UNIFORM:
        I64[field] = real_affine(real_of(luck >> 11), SCALE[edit], VALUE[edit])
    for part in range(SIZE[edit] // PART[edit] if WAY[edit] == SCALED else 0):
        scale, added = SCALE[edit + 8 * part], VALUE[edit + 8 * part]
        if PART[edit] == 4:
            I32[field + 4 * part] = max(
                nearest_int(real_affine(real_of(I32[field + 4 * part]), scale, added)), -(1 << 31)
            )
        else:
            I64[field + 8 * part] = real_affine(I64[field + 8 * part], scale, added)


@inline
def _is_settled(world: int, edit: int) -> int:
    return (FLAGS[edit] & SETTLES) and r.TIME[world] > FIRST[edit]


@native
def _is_taken(context: int, world: int, edit: int, mover: int, x: int, y: int) -> int:
    block, taken = r.BLOCK[world], 0
    for kind in range(r.KINDS[context]):
        counts = (U8[edit + VALUE.offset + ((kind % KIND_BITS) >> 3)] >> (kind & 7)) & 1
        home = r.TEMPLATE[context] if _is_shared(context, world, kind) else world
        offset = r.HEAD[pool_of(home, kind)] if counts else 0
        while offset and not taken:
            other = home + offset
            across = (r.X[other] < x + block) & (x < r.X[other] + r.WIDTH[other])
            down = (r.Y[other] < y + block) & (y < r.Y[other] + r.HEIGHT[other])
            taken = across and down and other != mover and r.ALIVE[other]
            offset = r.NEXT[other]
    return taken


@native
def _move_to_free_cell(context: int, world: int, edit: int, sprite: int) -> int:
    """To the luckiest, so that a cell that is taken elsewhere changes nothing. Gives whether there is one."""
    luck, block, best = _luck(world, edit, r.LINEAGE[sprite]), r.BLOCK[world], -1
    columns = r.COLUMNS[world]
    for cell in range(columns * r.ROWS[world]):
        own, x, y = mix(luck + cell * PER_OPTION) >> 1, cell % columns * block, cell // columns * block
        if own > best and not _is_taken(context, world, edit, sprite, x, y):
            best, r.X[sprite], r.Y[sprite] = own, x, y
    return best >= 0


@inline
def _selects(world: int, edit: int, sprite: int) -> int:
    if OPERATION[edit] == CLEAR_CELL:
        x = r.X[sprite] + (r.WIDTH[sprite] >> 1) - VALUE[edit]
        y = r.Y[sprite] + (r.HEIGHT[sprite] >> 1) - SECOND[edit]
        return 0 <= x < r.BLOCK[world] and 0 <= y < r.BLOCK[world]
    return not BY_LINEAGE[edit] or r.LINEAGE[sprite] == LINEAGE[edit]


@native
def _set(world: int, edit: int, sprite: int, is_settled: int) -> None:
    if not is_settled:
        _write(edit, sprite + OFFSET[edit], _luck(world, edit, r.LINEAGE[sprite]))
    r.DISTURBED[world] |= OFFSET[edit] != r.X.offset
    if (OFFSET[edit] == r.X.offset) | (OFFSET[edit] == r.WIDTH.offset):
        r.STALE[world], r.STIRRED[world] = True, -1
        refile(world, pool_of(world, r.KIND[sprite]), sprite)
    if r.TIME[world] < LAST[edit]:
        r.LOCKS[sprite] |= LOCK[edit]
        r.LOCKED_KINDS[world] |= 1 << (r.KIND[sprite] & 31)


@native
def hold_newborn(context: int, world: int, sprite: int) -> int:
    """Apply the edits that are being held. Gives whether the next sweep must drop the sprite."""
    leaves = False
    for edit in range(r.EDITS[context], r.EDITS[context] + r.EDIT_COUNT[context] * EDIT.size, EDIT.size):
        is_held = FIRST[edit] <= r.TIME[world] < LAST[edit]
        if (
            is_held
            and (KIND[edit] == EVERY_KIND) | (KIND[edit] == r.KIND[sprite])
            and _selects(world, edit, sprite)
        ):
            APPLIED[edit] = True
            if OPERATION[edit] == SET_SPRITES and not FLAGS[edit] & SPARES_NEWBORNS:
                _set(world, edit, sprite, False)
            elif OPERATION[edit] == KILL:
                r.ALIVE[sprite] = False
                # An avatar's record stays when it is killed.
                leaves = not (LOCK[edit] and U8[sprite + LOCK[edit]])
                if leaves and OFFSET[edit]:
                    I32[world + OFFSET[edit]] += 1
    return leaves


@native
def _own_scenery(world: int) -> int:
    """The world, with scenery that an edit may write; or else with a fault."""
    whole = made_whole(world)
    if not whole:
        r.FAULT[world] = r.OUT_OF_MEMORY
        return world
    r.EDITED[whole] = True
    return whole


@inline
def _is_shared(context: int, world: int, kind: int) -> int:
    return not r.EDITED[world] and is_scenery(context, pool_of(world, kind))


@inline
def _selects_any(template: int, edit: int, kind: int) -> int:
    offset = r.HEAD[pool_of(template, kind)]
    while offset and not _selects(template, edit, template + offset):
        offset = r.NEXT[template + offset]
    return offset


@native
def _edit_sprites(context: int, world: int, edit: int, kind: int) -> int:
    """Gives the world."""
    if _is_shared(context, world, kind) and _selects_any(r.TEMPLATE[context], edit, kind):
        world = _own_scenery(world)
    offset = 0 if _is_shared(context, world, kind) else r.HEAD[pool_of(world, kind)]
    while offset:
        sprite = at(world, offset)
        offset = r.NEXT[sprite]
        if not _selects(world, edit, sprite):
            continue
        APPLIED[edit] |= WAY[edit] != FREE or _move_to_free_cell(context, world, edit, sprite)
        if OPERATION[edit] == SET_SPRITES:
            _set(world, edit, sprite, _is_settled(world, edit))
        else:
            r.REQUEST_KIND[world], r.REQUEST_LINEAGE[world] = kind, r.LINEAGE[sprite]
            call(r.RUN_KILL[context], context, world)
    return world


@native
def place(context: int, world: int, kind: int, x: int, y: int, lineage: int) -> int:
    r.REQUEST_KIND[world], r.REQUEST_LINEAGE[world], r.REQUEST_X[world], r.REQUEST_Y[world] = (
        kind,
        lineage,
        x,
        y,
    )
    return call(r.RUN_PLACE[context], context, world)


@native
def unlock(context: int, world: int) -> None:
    r.HOLDING[world] = r.WORLD_LOCKS[world] = 0
    for kind in range(r.KINDS[context]):
        may_be_held = (r.LOCKED_KINDS[world] >> (kind & 31)) & 1 and not _is_shared(context, world, kind)
        offset = r.HEAD[pool_of(world, kind)] if may_be_held else 0
        while offset:
            r.LOCKS[at(world, offset)] = 0
            offset = r.NEXT[at(world, offset)]
    r.LOCKED_KINDS[world] = 0


@native
def intervene(context: int, world: int) -> int:
    """Apply the edits that are in force in the world's present state. Gives the world."""
    if r.HOLDING[world]:
        unlock(context, world)
    holding = 0
    for edit in range(r.EDITS[context], r.EDITS[context] + r.EDIT_COUNT[context] * EDIT.size, EDIT.size):
        if not FIRST[edit] <= r.TIME[world] <= LAST[edit] or OPERATION[edit] == SET_ACTION:
            continue
        r.INTERVENED[world] = True
        APPLIED[edit] |= (OPERATION[edit] != SET_SPRITES) & (OPERATION[edit] != KILL)
        if OPERATION[edit] == SET_WORLD:
            if not _is_settled(world, edit):
                _write(edit, world + OFFSET[edit], _luck(world, edit, 0))
            if FLAGS[edit] & DERIVES:
                call(r.RUN_DERIVE[context], context, world)
            if r.TIME[world] < LAST[edit] and LOCK[edit]:
                r.WORLD_LOCKS[world] |= LOCK[edit]
                holding = True
            continue
        r.TOUCHED[world] = True
        holding |= r.TIME[world] < LAST[edit]
        if OPERATION[edit] == PLACE:
            world = world if U8[r.CHANGING_KINDS[context] + KIND[edit]] else _own_scenery(world)
            if r.FAULT[world] != r.OUT_OF_MEMORY:
                world = place(context, world, KIND[edit], VALUE[edit], SECOND[edit], LINEAGE[edit])
        elif KIND[edit] == EVERY_KIND:
            for kind in range(r.KINDS[context]):
                world = _edit_sprites(context, world, edit, kind)
        else:
            world = _edit_sprites(context, world, edit, KIND[edit])
        if OPERATION[edit] != SET_SPRITES or OFFSET[edit] == r.ALIVE.offset:
            call(r.RUN_DERIVE[context], context, world)
    r.HOLDING[world] = holding
    return world


@native
def replace_actions(context: int, world: int) -> None:
    for edit in range(r.EDITS[context], r.EDITS[context] + r.EDIT_COUNT[context] * EDIT.size, EDIT.size):
        if OPERATION[edit] == SET_ACTION and FIRST[edit] <= r.TIME[world] <= LAST[edit]:
            _write(edit, world + OFFSET[edit], _luck(world, edit, r.TIME[world]))
            APPLIED[edit] = True
