"""Sprite types as mechanisms see them at compile time, and the annotations for VGDL parameters."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

from counterplay.ir import nodes as ir
from counterplay.ir.language import Vector
from counterplay.mechanisms.declarations import (
    AT_BIRTH,
    CREATED,
    CREATED_WITH_FAMILY,
    OF_THE_TYPE,
    SHAPING,
    Mechanism,
)
from counterplay.vgdl.vocabulary import Kind as Holds

UP = Vector(0.0, -1.0)
"""Towards the first row."""
LEFT = Vector(-1.0, 0.0)
"""Towards the first column."""
DOWN = Vector(0.0, 1.0)
"""Towards the last row."""
RIGHT = Vector(1.0, 0.0)
"""Towards the last column."""
NONE, NIL = Vector(0.0, 0.0), Vector(-1.0, -1.0)
DIRECTIONS = (UP, LEFT, DOWN, RIGHT)
GRID, CONT, GRAVITY = 0, 1, 2

COMPASS = ("UP", "LEFT", "DOWN", "RIGHT")
"""The names of `DIRECTIONS`."""
SINGLE_KEYS = ("NIL", "UP", "LEFT", "DOWN", "RIGHT", "USE", "ESCAPE")
ACTIONS = (*SINGLE_KEYS, "USE_RIGHT", "USE_LEFT")
"""An action's code is its place here."""

Colour = Annotated[str, Holds.COLOUR]
WholeReal = Annotated[float, Holds.WHOLE_REAL]
ShapingInt = Annotated[int, Holds.INT, SHAPING]
BirthInt = Annotated[int, Holds.INT, AT_BIRTH]
BirthReal = Annotated[float, Holds.REAL, AT_BIRTH]
BirthFlag = Annotated[bool, Holds.BOOL, AT_BIRTH]
TypeInt = Annotated[int, Holds.INT, OF_THE_TYPE]
TypeFlag = Annotated[bool, Holds.BOOL, OF_THE_TYPE]
EffectName = Annotated[str, Holds.EFFECT]
Resource = Annotated[str, Holds.RESOURCE]
"""Annotates a parameter that names a resource."""
Resources = Annotated[tuple[str, ...], Holds.RESOURCES]


@dataclass(frozen=True)
class Looks:
    """The parameters that say how a sprite is drawn or observed."""

    is_avatar: bool = False
    is_from_avatar: bool = False
    is_npc: bool = False
    is_stochastic: bool = False
    portal: bool = False
    hidden: str = "False"
    invisible: str = "False"
    color: Colour = ""
    img: str = ""
    orientedImg: str = ""
    shrinkfactor: float = 1.0
    autotiling: bool = False
    randomtiling: float = -1.0
    frameRate: float = -1.0
    draw_arrow: bool = False


@dataclass(frozen=True)
class Traits(Looks):
    """The parameters that every sprite class takes."""

    speed: float = 0.0
    cooldown: int = 1
    orientation: Vector = NONE
    is_oriented: bool = False
    is_static: bool = False
    only_active: bool = False
    stationary: bool = False
    rotateInPlace: bool = False
    physicstype: int = GRID
    mass: float = 1.0
    gravity: float = 0.0
    friction: float = 0.0
    max_speed: float = -1.0
    jump_strength: float = 0.0
    rotation: float = 0.0
    solid: bool = False
    on_ground: bool = False
    wMult: BirthReal = 1.0
    hMult: BirthReal = 1.0
    healthPoints: BirthInt = 0
    maxHealthPoints: BirthInt = 0
    limitHealthPoints: int = 1000
    timeToLive: int = -1
    lastmove: int = 0
    isFirstTick: BirthFlag = True
    singleton: TypeFlag = False
    is_resource: bool = False


@dataclass(eq=False)
class Kind:
    """One sprite type of one game."""

    name: str
    id: int = -1
    line: int = 0
    mechanism: Mechanism | None = None
    kept: Mapping[str, ir.Field] = field(default_factory=dict)
    """The fields that mechanisms keep of their own."""
    shape: str = ""
    traits: Traits = Traits()
    own: Mapping[str, Any] = field(default_factory=dict)
    """The values of its class's own parameters."""
    open: Mapping[str, ir.Field] = field(default_factory=dict)
    """By parameter, the fields that hold those that interventions set."""
    family: tuple["Kind", ...] = ()
    singletons: tuple["Kind", ...] = ()
    """The marked types among itself and its ancestors."""
    stype: "Kind | None" = None
    """The one type that its `stype` means as it is born."""
    products: tuple["Kind", ...] = ()
    """What its `stype` can mean in an update."""
    actions: tuple[str, ...] = ()
    is_avatar: bool = False
    walks: bool = False
    lacks: frozenset[str] = frozenset()
    """The parameters for which it has no value at all, in a dialect where that differs from 0."""
    is_sprite: bool = True
    problem: str = ""
    """Why no instance can be made, if none can."""
    logged: int = 0
    can_exist: bool = False
    may_overflow: bool = False
    """Whether the game has a value so extreme that a move can reach the end of the 32-bit range."""

    @property
    def is_defined(self) -> bool:
        return self.id >= 0

    @property
    def sprite_class(self) -> Mechanism:
        assert self.mechanism, "a kind with no class cannot exist"
        return self.mechanism

    @property
    def on_grid(self) -> bool:
        """Whether all its sprites are, whatever is set."""
        return self.traits.physicstype != CONT and "physicstype" not in self.open

    def __str__(self) -> str:
        return self.name


Target = Annotated[Kind, Holds.TYPE]
"""Annotates a parameter that names a sprite type."""
Targets = Annotated[tuple[Kind, ...], Holds.TYPES]
Offspring = Annotated[Kind, Holds.TYPE, CREATED]
"""Annotates a parameter that names a type of which the mechanism creates sprites."""
Brood = Annotated[tuple[Kind, ...], Holds.TYPES, CREATED]
OffspringFamily = Annotated[Kind, Holds.TYPE, CREATED_WITH_FAMILY]

UNNAMED = Kind("", problem="no type is named")
