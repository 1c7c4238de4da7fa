"""Staging: run a mechanism's syntax tree with the game's constants, and emit IR for what is left.

Values known at compile time are ordinary Python objects, so branches and loops over them vanish.
Calls to staged functions are inlined. Anything outside the subset handled here is a `TypeError`.
"""

import ast
import builtins
import functools
import inspect
import math
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from counterplay.errors import CounterplayError
from counterplay.ir import expressions, guests
from counterplay.ir import nodes as ir
from counterplay.ir.builder import Builder, SpriteLoop, converted
from counterplay.ir.language import LIFTABLE, Place, Point, Vector, lift, operate
from counterplay.ir.syntax import SOURCE, assigned_names, body_of, has_return, located

_DYNAMIC = (ir.Local, ir.Const, ir.Load, ir.Op, ir.Lookup, ir.Population)
_SYMBOLIC = (*_DYNAMIC, Point, Vector)
_OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", operator.add),
    ast.Sub: ("sub", operator.sub),
    ast.Mult: ("mul", operator.mul),
    ast.Div: ("div", lambda left, right: operate("div", left, right)),
    ast.USub: ("neg", operator.neg),
    ast.Not: ("not", operator.not_),
    ast.Eq: ("eq", operator.eq),
    ast.NotEq: ("ne", operator.ne),
    ast.Lt: ("lt", operator.lt),
    ast.LtE: ("le", operator.le),
    ast.Gt: ("gt", operator.gt),
    ast.GtE: ("ge", operator.ge),
    ast.Is: ("", operator.is_),
    ast.IsNot: ("", operator.is_not),
    ast.In: ("", lambda item, container: _is_among(item, container)),
    ast.NotIn: ("", lambda item, container: operate("not", _is_among(item, container))),
    ast.Mod: ("", lambda left, right: _modulo(left, right)),
    ast.FloorDiv: ("", lambda left, right: _floor_quotient(left, right)),
}
_BUILTIN_OPERATIONS = (abs, min, max, math.sqrt, math.sin, math.cos, math.atan2)
_UNWATCHED: AbstractContextManager[None] = nullcontext()
_signature = functools.cache(inspect.signature)


@dataclass
class _Frame:
    function: Callable[..., Any]
    names: dict[str, Any]

    def fork(self) -> "_Frame":
        return _Frame(self.function, dict(self.names))

    def outer(self, name: str) -> Any:
        module = self.function.__globals__
        if name not in module and not hasattr(builtins, name):
            raise NameError(f"`{name}` is not defined here, or not on every path that leads here")
        return module[name] if name in module else getattr(builtins, name)

    @property
    def is_guest(self) -> bool:
        """Whether the function is a user's own."""
        return SOURCE in self.function.__globals__


@dataclass
class _Bind:
    """The start of one round of an unrolled loop."""

    target: ast.expr
    value: Any


def _bound(
    function: Callable[..., Any], arguments: Sequence[Any], keywords: dict[str, Any]
) -> dict[str, Any]:
    signature = _signature(function)
    # Most calls give every argument by position, and `bind` is slow.
    if not keywords and len(arguments) == len(signature.parameters) == function.__code__.co_argcount:
        return dict(zip(signature.parameters, arguments, strict=True))
    bound = signature.bind(*arguments, **keywords)
    bound.apply_defaults()
    return bound.arguments


def _known(value: Any) -> Any:
    """Loads a place, and turns a constant number back into a Python one."""
    if isinstance(value, Place):
        return ir.Load(value.sprite, value.field)
    if isinstance(value, ir.Const) and value.type in (ir.Type.BOOL, ir.Type.INT, ir.Type.REAL):
        return value.value
    return value


def _is_among(item: Any, container: Any) -> Any:
    entries = container if isinstance(container, tuple | range) else ()
    if not isinstance(item, _DYNAMIC) and not any(isinstance(each, _DYNAMIC) for each in entries):
        return item in container
    return functools.reduce(
        functools.partial(operate, "or"), (operate("eq", item, each) for each in container), False
    )


def _divisor(number: Any) -> Any:
    """One that is known only in play, such as an open parameter, counts as at least 1."""
    if not isinstance(number, _DYNAMIC) and number <= 0:
        raise TypeError("the divisor must be positive")
    return operate("max", number, 1) if isinstance(number, _DYNAMIC) else number


def _modulo(left: Any, right: Any) -> Any:
    """As in Python, it is never negative."""
    if not isinstance(left, _DYNAMIC) and not isinstance(right, _DYNAMIC):
        return left % right
    rest = operate("remainder", left, divisor := _divisor(right))
    if isinstance(left, ir.Load) and left.field.minimum == 0:
        return rest
    return operate("select", operate("lt", rest, 0), operate("add", rest, divisor), rest)


def _floor_quotient(left: Any, right: Any) -> Any:
    if not isinstance(left, _DYNAMIC) and not isinstance(right, _DYNAMIC):
        return left // right
    return operate("quotient", operate("sub", left, _modulo(left, right)), _divisor(right))


def _apply(symbol: ast.AST, *operands: Any) -> Any:
    if type(symbol) not in _OPERATORS:
        raise TypeError(f"cannot stage the operator {type(symbol).__name__}")
    name, at_compile_time = _OPERATORS[type(symbol)]
    if name and any(isinstance(operand, _SYMBOLIC) for operand in operands):
        return _known(operate(name, *operands))
    return _known(at_compile_time(*operands))


class Stager:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._changing: set[ir.Local] = set()

    def call(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        if getattr(function, "is_staged", False):
            bound = _bound(function, arguments, keywords)
            names = {name: self._named(name, value) for name, value in bound.items()}
            return self._run(body_of(function), _Frame(function, names))
        return self._call_plain(function, arguments, keywords, is_guest=False)

    def _call_plain(
        self,
        function: Callable[..., Any],
        arguments: Sequence[Any],
        keywords: dict[str, Any],
        *,
        is_guest: bool,
    ) -> Any:
        if function in _BUILTIN_OPERATIONS and all(isinstance(each, LIFTABLE) for each in arguments):
            operation = functools.partial(operate, function.__name__)
            return _known(functools.reduce(operation, arguments) if arguments[2:] else operation(*arguments))
        result = (
            guests.call(function, list(arguments), keywords) if is_guest else function(*arguments, **keywords)
        )
        return lift(result) if isinstance(result, Point | Vector) else _known(result)

    def _named(self, name: str, value: Any) -> Any:
        if not isinstance(value, _DYNAMIC) or isinstance(value, ir.Const):
            return value
        if isinstance(value, ir.Local) and value not in self._changing:
            return value
        return self._builder.name(name, value)

    def _run(self, body: Iterable[ast.stmt | _Bind], frame: _Frame) -> Any:
        pending, is_guest = deque(body), frame.is_guest
        while pending:
            statement = pending.popleft()
            with self._watched(statement, frame) if is_guest else _UNWATCHED:
                match statement:
                    case ast.Return():
                        return statement.value and self._value(statement.value, frame)
                    case ast.If():
                        condition = self._value(statement.test, frame)
                        if not isinstance(condition, _DYNAMIC):
                            pending.extendleft(reversed(statement.body if condition else statement.orelse))
                        elif has_return(statement):
                            # The IR has no jumps, so each branch takes its own copy of what follows.
                            paths = [*statement.body, *pending], [*statement.orelse, *pending]
                            runs = [functools.partial(self._run, path, frame.fork()) for path in paths]
                            return self._choose(condition, *runs, name=frame.function.__name__)
                        else:
                            self._branch(condition, statement, frame)
                    case ast.For():
                        source = self._value(statement.iter, frame)
                        if isinstance(source, SpriteLoop):
                            self._sprite_loop(source, statement, frame)
                        else:
                            for item in reversed(list(source)):
                                pending.extendleft(reversed([_Bind(statement.target, item), *statement.body]))
                    case _:
                        self._simple(statement, frame)
        return None

    @contextmanager
    def _watched(self, statement: ast.stmt | _Bind, frame: _Frame) -> Iterator[None]:
        """Whatever goes wrong in a user's statement is an error at its line."""
        block = self._builder.open_block
        start, function = len(block), frame.function
        try:
            if getattr(statement, "orelse", None) and not isinstance(statement, ast.If):
                raise TypeError("cannot stage the `else` of a loop")
            yield
            guests.check(block[start:])
        except CounterplayError:
            raise
        except Exception as error:
            line = (statement.target if isinstance(statement, _Bind) else statement).lineno
            raise located(error, function.__code__.co_filename, function.__globals__[SOURCE], line) from error

    def _simple(self, statement: ast.stmt | _Bind, frame: _Frame) -> None:
        match statement:
            case _Bind():
                self._assign(statement.target, statement.value, frame)
            case ast.Pass():
                pass
            case ast.Expr():
                self._value(statement.value, frame)
            case ast.Assign():
                assigned = self._value(statement.value, frame)
                for target in statement.targets:
                    self._assign(target, assigned, frame)
            case ast.AnnAssign(value=value) if value:
                self._assign(statement.target, self._value(value, frame), frame)
            case ast.Assert():
                assert self._value(statement.test, frame), ast.unparse(statement)
            case ast.AugAssign():
                operands = self._value(statement.target, frame), self._value(statement.value, frame)
                self._assign(statement.target, _apply(statement.op, *operands), frame)
            case ast.With(items=[item]) if not has_return(statement):
                with self._value(item.context_expr, frame):
                    self._run(statement.body, frame)
            case ast.While():
                self._while(statement, frame)
            case _:
                raise TypeError(f"{frame.function.__name__}: cannot stage `{ast.unparse(statement)}`")

    def _while(self, statement: ast.While, frame: _Frame) -> None:
        carried = self._carry(statement, frame)
        with self._builder.block() as before:
            condition = lift(self._value(statement.test, frame))
        if before:
            raise TypeError(
                "the test of a `while` calls no mechanism's function: keep its result in a variable"
            )
        body = self._round(statement, frame.fork(), carried)
        if not frame.is_guest:
            self._builder.emit(ir.While(condition, body))
            return
        rounds = self._builder.name("rounds", lift(0))
        may_go_on, counted = (
            operate("lt", rounds, guests.MOST_ROUNDS),
            ir.Assign(rounds, operate("add", rounds, 1)),
        )
        place = f"{frame.function.__code__.co_filename}:{statement.lineno}"
        self._builder.emit(
            ir.While(operate("and", condition, may_go_on), (*body, counted)),
            ir.If(
                operate("not", may_go_on),
                (ir.Fault(f"the loop at {place} does not end", self._builder.line),),
            ),
        )

    def _assign(self, target: ast.expr, value: Any, frame: _Frame) -> None:
        if isinstance(target, ast.Name):
            frame.names[target.id] = self._named(target.id, value)
        elif isinstance(target, ast.Tuple):
            for part, item in zip(target.elts, value, strict=True):
                self._assign(part, item, frame)
        elif isinstance(place := self._member(target, frame), Place):
            self._builder.store(place, value)
        else:
            raise TypeError(f"`{ast.unparse(target)}` is no variable of a sprite or of the world")

    def _branch(self, condition: ir.Expr, statement: ast.If, frame: _Frame) -> None:
        forks = frame.fork(), frame.fork()
        with self._builder.block() as then:
            self._run(statement.body, forks[0])
        with self._builder.block() as otherwise:
            self._run(statement.orelse, forks[1])
        frame.names = {
            name: self._merge(name, value, forks[1].names[name], then, otherwise)
            for name, value in forks[0].names.items()
            if name in forks[1].names
        }
        self._builder.emit(ir.If(condition, tuple(then), tuple(otherwise)))

    def _choose(self, condition: ir.Expr, *ways: Callable[[], Any], name: str = "choice") -> Any:
        """The value of the first way if the condition holds, and else of the second."""
        with self._builder.block() as then:
            first = ways[0]()
        with self._builder.block() as otherwise:
            second = ways[1]()
        if not then and not otherwise and isinstance(first, LIFTABLE):
            return _known(operate("select", condition, first, second))
        result = self._merge(name, first, second, then, otherwise)
        self._builder.emit(ir.If(condition, tuple(then), tuple(otherwise)))
        return result

    def _merge(self, name: str, first: Any, second: Any, *blocks: list[ir.Statement]) -> Any:
        if first is second:
            return first
        if isinstance(first, tuple):
            labels = getattr(first, "_fields", [name] * len(first))
            parts = [self._merge(*each, *blocks) for each in zip(labels, first, second, strict=True)]
            return type(first)(*parts) if hasattr(first, "_fields") else tuple(parts)
        values = expressions.unify([lift(first), lift(second)])
        if expressions.same_constant(*values):
            return first
        merged = ir.Local(name, values[0].type)
        for block, value in zip(blocks, values, strict=True):
            block.append(ir.Assign(merged, value))
        return merged

    def _sprite_loop(self, loop: SpriteLoop, statement: ast.For, frame: _Frame) -> None:
        carried = self._carry(statement, frame)
        arms = []
        for sprite in loop.sprites:
            inner = frame.fork()
            sprite.local.name = ast.unparse(statement.target)
            self._assign(statement.target, sprite, inner)
            arms.append(ir.Arm(sprite.local, self._round(statement, inner, carried)))
        self._builder.emit(*loop.build(arms))

    def _carry(self, loop: ast.For | ast.While, frame: _Frame) -> dict[str, ir.Local]:
        """Give a local to each name that one round of the loop hands to the next."""
        if has_return(loop):
            raise TypeError(f"{frame.function.__name__}: cannot return from a run-time loop")
        carried = {
            name: self._builder.name(name, lift(frame.names[name]))
            for name in assigned_names(loop)
            if isinstance(frame.names.get(name), LIFTABLE)
        }
        frame.names.update(carried)
        self._changing.update(carried.values())
        return carried

    def _round(self, loop: ast.For | ast.While, frame: _Frame, carried: dict[str, ir.Local]) -> ir.Block:
        with self._builder.block() as body:
            self._run(loop.body, frame)
            for name, local in carried.items():
                if frame.names[name] is not local:
                    self._builder.emit(ir.Assign(local, converted(frame.names[name], local.type)))
        return tuple(body)

    def _member(self, node: ast.expr, frame: _Frame) -> Any:
        if isinstance(node, ast.Subscript):
            return self._value(node.value, frame)[self._value(node.slice, frame)]
        assert isinstance(node, ast.Attribute)
        owner = self._value(node.value, frame)
        if not isinstance(owner, _SYMBOLIC):
            return getattr(owner, node.attr)
        if node.attr not in ("x", "y") or lift(owner).type not in (ir.Type.POINT, ir.Type.VECTOR):
            raise TypeError(f"`{ast.unparse(node.value)}` has no `{node.attr}`")
        return operate(node.attr, owner)

    def _value(self, node: ast.expr, frame: _Frame) -> Any:
        match node:
            case ast.Name():
                return frame.names[node.id] if node.id in frame.names else frame.outer(node.id)
            case ast.Attribute() | ast.Subscript():
                return _known(self._member(node, frame))
            case ast.Constant():
                return node.value
            case ast.Call():
                keywords: dict[str, Any] = {}
                arguments = self._values(node.args, frame)
                for keyword in node.keywords:
                    value = self._value(keyword.value, frame)
                    keywords.update({keyword.arg: value} if keyword.arg else value)
                function = self._value(node.func, frame)
                if frame.is_guest and not getattr(function, "is_staged", False):
                    return self._call_plain(function, arguments, keywords, is_guest=True)
                return self.call(function, *arguments, **keywords)
            case ast.BinOp():
                return _apply(node.op, self._value(node.left, frame), self._value(node.right, frame))
            case ast.UnaryOp():
                return _apply(node.op, self._value(node.operand, frame))
            case ast.Compare():
                terms = self._values([node.left, *node.comparators], frame)
                tests = [_apply(*each) for each in zip(node.ops, terms, terms[1:], strict=False)]
                return functools.reduce(lambda left, right: _known(operate("and", left, right)), tests)
            case ast.BoolOp():
                return self._short_circuit(isinstance(node.op, ast.And), node.values, frame)
            case ast.IfExp():
                condition = self._value(node.test, frame)
                if not isinstance(condition, _DYNAMIC):
                    return self._value(node.body if condition else node.orelse, frame)
                ways = [functools.partial(self._value, way, frame) for way in (node.body, node.orelse)]
                return self._choose(condition, *ways)
            case ast.Tuple() | ast.List():
                return tuple(self._values(node.elts, frame))
            case ast.JoinedStr():
                return "".join(map(str, self._values(node.values, frame)))
            case ast.FormattedValue():
                return self._value(node.value, frame)
        raise TypeError(f"{frame.function.__name__}: cannot stage `{ast.unparse(node)}`")

    def _values(self, nodes: Sequence[ast.expr], frame: _Frame) -> list[Any]:
        values: list[Any] = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values.extend(self._value(node.value, frame))
            else:
                values.append(self._value(node, frame))
        return values

    def _short_circuit(self, is_and: bool, terms: Sequence[ast.expr], frame: _Frame) -> Any:
        first = self._value(terms[0], frame)
        if len(terms) == 1:
            return first
        rest = functools.partial(self._short_circuit, is_and, terms[1:], frame)
        if not isinstance(first, _DYNAMIC):
            return rest() if bool(first) == is_and else first
        return self._choose(first, rest, lambda: False) if is_and else self._choose(first, lambda: True, rest)
