"""What a traced tick is made of: the variables of single sprites, and the values that they pass through."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase, Role, family_of, key_of, role_of

WORLD = 0
"""The owner of the game's own variables."""
GIVEN = (Role.ACTION, Role.SWITCH, Role.NOISE)
"""The families of variables that no rule writes."""


class Variable(NamedTuple):
    """A stored field, or a sprite's `type` or `noise`. Every kind has a `count.KIND`, stored or not."""

    owner: int
    """A lineage, or WORLD."""
    field: str

    @property
    def family(self) -> str:
        return family_of(self.field)

    @property
    def role(self) -> Role | None:
        return role_of(self.field)

    @property
    def axis(self) -> int | None:
        """A question can be about one coordinate of a pair."""
        is_part = self.owner != WORLD and self.key in ("x", "y") and self.role is not Role.RESOURCE
        return "xy".index(self.key) if is_part else None

    @property
    def whole(self) -> "Variable":
        return self if self.axis is None else Variable(self.owner, self.family)

    @property
    def key(self) -> str:
        return key_of(self.field)


def count_of(*kinds: str) -> Variable:
    """Only a question asks about several kinds together."""
    return Variable(WORLD, Role.COUNT.of(" ".join(kinds)))


@dataclass(frozen=True, slots=True)
class Firing:
    line: int
    first: int
    second: int
    """Lineages, and WORLD where there is no sprite."""
    kinds: tuple[str, ...] = field(default=(), compare=False)
    """What its sprites were at that moment. Only a traced tick knows this, and the phase."""
    phase: Phase | None = field(default=None, compare=False)

    @property
    def sprites(self) -> tuple[int, ...]:
        return tuple(each for each in (self.first, self.second) if each != WORLD)


class Origin(Enum):
    START = auto()  # as the tick found it
    DRAWN = auto()
    WRITTEN = auto()
    BORN = auto()
    SPARED = auto()  # left alone, because a guard failed
    SETTLED = auto()  # the next state's value, which counts, terminations and the outcome read


@dataclass(eq=False, slots=True)
class Version:
    """One value of a variable within a tick, with the versions that decided it."""

    variable: Variable
    kind: str
    """The owner's, and '' for the world."""
    origin: Origin
    value: ir.Value
    sources: frozenset["Version"] = frozenset()
    previous: "Version | None" = None
    line: int = 0
    procedure: ir.Procedure | None = None
    firing: Firing | None = None
    draw: tuple[ir.Site, int] | None = None
    """The site and the partner's lineage."""
    _inputs: dict["Version", frozenset[int]] | None = field(default=None, repr=False)

    def then(self, origin: Origin, sources: frozenset["Version"] = frozenset(), line: int = 0) -> "Version":
        """The next version, with the same value."""
        return Version(self.variable, self.kind, origin, self.value, sources, self, line)

    @property
    def actual(self) -> "Version":
        """The version that gave this one its value."""
        version = self
        while version.origin in (Origin.SPARED, Origin.SETTLED) and version.previous:
            version = version.previous
        return version

    def backwards(self) -> Iterator["Version"]:
        """This version and the variable's earlier ones in the tick, latest first."""
        version: Version | None = self
        while version:
            yield version
            version = version.previous

    def writes(self) -> list["Version"]:
        """The variable's writes up to this version, earliest first."""
        return [each for each in self.backwards() if each.origin in (Origin.WRITTEN, Origin.BORN)][::-1]

    @property
    def is_input(self) -> bool:
        return self.origin in (Origin.START, Origin.DRAWN, Origin.SETTLED)

    def inputs(self) -> dict["Version", frozenset[int]]:
        """The starting, drawn and settled values behind this one, each with the lines on the way."""
        pending = [self]
        while pending:
            version = pending[-1]
            if version._inputs is None and version.is_input:
                version._inputs = {version: frozenset()}
            if version._inputs is not None:
                pending.pop()
                continue
            kept = version.previous if version.origin is Origin.SPARED else None
            if unknown := [each for each in (*version.sources, kept) if each and each._inputs is None]:
                pending.extend(unknown)
                continue
            found = dict(kept.inputs()) if kept else {}
            own = frozenset({version.line} - {0})
            for source in version.sources:
                for each, lines in source.inputs().items():
                    found[each] = found.get(each, own) | lines | own
            version._inputs = found
        assert self._inputs is not None
        return self._inputs
