"""The value that a parameter's text stands for. The engines evaluate it as Python; here it is only parsed."""

import ast
import builtins
import math
import operator
import warnings
from collections.abc import Callable
from typing import Any

from counterplay.vgdl.values import COLOURS, DIRECTIONS
from counterplay.vgdl.vocabulary import Vocabulary

PHYSICS = {"GridPhysics": 0, "ContinuousPhysics": 1, "GravityPhysics": 2}
_DIRECTIONS = {name: DIRECTIONS[name] for name in ("UP", "DOWN", "LEFT", "RIGHT")}
_BUILT_INS = frozenset({*dir(builtins), "exit", "quit", "help", "copyright", "credits", "license"} - {"_"})
_MODULES = frozenset({"physics", "avatars", "sprites", "effects", "terminations", "constants"})
_LONGEST_EXPRESSION, _LARGEST_EXPONENT = 100, 64
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def value_of(text: str) -> object:
    """A number, a truth value, a tuple of numbers or None; or else the text itself."""
    if text in _DIRECTIONS:
        return _DIRECTIONS[text]
    if len(text) > _LONGEST_EXPRESSION:
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
        if isinstance(tree, ast.Tuple | ast.List):
            return tuple(map(_number, tree.elts))
        return tree.value if isinstance(tree, ast.Constant) else _number(tree)
    except (SyntaxError, ValueError, ArithmeticError):
        return text


def _number(node: ast.expr) -> float:
    match node:
        case ast.Constant(int(number) | float(number)):
            return number
        case ast.UnaryOp(symbol, operand) if type(symbol) in _OPERATORS:
            return _OPERATORS[type(symbol)](_number(operand))
        case ast.BinOp(left, symbol, right) if type(symbol) in _OPERATORS:
            return _OPERATORS[type(symbol)](_number(left), _number(right))
        case ast.BinOp(left, ast.Pow(), right) if abs(_number(right)) <= _LARGEST_EXPONENT:
            return math.pow(_number(left), _number(right))
    raise ValueError("this is no arithmetic")


def is_reserved(name: str, vocabulary: Vocabulary) -> bool:
    """Whether the engine takes a word for an object of its own or of Python's, and not for text."""
    tables = vocabulary.sprite_classes, vocabulary.effects, vocabulary.terminations
    return any(name in each for each in (_BUILT_INS, _MODULES, COLOURS, PHYSICS, *tables))
