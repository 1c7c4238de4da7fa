"""Staging a user's function, in which a slip must give an error at its line, and never wrong code."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.language import Entity, lift, operate, trunc
from counterplay.ir.verifier import fits

MOST_ROUNDS = 1_000_000
"""Of a `while` loop. Native code that never returned could not be interrupted."""

_EXPRESSIONS = (ir.Local, ir.Const, ir.Load, ir.Op, ir.Lookup, ir.Population)
_OVER_SEQUENCES = (enumerate, zip, reversed, len, tuple, list)
_WORDS = {
    ir.Type.BOOL: "a truth value",
    ir.Type.INT: "a whole number",
    ir.Type.REAL: "a real",
    ir.Type.POINT: "a Point",
    ir.Type.VECTOR: "a Vector",
    ir.Type.KEY: "a lineage",
    ir.Type.SPRITE: "a sprite",
}
_CONVERSIONS: dict[object, Callable[[Any], Any]] = {
    int: lambda value: operate("select", value, 1, 0) if value.type is ir.Type.BOOL else trunc(value),
    float: lambda value: operate("mul", value, 1.0),
    bool: lambda value: value if value.type is ir.Type.BOOL else operate("ne", value, 0),
}


def call(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """A call of what is not staged. It runs once, as the game is compiled."""
    home = getattr(function, "__module__", None) or type(getattr(function, "__self__", None)).__module__
    name = getattr(function, "__name__", "that")
    is_dynamic = _holds_state([*arguments, *keywords.values()])
    if function in _CONVERSIONS and is_dynamic:
        return _CONVERSIONS[function](lift(*arguments))
    if home.startswith("counterplay.") or function in _OVER_SEQUENCES:
        return function(*arguments, **keywords)
    if home not in ("builtins", math.__name__) or function is print:
        chance = ": draw with world.flip or world.uniform" if "random" in home else ""
        raise TypeError(f"{name}() would run once, as the game is compiled, and not in play{chance}")
    if is_dynamic:
        raise TypeError(f"{name}() cannot take a value that is known only in play")
    return function(*arguments, **keywords)


def _holds_state(values: Iterable[Any]) -> bool:
    return any(
        _holds_state(each) if isinstance(each, tuple) else isinstance(each, (*_EXPRESSIONS, Entity))
        for each in values
    )


def check(statements: Iterable[ir.Statement]) -> None:
    """The types in what one of the user's statements has become."""
    for statement in walk.statements(tuple(statements)):
        for operand in walk.operands(statement):
            _check_operands(operand)
        match statement:
            case ir.Store(_, field, _) if field.given or field in (ir.ID, ir.LINEAGE, ir.TIME):
                raise TypeError(f"`{field.name}` cannot be assigned")
            case ir.Store(_, ir.Field(name, wanted), value) | ir.Assign(ir.Local(name, wanted), value):
                if value.type is not wanted:
                    raise TypeError(f"`{name}` holds {_WORDS[wanted]}, and is given {_WORDS[value.type]}")
            case ir.If(condition) | ir.While(condition) if condition.type is not ir.Type.BOOL:
                raise TypeError(f"a condition is a truth value, and not {_WORDS[condition.type]}: compare it")
            case ir.Create(_, values) if any(field.type is not value.type for field, value in values):
                raise TypeError("a sprite is created at a Point, which is in whole pixels")


def _check_operands(expression: ir.Expr) -> None:
    if isinstance(expression, ir.Op):
        for argument in expression.arguments:
            _check_operands(argument)
        if not fits(expression):
            given = " and ".join(_WORDS[each.type] for each in expression.arguments)
            raise TypeError(f"the operation `{expression.name}` cannot take {given}")
