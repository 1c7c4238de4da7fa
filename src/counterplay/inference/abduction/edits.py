"""The interventions of an observed episode, made in all the worlds that fit, as native code makes them."""

from collections.abc import Sequence
from functools import partial

from counterplay.inference.abduction.diagrams import Diagram
from counterplay.inference.abduction.symbolic import SymbolicTick
from counterplay.inference.abduction.worlds import EXISTS, OpenRecord
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Edit, Operation, Source
from counterplay.ir.roles import Role


def in_force(edits: Sequence[Edit], time: int) -> list[Edit]:
    """An action's replacement is left out: the actions that were seen already show it."""
    return [
        each
        for each in edits
        if each.first <= time <= each.last and each.operation is not Operation.SET_ACTION
    ]


def welcome(tick: SymbolicTick, held: Sequence[Edit], newborn: OpenRecord) -> None:
    for edit in (each for each in held if _selects(each, newborn)):
        if edit.operation is Operation.SET_SPRITES:
            _set(tick, edit, newborn, is_newborn=True)
        elif edit.operation is Operation.KILL:
            tick.worlds.write(newborn, "alive", False)
            if (
                tick.rules.program.kinds[newborn.kind].presence.role is Role.ALIVE
                and "kills" in tick.worlds.world.values
            ):
                tick.accumulate("kills", 1)


def intervene(tick: SymbolicTick, edits: Sequence[Edit]) -> None:
    """Release what was held, and make these edits."""
    worlds, kinds = tick.worlds, tick.rules.program.kinds
    for record in (worlds.world, *worlds.records()):
        if record.locked:
            worlds.release(record)
    for edit in edits:
        if edit.operation is Operation.SET_WORLD:
            _set(tick, edit, worlds.world)
        elif edit.operation is Operation.PLACE:
            assert edit.kind is not None
            _request(tick, "place", kinds[edit.kind], edit.lineage, True, edit.value)
        else:
            for record in [
                each for each in worlds.records() if kinds[each.kind].is_sprite and _selects(edit, each)
            ]:
                if edit.operation is Operation.SET_SPRITES:
                    _set(tick, edit, record)
                elif (is_hit := _is_hit(tick, edit, record)) is not False:
                    _request(tick, "kill", kinds[record.kind], record.values["lineage"], is_hit)


def _selects(edit: Edit, sprite: OpenRecord) -> bool:
    return edit.kind in (None, sprite.kind) and edit.lineage in (None, sprite.values["lineage"])


def _set(tick: SymbolicTick, edit: Edit, record: OpenRecord, *, is_newborn: bool = False) -> None:
    if edit.field not in record.values:
        return
    program, time = tick.rules.program, tick.worlds.world.values["time"]
    fields = (*program.kinds[record.kind].fields, ir.SIZE) if record.kind else program.globals
    field = next(each for each in fields if each.name == edit.field)
    if is_newborn and not edit.holds_from_birth(field):
        return
    if is_newborn or not (edit.settles and time > edit.first):
        old = None if edit.source is Source.GIVEN else tick.whole(record.values[edit.field])
        tick.worlds.write(record, edit.field, tick.diagrams.apply(partial(edit.result, field), old))
    if time < edit.last:
        record.locked.add(edit.field)


def _is_hit(tick: SymbolicTick, edit: Edit, sprite: OpenRecord) -> Diagram:
    if edit.operation is Operation.KILL:
        return sprite.values[EXISTS]
    block = tick.worlds.world.values["block"]

    def is_in_cell(position: tuple[int, int], size: tuple[int, int]) -> bool:
        return all(0 <= position[axis] + (size[axis] >> 1) - edit.value[axis] < block for axis in (0, 1))

    in_cell = tick.diagrams.apply(is_in_cell, sprite.values["position"], sprite.values["size"])
    return tick.diagrams.both(sprite.values[EXISTS], in_cell)


def _request(
    tick: SymbolicTick,
    service: str,
    kind: ir.KindInfo,
    lineage: object,
    guard: Diagram,
    position: tuple[int, int] = (0, 0),
) -> None:
    request = {"request_kind": kind.index, "request_lineage": lineage, "request_position": position}
    tick.worlds.world.values.update(request)
    tick.run(tick.rules.program.services[service], guard)
