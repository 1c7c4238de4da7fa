"""Building expressions: types are inferred, ints widen to reals, and constants fold."""

from collections.abc import Sequence

from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.nodes import CELL, Const, Expr, Load, Lookup, Op, Type, Value

TRUE = Const(True, Type.BOOL)
FALSE = Const(False, Type.BOOL)

COMPARISONS = frozenset({"eq", "ne", "lt", "le", "gt", "ge"})
_WIDER = {Type.INT: Type.REAL, Type.POINT: Type.VECTOR}
_NARROWER = {Type.REAL: Type.INT, Type.VECTOR: Type.POINT}
_PAIR_OF = {Type.INT: Type.POINT, Type.REAL: Type.VECTOR}
_PART_OF = {Type.POINT: Type.INT, Type.VECTOR: Type.REAL}
_ALWAYS_REAL = frozenset({"div", "single", "sqrt", "sin", "cos", "atan2"})
_MIXING = COMPARISONS | {"add", "sub", "mul", "remainder", "min", "max", "pair"}
_FIXED_RESULT = {
    **dict.fromkeys([*COMPARISONS, "and", "or", "not", "overlap"], Type.BOOL),
    **dict.fromkeys(["tag", "route"], Type.INT),
}


def same_constant(left: object, right: object) -> bool:
    """Equality that tells 0.0 from -0.0."""
    return isinstance(left, Const) and isinstance(right, Const) and repr(left.value) == repr(right.value)


def widen(expression: Expr) -> Expr:
    return op("real", expression) if expression.type in _WIDER else expression


def unify(expressions: Sequence[Expr]) -> tuple[Expr, ...]:
    if any(each.type in _NARROWER for each in expressions):
        return tuple(widen(each) for each in expressions)
    return tuple(expressions)


def result_type(name: str, arguments: Sequence[Expr]) -> Type:
    if name in _FIXED_RESULT:
        return _FIXED_RESULT[name]
    first = arguments[0].type
    match name:
        case "select":
            return arguments[1].type
        case "real":
            return _WIDER[first]
        case "trunc":
            return _NARROWER[first]
        case "pair":
            return _PAIR_OF[first]
        case "x" | "y":
            return _PART_OF[first]
    return first


def op(name: str, *arguments: Expr) -> Expr:
    if name in _ALWAYS_REAL:
        arguments = tuple(widen(each) for each in arguments)
    elif name in _MIXING:
        arguments = unify(arguments)
    elif name == "select":
        arguments = (arguments[0], *unify(arguments[1:]))
    kind = result_type(name, arguments)
    constants = [each.value for each in arguments if isinstance(each, Const)]
    if len(constants) == len(arguments) and name in OPERATIONS:
        return Const(OPERATIONS[name](*constants), kind)
    return _shortcut(name, arguments) or Op(name, arguments, kind)


def lookup(
    name: str, table: tuple[Value, ...], index: Expr, kind: Type, labels: tuple[str, ...] = ()
) -> Expr:
    if isinstance(index, Const):
        return Const(table[index.value if 0 <= index.value < len(table) else -1], kind)
    if len(set(map(repr, table))) == 1:
        return Const(table[0], kind)
    return Lookup(name, table, index, kind, labels)


def _shortcut(name: str, arguments: tuple[Expr, ...]) -> Expr | None:
    """A simpler expression with exactly the same value, if there is one."""
    match name, arguments:
        case ("and", (Const(value), other) | (other, Const(value))):
            return other if value else FALSE
        case ("or", (Const(value), other) | (other, Const(value))):
            return TRUE if value else other
        case ("not", (Op("not", (inner,)),)):
            return inner
        case ("not", (Op("eq" | "ne" as test, compared),)):
            return Op("ne" if test == "eq" else "eq", compared, Type.BOOL)
        case ("select", (Const(value), then, otherwise)):
            return then if value else otherwise
        case ("select", (_, then, otherwise)) if then is otherwise or same_constant(then, otherwise):
            return then
        case ("select", (condition, Const(True, Type.BOOL), otherwise)):
            return op("or", condition, otherwise)
        case ("select", (condition, then, Const(False, Type.BOOL))):
            return op("and", condition, then)
        case ("add", (Const(0, Type.INT), other)) | ("add" | "sub", (other, Const(0, Type.INT))):
            return other
        case ("mul" | "div", (other, Const(1))) | ("mul", (Const(1), other)):
            return other
        case ("remainder", (_, Const(1, Type.INT))):
            return Const(0, Type.INT)
        case ("le", (Op("x" | "y", (Load(None, size),)), Const(0))) if size == CELL:
            return FALSE
        case ("x" | "y", (Op("pair", parts),)):
            return parts[name == "y"]
        case ("trunc", (Op("real", (inner,)),)):
            return inner
    return None
