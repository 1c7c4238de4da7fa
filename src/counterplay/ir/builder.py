"""Where staging puts statements, and the loops that mechanisms can ask for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from counterplay.errors import LimitError
from counterplay.ir import expressions
from counterplay.ir import nodes as ir
from counterplay.ir.language import Place, lift

MAX_STATEMENTS = 200_000


@dataclass
class SpriteLoop:
    """A loop over sprites. Its body is staged once for each entry of `sprites`."""

    sprites: Sequence[Any]
    build: Callable[[list[ir.Arm]], Sequence[ir.Statement]]


class Builder:
    def __init__(self) -> None:
        self.line = 0
        self._block: list[ir.Statement] = []
        self._emitted = 0

    def emit(self, *statements: ir.Statement) -> None:
        self._emitted += len(statements)
        if self._emitted > MAX_STATEMENTS:
            raise LimitError(
                f"the rules expand to more than the limit of {MAX_STATEMENTS:,} statements by line "
                f"{self.line}: use smaller families in the InteractionSet, or a lower repeat"
            )
        self._block.extend(statements)

    @property
    def open_block(self) -> Sequence[ir.Statement]:
        """The one that statements now go to."""
        return self._block

    @contextmanager
    def block(self) -> Iterator[list[ir.Statement]]:
        """Collect the statements emitted inside."""
        outer, self._block = self._block, []
        try:
            yield self._block
        finally:
            self._block = outer

    def store(self, place: Place, value: object) -> None:
        self.emit(ir.Store(place.sprite, place.field, converted(value, place.field.type), self.line))

    def name(self, name: str, value: ir.Expr) -> ir.Local:
        """Evaluate `value` now, so that later writes cannot change it."""
        local = ir.Local(name, value.type)
        self.emit(ir.Assign(local, value))
        return local


def converted(value: object, target: ir.Type) -> ir.Expr:
    expression = lift(value)
    return expression if expression.type is target else expressions.widen(expression)
