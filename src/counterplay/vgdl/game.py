"""A game and a level as typed objects."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from counterplay.vgdl.diagnostics import Diagnostic
from counterplay.vgdl.source import Location
from counterplay.vgdl.vocabulary import PythonSyntax, Signature

Direction = tuple[float, float]
Value = bool | int | float | str | Direction
Parameters = Mapping[str, Value]
"""The known parameters that were written with a value of the right kind. Defaults are left out.

A real parameter holds a float. Colours, type names and comma lists stay the text that was written.
"""


@dataclass(frozen=True)
class SpriteType:
    """One name in the SpriteSet, after inheritance. A built-in type is located at line 0."""

    id: int
    name: str
    class_name: str | None
    """None if the class is missing or unknown, so that no instance can be made."""
    parameters: Parameters
    ancestors: tuple[str, ...]
    family: tuple[str, ...]
    """The ancestors from the top down, this type, then its descendants."""
    singleton: bool
    """Whether this type's own line carries the mark."""
    logged: int
    """Messages that the reference logs when it makes the first instance."""
    location: Location
    is_avatar: bool = False
    fault: Diagnostic | None = None
    """Why making an instance would crash the reference: no class, or a required parameter is missing."""
    signature: Signature | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Rule:
    """One line of the InteractionSet."""

    effect: str
    parameters: Parameters
    """They include those of an effect that it delays."""
    first: str | None
    """The type that the effect acts on; None for a timed rule that is bound to no type."""
    seconds: tuple[str, ...]
    """The types that `first` collides with, in the order written."""
    edges: int
    """How many times the line pairs `first` with EOS."""
    timed: bool
    location: Location
    signature: Signature | None = field(default=None, compare=False, repr=False)
    """With the parameters of an effect that it delays."""
    partners: tuple[str, ...] = ()
    """In a Python dialect: the seconds, EOS and ANY, in the order written."""
    fault: str = ""
    """Why running the effect would crash the reference, if a reading has let that pass."""


@dataclass(frozen=True)
class Termination:
    name: str
    parameters: Parameters
    location: Location
    signature: Signature | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class CharacterMapping:
    types: tuple[str, ...]
    location: Location
    type_locations: tuple[Location, ...] = ()


@dataclass(frozen=True)
class Game:
    """A game's rules, as they were read. `settings` has the value of each GameSpace parameter."""

    file: str
    text: str
    types: Mapping[str, SpriteType]
    """By name, in order of id."""
    type_order: tuple[str, ...]
    rules: tuple[Rule, ...]
    """In file order."""
    terminations: tuple[Termination, ...]
    mappings: Mapping[str, CharacterMapping]
    players: int
    counters: int
    square_size: int | None
    obstacles: tuple[str, ...] | None
    """The names in `obs`; None if the game has no such parameter."""
    settings: Mapping[str, bool | int | float]
    """The value given to, or drawn for, each GameSpace parameter."""
    logged: int
    """Messages that the reference logs while it parses the game."""
    python: PythonSyntax | None = None
    """How it and its levels are read, if not as in GVGAI."""


@dataclass(frozen=True)
class Level:
    """A level, as it was read."""

    file: str
    text: str
    rows: tuple[str, ...]
    """Padded or cut to one width. An unmapped character is kept, and is an empty cell."""
    block_size: int
    logged: int
    """Messages that the reference logs for unmapped characters."""
    mappings: Mapping[str, CharacterMapping] = field(default_factory=dict, hash=False)
    """A level with a mapping of its own has its `rows` in the game's characters, and these for the rest."""

    @property
    def width(self) -> int:
        """In cells."""
        return len(self.rows[0])

    @property
    def height(self) -> int:
        """In cells."""
        return len(self.rows)
