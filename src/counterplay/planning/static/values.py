"""What an expression may be: a few known values, a range of numbers, or anything."""

import itertools
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import INT_MAX, INT_MIN, OPERATIONS

_MOST_VALUES = 32
_MOST_COMBINATIONS = 512


class Range(NamedTuple):
    low: float
    high: float


Values = frozenset[ir.Value] | Range

ANY = Range(-math.inf, math.inf)
"""Any value of any type, NaN included."""
EITHER: Values = frozenset((False, True))
NOTHING: Values = frozenset()


def exactly(value: ir.Value) -> Values:
    return among((value,))


def among(values: Iterable[ir.Value]) -> Values:
    found = frozenset(values)
    if not all(map(math.isfinite, (part for each in found for part in _parts(each)))):
        return ANY
    return found if len(found) <= _MOST_VALUES else hull(found)


def _parts(value: ir.Value) -> tuple[float, ...]:
    return value if isinstance(value, tuple) else (value,)


def hull(values: Values) -> Range:
    if isinstance(values, Range):
        return values
    return ANY if not values or isinstance(next(iter(values)), tuple) else Range(min(values), max(values))


def join(one: Values, other: Values) -> Values:
    if one == NOTHING or other == NOTHING:
        return one or other
    if isinstance(one, frozenset) and isinstance(other, frozenset):
        return one if other <= one else among(one | other)
    first, second = hull(one), hull(other)
    return Range(min(first.low, second.low), max(first.high, second.high))


def widened(old: Values, new: Values, stops: Sequence[float]) -> Values:
    """`new`, which holds `old`, pushed out to the next of the sorted `stops` on each side where it grew."""
    if isinstance(new, frozenset) and isinstance(next(iter(new)), tuple | bool):
        return new if len(new) <= _MOST_VALUES // 2 else ANY
    before, after = hull(old), hull(new)
    low = (
        after.low if after.low >= before.low else max((s for s in stops if s <= after.low), default=-math.inf)
    )
    high = after.high
    if high > before.high:
        high = min((stop for stop in stops if stop >= high), default=math.inf)
    return Range(low, high)


def may_be(values: Values, value: ir.Value) -> bool:
    return values.low <= value <= values.high if isinstance(values, Range) else value in values


def apply(operation: ir.Op, arguments: Sequence[Values]) -> Values:
    name, unknown = operation.name, EITHER if operation.type is ir.Type.BOOL else ANY
    if name == "select":
        condition, then, otherwise = arguments
        return join(
            then if may_be(condition, True) else NOTHING, otherwise if may_be(condition, False) else NOTHING
        )
    if name in ("and", "or", "not"):
        arguments = [EITHER if isinstance(each, Range) else each for each in arguments]
    # A set cannot tell 0.0 from -0.0, and these two can.
    if name not in OPERATIONS or name == "atan2" or (name == "div" and may_be(hull(arguments[1]), 0)):
        return unknown
    known = [each for each in arguments if isinstance(each, frozenset)]
    if len(known) == len(arguments) and math.prod(map(len, known)) <= _MOST_COMBINATIONS:
        try:
            return among(itertools.starmap(OPERATIONS[name], itertools.product(*known)))
        except (ArithmeticError, ValueError):
            return unknown
    if len(arguments) != 2 or operation.arguments[0].type not in (ir.Type.INT, ir.Type.REAL):
        return unknown
    left, right = map(hull, arguments)
    if operation.arguments[0].type is ir.Type.INT:
        left, right = (Range(max(each.low, INT_MIN), min(each.high, INT_MAX)) for each in (left, right))
    elif ANY in (left, right):
        return unknown
    result = _on_ranges(name, left, right)
    if isinstance(result, Range):
        may_wrap = operation.type is ir.Type.INT and not INT_MIN <= result.low <= result.high <= INT_MAX
        return ANY if may_wrap or math.isnan(result.low) or math.isnan(result.high) else result
    return result or unknown


def _on_ranges(name: str, left: Range, right: Range) -> Values | None:
    match name:
        case "add":
            return Range(left.low + right.low, left.high + right.high)
        case "sub":
            return Range(left.low - right.high, left.high - right.low)
        case "min" | "max":
            return Range(OPERATIONS[name](left.low, right.low), OPERATIONS[name](left.high, right.high))
        case "lt" | "le" | "gt" | "ge":
            return frozenset((OPERATIONS[name](left.low, right.high), OPERATIONS[name](left.high, right.low)))
        case "eq" | "ne" if left.high < right.low or right.high < left.low:
            return exactly(name == "ne")
    return None
