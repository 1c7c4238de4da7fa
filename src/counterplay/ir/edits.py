"""Interventions as data that any way of running the IR can apply: edits of states, and forced draws."""

import math
from dataclasses import dataclass
from enum import IntEnum

from counterplay.ir import nodes as ir
from counterplay.ir.arithmetic import OPERATIONS

RANDOM = 255
"""In a script of action codes, stands for the random policy's action."""
FOREVER = 2**31 - 1


class Operation(IntEnum):
    SET_WORLD = 0
    SET_SPRITES = 1
    KILL = 2
    """While it is held, a sprite is killed as it is born."""
    CLEAR_CELL = 3
    """Kills the sprites whose centres lie in the cell whose corner is `value`."""
    PLACE = 4
    """Adds a sprite of `kind` and `lineage` at the pixel `value`."""
    SET_ACTION = 5
    """Replaces the code in `field` for the ticks that start in states `first` to `last`."""


@dataclass(frozen=True)
class Edit:
    """Applied to each of the states `first` to `last`, and held against the rules in between."""

    operation: Operation
    first: int
    last: int
    field: str = ""
    value: ir.Value = None
    kind: str | None = None
    lineage: int | None = None
    """With `kind`, selects the sprites; None stands for all."""
    scale: tuple[float, float] | None = None
    """If given, each part of the field becomes what it was times its part of this, plus that of `value`."""

    def result(self, field: ir.Field, old: ir.Value) -> ir.Value:
        """What it makes of a field's value."""
        if self.scale is None:
            return self.value
        is_pair, is_whole = isinstance(old, tuple), field.type in (ir.Type.INT, ir.Type.POINT)
        parts = zip(
            old if is_pair else (old,), self.scale, self.value if is_pair else (self.value,), strict=False
        )
        new = [part * scale + added for part, scale, added in parts]
        new = [OPERATIONS["trunc"](math.floor(each + 0.5)) if is_whole else float(each) for each in new]
        return tuple(new) if is_pair else new[0]


@dataclass(frozen=True)
class Forcing:
    """Fixes the draw at `address` to the value, or the option with the identity, `choice`.

    With `swapped_with`, the two options exchange their luck instead. With `rolls`, the first and the number
    of the 53-bit rolls that give `choice`, the draw keeps its law and takes one of those rolls.
    """

    address: int
    choice: int
    swapped_with: int | None = None
    rolls: tuple[int, int] | None = None
