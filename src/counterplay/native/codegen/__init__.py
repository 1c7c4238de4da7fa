"""From IR to LLVM text. Each procedure is a function from a context and a world to the world.

A tick is generated up to three times. The baseline one honours forced draws, the journal and the
reference's stream, and is compiled quickly. The other two run when none of those is in use. They are
optimised, and in a large game call the baseline procedures for whatever is over their budget. The holding
tick honours held values. The optimised one does not, and takes what no rule writes as constant.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from counterplay.ir import nodes as ir
from counterplay.ir.passes.conditions import hoist_conditions
from counterplay.ir.passes.invariants import Invariants
from counterplay.ir.passes.simplify import simplify_block
from counterplay.ir.roles import Phase
from counterplay.native.codegen.budget import within_budget
from counterplay.native.codegen.frame import Module
from counterplay.native.codegen.statements import ProcedureWriter
from counterplay.native.codegen.tick import write_tick
from counterplay.native.layout import Layout, baseline_name
from counterplay.native.lowering import lower

_DECLARATIONS = """
declare i32 @llvm.x86.sse2.cvttsd2si(<2 x double>)
declare void @llvm.assume(i1)
declare double @llvm.sqrt.f64(double)
declare double @llvm.fabs.f64(double)
declare {i32, i1} @llvm.sadd.with.overflow.i32(i32, i32)
declare void @llvm.sideeffect()
declare i32 @llvm.abs.i32(i32, i1)
declare double @sin(double) nounwind nobuiltin memory(none)
declare double @cos(double) nounwind nobuiltin memory(none)
declare double @atan2(double, double) nounwind nobuiltin memory(none)
"""
_SIGNATURE = "(i64 %context, i64 %world) nounwind"
_INLINED_UP_TO = 150
"""In lines of LLVM. Inlining larger procedures costs more compile time than it saves in calls."""


def baseline_module(program: ir.Program, layout: Layout, *, checked: bool) -> str:
    module = Module(program, layout, checked=checked, optimised=False, holding=True)
    steps = {
        baseline_name(index): ProcedureWriter(module, each, index) for index, each in enumerate(program.tick)
    }
    services = {name: ProcedureWriter(module, each) for name, each in program.services.items()}
    functions = [each.write().finish(f"i64 @{name}{_SIGNATURE}") for name, each in (services | steps).items()]
    return _assemble(
        module, [*functions, write_tick(module, list(steps)).finish(f"i64 @baseline_tick{_SIGNATURE}")]
    )


def optimised_module(
    program: ir.Program, layout: Layout, trial: Callable[[], Sequence[int]], *, checked: bool, holding: bool
) -> str:
    """`trial` says how often each procedure runs in some play. Only a large game calls it."""
    if not holding:
        invariants = Invariants(program, undisturbed=True)
        program = _with_tick(program, lambda procedure: simplify_block(procedure.body, invariants))
    program = _with_tick(program, _hoisted)
    module = Module(program, layout, checked=checked, optimised=True, holding=holding)
    chosen, functions = within_budget(program, trial), []
    for index, procedure in enumerate(program.tick):
        if index in chosen:
            text = ProcedureWriter(module, procedure, index).write()
            inlining = "alwaysinline" if len(text) <= _INLINED_UP_TO else "noinline"
            functions.append(text.finish(f"internal i64 @step{index}{_SIGNATURE} {inlining}"))
        else:
            functions.append(f"declare i64 @{baseline_name(index)}{_SIGNATURE}")
    names = [
        f"step{index}" if index in chosen else baseline_name(index) for index in range(len(program.tick))
    ]
    return _assemble(
        module, [*functions, write_tick(module, names).finish(f"i64 @optimised_tick{_SIGNATURE}")]
    )


def _with_tick(program: ir.Program, new_body: Callable[[ir.Procedure], ir.Block]) -> ir.Program:
    return replace(program, tick=tuple(replace(each, body=new_body(each)) for each in program.tick))


def _hoisted(procedure: ir.Procedure) -> ir.Block:
    return hoist_conditions(procedure.body) if procedure.phase is Phase.UPDATE else procedure.body


def _assemble(module: Module, functions: list[str]) -> str:
    runtime = lower(module.routines, checked=module.checked, as_library=False)
    return "\n".join([_DECLARATIONS, runtime, *functions, *module.definitions()])
