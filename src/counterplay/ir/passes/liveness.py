"""Dropping whatever cannot reach anything that is observed."""

from collections import defaultdict
from dataclasses import replace

from counterplay.ir import expressions, walk
from counterplay.ir import nodes as ir
from counterplay.ir.slices import BackwardSlice

_ALWAYS_LIVE = (ir.Create, ir.Sweep, ir.Draw, ir.Offer, ir.Skip, ir.Fault)


def remove_dead_code(program: ir.Program) -> ir.Program:
    return walk.with_bodies(program, _Liveness(program).prune)


def _is_physical(field: ir.Field) -> bool:
    return field.observed or field == ir.SIZE


class _Liveness(BackwardSlice):
    def __init__(self, program: ir.Program) -> None:
        self._firings: dict[int, list[ir.Statement]] = defaultdict(list)
        """By the id of the loop that holds them."""
        super().__init__(program.procedures)
        self.close()

    def note(self, statement: ir.Statement, procedure: ir.Procedure) -> None:
        is_observed = isinstance(statement, ir.Store) and _is_physical(statement.field)
        if is_observed or isinstance(statement, _ALWAYS_LIVE):
            self.pending.append(statement)
        elif isinstance(statement, ir.Fire):
            self._firings[id(self._outermost_loop(statement))].append(statement)

    def _outermost_loop(self, statement: ir.Statement) -> ir.Statement | None:
        loop, parent = None, self.parents[id(statement)]
        while parent:
            loop = loop if isinstance(parent, ir.If) else parent
            parent = self.parents[id(parent)]
        return loop

    def require_inputs(self, statement: ir.Statement) -> None:
        # A rule's firings are recorded if its loop has anything else to do.
        self.pending.extend(self._firings.get(id(statement), ()))
        if isinstance(statement, ir.Create):
            physical = [value for field, value in statement.values if _is_physical(field)]
            self.read(statement.parent, statement.tag, *physical)
        else:
            self.read(*walk.operands(statement))

    def read(self, *operands: ir.Expr) -> None:
        for leaf in walk.leaves(*operands):
            if not isinstance(leaf, ir.Population):
                self.use(leaf if isinstance(leaf, ir.Local) else ir.slot_of(leaf))

    def prune(self, block: ir.Block) -> ir.Block:
        return tuple(self._pruned(each) for each in block if each in self)

    def _pruned(self, statement: ir.Statement) -> ir.Statement:
        match statement := walk.with_blocks(statement, self.prune):
            case ir.Create(sprite, values):
                kept = [
                    (field, value)
                    for field, value in values
                    if _is_physical(field) or (sprite.kind, field.name) in self.used
                ]
                return replace(statement, values=tuple(kept))
            case ir.ForTouching():
                return replace(statement, arms=tuple(arm for arm in statement.arms if arm.body))
            case ir.If(condition, (ir.Assign(target, then),), (ir.Assign(other, otherwise),)) if (
                target is other
            ):
                return ir.Assign(target, expressions.op("select", condition, then, otherwise))
            case ir.If(condition, (), otherwise):
                return ir.If(expressions.op("not", condition), otherwise)
        return statement
