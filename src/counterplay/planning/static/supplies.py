"""Bounds from what is used up: a rule that removes a sprite each time it fires can fire only so often."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Role
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.slicing import is_removal

_FALSE = ir.Const(False, ir.Type.BOOL)


class Scope(NamedTuple):
    """A compound statement, and the one of its blocks that is meant."""

    statement: ir.Statement
    block: ir.Block


class Supply(NamedTuple):
    """How much of something can yet happen, and the kinds that are used up by it."""

    most: int
    kinds: tuple[str, ...]


def scoped(
    block: ir.Block, outer: tuple[Scope, ...] = ()
) -> Iterator[tuple[ir.Statement, tuple[Scope, ...]]]:
    """Each statement, with those around it, innermost first."""
    for statement in block:
        yield statement, outer
        for inner in walk.blocks(statement):
            yield from scoped(inner, (Scope(statement, inner), *outer))


class Supplies:
    def __init__(self, possible: AbstractRun) -> None:
        self._possible, self._program = possible, possible.program
        statements = (each for procedure in self._program.tick for each in scoped(procedure.body))
        self._running = [each for each in statements if possible.can_run(each[0])]
        stores = [each for each, _ in self._running if isinstance(each, ir.Store)]
        self._revived = {
            ir.slot_of(each)[0] for each in stores if is_removal(self._program, each) and each.value != _FALSE
        }
        assigned = Counter(each.target for each, _ in self._running if isinstance(each, ir.Assign))
        self._definitions = {
            each.target: each.value
            for each, _ in self._running
            if isinstance(each, ir.Assign) and assigned[each.target] == 1
        }

    def removals(self, kind: str) -> list[tuple[ir.Store, tuple[Scope, ...]]]:
        return [
            (each, scopes)
            for each, scopes in self._running
            if isinstance(each, ir.Store) and is_removal(self._program, each) and ir.slot_of(each)[0] == kind
        ]

    def of_removals(self, kind: str) -> Supply | None:
        """None if there is no bound."""
        return self._paid_for([(1, scopes) for _, scopes in self.removals(kind)], but=kind)

    def of_resource(self, name: str) -> Supply | None:
        """By how much the most that any sprite holds, or 0, can yet rise."""
        events = []
        for statement, scopes in self._running:
            match statement:
                case ir.Store(_, field, value) if field.name == name:
                    events.append((self._gain(value, name), scopes))
                case ir.Create(sprite, values):
                    kind = self._program.kinds[sprite.kind]
                    born = {each: ir.Const(kind.start_value(each), each.type) for each in kind.fields} | dict(
                        values
                    )
                    events += [
                        (self._gain(value, name), scopes) for each, value in born.items() if each.name == name
                    ]
        return self._paid_for([each for each in events if each[0] > 0])

    def _gain(self, value: ir.Expr, name: str) -> float:
        """The most by which a value exceeds the most that is held."""
        match value:
            case ir.Load(_, field) if field.name == name and field.role is Role.RESOURCE:
                return 0
            case ir.Const(number):
                return number
            case ir.Local() if value in self._definitions:
                return self._gain(self._definitions[value], name)
            case ir.Op("add", (own, ir.Const(number))) if number >= 0 or isinstance(own, ir.Load):
                return self._gain(own, name) + max(number, 0)
            case ir.Op("min" | "max" as choice, arguments):
                return (min if choice == "min" else max)(self._gain(each, name) for each in arguments)
        return math.inf

    def _paid_for(self, events: Sequence[tuple[float, tuple[Scope, ...]]], but: str = "") -> Supply | None:
        by_kind: dict[str, Counter[int]] = defaultdict(Counter)
        for amount, scopes in events:
            if amount == math.inf or not (price := self._price(scopes, but)):
                return None
            by_kind[price[0]][id(price[1])] += int(amount)
        most = sum(
            self._possible.population(kind).high * max(each.values()) for kind, each in by_kind.items()
        )
        return Supply(int(most), tuple(by_kind))

    def _price(self, scopes: Sequence[Scope], but: str) -> tuple[str, ir.Statement] | None:
        """The kind of a sprite that must be there for a statement to run and is then gone, and that test."""
        removed: list[ir.Local | None] = []
        for statement, block in scopes:
            if not isinstance(statement, ir.If):
                return None
            removed += [
                each.sprite
                for each in block
                if isinstance(each, ir.Store) and is_removal(self._program, each)
            ]
            for test in _conjuncts(statement.condition) if block is statement.then else ():
                if isinstance(test, ir.Load) and test.sprite and test.sprite in removed:
                    kind = test.sprite.kind
                    is_limited = kind != but and kind not in self._possible.created | self._revived
                    if is_limited and test.field == self._program.kinds[kind].presence:
                        return kind, statement
        return None


def _conjuncts(condition: ir.Expr) -> Iterator[ir.Expr]:
    if isinstance(condition, ir.Op) and condition.name == "and":
        for each in condition.arguments:
            yield from _conjuncts(each)
    else:
        yield condition
