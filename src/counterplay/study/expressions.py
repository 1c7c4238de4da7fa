"""The right-hand sides of structural equations: parsed into functions, never evaluated as code."""

import ast
import operator
from collections.abc import Callable, Mapping
from typing import Any

from counterplay.study.errors import FamilyError

Values = Mapping[str, int]
Expression = Callable[[Values], int]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_LONGEST_EQUATION = 300


def parse_equation(text: str) -> tuple[str, tuple[str, ...], Expression]:
    """The variable that `NAME = EXPRESSION` assigns, the names it reads, and its function."""
    if len(text) > _LONGEST_EQUATION:
        raise FamilyError(f"an equation is longer than the limit of {_LONGEST_EQUATION} characters")
    try:
        statements = ast.parse(text.strip()).body
    except (SyntaxError, ValueError):
        statements = []
    match statements:
        case [ast.Assign(targets=[ast.Name(id=name)], value=value)]:
            nodes = sorted(
                (n for n in ast.walk(value) if isinstance(n, ast.Name)), key=lambda n: n.col_offset
            )
            return name, tuple(dict.fromkeys(node.id for node in nodes)), _function(value)
    raise FamilyError(f"{text.strip()!r} is not an equation such as 'Y = X and u'")


def _function(node: ast.expr) -> Expression:
    match node:
        case ast.Name(id=name):
            return lambda values: values[name]
        case ast.Constant(value=int(number)):
            return lambda values: number
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            negated = _function(operand)
            return lambda values: not negated(values)
        case ast.BoolOp(op=connective, values=operands):
            parts = [_function(operand) for operand in operands]
            join = all if isinstance(connective, ast.And) else any
            return lambda values: join(part(values) for part in parts)
        case ast.IfExp(test=test, body=body, orelse=otherwise):
            condition, yes, no = _function(test), _function(body), _function(otherwise)
            return lambda values: yes(values) if condition(values) else no(values)
        case ast.BinOp(left=left, op=sign, right=right) if type(sign) in _OPERATORS:
            return _applied(_OPERATORS[type(sign)], _function(left), _function(right))
        case ast.Compare(left=left, ops=[relation], comparators=[right]) if type(relation) in _OPERATORS:
            return _applied(_OPERATORS[type(relation)], _function(left), _function(right))
    raise FamilyError(
        f"{ast.unparse(node)!r} is not allowed in an equation: "
        "use names, whole numbers, and, or, not, if-else, + - & | ^ and single comparisons"
    )


def _applied(operation: Callable[[Any, Any], Any], left: Expression, right: Expression) -> Expression:
    return lambda values: operation(left(values), right(values))
