"""Calling native functions from Python."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

from counterplay.native.cache import cached
from counterplay.native.lowering import Routine, lower, symbol
from counterplay.native.toolchain import LoadedObject, compile_object


class _MethodDefinition(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("address", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("documentation", ctypes.c_char_p),
    )


_METH_O = 8
_new_builtin = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.POINTER(_MethodDefinition), ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


@functools.cache
def _definition(name: str, address: int) -> _MethodDefinition:
    definition = _MethodDefinition(name.encode(), address, _METH_O)
    # A built-in function reads its definition as it is freed, which may be late in Python's exit.
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(definition))
    return definition


class Library:
    """Some `@native` functions of this package, compiled once for all games.

    Functions from outside this package come with their `source`, which the cache would not otherwise watch.
    """

    def __init__(
        self, routines: tuple[Routine, ...], checked: bool, source: bytes = b"", base: "Library | None" = None
    ) -> None:
        """What `base` exports is called there, and not compiled again."""
        names, imports = [symbol(each) for each in routines], base.addresses if base else {}
        code = cached(
            (names, checked, source, list(imports)),
            lambda: compile_object(
                lower(routines, checked=checked, as_library=True, imported=imports), effort=1
            ),
        )
        self._object = LoadedObject(code, imports)
        self.addresses: dict[str, int] = {name: self._object.address(name) for name in names}
        self._callables = {
            each: ctypes.CFUNCTYPE(*[ctypes.c_int64] * (each.__code__.co_argcount + 1))(self.addresses[name])
            for each, name in zip(routines, names, strict=True)
        }

    def __getitem__(self, routine: Routine) -> Callable[..., int]:
        """A call of it releases the GIL."""
        return self._callables[routine]

    def address(self, routine: Routine) -> int:
        return self.addresses[symbol(routine)]

    def method(self, routine: Routine, owner: object) -> Callable[[object], Any]:
        """A built-in function that gives the routine `owner` and its own argument, with the GIL held."""
        return _new_builtin(_definition(routine.__name__, self.address(routine)), owner, None)


_LIBRARIES: dict[tuple[tuple[Routine, ...], bool], Library] = {}


def library(*routines: Routine, checked: bool = False, base: Library | None = None) -> Library:
    """Threads that load it at once all get the copy that is kept, since any other is unloaded."""
    key = routines, checked
    return _LIBRARIES.get(key) or _LIBRARIES.setdefault(key, Library(routines, checked, base=base))
