"""Changes to a run, as the tables that native code reads."""

import struct
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Forcing, Operation, Source
from counterplay.ir.roles import Role
from counterplay.native.layout import FORMATS, packed
from counterplay.native.machine import Machine
from counterplay.native.runtime import chance, edits
from counterplay.native.text import signed


def needs_holding(machine: Machine, edit: Edit) -> bool:
    """Whether the optimised tick cannot play a world that has had this edit."""
    if edit.operation in (Operation.SET_WORLD, Operation.SET_ACTION):
        return edit.first < edit.last and edit.field in machine.layout.world.locks
    return edit.first < edit.last or (edit.operation is Operation.SET_SPRITES and edit.field != "position")


def _by_owner(machine: Machine, edit: Edit) -> list[Edit]:
    """Kinds share bytes, so a field is set only on those that have it."""
    if edit.operation is not Operation.SET_SPRITES:
        return [edit]
    kinds = [kind for kind in machine.kinds if kind.is_sprite and edit.kind in (None, kind.name)]
    owners = [kind.name for kind in kinds if any(each.name == edit.field for each in kind.fields)]
    return [edit] if len(owners) == len(kinds) else [replace(edit, kind=name) for name in owners]


def edit_table(machine: Machine, changes: Sequence[Edit]) -> bytes:
    rows = []
    owned = ((source, each) for source, change in enumerate(changes) for each in _by_owner(machine, change))
    for source, edit in owned:
        offset = lock = part = size = 0
        scale, flags = _reals(edit.scale), edits.SETTLES * edit.settles
        if edit.field:
            record = (
                machine.layout.sprite if edit.operation is Operation.SET_SPRITES else machine.layout.world
            )
            offset, lock = record.offsets[edit.field], record.locks.get(edit.field, 0)
            field = record.fields[edit.field]
            size, part = FORMATS[field.type].size, 4 if field.type in (ir.Type.INT, ir.Type.POINT) else 8
            value, scale = _operands(edit, field)
            flags |= edits.SPARES_NEWBORNS * (not edit.holds_from_birth(field))
            flags |= edits.DERIVES * (field.role is Role.PARAMETER and field.family == Role.TERMINAL)
        elif edit.operation is Operation.KILL:
            offset, value = machine.layout.world.offsets.get("kills", 0), bytes(16)
            lock = machine.layout.sprite.offsets.get("present", 0)
        else:
            value = struct.pack("=qq", *(edit.value or (0, 0)))
        kind = edits.EVERY_KIND if edit.kind is None else machine.program.kinds[edit.kind].index
        who = kind, edit.lineage is not None, signed(edit.lineage or 0)
        what = edit.operation, *who, offset, size, lock, value
        how = part, scale, edit.source, flags, signed(edit.key)
        rows.append(struct.pack("=9q16s3q16s3q", edit.first, edit.last, *what, source, False, *how))
    return b"".join(rows)


def _operands(edit: Edit, field: ir.Field) -> tuple[bytes, bytes]:
    """A row's VALUE and SCALE."""
    match edit.source:
        case Source.GIVEN:
            return packed(field, edit.value), b""
        case Source.SCALED:
            return _reals(edit.value), _reals(edit.scale)
        case Source.UNIFORM if field.type is ir.Type.INT:
            return struct.pack("=q", edit.value[0]), struct.pack("=q", edit.value[1] - edit.value[0] + 1)
        case Source.UNIFORM:
            return _reals(edit.value[0]), _reals((edit.value[1] - edit.value[0]) / 2**53)
        case Source.ONE_OF:
            return bytes(edit.value), struct.pack("=q", len(edit.value))
        case Source.FREE:
            kinds = sum({1 << index % edits.KIND_BITS for index in edit.value})
            return kinds.to_bytes(edits.KIND_BITS // 8, "little"), b""
    return b"", b""


def _reals(value: ir.Value) -> bytes:
    return struct.pack("=2d", *(value if isinstance(value, tuple) else (value or 0, 0)))


def forcing_table(forcings: Sequence[Forcing], tape: bytes = b"") -> bytes:
    """Of two forcings of one draw, the later holds. A `tape` has pairs of words: an address and its value."""
    latest = {signed(each.address): each for each in forcings}
    table = b"".join(struct.pack("=4q", address, *_manner(latest[address])) for address in sorted(latest))
    if not tape:
        return table
    taped = np.insert(np.frombuffer(tape, np.int64).reshape(-1, 2), (1, 2), (chance.SET, 0), axis=1)
    rows = np.concatenate([np.frombuffer(table, np.int64).reshape(-1, 4), taped])
    return rows[rows[:, 0].argsort()].tobytes()


def _manner(forcing: Forcing) -> tuple[int, int, int]:
    if forcing.rolls:
        return chance.CONFINE, *forcing.rolls
    manner = chance.SET if forcing.swapped_with is None else chance.SWAP
    return manner, signed(forcing.choice), signed(forcing.swapped_with or 0)
