"""LLVM: from text to an object file, and from an object file to addresses."""

import ctypes
import functools
import platform
import sys
import threading
from collections.abc import Mapping
from typing import Any

import llvmlite.binding as llvm

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")
_LOCK = threading.RLock()
_TIDIED_UP_TO = 3_000_000
"""In characters. Tidying unoptimised code nearly doubles the time that it takes to compile."""


def _c_functions() -> dict[str, Any]:
    """What generated code calls. LLVM's symbols are shared by the process, so ours have their own names."""
    if sys.platform == "win32":
        library = ctypes.CDLL("ucrtbase")
        own = library._aligned_malloc, library._aligned_free, ctypes.WinDLL("kernel32").SwitchToThread
    else:
        library = ctypes.CDLL(None)
        own = library.aligned_alloc, library.free, library.sched_yield
    names = "counterplay.allocate", "counterplay.release", "counterplay.give_way"
    standard = ("sin", "cos", "atan2", "fmod", "memcpy", "memmove", "memset")
    return dict(zip(names, own, strict=True)) | {name: library[name] for name in standard}


@functools.cache
def _target() -> llvm.Target:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    if IS_X86:
        # LLVM would turn selections into branches, which luck makes unpredictable. This is process-wide.
        llvm.set_option("counterplay", "-x86-cmov-converter=false")
    for name, function in _c_functions().items():
        llvm.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)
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
