"""A whole tick as LLVM: its procedures in order, but only those that may have work to do."""

from collections.abc import Sequence

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.roles import Phase
from counterplay.native import shapes
from counterplay.native.codegen.contacts import Contacts
from counterplay.native.codegen.frame import Frame, Module
from counterplay.native.runtime import journal, occupancies
from counterplay.native.text import FunctionText


def write_tick(module: Module, names: Sequence[str]) -> FunctionText:
    """`names` are the functions that run the procedures."""
    frame = Frame(module, ir.Procedure("tick", Phase.SERVICE, 0, ()), -1, may_move=True)
    contacts, text = Contacts(frame), frame.text
    frame.call(occupancies.freshen, "%context", frame.world)
    for index, (name, procedure) in enumerate(zip(names, module.program.tick, strict=True)):
        frame.procedure_index, loops = index, shapes.outer_loops(procedure.body)
        with text.when(contacts.may_any_work(loops) if loops else "true"):
            if not module.optimised:
                frame.call(journal.count_run, "%context", index)
            after = text.value(f"call i64 @{name}(i64 %context, i64 {frame.world})")
            statements = list(walk.statements(procedure.body))
            born = {each.sprite.kind for each in statements if isinstance(each, ir.Create)}
            if born:
                frame.move_world(after)
            sweeps = any(isinstance(each, ir.Sweep) for each in statements)
            if sweeps or not born.isdisjoint(module.layout.ground_bits):
                frame.call(occupancies.freshen, "%context", frame.world)
    text.emit(f"ret i64 {frame.world}")
    return text
