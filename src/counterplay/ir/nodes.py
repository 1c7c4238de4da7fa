"""The IR. A program is a list of structured procedures over typed fields of sprites and of the world.

Every sprite variable has one concrete kind, known at compile time. Expressions are pure. There are
no jumps and no calls. Nodes are never changed once built.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from typing import Any

from counterplay.ir.roles import Phase, Role, family_of, key_of

Value = Any
"""A bool, int or float; a pair of ints or floats for POINT and VECTOR."""


class Type(Enum):
    BOOL = "bool"
    INT = "int"  # 32 bits, wrapping
    REAL = "real"
    POINT = "point"
    VECTOR = "vector"
    KEY = "key"  # 64 bits, unsigned
    SPRITE = "sprite"

    __hash__ = object.__hash__  # Enum's own is written in Python, and shows in the compile time.


@dataclass(frozen=True, slots=True)
class Field:
    """One stored value, of each sprite of a kind or of the world."""

    name: str
    type: Type
    default: Value
    observed: bool = False
    """Visible from outside, so never folded into a constant or dropped."""
    causal: bool = True
    """False for bookkeeping that runs exactly but stays out of the graph."""
    given: bool = False
    """Set only from outside: an action, a rule's switch, a level's measure."""
    per_level: bool = False
    """Given, and the same throughout an episode."""
    transient: bool = False
    """Back at its default when a tick starts, so it carries nothing between slices."""
    minimum: int | None = None
    role: Role | None = None
    description: str = ""
    """For the glossary of the equations."""
    is_parameter: bool = False
    """No rule writes it, so it needs no lock to be held."""
    holds_type: bool = False
    """Whether its value is the id of a sprite type."""
    at_rest: bool = False
    """The causal model is for worlds in which it acts as its default does: below a limit, say."""

    @property
    def family(self) -> str:
        return family_of(self.name)

    @property
    def key(self) -> str:
        return key_of(self.name)

    def __hash__(self) -> int:
        return hash(self.name)


POSITION = Field("position", Type.POINT, (0, 0), observed=True, role=Role.POSITION)
SIZE = Field("size", Type.POINT, (0, 0), role=Role.SIZE)
ID = Field("id", Type.INT, 0, observed=True, causal=False, role=Role.ID)
"""Rises with the order of creation."""
LINEAGE = Field("lineage", Type.KEY, 0, observed=True, causal=False, role=Role.LINEAGE)
CELL = Field("cell", Type.POINT, (0, 0), given=True, per_level=True)
SCREEN = Field("screen", Type.POINT, (0, 0), given=True, per_level=True)
TIME = Field("time", Type.INT, 0, observed=True, minimum=0, role=Role.TIME)
"""The number of finished ticks, which is also the number of the tick being played."""


@dataclass(eq=False, slots=True)
class Local:
    """A variable of one procedure, named as in its mechanism. Two locals may share a name."""

    name: str
    type: Type
    kind: str = ""


@dataclass(slots=True)
class Const:
    value: Value
    type: Type


@dataclass(slots=True)
class Load:
    sprite: Local | None
    """None reads a field of the world."""
    field: Field

    @property
    def type(self) -> Type:
        return self.field.type


@dataclass(slots=True)
class Op:
    """An operation of `arithmetic.OPERATIONS`, or `route`, which asks the level's route table."""

    name: str
    arguments: tuple[Expr, ...]
    type: Type


@dataclass(slots=True)
class Lookup:
    """An entry of a named constant table. An index outside the table gives its last entry."""

    name: str
    table: tuple[Value, ...]
    index: Expr
    type: Type
    labels: tuple[str, ...] = ()
    """What each index stands for, if it is more than a number."""


@dataclass(slots=True)
class Population:
    """How many sprites of a kind there are, with those that are waiting to be swept."""

    kind: str
    type: Type = Type.INT


Expr = Local | Const | Load | Op | Lookup | Population


@dataclass(slots=True)
class Assign:
    target: Local
    value: Expr


@dataclass(slots=True)
class Store:
    """A write, which a held intervention blocks. `line` is the VGDL line, or 0 for the engine's own."""

    sprite: Local | None
    field: Field
    value: Expr
    line: int


@dataclass(slots=True)
class If:
    condition: Expr
    then: Block
    otherwise: Block = ()


@dataclass(slots=True)
class While:
    condition: Expr
    body: Block


@dataclass(slots=True)
class ForEach:
    """A fold over the sprites of one kind that exist when it starts, oldest first."""

    sprite: Local
    body: Block
    before: Expr | None = None
    """If given, only sprites whose id is below it."""


@dataclass(slots=True)
class Arm:
    sprite: Local
    body: Block


@dataclass(slots=True)
class ForTouching:
    """A fold over the sprites whose position and size overlap a box when it starts.

    It goes arm by arm, oldest first, and leaves out `subject`. It is never nested in another.
    """

    subject: Local
    position: Expr
    size: Expr
    arms: tuple[Arm, ...]
    before: Expr | None = None


@dataclass(slots=True)
class Create:
    """A new sprite. Fields that `values` leaves out start as its kind says."""

    sprite: Local
    values: tuple[tuple[Field, Expr], ...]
    parent: Expr
    tag: Expr
    """Tells apart a parent's children of one kind and tick. A negative tag keeps the parent's lineage."""
    line: int
    succeeds: Local | None = None
    """The sprite whose place it takes."""


@dataclass(slots=True)
class Sweep:
    """Drops every sprite whose kind's `presence` field is false."""


class Law(Enum):
    FLIP = "flip"  # true with the site's probability
    UNIFORM = "uniform"  # an int below the site's number of options
    OFFERED = "offered"  # the value of one of the Offers since the last such draw; -1 if there were none


@dataclass(frozen=True, slots=True)
class Site:
    """A place in the rules where chance enters."""

    label: str
    key: int
    law: Law
    kind: str
    """The kind of the sprite that owns the draw."""
    line: int
    probability: float = 0.0
    options: int = 0
    bits: int = 53
    """The precision of the reference's roll for a flip: 24 or 53."""
    seeded: bool = True
    """False where the reference uses an unseeded generator, so that noise is keyed in both modes."""
    labels: tuple[str, ...] = ()
    """What each value stands for, if it is more than a number."""
    among_sprites: bool = False
    """Whether the options that are offered are sprites."""
    is_open: bool = False
    """Whether each draw brings its own `chance`, in place of `probability`."""


@dataclass(slots=True)
class Draw:
    target: Local
    site: Site
    owner: Local
    partner: Local | None
    chance: Expr | None = None


@dataclass(slots=True)
class Offer:
    """Adds an option to the next offered draw. Without an `identity` the value is from 0 to 3."""

    value: Expr
    identity: Local | None = None


@dataclass(slots=True)
class Skip:
    """A draw whose result is certain. It only advances the reference's stream."""

    steps: int


@dataclass(slots=True)
class Fire:
    """Records that the rule on `line` is applied. It changes nothing."""

    line: int
    first: Local | None
    second: Local | None


@dataclass(slots=True)
class Fault:
    """The reference would crash or hang here. The tick runs to its end, and then the world stops."""

    message: str
    line: int


Statement = (
    Assign | Store | If | While | ForEach | ForTouching | Create | Sweep | Draw | Offer | Skip | Fire | Fault
)
Block = tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Procedure:
    name: str
    phase: Phase
    line: int
    body: Block
    kind: str = ""
    """Whose turn it is, in the phases that go by kind."""


@dataclass(frozen=True, slots=True)
class KindInfo:
    name: str
    index: int
    line: int
    presence: Field
    initial: Mapping[str, Value]
    """Starting values that differ from the fields' defaults."""
    fields: tuple[Field, ...] = ()
    """What varies. Every sprite also has a size, which is listed only if it can change."""
    few: bool = False
    """A hint that there are only ever one or two of these."""
    is_sprite: bool = True
    """False for a record that has no place, such as an entry of the timer queue."""
    misread: tuple[tuple[str, Value, str], ...] = ()
    """Values that the rules take for others, each as a field's name, the value, and what they do instead."""
    open: frozenset[str] = frozenset()
    """Hidden fields that interventions set, and which are therefore never folded."""
    is_avatar: bool = False
    """Whether it obeys an action. It stays in the world once it is killed if `presence` is not `alive`."""

    def start_value(self, field: Field) -> Value:
        return self.initial.get(field.name, field.default)


@dataclass(frozen=True, slots=True)
class Program:
    kinds: Mapping[str, KindInfo]
    globals: tuple[Field, ...]
    tick: tuple[Procedure, ...]
    """Run in order, they are one transition."""
    services: Mapping[str, Procedure]
    """Run from outside a tick: `place` or `kill` one sprite, `start` a level, `derive` the counts."""
    is_confined: bool = False
    """A promise that no sum of points saturates unless an intervention has set more than a position."""
    actions: tuple[str, ...] = ()
    """By code, the actions that its rules can tell apart."""
    last_tick: int = 0
    """No later one is played."""

    @property
    def procedures(self) -> tuple[Procedure, ...]:
        return (*self.tick, *self.services.values())


Slot = tuple[str, str]
"""A kind's name and a field's name. The world's fields have the kind ''."""


def slot_of(access: Load | Store) -> Slot:
    return (access.sprite.kind if access.sprite else "", access.field.name)
