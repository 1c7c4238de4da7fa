"""Stopping work on other threads, which Ctrl-C does not reach.

Native code returns to Python after each short stretch. The main thread then meets its signal, and any
other calls `stop_if_abandoned`.
"""

from collections.abc import Callable
from concurrent.futures import CancelledError
from contextvars import ContextVar
from typing import Any, Self, TypeVar

T = TypeVar("T")


class Errand:
    """Jobs whose results are wanted only until a `with` block ends. It can be pickled along with them."""

    def __init__(self) -> None:
        self.is_abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.is_abandoned = True

    def run(self, job: Callable[..., T], *arguments: Any) -> T:
        """Submit this to an executor in place of the job."""
        token = _current.set(self)
        try:
            return job(*arguments)
        finally:
            _current.reset(token)


_current: ContextVar[Errand | None] = ContextVar("errand", default=None)


def stop_if_abandoned() -> None:
    errand = _current.get()
    if errand and errand.is_abandoned:
        raise CancelledError
