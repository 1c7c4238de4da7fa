"""Propagating constants and lower bounds, and dropping the branches that they rule out."""

from collections import Counter
from collections.abc import Callable

from counterplay.ir import expressions, walk
from counterplay.ir import nodes as ir
from counterplay.ir.passes.invariants import Invariants

_Facts = dict[ir.Local | tuple[ir.Local | None, str], ir.Expr]
"""What holds at one point: a changing local's constant value, and a field's constant lower bound."""


def simplify(program: ir.Program, invariants: Invariants) -> ir.Program:
    return walk.with_bodies(program, lambda body: simplify_block(body, invariants))


def simplify_block(body: ir.Block, invariants: Invariants) -> ir.Block:
    return _Simplifier(body, invariants).block(body)


class _Simplifier:
    def __init__(self, body: ir.Block, invariants: Invariants) -> None:
        self._invariant: Callable[[ir.Load | ir.Store], ir.Expr | None] = invariants.value
        assigned = Counter(each.target for each in walk.statements(body) if isinstance(each, ir.Assign))
        self._changing = {local for local, times in assigned.items() if times > 1}
        self._aliases: dict[ir.Local, ir.Expr] = {}
        self._facts: _Facts = {}

    def block(self, block: ir.Block) -> ir.Block:
        kept: list[ir.Statement] = []
        for statement in block:
            if isinstance(statement, ir.While):
                self._forget(statement)
            kept.extend(self._statement(walk.with_operands(statement, self._expression)))
        return tuple(kept)

    def _statement(self, statement: ir.Statement) -> ir.Block:
        match statement:
            case ir.Assign(target, value) if target in self._changing:
                self._facts.pop(target, None)
                if isinstance(value, ir.Const):
                    self._facts[target] = value
            case ir.Assign(target, value) if self._is_stable(value):
                self._aliases[target] = value
                return ()
            case ir.Store() if self._invariant(statement):
                return ()
            case ir.Store(sprite, field, value) if field.minimum is not None:
                floor = self._floor(value)
                self._forget(statement)
                if floor is not None:
                    self._facts[sprite, field.name] = ir.Const(floor, ir.Type.INT)
            case ir.If(ir.Const(holds)):
                return self.block(statement.then if holds else statement.otherwise)
            case ir.If():
                return (self._branch(statement),)
            case ir.ForEach() | ir.ForTouching() | ir.While():
                self._forget(statement)
                return (walk.with_blocks(statement, self._round),)
        return (statement,)

    def _is_stable(self, value: ir.Expr) -> bool:
        if isinstance(value, ir.Load):
            return value.field.per_level
        return isinstance(value, ir.Const) or (isinstance(value, ir.Local) and value not in self._changing)

    def _round(self, body: ir.Block) -> ir.Block:
        before = dict(self._facts)
        body = self.block(body)
        self._facts = before
        return body

    def _branch(self, branch: ir.If) -> ir.If:
        before = dict(self._facts)
        then = self.block(branch.then)
        after_then, self._facts = self._facts, before
        otherwise = self.block(branch.otherwise)
        self._facts = {
            key: fact
            for key, fact in after_then.items()
            if expressions.same_constant(fact, self._facts.get(key))
        }
        return ir.If(branch.condition, then, otherwise)

    def _forget(self, statement: ir.Statement) -> None:
        """Drop the facts that `statement` may change."""
        for inner in walk.statements((statement,)) if self._facts else ():
            if isinstance(inner, ir.Assign):
                self._facts.pop(inner.target, None)
            elif isinstance(inner, ir.Store):
                for key in [
                    key for key in self._facts if isinstance(key, tuple) and key[1] == inner.field.name
                ]:
                    del self._facts[key]

    def _expression(self, expression: ir.Expr) -> ir.Expr:
        if isinstance(expression, ir.Local):
            return self._aliases.get(expression) or self._facts.get(expression) or expression
        if isinstance(expression, ir.Load):
            return self._invariant(expression) or expression
        if isinstance(expression, ir.Lookup):
            index = self._expression(expression.index)
            return expressions.lookup(expression.name, expression.table, index, expression.type)
        if not isinstance(expression, ir.Op):
            return expression
        arguments = [self._expression(each) for each in expression.arguments]
        if expression.name == "ge" and isinstance(arguments[1], ir.Const):
            floor = self._floor(arguments[0])
            if floor is not None and floor >= arguments[1].value:
                return expressions.TRUE
        if all(new is old for new, old in zip(arguments, expression.arguments, strict=True)):
            return expression
        return expressions.op(expression.name, *arguments)

    def _floor(self, expression: ir.Expr) -> int | None:
        match expression:
            case ir.Const(value, ir.Type.INT):
                return value
            case ir.Load(sprite, field):
                known = self._facts.get((sprite, field.name))
                return known.value if isinstance(known, ir.Const) else field.minimum
            case ir.Op("add", (left, ir.Const(1, ir.Type.INT))) if (floor := self._floor(left)) is not None:
                return floor + 1
        return None
