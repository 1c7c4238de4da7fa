"""The names that a game may use. The mechanisms supply them; the reader only checks against them."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    """What a parameter holds. The kinds from TYPE on are text to the reference engine."""

    INT = "int"
    REAL = "real"
    WHOLE_REAL = "real, written as an int"
    BOOL = "bool"
    DIRECTION = "direction"
    COLOUR = "colour"
    TEXT = "text"
    TYPE = "sprite type"
    TYPES = "sprite types"
    RESOURCE = "resource"
    RESOURCES = "resources"
    EFFECT = "effect"


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: Kind
    default: object = None
    required: bool = False
    creates: bool = False
    """Whether sprites are made of the types that it names."""


@dataclass(frozen=True)
class Quirks:
    """Where the reference engine reads one mechanism's line in its own way. The tuples name parameters."""

    may_be_undefined: tuple[str, ...] = ()
    looked_up_late: tuple[str, ...] = ()
    """An undefined name crashes the game only when it is used. A sprite's parameters are so by default."""
    looked_up_early: tuple[str, ...] = ()
    """An undefined name stops the reading."""
    expected: tuple[str, ...] = ()
    """The sprite is made without it, and crashes when it needs it."""
    itself_by_default: tuple[str, ...] = ()
    read_twice: bool = False
    """Each unknown parameter is logged once more."""
    gathers: str = ""
    """The list that takes the values of all the keys that it does not know."""
    lacks: tuple[str, ...] = ()
    """Those that it does not take, though the others of its sort do."""
    fatal: str = ""
    """When the engine crashes on any sprite of this class."""


@dataclass(frozen=True)
class Signature:
    """A sprite class, effect or termination, with every parameter that it accepts."""

    name: str
    parameters: Mapping[str, Parameter]
    summary: str = ""
    is_avatar: bool = False
    unread: frozenset[str] = frozenset()
    """Those of the parameters that change nothing."""
    quirks: Quirks = Quirks()
    delays: bool = False
    """Whether it runs the effect that it names later, with the rest of the line's parameters."""
    collects: bool = False
    """Whether it does nothing unless its first sprite is a resource."""
    is_resource: bool = False
    walks: bool = False
    """Whether its sprites stand on solid ones."""

    def of_kind(self, *kinds: Kind) -> list[str]:
        return [name for name, each in self.parameters.items() if each.kind in kinds]


@dataclass(frozen=True)
class BuiltIn:
    """A sprite type that every game has, with its character in a level."""

    class_name: str
    character: str
    parameters: Mapping[str, bool | str]


@dataclass(frozen=True)
class PythonSyntax:
    """Where the readers of py-vgdl and of its forks differ."""

    engine: str
    block_size: int | None
    """None if the game's first line gives it."""
    mappings: tuple[tuple[str, str], ...] = ()
    """Each character and type that a game starts with."""
    has_any: bool = False
    needs_avatar: bool = False
    needs_image_folder: bool = False
    forgives_stray_words: bool = False
    forgives_edge_rules: bool = False


@dataclass(frozen=True)
class Vocabulary:
    sprite_classes: Mapping[str, Signature]
    effects: Mapping[str, Signature]
    terminations: Mapping[str, Signature]
    built_in: Mapping[str, BuiltIn]
    foreign: frozenset[str]
    """Names that only other dialects have."""
    python: PythonSyntax | None = None
    """None for GVGAI's syntax."""
