"""IR as Python source, which runs a hypothesis some thirty times faster than the evaluator would.

Machine code would be faster still, but takes too long to make for each of thousands of hypotheses. A sprite
is a dict that lacks the fields that still have their starting values. Whole numbers do not wrap.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any

from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.roles import Role
from counterplay.learn.frames import Held

Record = dict[str, Any]
Procedure = Callable[[Any, Mapping[str, Any]], None]
"""Takes a `Run`, and the values of the open parameters."""

_PAIRS = (ir.Type.POINT, ir.Type.VECTOR)
_ALWAYS_THERE = {"id", "position", "size", "orientation", "speed", "health", "alive", "present"}
_SHOWN = {Role.ORIENTATION: (0.0, 0.0), Role.SPEED: 0.0, Role.HEALTH: 0}
_INFIX = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">=", "and": "and", "or": "or"}
_ARITHMETIC = {"add": "+", "sub": "-", "mul": "*"}
_SCALAR = {"neg": "(-{})", "not": "(not {})", "real": "float({})", "trunc": "int({})", "abs": "abs({})"}
_FORMS = {"pair": "({}, {})", "x": "{}[0]", "y": "{}[1]", "select": "({1} if {0} else {2})", "tag": "0"}


class Unplayable(Exception):
    """The hypothesis would crash its engine here."""


def _with_amount(held: Held, name: str, amount: int) -> Held:
    return tuple(sorted(each for each in (dict(held) | {name: amount}).items() if each[1]))


def _no_route(*_: object) -> int:
    raise Unplayable


_HELPERS = {f"op_{name}": operation for name, operation in OPERATIONS.items()} | {
    "pair_add": lambda a, b: (a[0] + b[0], a[1] + b[1]),
    "pair_sub": lambda a, b: (a[0] - b[0], a[1] - b[1]),
    "pair_mul": lambda a, b: (a[0] * b[0], a[1] * b[1]),
    "pair_scale": lambda a, b: (a[0] * b, a[1] * b),
    "pair_trunc": lambda a: (int(a[0]), int(a[1])),
    "pair_real": lambda a: (float(a[0]), float(a[1])),
    "pair_abs": lambda a: (abs(a[0]), abs(a[1])),
    "op_route": _no_route,
    "entry": lambda table, index: table[index if 0 <= index < len(table) else -1],
    "with_amount": _with_amount,
    "Unplayable": Unplayable,
    "inf": math.inf,
    "nan": math.nan,
}


def transpile(program: ir.Program, bodies: Sequence[ir.Block], subject: str | None) -> Procedure:
    """The outermost loops over the type `subject` go through `run.subjects` only."""
    writer = _Writer(program, subject)
    for body in bodies:
        writer.block(body, 1, is_outermost=True)
    source = "\n".join(["def procedure(run, given):", " world, store = run.world, run.store", *writer.lines])
    scope: dict[str, Any] = dict(_HELPERS)
    # The source holds only numbers and quoted names, so no user's text can become code.
    exec(compile(source, "<hypothesis>", "exec"), scope)
    return scope["procedure"]


def renamed(procedure: Any, rename: Callable[[str], str]) -> Procedure:
    """The same procedure about other types, which spares staging and compiling it again."""

    def constant(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(constant, value))
        return rename(value) if isinstance(value, str) else value

    code = procedure.__code__
    return FunctionType(code.replace(co_consts=constant(code.co_consts)), procedure.__globals__)


def parameter_of(field: ir.Field) -> str:
    """`limit` for a sprite's `limit`, and for `rule.12.limit`."""
    return field.name.rpartition(".")[2]


class _Writer:
    def __init__(self, program: ir.Program, subject: str | None) -> None:
        self._program, self._subject = program, subject
        self._locals: dict[ir.Local, str] = {}
        self.lines: list[str] = []

    def _local(self, local: ir.Local | None) -> str:
        return self._locals.setdefault(local, f"v{len(self._locals)}") if local else "None"

    def block(self, block: ir.Block, depth: int, is_outermost: bool) -> None:
        length = len(self.lines)
        for statement in block:
            self._statement(statement, depth, is_outermost)
        if len(self.lines) == length:
            self.lines.append(" " * depth + "pass")

    def _statement(self, statement: ir.Statement, depth: int, is_outermost: bool) -> None:
        def say(line: str, deeper: int = 0) -> None:
            self.lines.append(" " * (depth + deeper) + line)

        match statement:
            case ir.If(condition, then, otherwise):
                say(f"if {self._value(condition)}:")
                self.block(then, depth + 1, is_outermost)
                if otherwise:
                    say("else:")
                    self.block(otherwise, depth + 1, is_outermost)
            case ir.While(condition, body):
                say(f"while {self._value(condition)}:")
                self.block(body, depth + 1, False)
            case ir.ForEach(sprite, body, before):
                among = "subjects" if is_outermost and sprite.kind == self._subject else "members"
                say(f"for {self._local(sprite)} in run.{among}({sprite.kind!r}):")
                if before:
                    say(f"if {self._local(sprite)}['id'] >= {self._value(before)}: continue", 1)
                self.block(body, depth + 1, False)
            case ir.ForTouching(subject, position, size, arms, before):
                box = f"{self._local(subject)}, {self._value(position)}, {self._value(size)}"
                for arm in arms:
                    other = self._local(arm.sprite)
                    say(f"for {other} in run.touching({box}, {arm.sprite.kind!r}):")
                    if before:
                        say(f"if {other}['id'] >= {self._value(before)}: continue", 1)
                    self.block(arm.body, depth + 1, False)
            case _:
                if line := self._simple(statement):
                    say(line)

    def _simple(self, statement: ir.Statement) -> str:
        match statement:
            case ir.Assign(target, value):
                return f"{self._local(target)} = {self._value(value)}"
            case ir.Store(None, field, value):
                return f"world[{field.name!r}] = {self._value(value)}"
            case ir.Store(sprite, field, value) if field.role is Role.RESOURCE:
                held = f"with_amount({self._local(sprite)}['held'], {field.key!r}, {self._value(value)})"
                return f"store({self._local(sprite)}, 'held', {held})"
            case ir.Store(sprite, field, value):
                return f"store({self._local(sprite)}, {field.name!r}, {self._value(value)})"
            case ir.Create(sprite, values):
                kind = self._program.kinds[sprite.kind]
                start: Record = {str(role): kind.initial.get(role, blank) for role, blank in _SHOWN.items()}
                start |= {"kind": kind.name, "alive": True, "present": True, "held": ()}
                fields = "".join(f", {field.name!r}: {self._value(value)}" for field, value in values)
                return f"{self._local(sprite)} = run.create({{{repr(start)[1:-1]}{fields}}})"
            case ir.Draw(target, site, chance=chance):
                draws = {
                    ir.Law.FLIP: f"flip({self._value(chance) if chance else site.probability})",
                    ir.Law.UNIFORM: f"uniform({site.options})",
                    ir.Law.OFFERED: "pick()",
                }
                return f"{self._local(target)} = run.{draws[site.law]}"
            case ir.Offer(value):
                return f"run.offers.append({self._value(value)})"
            case ir.Fire(_, first, second):
                return f"run.fire({self._local(first)}, {self._local(second)})"
            case ir.Fault():
                return "raise Unplayable"
        return ""

    def _value(self, expression: ir.Expr) -> str:
        match expression:
            case ir.Const(value):
                return f"({value!r})"
            case ir.Local():
                return self._local(expression)
            case ir.Load():
                return self._load(expression)
            case ir.Op():
                return self._operation(expression)
            case ir.Lookup(table=table, index=index):
                return f"entry({table!r}, {self._value(index)})"
        return f"run.population({expression.kind!r})"

    def _load(self, load: ir.Load) -> str:
        field, owner = load.field, self._local(load.sprite)
        if field.is_parameter:
            return f"given[{parameter_of(field)!r}]"
        if not load.sprite:
            return f"world.get({field.name!r}, {field.default!r})"
        if field.role is Role.RESOURCE:
            return f"dict({owner}['held']).get({field.key!r}, 0)"
        if field.name in _ALWAYS_THERE:
            return f"{owner}[{field.name!r}]"
        return f"{owner}.get({field.name!r}, {self._program.kinds[load.sprite.kind].start_value(field)!r})"

    def _operation(self, operation: ir.Op) -> str:
        name, arguments = operation.name, [self._value(each) for each in operation.arguments]
        pairs = [each.type in _PAIRS for each in operation.arguments]
        if name in _FORMS:
            return _FORMS[name].format(*arguments)
        if name in _INFIX:
            return f"({f' {_INFIX[name]} '.join(arguments)})"
        if not any(pairs) and name in _ARITHMETIC:
            return f"({f' {_ARITHMETIC[name]} '.join(arguments)})"
        if not any(pairs) and name in _SCALAR:
            return _SCALAR[name].format(*arguments)
        if name == "mul" and pairs == [True, False]:
            return f"pair_scale({', '.join(arguments)})"
        helper = f"pair_{name}" if all(pairs) and f"pair_{name}" in _HELPERS else f"op_{name}"
        return f"{helper}({', '.join(arguments)})"
