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


@dataclass(frozen=True)
class Signature:
    """A sprite class, effect or termination, with every parameter that it accepts."""

    name: str
    parameters: Mapping[str, Parameter]
    summary: str = ""
    is_avatar: bool = False
    unread: frozenset[str] = frozenset()
    """Those of the parameters that change nothing."""


@dataclass(frozen=True)
class Vocabulary:
    sprite_classes: Mapping[str, Signature]
    effects: Mapping[str, Signature]
    terminations: Mapping[str, Signature]
