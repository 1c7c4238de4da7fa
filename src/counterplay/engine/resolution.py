"""Binding interventions to a model, as the edits and forced draws that native code applies."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from counterplay.engine import sites
from counterplay.engine.domains import target_value
from counterplay.engine.grammar import spell
from counterplay.engine.interventions import LAST_STATE, Do, Intervention, as_interventions
from counterplay.engine.names import Names
from counterplay.engine.simulator import Simulator
from counterplay.engine.targets import Selection, Target, cell_lineage
from counterplay.engine.timeline import Setting
from counterplay.errors import ActionError, InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.edits import FOREVER, Edit, Forcing, Operation
from counterplay.ir.noise import child_lineage
from counterplay.ir.roles import Role
from counterplay.mechanisms.level import occupants_of

_CELL = re.compile(r"cell\.(-?[0-9]{1,9}),(-?[0-9]{1,9})")


@dataclass(frozen=True)
class Change:
    """What one intervention does to one model."""

    intervention: Intervention
    sort: Literal["action", "rule", "cell", "draw", "variable"]
    target: Target | None = None
    """The field that it writes: `action.N`, `rule.LINE` or a variable. A cell and a draw have none."""
    value: ir.Value = None
    """As the field holds it."""
    site: ir.Site | None = None
    edits: tuple[Edit, ...] = ()
    forcings: tuple[Forcing, ...] = ()
    names: Names = field(default_factory=dict)


def resolve(simulator: Simulator, do: Do | None) -> tuple[Change, ...]:
    """Refuses an unknown name or a value of the wrong kind. What depends on play is left to `checks`."""
    changes: list[Change] = []
    for each in as_interventions(do):
        try:
            changes.append(_resolve(simulator, each, changes))
        except (InterventionError, ActionError) as error:
            raise InterventionError(f"{each}: {error}") from None
    return tuple(changes)


def with_changes(setting: Setting, changes: Sequence[Change]) -> Setting:
    """Where two interventions set one variable in one state, the later holds."""
    if not changes:
        return setting
    # A switch stays as it was left. It is put back before any other edit, which may still be holding it.
    put_back = [
        replace(edit, first=edit.last + 1, last=edit.last + 1, value=True)
        for change in changes
        for edit in change.edits
        if change.sort == "rule" and edit.last != FOREVER
    ]
    return replace(
        setting,
        edits=(*put_back, *setting.edits, *(edit for change in changes for edit in change.edits)),
        forcings=(*setting.forcings, *(forcing for change in changes for forcing in change.forcings)),
        names={**setting.names, **{key: name for change in changes for key, name in change.names.items()}},
        interventions=(*setting.interventions, *(change.intervention for change in changes)),
    )


def _resolve(simulator: Simulator, given: Intervention, earlier: Sequence[Change]) -> Change:
    if found := _CELL.fullmatch(given.target):
        return _cell(simulator, given, int(found[1]), int(found[2]), earlier)
    if sites.MARK in given.target:
        ticks = range(given.first, (LAST_STATE if given.last is None else given.last) + 1)
        site, forcings = simulator.sites.forcings(given.target, given.value, ticks)
        return Change(given, "draw", site=site, forcings=tuple(forcings))
    return _variable(simulator, given)


def _edit(operation: Operation, given: Intervention, name: str = "", value: ir.Value = None) -> Edit:
    return Edit(operation, given.first, FOREVER if given.last is None else given.last, name, value)


def _cell(
    simulator: Simulator, given: Intervention, column: int, row: int, earlier: Sequence[Change]
) -> Change:
    plan, book, character = simulator.arena.plan, simulator.compiled.book, spell(given.value)
    if not (0 <= column < plan.columns and 0 <= row < plan.rows):
        raise InterventionError(
            f"the level has columns 0 to {plan.columns - 1} and rows 0 to {plan.rows - 1}"
        )
    assert simulator.level is not None
    is_untouched = all(change.intervention.first > 0 for change in earlier)
    if given.last == 0 and is_untouched and simulator.level.rows[row][column].strip() == character:
        return Change(given, "cell")
    allowed = [
        key
        for key, mapping in simulator.game.mappings.items()
        if all(book.kind(name).can_exist and not book.kind(name).is_avatar for name in mapping.types)
    ]
    if character and character not in allowed:
        reason = "is not in the LevelMapping"
        if character in simulator.game.mappings:
            reason = "would add an avatar or a faulty type; to move an avatar, set its position"
        raise InterventionError(f"{character!r} {reason}: choose from {' '.join(allowed)}, or give none")
    corner, names = (column * plan.block, row * plan.block), {}
    edits = [_edit(Operation.CLEAR_CELL, given, value=corner)]
    for each in occupants_of(book, character, column, row):
        lineage = child_lineage(cell_lineage(column, row), each.kind, given.first, each.occurrence)
        suffix = f"~{each.occurrence:x}" if each.occurrence else ""
        names[lineage] = f"cell.{column},{row}/{each.kind}:{given.first}{suffix}"
        edits.append(replace(_edit(Operation.PLACE, given, value=corner), kind=each.kind, lineage=lineage))
    return Change(given, "cell", edits=tuple(edits), names=names)


def _variable(simulator: Simulator, given: Intervention) -> Change:
    target, layout = _settable(simulator, simulator.targets.variable(given.target)), simulator.machine.layout
    name, value = target.field.name, target_value(simulator, target, given.value)
    if target.field.role is Role.ACTION:
        return Change(
            given, "action", target, value, edits=(_edit(Operation.SET_ACTION, given, name, value),)
        )
    if target.field.role is Role.SWITCH:
        return Change(given, "rule", target, value, edits=(_edit(Operation.SET_WORLD, given, name, value),))
    if given.is_held and target.axis is not None:
        raise InterventionError(f"one coordinate can be set, but only the whole of {name} can be held")
    if given.is_held and name not in (layout.sprite if target.sprites else layout.world).locks:
        raise InterventionError("this game has too many variables to hold this one; it can be set once")
    edits: tuple[Edit, ...]
    if not target.sprites:
        edits = (_edit(Operation.SET_WORLD, given, name, value),)
    elif name == Role.ALIVE and not value:
        edits = _for_each(target.sprites, _edit(Operation.KILL, given))
    elif not target.field.observed:
        # Kinds share the room of the hidden fields that they do not have in common.
        lineage, edit = target.sprites.lineage, _edit(Operation.SET_SPRITES, given, name, value)
        edits = tuple(
            replace(edit, kind=kind.name, lineage=lineage)
            for kind in simulator.machine.kinds
            if target.field in kind.fields and (lineage is not None or kind.name in target.sprites.kinds)
        )
    else:
        edits = _for_each(target.sprites, _edit(Operation.SET_SPRITES, given, name, value))
    if target.axis is not None:
        # The other coordinate is kept: new = old * scale + value.
        pair, scale = ((0, value), (1, 0)) if target.axis else ((value, 0), (0, 1))
        edits = tuple(replace(each, value=pair, scale=scale) for each in edits)
    return Change(given, "variable", target, value, edits=edits)


def _settable(simulator: Simulator, target: Target) -> Target:
    if target.field.role is Role.TIME:
        raise InterventionError("the length follows from play: give `ticks`, or set a terminal")
    if target.field.role is Role.TYPE:
        raise InterventionError(
            "only a rule can change a sprite's type: set its cell, or switch the rule off"
        )
    if target.field.role is not Role.COUNT or not target.sprites:
        return target
    if not (stored := simulator.machine.layout.world.fields.get(Role.COUNT.of(target.sprites.name))):
        raise InterventionError(
            f"no termination reads the count of {target.sprites.name}: set `alive` instead"
        )
    return Target(stored)


def _for_each(sprites: Selection, edit: Edit) -> tuple[Edit, ...]:
    if sprites.lineage is not None:
        # A name follows its sprite through a change of type.
        return (replace(edit, lineage=sprites.lineage),)
    return tuple(replace(edit, kind=kind) for kind in sprites.kinds)
