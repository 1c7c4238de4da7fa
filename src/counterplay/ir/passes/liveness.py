"""Dropping whatever cannot reach anything that is observed."""

from collections import defaultdict
from dataclasses import replace

from counterplay.ir import expressions, walk
from counterplay.ir import nodes as ir

_Holder = ir.Slot | ir.Local
_ALWAYS_LIVE = (ir.Create, ir.Sweep, ir.Draw, ir.Offer, ir.Skip, ir.Fault)


def remove_dead_code(program: ir.Program) -> ir.Program:
    return walk.with_bodies(program, _Liveness(program).prune)


def _is_physical(field: ir.Field) -> bool:
    return field.observed or field == ir.SIZE


class _Liveness:
    def __init__(self, program: ir.Program) -> None:
        self._parents: dict[int, ir.Statement | None] = {}
        self._writers: dict[_Holder, list[ir.Statement]] = defaultdict(list)
        self._initialisers: dict[_Holder, list[ir.Expr]] = defaultdict(list)
        self._records: dict[int, list[ir.Statement]] = defaultdict(list)
        self._live: set[int] = set()
        self._read: set[_Holder] = set()
        self._pending: list[ir.Statement] = []
        for procedure in program.procedures:
            self._index(procedure.body, None, None)
        while self._pending:
            self._mark(self._pending.pop())

    def _index(self, block: ir.Block, parent: ir.Statement | None, loop: ir.Statement | None) -> None:
        for statement in block:
            self._parents[id(statement)] = parent
            if isinstance(statement, ir.Assign):
                self._writers[statement.target].append(statement)
            elif isinstance(statement, ir.Store) and not _is_physical(statement.field):
                self._writers[ir.slot_of(statement)].append(statement)
            elif isinstance(statement, (ir.Store, *_ALWAYS_LIVE)):
                self._pending.append(statement)
            elif isinstance(statement, ir.Fire):
                # A rule's firings are recorded if its loop has anything else to do.
                self._records[id(loop)].append(statement)
            if isinstance(statement, ir.Create):
                for field, value in statement.values:
                    self._initialisers[statement.sprite.kind, field.name].append(value)
            for inner in walk.blocks(statement):
                self._index(inner, statement, loop or (None if isinstance(statement, ir.If) else statement))

    def _mark(self, statement: ir.Statement) -> None:
        if id(statement) in self._live:
            return
        self._live.add(id(statement))
        if parent := self._parents[id(statement)]:
            self._pending.append(parent)
        self._pending.extend(self._records.get(id(statement), ()))
        if isinstance(statement, ir.Create):
            physical = [value for field, value in statement.values if _is_physical(field)]
            self._use(statement.parent, statement.tag, *physical)
        else:
            self._use(*walk.operands(statement))

    def _use(self, *operands: ir.Expr) -> None:
        for leaf in walk.leaves(*operands):
            if isinstance(leaf, ir.Population):
                continue
            holder = leaf if isinstance(leaf, ir.Local) else ir.slot_of(leaf)
            if holder not in self._read:
                self._read.add(holder)
                self._pending.extend(self._writers.get(holder, ()))
                if holder in self._initialisers:
                    self._use(*self._initialisers[holder])

    def prune(self, block: ir.Block) -> ir.Block:
        return tuple(self._pruned(each) for each in block if id(each) in self._live)

    def _pruned(self, statement: ir.Statement) -> ir.Statement:
        match statement := walk.with_blocks(statement, self.prune):
            case ir.Create(sprite, values):
                kept = [
                    (field, value)
                    for field, value in values
                    if _is_physical(field) or (sprite.kind, field.name) in self._read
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
