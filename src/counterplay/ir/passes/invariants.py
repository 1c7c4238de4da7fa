"""Finding the fields that only ever hold one value."""

from collections import defaultdict

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.expressions import same_constant

_Holder = ir.Slot | ir.Local
_VARIES = None


class Invariants:
    """Follows values through copies. Whatever is computed is taken to vary."""

    def __init__(self, program: ir.Program, *, undisturbed: bool = False) -> None:
        """If `undisturbed`, nothing but the rules writes a sprite's observed variables."""
        self._program, self._undisturbed = program, undisturbed
        self._copies: dict[_Holder, list[_Holder]] = defaultdict(list)
        self._held: dict[_Holder, ir.Expr | None] = {}
        self._pending: list[_Holder] = []
        self._declared: set[ir.Slot] = set()
        self._passed: dict[str, set[str]] = {}
        statements = list(walk.all_statements(program))
        for create in (each for each in statements if isinstance(each, ir.Create)):
            self._passed[create.sprite.kind] = {field.name for field, _ in create.values}
        for statement in statements:
            self._record(statement)
        while self._pending:
            holder = self._pending.pop()
            for copy in self._copies[holder]:
                self._meet(copy, self._held[holder])

    def value(self, access: ir.Load | ir.Store) -> ir.Expr | None:
        """A constant or a measure of the level, if the field always holds it."""
        return self._held.get(self._declare(access.sprite, access.field))

    def _record(self, statement: ir.Statement) -> None:
        match statement:
            case ir.Assign():
                self._flow(statement.value, statement.target)
            case ir.Draw():
                self._meet(statement.target, _VARIES)
            case ir.Store():
                self._flow(statement.value, self._declare(statement.sprite, statement.field))
            case ir.Create():
                for field, value in statement.values:
                    self._flow(value, self._declare(statement.sprite, field))

    def _declare(self, sprite: ir.Local | None, field: ir.Field) -> ir.Slot:
        kind = sprite.kind if sprite else ""
        slot = (kind, field.name)
        if slot not in self._declared:
            self._declared.add(slot)
            is_open = field.observed and not (self._undisturbed and kind and field.causal)
            if is_open or field.given or (kind and field.name in self._program.kinds[kind].open):
                self._meet(slot, _VARIES)
            elif field.name not in self._passed.get(kind, ()):
                start = self._program.kinds[kind].start_value(field) if kind else field.default
                self._meet(slot, ir.Const(start, field.type))
        return slot

    def _flow(self, value: ir.Expr, target: _Holder) -> None:
        if isinstance(value, ir.Const) or (isinstance(value, ir.Load) and value.field.per_level):
            self._meet(target, value)
        elif isinstance(value, ir.Load):
            self._copies[self._declare(value.sprite, value.field)].append(target)
        elif isinstance(value, ir.Local):
            self._copies[value].append(target)
        else:
            self._meet(target, _VARIES)

    def _meet(self, holder: _Holder, value: ir.Expr | None) -> None:
        if holder in self._held:
            held = self._held[holder]
            if held is _VARIES or same_constant(held, value) or (isinstance(held, ir.Load) and held == value):
                return
            value = _VARIES
        self._held[holder] = value
        self._pending.append(holder)
