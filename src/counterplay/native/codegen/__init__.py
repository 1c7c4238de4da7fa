"""From IR to LLVM text. Each procedure is a function from a context and a world to the world.

A tick is generated twice. The careful one honours held values, forced draws, the journal and the
reference's stream, and is compiled quickly. The swift one runs when none of those is in use and no
intervention has set a sprite's speed or the like, so it takes what no rule writes as constant. It is
optimised, and in a large game it calls the careful procedures for whatever is over its budget.
"""

from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.passes.conditions import hoist_conditions
from counterplay.ir.passes.invariants import Invariants
from counterplay.ir.passes.simplify import simplify_block
from counterplay.native import shapes
from counterplay.native.codegen.contacts import Contacts
from counterplay.native.codegen.frame import Frame, Module
from counterplay.native.codegen.statements import ProcedureWriter
from counterplay.native.layout import Layout
from counterplay.native.lowering import lower
from counterplay.native.runtime import footprints

_DECLARATIONS = """
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare <4 x i32> @llvm.x86.sse2.cvttpd2dq(<2 x double>)
declare <2 x double> @llvm.x86.sse2.min.pd(<2 x double>, <2 x double>)
declare double @llvm.sqrt.f64(double)
declare double @llvm.fabs.f64(double)
declare i32 @llvm.abs.i32(i32, i1)
declare double @sin(double) nounwind nobuiltin memory(none)
declare double @cos(double) nounwind nobuiltin memory(none)
declare double @atan2(double, double) nounwind nobuiltin memory(none)
"""
_SIGNATURE = "(i64 %context, i64 %world) nounwind"
_INLINED_UP_TO = 150
"""In lines of LLVM. Inlining larger procedures costs more compile time than it saves in calls."""
_SWIFT_BUDGET = 1_200
"""In statements, which LLVM optimises at about a thousand a second."""


def careful_name(index: int) -> str:
    return f"careful{index}"


def careful_module(program: ir.Program, layout: Layout, *, checked: bool) -> str:
    module = Module(program, layout, checked=checked, swift=False)
    steps = {
        careful_name(index): ProcedureWriter(module, each, index) for index, each in enumerate(program.tick)
    }
    services = {name: ProcedureWriter(module, each) for name, each in program.services.items()}
    functions = [each.write().finish(f"i64 @{name}{_SIGNATURE}") for name, each in (services | steps).items()]
    return _assemble(module, [*functions, _sequence("careful_tick", list(steps))])


def swift_module(program: ir.Program, layout: Layout, *, checked: bool) -> str:
    invariants = Invariants(program, undisturbed=True)
    program = replace(program, tick=tuple(_streamlined(each, invariants) for each in program.tick))
    module = Module(program, layout, checked=checked, swift=True)
    chosen, functions = _within_budget(program), []
    for index, procedure in enumerate(program.tick):
        if index in chosen:
            text = ProcedureWriter(module, procedure, index).write()
            inlining = "alwaysinline" if len(text) <= _INLINED_UP_TO else "noinline"
            functions.append(text.finish(f"internal i64 @step{index}{_SIGNATURE} {inlining}"))
        else:
            functions.append(f"declare i64 @{careful_name(index)}{_SIGNATURE}")
    return _assemble(module, [*functions, _swift_tick(module, chosen)])


def _streamlined(procedure: ir.Procedure, invariants: Invariants) -> ir.Procedure:
    body = simplify_block(procedure.body, invariants)
    return replace(procedure, body=hoist_conditions(body) if procedure.phase == "update" else body)


def _swift_tick(module: Module, chosen: set[int]) -> str:
    """Calls only the procedures that may have work to do, and keeps the footprints true between them."""
    frame = Frame(module, ir.Procedure("tick", "", 0, ()), -1, may_move=True)
    contacts, text = Contacts(frame), frame.text
    frame.call(footprints.freshen, "%context", frame.world)
    for index, procedure in enumerate(module.program.tick):
        frame.procedure_index, loops = index, shapes.outer_loops(procedure.body)
        with text.when(contacts.any(map(contacts.may_work, loops)) if loops else "true"):
            name = f"step{index}" if index in chosen else careful_name(index)
            after = text.value(f"call i64 @{name}(i64 %context, i64 {frame.world})")
            statements = list(walk.statements(procedure.body))
            born = {each.sprite.kind for each in statements if isinstance(each, ir.Create)}
            if born:
                frame.move_world(after)
            sweeps = any(isinstance(each, ir.Sweep) for each in statements)
            if index not in chosen or sweeps or not born.isdisjoint(module.layout.ground_bits):
                frame.call(footprints.freshen, "%context", frame.world)
    text.emit(f"ret i64 {frame.world}")
    return text.finish(f"i64 @swift_tick{_SIGNATURE}")


def _within_budget(program: ir.Program) -> set[int]:
    """The smallest procedures first: a long one is mostly effects, which seldom run."""
    sizes = [sum(1 for _ in walk.statements(procedure.body)) for procedure in program.tick]
    chosen, spent = set(), 0
    for index in sorted(
        range(len(sizes)), key=lambda each: (program.tick[each].phase != "update", sizes[each])
    ):
        if spent + sizes[index] <= _SWIFT_BUDGET:
            chosen.add(index)
            spent += sizes[index]
    return chosen


def _sequence(name: str, steps: list[str]) -> str:
    worlds = ["%world", *(f"%after{index}" for index in range(len(steps)))]
    calls = [
        f"{worlds[i + 1]} = call i64 @{step}(i64 %context, i64 {worlds[i]})" for i, step in enumerate(steps)
    ]
    return "\n".join([f"define i64 @{name}{_SIGNATURE} {{", *calls, f"ret i64 {worlds[-1]}", "}"])


def _assemble(module: Module, functions: list[str]) -> str:
    runtime = lower(module.routines, checked=module.checked, as_library=False)
    return "\n".join([_DECLARATIONS, runtime, *functions, *module.definitions()])
