"""The hook by which notebooks get pictures. Drawing lies above this package, so the top level fills it."""

from collections.abc import Callable
from typing import ClassVar


class Displayed:
    _to_html: ClassVar[Callable[[object], str]]

    def _repr_html_(self) -> str:
        return Displayed._to_html(self)
