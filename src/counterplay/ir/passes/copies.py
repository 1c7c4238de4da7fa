"""Removing a field that is always read as a copy of another.

A wall's last position is its position whenever a rule looks, so stepping it back stores the value
that it already holds. Without such stores a sprite is still, both to the graph and to the index.
The copy is made anew in each tick, so this holds even after an intervention has moved the sprite.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk


def remove_copies(program: ir.Program) -> ir.Program:
    """The program itself, if it has no such field."""
    stores: dict[ir.Slot, list[ir.Store]] = defaultdict(list)
    first_read: dict[ir.Slot, int] = {}
    births: dict[str, list[dict[ir.Field, ir.Expr]]] = defaultdict(list)
    for place, procedure in enumerate((*program.services.values(), *program.tick), -len(program.services)):
        for statement in walk.statements(procedure.body):
            if isinstance(statement, ir.Store):
                stores[ir.slot_of(statement)].append(statement)
            elif isinstance(statement, ir.Create):
                births[statement.sprite.kind].append(dict(statement.values))
            for leaf in walk.leaves(*walk.operands(statement)):
                if isinstance(leaf, ir.Load):
                    first_read.setdefault(ir.slot_of(leaf), place)

    originals: dict[ir.Slot, ir.Field] = {}
    for place, kind, copy, original in _copies_for_all(program):
        if (
            not copy.observed
            and first_read.get((kind, copy.name), place) > place
            and all(_copies(store, original) for store in stores[kind, copy.name])
            and all(_copies(store, copy) for store in stores[kind, original.name])
            and all(copy in values and values[copy] == values.get(original) for values in births[kind])
        ):
            originals[kind, copy.name] = original
    return walk.with_bodies(program, _Rewriter(originals).block) if originals else program


def _copies(store: ir.Store, source: ir.Field) -> bool:
    return store.value == ir.Load(store.sprite, source)


def _copies_for_all(program: ir.Program) -> Iterator[tuple[int, str, ir.Field, ir.Field]]:
    """The copies that every sprite of a kind makes in every tick, with the place of their procedure."""
    for place, procedure in enumerate(program.tick):
        for loop in procedure.body:
            for store in loop.body if isinstance(loop, ir.ForEach) and loop.before is None else ():
                match store:
                    case ir.Store(sprite, copy, ir.Load(source, original)) if sprite and sprite is source:
                        yield place, sprite.kind, copy, original


class _Rewriter:
    def __init__(self, originals: dict[ir.Slot, ir.Field]) -> None:
        self._originals = originals

    def block(self, block: ir.Block) -> ir.Block:
        rewritten = (
            walk.with_blocks(walk.with_operands(each, self._expression), self.block) for each in block
        )
        return tuple(
            each for each in rewritten if not (isinstance(each, ir.Store) and _copies(each, each.field))
        )

    def _expression(self, expression: ir.Expr) -> ir.Expr:
        match expression:
            case ir.Load() if original := self._originals.get(ir.slot_of(expression)):
                return ir.Load(expression.sprite, original)
            case ir.Op():
                return ir.Op(
                    expression.name, tuple(map(self._expression, expression.arguments)), expression.type
                )
            case ir.Lookup():
                return replace(expression, index=self._expression(expression.index))
        return expression
