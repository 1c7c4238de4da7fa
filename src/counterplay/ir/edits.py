"""Interventions as data that any way of running the IR can apply: edits of states, and forced draws."""

import math
from dataclasses import dataclass
from enum import IntEnum

from counterplay.ir import nodes as ir
from counterplay.ir import noise
from counterplay.ir.arithmetic import OPERATIONS

RANDOM = 255
"""In a script of action codes, stands for the random policy's action."""
FOREVER = 2**31 - 1
_DIRECTIONS = (0.0, -1.0), (-1.0, 0.0), (0.0, 1.0), (1.0, 0.0)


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


class Source(IntEnum):
    """Where a field's new value comes from."""

    GIVEN = 0
    SCALED = 1
    """Each part becomes what it was times its part of `scale`, plus that of `value`."""
    KEPT = 2
    UNIFORM = 3
    """Between the two numbers of `value`. For a whole number, both are included."""
    ONE_OF = 4
    """The codes or truth values in `value`."""
    DIRECTION = 5
    FREE = 6
    """A cell that no living sprite touches, of the kinds whose indices are in `value`."""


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
    source: Source = Source.GIVEN
    scale: tuple[float, float] = (1, 1)
    settles: bool = False
    """Whether the value is worked out only in state `first` or at a birth, and kept from then on."""
    key: int = 0
    """Of its noise, if the value is drawn."""

    @property
    def is_drawn(self) -> bool:
        return self.source >= Source.UNIFORM

    def holds_from_birth(self, field: ir.Field) -> bool:
        """A newborn has nothing but its position to keep until the rules have finished making it."""
        return self.source is not Source.KEPT or field == ir.POSITION

    def luck(self, seed_key: int, lineage: int) -> int:
        """Frozen, as the formulas of `noise` are. An action's has the tick for its lineage."""
        return noise.mix(seed_key + self.key + lineage * noise.PER_PARTNER)

    def result(self, field: ir.Field, old: ir.Value, luck: int = 0) -> ir.Value:
        """What it makes of a field's value, from any source but FREE."""
        match self.source:
            case Source.GIVEN:
                return self.value
            case Source.KEPT:
                return old
            case Source.ONE_OF:
                return self.value[noise.keyed_uniform(luck, len(self.value))]
            case Source.DIRECTION:
                return _DIRECTIONS[noise.keyed_uniform(luck, 4)]
            case Source.UNIFORM if field.type is ir.Type.INT:
                return self.value[0] + noise.keyed_uniform(luck, self.value[1] - self.value[0] + 1)
            case Source.UNIFORM:
                return (luck >> 11) * ((self.value[1] - self.value[0]) / 2**53) + self.value[0]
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
