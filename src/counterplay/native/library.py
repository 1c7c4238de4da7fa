"""Calling native functions from Python. A call releases the GIL."""

import ctypes
import functools
from collections.abc import Callable

from counterplay.native.cache import cached
from counterplay.native.lowering import Routine, lower, symbol
from counterplay.native.toolchain import LoadedObject, compile_object


class Library:
    """Some `@native` functions of this package, compiled once for all games.

    Functions from outside this package come with their `source`, which the cache would not otherwise watch.
    """

    def __init__(self, routines: tuple[Routine, ...], checked: bool, source: bytes = b"") -> None:
        names = [symbol(each) for each in routines]
        code = cached(
            (names, checked, source),
            lambda: compile_object(lower(routines, checked=checked, as_library=True), effort=1),
        )
        self._object = LoadedObject(code, {})
        self.addresses = {name: self._object.address(name) for name in names}
        self._callables = {
            each: ctypes.CFUNCTYPE(*[ctypes.c_int64] * (each.__code__.co_argcount + 1))(self.addresses[name])
            for each, name in zip(routines, names, strict=True)
        }

    def __getitem__(self, routine: Routine) -> Callable[..., int]:
        return self._callables[routine]

    def bound(self, routine: Routine, *arguments: int) -> Callable[[], int]:
        """For a call that is made very often: converting its arguments would take longer than the call."""
        function = ctypes.CFUNCTYPE(ctypes.c_int64)(self.addresses[symbol(routine)])
        return functools.partial(function, *map(ctypes.c_void_p.from_param, arguments))


@functools.cache
def library(*routines: Routine, checked: bool = False) -> Library:
    return Library(routines, checked)
