"""From IR to LLVM text. Each procedure is a function from a context and a world to the world."""

from counterplay.ir import nodes as ir
from counterplay.native.codegen.frame import Module
from counterplay.native.codegen.statements import ProcedureWriter
from counterplay.native.layout import Layout
from counterplay.native.lowering import lower

_DECLARATIONS = """
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare double @llvm.sqrt.f64(double)
declare double @llvm.fabs.f64(double)
declare i32 @llvm.abs.i32(i32, i1)
declare double @sin(double) nounwind nobuiltin memory(none)
declare double @cos(double) nounwind nobuiltin memory(none)
declare double @atan2(double, double) nounwind nobuiltin memory(none)
"""
_SIGNATURE = "(i64 %context, i64 %world) nounwind"
_INLINED_UP_TO = 60
"""In lines of LLVM. Inlining larger procedures costs more compile time than it saves in calls."""


def generate(program: ir.Program, layout: Layout, *, checked: bool) -> str:
    module = Module(program, layout, checked)
    functions = []
    for name, service in program.services.items():
        functions.append(
            ProcedureWriter(module, service).write().finish(f"i64 @{name}{_SIGNATURE} noinline optnone")
        )
    calls, world = [], "%world"
    for index, procedure in enumerate(program.tick):
        text = (
            ProcedureWriter(module, procedure)
            .write()
            .finish(f"internal i64 @step{index}{_SIGNATURE} INLINING")
        )
        inlining = "alwaysinline" if text.count("\n") <= _INLINED_UP_TO else "noinline"
        functions.append(text.replace("INLINING", inlining, 1))
        calls.append(f"%after{index} = call i64 @step{index}(i64 %context, i64 {world})")
        world = f"%after{index}"
    functions.append("\n".join([f"define i64 @tick{_SIGNATURE} {{", *calls, f"ret i64 {world}", "}"]))
    runtime = lower(module.routines, checked=checked, as_library=False)
    return "\n".join([_DECLARATIONS, runtime, *functions, *module.definitions()])
