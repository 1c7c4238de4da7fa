"""What makes a program valid. Native code relies on all of it."""

from collections.abc import Sequence

from counterplay.ir import expressions, walk
from counterplay.ir import nodes as ir
from counterplay.ir.nodes import Type


class InvalidProgram(Exception):
    """A fault of a mechanism or a pass, never of the user's game."""


_INT, _REAL, _BOOL, _POINT, _VECTOR, _KEY = Type.INT, Type.REAL, Type.BOOL, Type.POINT, Type.VECTOR, Type.KEY
_NUMBERS = [(_INT, _INT), (_REAL, _REAL)]
_ALIKE = [*_NUMBERS, (_POINT, _POINT), (_VECTOR, _VECTOR)]
_SIGNATURES: dict[str, Sequence[tuple[Type, ...]]] = {
    "add sub": _ALIKE,
    "mul": [*_ALIKE, (_POINT, _INT), (_VECTOR, _REAL)],
    "div": [(_REAL, _REAL), (_VECTOR, _REAL)],
    "quotient": [(_INT, _INT)],
    "remainder min max lt le gt ge pair": _NUMBERS,
    "eq ne": [*_ALIKE, (_KEY, _KEY), (_BOOL, _BOOL)],
    "neg abs": [pair[:1] for pair in _ALIKE],
    "and or": [(_BOOL, _BOOL)],
    "not": [(_BOOL,)],
    "select": [(_BOOL, each, each) for each in Type if each is not Type.SPRITE],
    "real": [(_INT,), (_POINT,)],
    "trunc": [(_REAL,), (_VECTOR,)],
    "single sqrt sin cos": [(_REAL,)],
    "atan2": [(_REAL, _REAL)],
    "x y": [(_POINT,), (_VECTOR,)],
    "overlap": [(_POINT,) * 4],
    "tag": [(_KEY, _KEY, _INT)],
    "route": [(_POINT, _POINT)],
}
_OPERANDS = {name: operands for names, operands in _SIGNATURES.items() for name in names.split()}


def fits(operation: ir.Op) -> bool:
    """Whether its operands have types that it takes."""
    return tuple(each.type for each in operation.arguments) in _OPERANDS.get(operation.name, ())


def verify(program: ir.Program) -> None:
    for procedure in program.procedures:
        _Verifier(program, procedure).block(procedure.body, set())


class _Verifier:
    def __init__(self, program: ir.Program, procedure: ir.Procedure) -> None:
        self._program = program
        self._procedure = procedure

    def _require(self, holds: object, complaint: str, node: object) -> None:
        if not holds:
            raise InvalidProgram(f"{self._procedure.name}: {complaint}: {node}")

    def block(self, block: ir.Block, outer: set[ir.Local]) -> set[ir.Local]:
        """The locals that are sure to have a value after `block`."""
        defined = set(outer)
        for statement in block:
            for operand in walk.operands(statement):
                self._expression(operand, defined)
            self._statement(statement, defined)
        return defined

    def _statement(self, statement: ir.Statement, defined: set[ir.Local]) -> None:
        match statement:
            case ir.Assign(target, value):
                self._require(target.type is value.type, "the value has another type", statement)
                defined.add(target)
            case ir.Store(sprite, field, value):
                self._require(field.type is value.type, "the value has another type", statement)
                self._require(not field.given, "a given field is written", statement)
                self._access(sprite, field, defined)
            case ir.If(condition, then, otherwise):
                self._require(condition.type is Type.BOOL, "the condition is no bool", condition)
                defined |= self.block(then, defined) & self.block(otherwise, defined)
            case ir.While(_, body):
                self.block(body, defined)
            case ir.ForEach(sprite, body):
                self.block(body, defined | {sprite})
            case ir.ForTouching(arms=arms):
                for arm in arms:
                    self.block(arm.body, defined | {arm.sprite})
                    nested = any(isinstance(each, ir.ForTouching) for each in walk.statements(arm.body))
                    self._require(not nested, "loops over touching sprites are nested", arm.sprite)
            case ir.Create(sprite, values):
                self._require(sprite.kind in self._program.kinds, "the kind is unknown", sprite)
                self._require(all(field.type is value.type for field, value in values), "wrong type", values)
                defined.add(sprite)
            case ir.Draw(target, _, owner):
                self._require(owner in defined, "the owner has no value", owner)
                defined.add(target)
        if any(isinstance(each, ir.Sweep) for inner in walk.blocks(statement) for each in inner):
            self._require(False, "a sweep is not at the top level", statement)

    def _access(self, sprite: ir.Local | None, field: ir.Field, defined: set[ir.Local]) -> None:
        self._require(sprite is None or sprite in defined, "the sprite has no value", sprite)
        fields = self._program.kinds[sprite.kind].fields if sprite else self._program.globals
        self._require(field in fields, "the field is not declared", field)

    def _expression(self, expression: ir.Expr, defined: set[ir.Local]) -> None:
        match expression:
            case ir.Local():
                self._require(expression in defined, "the local may have no value", expression)
            case ir.Load(sprite, field):
                self._access(sprite, field, defined)
            case ir.Lookup(index=index):
                self._require(index.type is Type.INT, "the index is no int", expression)
                self._expression(index, defined)
            case ir.Op(name, arguments):
                self._require(fits(expression), "wrong operands", expression)
                self._require(
                    expression.type is expressions.result_type(name, arguments), "wrong type", expression
                )
                if name in ("quotient", "remainder"):
                    divisor = arguments[1]
                    if isinstance(divisor, ir.Op) and divisor.name == "max":
                        divisor = divisor.arguments[1]
                    self._require(
                        isinstance(divisor, ir.Const) and divisor.value > 0, "unsafe divisor", divisor
                    )
                for argument in arguments:
                    self._expression(argument, defined)
