"""Walking and rebuilding the IR."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

from counterplay.ir import nodes as ir

_COMPOUND = (ir.If, ir.ForEach, ir.While, ir.ForTouching)


def blocks(statement: ir.Statement) -> tuple[ir.Block, ...]:
    if not isinstance(statement, _COMPOUND):
        return ()
    if isinstance(statement, ir.If):
        return (statement.then, statement.otherwise)
    if isinstance(statement, ir.ForTouching):
        return tuple(arm.body for arm in statement.arms)
    return (statement.body,)


def statements(block: ir.Block) -> Iterator[ir.Statement]:
    """Every statement in `block`, at any depth, in program order."""
    pending = list(reversed(block))
    while pending:
        statement = pending.pop()
        yield statement
        if isinstance(statement, _COMPOUND):
            for inner in reversed(blocks(statement)):
                pending.extend(reversed(inner))


def all_statements(program: ir.Program) -> Iterator[ir.Statement]:
    for procedure in program.procedures:
        yield from statements(procedure.body)


def tick_statements(program: ir.Program) -> Iterator[ir.Statement]:
    for procedure in program.tick:
        yield from statements(procedure.body)


def operands(statement: ir.Statement) -> tuple[ir.Expr, ...]:
    """The expressions that a statement evaluates itself."""
    match statement:
        case ir.Assign() | ir.Store() | ir.Offer():
            return (statement.value,)
        case ir.If() | ir.While():
            return (statement.condition,)
        case ir.ForEach(before=before) if before:
            return (before,)
        case ir.ForTouching(before=before):
            return (statement.position, statement.size, *([before] if before else []))
        case ir.Create():
            return (*(value for _, value in statement.values), statement.parent, statement.tag)
        case ir.Draw(chance=chance) if chance:
            return (chance,)
    return ()


def leaves(*expressions: ir.Expr) -> Iterator[ir.Local | ir.Load | ir.Population]:
    """What the expressions read."""
    pending = list(expressions)
    while pending:
        expression = pending.pop()
        if isinstance(expression, ir.Op):
            pending.extend(expression.arguments)
        elif isinstance(expression, ir.Lookup):
            pending.append(expression.index)
        elif not isinstance(expression, ir.Const):
            yield expression


def leaves_in(block: ir.Block) -> Iterator[ir.Local | ir.Load | ir.Population]:
    """What a block reads, at any depth."""
    for statement in statements(block):
        yield from leaves(*operands(statement))


def slots_read(block: ir.Block) -> frozenset[ir.Slot]:
    return frozenset(ir.slot_of(leaf) for leaf in leaves_in(block) if isinstance(leaf, ir.Load))


def operations(block: ir.Block) -> Iterator[ir.Op]:
    """Those of a block, at any depth, but not in the index of a lookup."""
    pending = [operand for each in statements(block) for operand in operands(each)]
    while pending:
        if isinstance(each := pending.pop(), ir.Op):
            yield each
            pending += each.arguments


def substituted(expression: ir.Expr, values: Mapping[ir.Local, ir.Expr]) -> ir.Expr:
    match expression:
        case ir.Local():
            return values.get(expression, expression)
        case ir.Op(name, arguments, kind):
            return ir.Op(name, tuple(substituted(each, values) for each in arguments), kind)
        case ir.Lookup():
            return replace(expression, index=substituted(expression.index, values))
    return expression


def with_blocks(statement: ir.Statement, change: Callable[[ir.Block], ir.Block]) -> ir.Statement:
    match statement:
        case ir.If():
            return ir.If(statement.condition, change(statement.then), change(statement.otherwise))
        case ir.While():
            return ir.While(statement.condition, change(statement.body))
        case ir.ForEach():
            return ir.ForEach(statement.sprite, change(statement.body), statement.before)
        case ir.ForTouching():
            arms = tuple(ir.Arm(arm.sprite, change(arm.body)) for arm in statement.arms)
            return ir.ForTouching(
                statement.subject, statement.position, statement.size, arms, statement.before
            )
    return statement


def with_operands(statement: ir.Statement, change: Callable[[ir.Expr], ir.Expr]) -> ir.Statement:
    match statement:
        case ir.Assign():
            return ir.Assign(statement.target, change(statement.value))
        case ir.Store():
            return ir.Store(statement.sprite, statement.field, change(statement.value), statement.line)
        case ir.Offer():
            return ir.Offer(change(statement.value), statement.identity)
        case ir.If():
            return ir.If(change(statement.condition), statement.then, statement.otherwise)
        case ir.While():
            return ir.While(change(statement.condition), statement.body)
        case ir.ForEach(before=before) if before:
            return ir.ForEach(statement.sprite, statement.body, change(before))
        case ir.ForTouching(before=before):
            position, size = change(statement.position), change(statement.size)
            return ir.ForTouching(
                statement.subject, position, size, statement.arms, before and change(before)
            )
        case ir.Create():
            values = tuple((field, change(value)) for field, value in statement.values)
            parent, tag = change(statement.parent), change(statement.tag)
            return replace(statement, values=values, parent=parent, tag=tag)
        case ir.Draw(chance=chance) if chance:
            return replace(statement, chance=change(chance))
    return statement


def with_bodies(program: ir.Program, change: Callable[[ir.Block], ir.Block]) -> ir.Program:
    """The program with each procedure's body changed. Procedures of the tick that end up empty go."""
    tick = (replace(procedure, body=change(procedure.body)) for procedure in program.tick)
    services = {name: replace(each, body=change(each.body)) for name, each in program.services.items()}
    return replace(program, tick=tuple(each for each in tick if each.body), services=services)
