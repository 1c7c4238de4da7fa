"""From IR to LLVM text. Each procedure is a function from a context and a world to the world.

A tick is generated twice. The careful one honours held values, forced draws, the journal and the
reference's stream, and is compiled quickly. The swift one runs when none of those is in use and no
intervention has set a sprite's speed or the like, so it takes what no rule writes as constant. It is
optimised, and in a large game it calls the careful procedures for whatever is over its budget.
"""

from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.passes.invariants import Invariants
from counterplay.ir.passes.simplify import simplify_block
from counterplay.native.codegen.frame import Module
from counterplay.native.codegen.statements import ProcedureWriter
from counterplay.native.layout import Layout
from counterplay.native.lowering import lower

_DECLARATIONS = """
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare i32 @llvm.x86.sse2.cvttsd2si(<2 x double>)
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
    steps = {careful_name(index): procedure for index, procedure in enumerate(program.tick)}
    functions = [
        ProcedureWriter(module, procedure).write().finish(f"i64 @{name}{_SIGNATURE}")
        for name, procedure in {**program.services, **steps}.items()
    ]
    return _assemble(module, [*functions, _sequence("careful_tick", list(steps))])


def swift_module(program: ir.Program, layout: Layout, *, checked: bool) -> str:
    invariants = Invariants(program, undisturbed=True)
    tick = tuple(replace(each, body=simplify_block(each.body, invariants)) for each in program.tick)
    program = replace(program, tick=tick)
    module = Module(program, layout, checked=checked, swift=True)
    chosen, names, functions = _within_budget(program), [], []
    for index, procedure in enumerate(program.tick):
        if index not in chosen:
            names.append(careful_name(index))
            functions.append(f"declare i64 @{names[-1]}{_SIGNATURE}")
            continue
        names.append(f"step{index}")
        text = ProcedureWriter(module, procedure).write()
        inlining = "alwaysinline" if len(text) <= _INLINED_UP_TO else "noinline"
        functions.append(text.finish(f"internal i64 @{names[-1]}{_SIGNATURE} {inlining}"))
    return _assemble(module, [*functions, _sequence("swift_tick", names)])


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
