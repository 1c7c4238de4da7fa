"""LLVM: from text to an object file, and from an object file to addresses."""

import ctypes
import functools
import platform
import threading
from collections.abc import Mapping

import llvmlite.binding as llvm

IS_X86 = platform.machine() == "x86_64"
_LOCK = threading.RLock()
_TIDIED_UP_TO = 3_000_000
"""In characters. Tidying unoptimised code nearly doubles the time that it takes to compile."""


@functools.cache
def _target() -> llvm.Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    if IS_X86:
        # LLVM would turn selections into branches, which luck makes unpredictable. This is process-wide.
        llvm.set_option("counterplay", "-x86-cmov-converter=false")
    # Generated code calls these, and they are not always visible to the loader by name.
    process = ctypes.CDLL(None)
    for name in ("sin", "cos", "atan2", "fmod", "aligned_alloc", "free", "memcpy", "memset", "sched_yield"):
        if hasattr(process, name):
            llvm.add_symbol(name, ctypes.cast(getattr(process, name), ctypes.c_void_p).value)
    return llvm.Target.from_triple(llvm.get_process_triple())


@functools.cache
def host() -> tuple[str, str]:
    """The processor's name and features."""
    return llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()


def _machine(effort: int) -> llvm.TargetMachine:
    cpu, features = host()
    return _target().create_target_machine(cpu=cpu, features=features, opt=effort, jit=True)


def compile_object(text: str, effort: int) -> bytes:
    """Machine code for this processor. `effort` is LLVM's level, from 0; no level relaxes arithmetic."""
    with _LOCK:
        machine = _machine(effort)
        context = llvm.create_context()
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        options = llvm.create_pipeline_tuning_options(speed_level=effort)
        options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
        builder = llvm.create_pass_builder(machine, options)
        if effort:
            passes = builder.getModulePassManager()
        else:
            passes = llvm.create_new_module_pass_manager()
            passes.add_always_inliner_pass()
            if len(text) <= _TIDIED_UP_TO:
                passes.add_sroa_pass()
                passes.add_simplify_cfg_pass()
        passes.run(module, builder)
        code = machine.emit_object(module)
        module.close()
        return code


class LoadedObject:
    """An object file in this process. Its code is unloaded when this is collected."""

    def __init__(self, code: bytes, imports: Mapping[str, int]) -> None:
        with _LOCK:
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine(0))
            for name, address in imports.items():
                llvm.add_symbol(name, address)
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            self._engine.finalize_object()

    def address(self, name: str) -> int:
        with _LOCK:
            return self._engine.get_function_address(name)
