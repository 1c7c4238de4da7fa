"""The values that mechanisms compute with.

A `staged` function is never run: staging reads its syntax tree. Whatever it calls that is not staged
does run, at compile time, and may be handed expressions where its signature says numbers.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast, overload

from counterplay.ir import expressions
from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import wrap
from counterplay.ir.roles import role_of

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])
Number = TypeVar("Number", int, float)


def staged(function: Function) -> Function:
    """Mark a function whose body becomes IR wherever it is called."""
    function.__dict__["is_staged"] = True
    return function


@dataclass(frozen=True)
class Point:
    """Two ints. Arithmetic goes by components, and a sum stops at the ends of their range."""

    x: int
    """Rightwards."""
    y: int
    """Downwards."""

    if TYPE_CHECKING:

        def __add__(self, other: Point) -> Point: ...
        def __sub__(self, other: Point) -> Point: ...
        def __mul__(self, other: Point | int) -> Point: ...
        def __abs__(self) -> Point: ...


@dataclass(frozen=True)
class Vector:
    """Two reals. Arithmetic goes by components."""

    x: float
    """Rightwards."""
    y: float
    """Downwards."""

    if TYPE_CHECKING:

        def __add__(self, other: Vector | Point) -> Vector: ...
        def __sub__(self, other: Vector | Point) -> Vector: ...
        def __mul__(self, other: Vector | Point | float) -> Vector: ...
        def __truediv__(self, other: float) -> Vector: ...
        def __neg__(self) -> Vector: ...


class Entity:
    """Something with fields: a sprite, or the world, which has no local."""

    local: ir.Local | None = None


@dataclass(slots=True)
class Place:
    """A field of an entity. Staging loads it or stores to it."""

    sprite: ir.Local | None
    field: ir.Field


_SCALAR_TYPES = {bool: ir.Type.BOOL, int: ir.Type.INT, float: ir.Type.REAL}
LIFTABLE = (bool, int, float, Point, Vector, ir.Local, ir.Const, ir.Load, ir.Op, ir.Lookup, ir.Population)


def lift(value: Any) -> ir.Expr:
    """The expression for a compile-time number, or for a value that is already one."""
    if type(value) in _SCALAR_TYPES:
        return ir.Const(wrap(value) if type(value) is int else value, _SCALAR_TYPES[type(value)])
    if isinstance(value, Point | Vector):
        pair = expressions.op("pair", lift(value.x), lift(value.y))
        return expressions.widen(pair) if isinstance(value, Vector) else pair
    if isinstance(value, Place):
        return ir.Load(value.sprite, value.field)
    if not isinstance(value, LIFTABLE):
        raise TypeError(f"{value!r} cannot be a run-time value")
    return cast(ir.Expr, value)


def operate(name: str, *arguments: object) -> Any:
    return expressions.op(name, *map(lift, arguments))


def field(name: str, default: object, **flags: Any) -> ir.Field:
    constant = cast(ir.Const, lift(default))
    return ir.Field(name, constant.type, constant.value, **flags)


def named(field: ir.Field, name: str) -> ir.Field:
    if role_of(name) is not field.role:
        raise TypeError(f"the name {name!r} is for a field with the role {role_of(name)}, not {field.role}")
    return replace(field, name=name)


class Variable(Generic[T]):
    """Declares a field of an entity, named as its attribute, with the flags of `ir.Field`."""

    def __init__(self, default: T | ir.Field, **flags: Any) -> None:
        self.field = default if isinstance(default, ir.Field) else field("", default, **flags)

    def __set_name__(self, _: type, name: str) -> None:
        self.field = named(self.field, self.field.name or name)

    def __get__(self, entity: Entity, _: type | None = None) -> T:
        return cast(T, Place(entity.local, self.field))

    if TYPE_CHECKING:

        def __set__(self, entity: Entity, value: T) -> None: ...


@functools.lru_cache(maxsize=4096)
def _entry(table: ir.Field, key: str) -> ir.Field:
    return replace(table, name=f"{table.name}.{key}")


class Table(Generic[T]):
    """Declares fields named `attribute.key`, one for each compile-time key that is used."""

    def __init__(self, default: T, **flags: Any) -> None:
        self.field = field("", default, **flags)
        self._sprite: ir.Local | None = None

    def __set_name__(self, _: type, name: str) -> None:
        self.field = named(self.field, name)

    def __get__(self, entity: Entity, _: type | None = None) -> Table[T]:
        bound = object.__new__(Table)
        bound.field, bound._sprite = self.field, entity.local
        return bound

    def __getitem__(self, key: object) -> T:
        return cast(T, Place(self._sprite, _entry(self.field, str(key))))

    if TYPE_CHECKING:

        def __setitem__(self, key: object, value: T) -> None: ...


def lookup(name: str, table: Sequence[T], index: int, labels: tuple[str, ...] = ()) -> T:
    entries = [cast(ir.Const, lift(entry)) for entry in table]
    values = tuple(entry.value for entry in entries)
    return cast(T, expressions.lookup(name, values, lift(index), entries[0].type, labels))


@overload
def trunc(value: float) -> int: ...
@overload
def trunc(value: Vector) -> Point: ...
def trunc(value: float | Vector) -> int | Point:
    """Round towards zero, and saturate, as a Java cast does."""
    return operate("trunc", expressions.widen(lift(value)))


def as_vector(point: Point) -> Vector:
    return cast(Vector, expressions.widen(lift(point)))


def single(number: float) -> float:
    """Rounded to 32 bits, as a Java `float` is."""
    return operate("single", number)


def quotient(dividend: int, divisor: int) -> int:
    """Division towards zero, by a positive constant."""
    return operate("quotient", dividend, divisor)


def remainder(dividend: Number, divisor: Number) -> Number:
    """Signed like the dividend, by a positive number."""
    return operate("remainder", dividend, divisor)


def overlap(corner: Point, size: Point, other_corner: Point, other_size: Point) -> bool:
    """Whether two boxes share a positive area."""
    return operate("overlap", corner, size, other_corner, other_size)


def route(start: Point, goal: Point) -> int:
    """The first step between two cells: up, left, down or right from 0, and 4 if there is no route."""
    return operate("route", start, goal)
