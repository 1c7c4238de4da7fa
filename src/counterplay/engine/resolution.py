"""Binding interventions to a model, as the edits and forced draws that native code applies."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

from counterplay.engine import sites
from counterplay.engine.domains import target_value
from counterplay.engine.first_state import Assignment, starting_edits
from counterplay.engine.grammar import spell
from counterplay.engine.interventions import Do, Intervention, as_interventions
from counterplay.engine.names import Names
from counterplay.engine.parameters import Parameter, parameter_of, under, values_to_write
from counterplay.engine.simulator import Simulator
from counterplay.engine.sources import extremes, sourced
from counterplay.engine.targets import Selection, Target, cell_lineage
from counterplay.engine.timeline import Setting
from counterplay.errors import ActionError, InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.edits import FOREVER, Edit, Forcing, Operation, Source
from counterplay.ir.noise import child_lineage
from counterplay.ir.roles import Role
from counterplay.mechanisms.declarations import AT_BIRTH
from counterplay.mechanisms.extremes import is_extreme, may_overflow_in
from counterplay.mechanisms.level import occupants_of
from counterplay.mechanisms.parameters import (
    Place,
    entries,
    is_repeat,
    most_repeats,
    type_field,
    world_fields,
)
from counterplay.mechanisms.starts import READ_AT_THE_START, as_read
from counterplay.mechanisms.state import field_of
from counterplay.vgdl import Game

_Simulator = TypeVar("_Simulator", bound=Simulator)
_CELL = re.compile(r"cell\.(-?[0-9]{1,9}),(-?[0-9]{1,9})")
_AT_FIRST = "in the `do` with which the episode, the batch or the environment is made"


@dataclass(frozen=True)
class Change:
    """What one intervention does to one model."""

    intervention: Intervention
    sort: Literal["action", "rule", "cell", "draw", "variable", "parameter"]
    target: Target | None = None
    """The field that it writes: `action.N`, `rule.LINE` or a variable. A cell and a draw have none."""
    value: ir.Value = None
    """As the field holds it."""
    site: ir.Site | None = None
    edits: tuple[Edit, ...] = ()
    resets: tuple[Edit, ...] = ()
    """They put back the text's value, before any other edit, which may still be holding another."""
    forcings: tuple[Forcing, ...] = ()
    names: Names = field(default_factory=dict)
    assignments: tuple[Assignment, ...] = ()
    is_read_at_birth: bool = False
    """Whether it is a parameter that does nothing to what is there already."""


def bind(
    simulator: _Simulator, do: Do | None, earlier: Sequence[Intervention] = ()
) -> tuple[_Simulator, tuple[Change, ...]]:
    """The variant of the game that takes these interventions after the earlier ones, and what they do."""
    given = as_interventions(do)
    simulator = under(simulator, (*earlier, *given))
    return simulator, resolve(simulator, given)


def resolve(simulator: Simulator, do: Do | None) -> tuple[Change, ...]:
    """Refuses an unknown name or a value of the wrong kind. What depends on play is left to `checks`.

    To set a parameter, it takes the variant that `bind` would choose.
    """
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
    resets = (edit for change in changes for edit in change.resets)
    return replace(
        setting,
        edits=(*resets, *setting.edits, *(edit for change in changes for edit in change.edits)),
        forcings=(*setting.forcings, *(forcing for change in changes for forcing in change.forcings)),
        names={**setting.names, **{key: name for change in changes for key, name in change.names.items()}},
        interventions=(*setting.interventions, *(change.intervention for change in changes)),
    )


def _resolve(simulator: Simulator, given: Intervention, earlier: Sequence[Change]) -> Change:
    found = _CELL.fullmatch(given.target)
    if (found or sites.MARK in given.target) and not given.is_plain:
        raise InterventionError("a cell or a draw takes a value that is given, with =")
    if found:
        return _cell(simulator, given, int(found[1]), int(found[2]), earlier)
    if sites.MARK in given.target:
        last = simulator.last_state
        ticks = range(given.first, (last if given.last is None else min(given.last, last)) + 1)
        site, forcings = simulator.sites.forcings(given.target, given.value, ticks)
        return Change(given, "draw", site=site, forcings=tuple(forcings))
    if parameter := parameter_of(simulator, given.target):
        _require_settable(simulator, parameter, given)
        if parameter.compiled_because(given):
            return Change(given, "parameter")
        if not parameter.is_variable:
            return _parameter(simulator, given, parameter, earlier)
    return _variable(simulator, given)


def _require_settable(simulator: Simulator, parameter: Parameter, given: Intervention) -> None:
    variant = simulator.compiled.variant
    if parameter.compiled_because(given):
        wanted = values_to_write(parameter, given, simulator.plain.game, {})
        is_ready = wanted.keys() <= dict(variant.written).keys()
    else:
        is_ready = parameter.written.keys() <= set(variant.opened)
    if not is_ready:
        raise InterventionError(f"{given.target} is a constant here: name it {_AT_FIRST}")
    if parameter.sprites and parameter.builds_the_level(given) and given.relation == "~" and simulator.level:
        _require_one_placed(simulator, parameter.sprites)


def _require_one_placed(simulator: Simulator, sprites: Selection) -> None:
    if (placed := sum(each.kind in sprites.kinds for each in simulator.placements)) > 1:
        raise InterventionError(
            f"singleton decides whether the level starts with 1 or {placed} of {sprites.name}, and all "
            "worlds start from one level: give a value, or draw it from tick 1 on"
        )


def _parameter(
    simulator: Simulator, given: Intervention, parameter: Parameter, earlier: Sequence[Change]
) -> Change:
    assignments = [
        each for place in parameter.written for each in _assign(simulator, given, parameter, place)
    ]
    if not assignments:
        raise InterventionError("this game has no counters")
    edits, resets = [each.edit for each in assignments], list[Edit]()
    for each in assignments:
        reset = replace(each.edit, value=each.start, source=Source.GIVEN, scale=(1, 1), key=0)
        resets += _put_back(reset, throughout=each.edit.source is Source.SCALED)
    if given.first == 0 and simulator.level and parameter.declared.name in READ_AT_THE_START:
        older = [each for change in earlier for each in change.assignments]
        edits += starting_edits(simulator, assignments, older)
    owners = tuple(each.edit.kind for each in assignments if each.edit.kind)
    sprites = replace(parameter.sprites, kinds=owners) if parameter.sprites and owners else None
    stored = next(each.field for each in assignments if each.edit.kind or not sprites)
    return Change(
        given,
        "parameter",
        Target(stored, sprites),
        edits=tuple(edits),
        resets=tuple(resets),
        assignments=tuple(assignments),
        is_read_at_birth=AT_BIRTH in parameter.declared.marks,
    )


def _assign(
    simulator: Simulator, given: Intervention, parameter: Parameter, place: Place
) -> Iterator[Assignment]:
    declared, game = parameter.declared, simulator.game
    sprites = None if place in parameter.of_types else parameter.sprites
    starts = entries(declared, parameter.written[place], game)
    values = entries(declared, parameter.checked(given.value, game), game) if given.is_plain else starts
    if sprites:
        fields = [field_of(declared)]
        starts, values = ([as_read(simulator.compiled.book, place, each[0])] for each in (starts, values))
    else:
        fields = [type_field(place, *starts)] if parameter.sprites else world_fields(place, starts)
    for stored, start, value in zip(fields, starts, values, strict=True):
        edit = _edit(Operation.SET_SPRITES if sprites else Operation.SET_WORLD, given, stored.name, value)
        if sprites:
            edit = replace(edit, kind=place.owner, lineage=sprites.lineage)
        if not given.is_plain:
            edit = sourced(simulator, given, Target(stored), edit)
        _require_moderate(game, declared.name, extremes(edit, stored, start))
        if is_repeat(place):
            most = most_repeats(place, start, simulator.compiled.variant.opened)
            if any(each > most for each in extremes(edit, stored, start)):
                raise InterventionError(f"repeat has room for {most} here: name the larger value {_AT_FIRST}")
        yield Assignment(place, stored, start, edit)


def _put_back(edit: Edit, throughout: bool = False) -> tuple[Edit, ...]:
    """An edit that gives the text's value, moved to the state after its last."""
    after = min(edit.last + 1, FOREVER)
    if after == FOREVER and not throughout:
        return ()
    return (replace(edit, first=edit.first if throughout else after, last=after),)


def _require_moderate(game: Game, name: str, values: Sequence[ir.Value]) -> None:
    reals = [each for each in values if isinstance(each, float)]
    if any(is_extreme(game, name, each) for each in reals) and not may_overflow_in(game):
        raise InterventionError(
            f"so extreme a {name} can carry a sprite past the range of 32 bits: write it in the game's text"
        )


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
        raise InterventionError(f"{character!r} {reason}: choose from {' '.join(allowed)}, or nothing at all")
    corner, names = (column * plan.block, row * plan.block), {}
    edits = [_edit(Operation.CLEAR_CELL, given, value=corner)]
    for each in occupants_of(simulator.game.mappings.get(character), column, row):
        lineage = child_lineage(cell_lineage(column, row), each.kind, given.first, each.occurrence)
        suffix = f"~{each.occurrence:x}" if each.occurrence else ""
        names[lineage] = f"cell.{column},{row}/{each.kind}:{given.first}{suffix}"
        edits.append(replace(_edit(Operation.PLACE, given, value=corner), kind=each.kind, lineage=lineage))
    return Change(given, "cell", edits=tuple(edits), names=names)


def _variable(simulator: Simulator, given: Intervention) -> Change:
    target = _settable(simulator, simulator.targets.variable(given.target))
    value = target_value(simulator, target, given.value) if given.is_plain else None
    change = _set(simulator, given, target, value)
    if given.is_plain:
        return change
    if target.field.role is Role.SWITCH and given.relation != "~":
        raise InterventionError("a rule is on or off, or ~random")
    edits = (sourced(simulator, given, target, each) for each in change.edits)
    return replace(change, edits=tuple(replace(each, settles=not each.is_drawn) for each in edits))


def _set(simulator: Simulator, given: Intervention, target: Target, value: ir.Value) -> Change:
    name, layout = target.field.name, simulator.machine.layout
    if target.field.role is Role.ACTION:
        return Change(
            given, "action", target, value, edits=(_edit(Operation.SET_ACTION, given, name, value),)
        )
    if target.field.role is Role.SWITCH:
        edit = _edit(Operation.SET_WORLD, given, name, value)
        return Change(
            given, "rule", target, value, edits=(edit,), resets=_put_back(replace(edit, value=True))
        )
    if given.is_held and target.axis is not None:
        raise InterventionError(f"one coordinate can be set, but only the whole of {name} can be held")
    has_lock = name in (layout.sprite if target.sprites else layout.world).locks
    if given.is_held and not has_lock and _is_written(simulator.program, target):
        raise InterventionError("this game has too many variables to hold this one; it can be set once")
    edits: tuple[Edit, ...]
    if not target.sprites:
        edits = (_edit(Operation.SET_WORLD, given, name, value),)
    elif name == Role.ALIVE and value is False:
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
    if target.axis is not None and given.is_plain:
        # The other coordinate is kept: new = old * scale + value.
        pair, scale = ((0, value), (1, 0)) if target.axis else ((value, 0), (0, 1))
        edits = tuple(replace(each, source=Source.SCALED, value=pair, scale=scale) for each in edits)
    return Change(given, "variable", target, value, edits=edits)


def _is_written(program: ir.Program, target: Target) -> bool:
    sprites = target.sprites
    stores = (each for each in walk.all_statements(program) if isinstance(each, ir.Store))
    writers = {ir.slot_of(each)[0] for each in stores if each.field == target.field}
    return bool(writers & set(sprites.kinds) if sprites and sprites.lineage is None else writers)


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
