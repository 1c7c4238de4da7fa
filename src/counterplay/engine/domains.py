"""The values that each variable can be given."""

import math

from counterplay._support.words import OUTCOMES, choices
from counterplay.engine.actions import action_code
from counterplay.engine.grammar import LARGEST, Value, spell, truth
from counterplay.engine.simulator import Simulator
from counterplay.engine.targets import Target
from counterplay.errors import InterventionError
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, key_of, role_of
from counterplay.mechanisms.kinds import COMPASS, DIRECTIONS

_OUTCOMES = {text: code for code, word in OUTCOMES.items() for text in (word, str(code))}


def target_value(simulator: Simulator, target: Target, value: Value) -> ir.Value:
    """As `stored_value`, for any name: a type is its name, and one coordinate a number."""
    if target.field.role is Role.TYPE:
        kinds = [name for name, kind in simulator.program.kinds.items() if kind.is_sprite]
        if spell(value) not in kinds:
            raise InterventionError(
                f"no sprite has the type {spell(value)!r}: {choices(spell(value), kinds)}"
            )
        return spell(value)
    if target.field.role is Role.ACTION:
        return action_code(value)
    if target.axis is None:
        return stored_value(simulator, target.field, value)
    number = _number(value, "a number")
    return stored_value(simulator, target.field, (number, number))[0]


def stored_value(simulator: Simulator, field: ir.Field, value: Value) -> ir.Value:
    """The value as the field holds it. Points are given in cells and held in pixels."""
    if field.type is ir.Type.BOOL:
        return truth(value, "on or off" if field.role is Role.SWITCH else "true or false")
    if field.role is Role.OUTCOME:
        if spell(value).lower() not in _OUTCOMES:
            raise InterventionError(f"an outcome is -1 (undecided), 0 (lost) or 1 (won), not {spell(value)}")
        return _OUTCOMES[spell(value).lower()]
    if field.type is ir.Type.REAL:
        return float(_number(value, "a number"))
    if field.type is ir.Type.INT:
        number = _number(value, "a whole number", 2**31 - 1)
        if number != int(number) or (field.minimum is not None and number < field.minimum):
            least = "" if field.minimum is None else f" from {field.minimum} up"
            raise InterventionError(f"the value is a whole number{least}, not {spell(value)}")
        return int(number)
    if field.type is ir.Type.VECTOR:
        if spell(value).upper() in COMPASS:
            direction = DIRECTIONS[COMPASS.index(spell(value).upper())]
            return direction.x, direction.y
        return tuple(map(float, _pair(value, f"{', '.join(COMPASS)} or a pair X,Y", LARGEST)))
    block = simulator.level.block_size if simulator.level else 1
    pair = _pair(value, "a pair COLUMN,ROW, in cells", LARGEST // block)
    pixels = tuple(math.floor(part * block + 0.5) for part in pair)
    if field.name.endswith("size") and simulator.level and not 1 <= min(pixels) <= max(pixels) <= 2**15:
        raise InterventionError(f"a size is from 1 to {2**15:,} pixels each way, and a cell has {block}")
    return pixels


def _number(value: Value, what: str, largest: float = LARGEST) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InterventionError(f"the value is {what}, not {spell(value)!r}")
    if not abs(value) <= largest:
        raise InterventionError(f"the value is {what} from -{largest:,} to {largest:,}, not {value}")
    return value


def _pair(value: Value, what: str, largest: float) -> tuple[float, ...]:
    if not isinstance(value, tuple):
        raise InterventionError(f"the value is {what}, not {spell(value)!r}")
    return tuple(_number(part, what, largest) for part in value)


def outside_domain(simulator: Simulator, target: Target, value: ir.Value) -> str:
    """Why a stored value is not one that the game means the variable to have; empty if it is.

    Quirks of the rules can still lead there: nothing keeps a sprite on the screen, for one.
    """
    name, level, book = target.field.name, simulator.level, simulator.compiled.book
    if name == Role.POSITION and level:
        if target.axis is not None:
            value = (0, value) if target.axis else (value, 0)
        width, height, block = level.width, level.height, level.block_size
        if not (-block < value[0] < width * block and -block < value[1] < height * block):
            return f"the level has columns 0 to {width - 1} and rows 0 to {height - 1}"
    for kind in target.sprites.kinds if target.sprites else ():
        info = simulator.program.kinds[kind]
        for field, misread, instead in info.misread:
            if (name, value) == (field, misread) and info.start_value(target.field) != value:
                return f"each {kind} {instead}"
    if name in (Role.SPEED, Role.HEALTH) and value < 0:
        return f"{name} is 0 or more"
    if role_of(name) is Role.RESOURCE:
        limit = book.resource_limits.get(key_of(name))
        if value < 0 or (limit is not None and value > limit):
            return "the amount is " + ("0 or more" if limit is None else f"from 0 to {limit}")
    return ""
