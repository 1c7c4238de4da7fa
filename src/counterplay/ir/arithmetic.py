"""What each operation means: Java's arithmetic, on Python values."""

import math
import operator
import struct
from collections.abc import Callable

from counterplay.ir.nodes import Value
from counterplay.ir.noise import birth_tag

INT_MIN, INT_MAX = -(2**31), 2**31 - 1
_LARGEST_SINGLE = 3.4028235e38


def wrap(number: Value) -> Value:
    return number if isinstance(number, float) else (number - INT_MIN) % 2**32 + INT_MIN


def _trunc(number: float) -> int:
    return 0 if math.isnan(number) else int(max(INT_MIN, min(INT_MAX, number)))


def _divide(dividend: float, divisor: float) -> float:
    if divisor == 0:
        return dividend * math.copysign(math.inf, divisor)
    return dividend / divisor


def _quotient(dividend: int, divisor: int) -> int:
    return dividend // divisor if dividend >= 0 else -(-dividend // divisor)


def _remainder(dividend: Value, divisor: Value) -> Value:
    if isinstance(dividend, int):
        return dividend - divisor * _quotient(dividend, divisor)
    return math.fmod(dividend, divisor) if math.isfinite(dividend) else math.nan


def _overlap(corner: Value, size: Value, other_corner: Value, other_size: Value) -> bool:
    return (
        corner[0] < other_corner[0] + other_size[0]
        and other_corner[0] < corner[0] + size[0]
        and corner[1] < other_corner[1] + other_size[1]
        and other_corner[1] < corner[1] + size[1]
        and min(*size, *other_size) > 0
    )


def _equal(left: Value, right: Value) -> bool:
    # Tuples compare by identity first, which would make NaN equal itself.
    return left[0] == right[0] and left[1] == right[1] if isinstance(left, tuple) else left == right


def _unary(scalar: Callable[[Value], Value]) -> Callable[[Value], Value]:
    return lambda value: (scalar(value[0]), scalar(value[1])) if isinstance(value, tuple) else scalar(value)


def _binary(scalar: Callable[[Value, Value], Value]) -> Callable[[Value, Value], Value]:
    def apply(left: Value, right: Value) -> Value:
        if not isinstance(left, tuple):
            return wrap(scalar(left, right))
        x, y = right if isinstance(right, tuple) else (right, right)
        return wrap(scalar(left[0], x)), wrap(scalar(left[1], y))

    return apply


def _single(number: float) -> float:
    """Rounded to 32 bits."""
    if abs(number) > _LARGEST_SINGLE:
        return math.copysign(math.inf, number)
    return struct.unpack("f", struct.pack("f", number))[0]


def _add(left: Value, right: Value) -> Value:
    """A sum of points saturates, as a move of a java.awt.Rectangle does."""
    if not isinstance(left, tuple):
        return wrap(left + right)
    x, y = left[0] + right[0], left[1] + right[1]
    return (x, y) if isinstance(x, float) else (max(INT_MIN, min(INT_MAX, x)), max(INT_MIN, min(INT_MAX, y)))


OPERATIONS: dict[str, Callable[..., Value]] = {
    "add": _add,
    "sub": _binary(operator.sub),
    "mul": _binary(operator.mul),
    "div": _binary(_divide),
    "quotient": _quotient,
    "remainder": _remainder,
    "neg": _unary(lambda number: wrap(-number)),
    "abs": _unary(lambda number: wrap(abs(number))),
    "min": lambda left, right: right if right < left else left,
    "max": lambda left, right: right if right > left else left,
    "eq": _equal,
    "ne": lambda left, right: not _equal(left, right),
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
    "and": operator.and_,
    "or": operator.or_,
    "not": operator.not_,
    "select": lambda condition, then, otherwise: then if condition else otherwise,
    "real": _unary(float),
    "trunc": _unary(_trunc),
    "single": _single,
    "sqrt": lambda number: math.sqrt(number) if number >= 0 else math.nan,
    "sin": lambda angle: math.sin(angle) if math.isfinite(angle) else math.nan,
    "cos": lambda angle: math.cos(angle) if math.isfinite(angle) else math.nan,
    "atan2": math.atan2,
    "pair": lambda x, y: (x, y),
    "x": operator.itemgetter(0),
    "y": operator.itemgetter(1),
    "overlap": _overlap,
    "tag": birth_tag,
}
