"""Listing the fields that a program uses, and clearing the transient ones as a tick starts."""

from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase


def declare_variables(program: ir.Program) -> ir.Program:
    used = {name: dict.fromkeys(kind.fields) for name, kind in program.kinds.items()}
    used[""] = dict.fromkeys(program.globals)
    for statement in walk.all_statements(program):
        for access in (statement, *walk.leaves(*walk.operands(statement))):
            if isinstance(access, ir.Load | ir.Store):
                used[ir.slot_of(access)[0]][access.field] = None
        if isinstance(statement, ir.Create):
            for field, value in statement.values:
                if field != ir.SIZE or not (isinstance(value, ir.Load) and value.field.per_level):
                    used[statement.sprite.kind][field] = None

    clearing: list[ir.Statement] = []
    for kind, fields in used.items():
        sprite = ir.Local("sprite", ir.Type.SPRITE, kind) if kind else None
        stores = [
            ir.Store(sprite, each, ir.Const(each.default, each.type), 0) for each in fields if each.transient
        ]
        clearing += [ir.ForEach(sprite, tuple(stores))] if sprite and stores else stores
    opening = (ir.Procedure("clear", Phase.CLEAR, 0, tuple(clearing)),) if clearing else ()
    return replace(
        program,
        kinds={name: replace(kind, fields=tuple(used[name])) for name, kind in program.kinds.items()},
        globals=tuple(used[""]),
        tick=(*opening, *program.tick),
    )
