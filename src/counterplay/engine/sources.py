"""Where an intervention's value comes from, if it is not simply given: the value there, or a draw."""

import re
from dataclasses import replace

from counterplay.engine.actions import action_code
from counterplay.engine.grammar import LARGEST, parse_value, spell
from counterplay.engine.interventions import Intervention, affine
from counterplay.engine.simulator import Simulator
from counterplay.engine.targets import Target
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.edits import Edit, Source
from counterplay.ir.noise import text_key
from counterplay.ir.roles import Role

_UNIFORM = re.compile(r"uniform(\(.*\))")
_NUMBERS = (ir.Type.INT, ir.Type.REAL)


def sourced(simulator: Simulator, given: Intervention, target: Target, edit: Edit) -> Edit:
    """The edit, with the way to its value."""
    if given.relation == "~":
        return _drawn(simulator, given, target, replace(edit, key=text_key(given.target)))
    if target.field.role is Role.ACTION:
        raise InterventionError("an action is given with =, or drawn with ~random")
    if given.keeps:
        return replace(edit, source=Source.KEPT)
    return _scaled(simulator, given, target, edit)


def _is_quantity(field: ir.Field) -> bool:
    return field.minimum is None and not field.holds_type and field.role not in (Role.OUTCOME, Role.SIZE)


def _scaled(simulator: Simulator, given: Intervention, target: Target, edit: Edit) -> Edit:
    field, (scale, added) = target.field, affine(given)
    if field.type is ir.Type.BOOL or not _is_quantity(field):
        raise InterventionError(f"{field.name} is set with =")
    if field.type is ir.Type.POINT and scale != 1:
        raise InterventionError("a place is moved with += or -=")
    is_pair = target.type not in _NUMBERS
    if scale == 1 and is_pair != isinstance(added, tuple):
        raise InterventionError(f"give {'a pair X,Y' if is_pair else 'a number'}, not {spell(given.value)}")
    parts = list(added) if isinstance(added, tuple) else [added, added]
    scales = [scale, scale]
    if target.axis is not None:
        parts[1 - target.axis], scales[1 - target.axis] = 0, 1
    unit = simulator.level.block_size if field.type is ir.Type.POINT and simulator.level else 1
    if not max(abs(scale), *(abs(part) * unit for part in parts)) <= LARGEST:
        raise InterventionError(f"the value is from -{LARGEST // unit:,} to {LARGEST // unit:,}")
    value = parts[0] if field.type in _NUMBERS else (parts[0] * unit, parts[1] * unit)
    return replace(edit, source=Source.SCALED, value=value, scale=(scales[0], scales[1]))


def _drawn(simulator: Simulator, given: Intervention, target: Target, edit: Edit) -> Edit:
    field, law = target.field, "".join(spell(given.value).lower().split())
    if law == "random" and field.role is Role.ACTION:
        menu = simulator.actions[int(field.key)]
        return replace(edit, source=Source.ONE_OF, value=tuple(map(action_code, menu)))
    if law == "random" and field.type is ir.Type.BOOL and field.role is not Role.ALIVE:
        return replace(edit, source=Source.ONE_OF, value=(False, True))
    if law == "random" and target.type is ir.Type.VECTOR:
        return replace(edit, source=Source.DIRECTION)
    if law == "free" and field.role is Role.POSITION and target.axis is None:
        if given.is_held:
            raise InterventionError(
                f"a free cell is drawn in one state: add {given.target}=hold to stay there"
            )
        return replace(edit, source=Source.FREE, value=_kinds_that_meet(simulator.program))
    is_number = field.type in _NUMBERS and _is_quantity(field) and field.role is not Role.ACTION
    if is_number and (found := _UNIFORM.fullmatch(law)):
        return replace(edit, source=Source.UNIFORM, value=_bounds(found[1], field))
    raise InterventionError(
        "draw a number with ~uniform(LOW,HIGH), a position with ~free, and an action, a direction or a "
        "truth value with ~random"
    )


def _bounds(text: str, field: ir.Field) -> tuple[float, float]:
    bounds = parse_value(text)
    if not isinstance(bounds, tuple) or not -LARGEST <= bounds[0] <= bounds[1] <= LARGEST:
        raise InterventionError(f"uniform takes LOW,HIGH in that order, within ±{LARGEST:,}")
    if field.type is ir.Type.REAL:
        return float(bounds[0]), float(bounds[1])
    if any(each != int(each) for each in bounds):
        raise InterventionError(f"{field.name} is a whole number, and so are its bounds")
    return int(bounds[0]), int(bounds[1])


def _kinds_that_meet(program: ir.Program) -> tuple[int, ...]:
    """By index. Scenery that is in no collision, such as a floor, leaves its cell free."""
    loops = [each for each in walk.all_statements(program) if isinstance(each, ir.ForTouching)]
    meeting = {sprite.kind for loop in loops for sprite in (loop.subject, *(arm.sprite for arm in loop.arms))}
    return tuple(kind.index for kind in program.kinds.values() if kind.name in meeting or kind.few)


def extremes(edit: Edit, field: ir.Field, start: ir.Value) -> tuple[ir.Value, ...]:
    """The least and greatest values that an edit can give a number that was `start`."""
    if edit.source is Source.UNIFORM:
        return edit.value
    return (edit.result(field, start),) if edit.source in (Source.GIVEN, Source.SCALED) else ()
