"""A tick as numbered steps of equations."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase
from counterplay.scm.terms import Binder, Term


@dataclass(frozen=True)
class Assignment:
    target: Term
    """A `read` or a `running` term."""
    value: Term
    lines: frozenset[int] = frozenset()
    idle: frozenset[str] = frozenset()
    """The kinds of its sprite in which it writes the value that is there."""

    @property
    def slots(self) -> list[ir.Slot]:
        """The stored fields that it may change."""
        slots = self.target.detail.slots if self.target.op == "read" else ()
        return [slot for slot in slots if slot[0] not in self.idle]


@dataclass(frozen=True)
class Birth:
    """A new sprite. Fields that `values` leaves out start as its kind says."""

    sprite: Binder
    condition: Term
    line: int
    values: tuple[tuple[ir.Field, Term], ...] = ()


@dataclass(frozen=True)
class Each:
    """Equations that hold for all the sprites that meet a condition, in no particular order."""

    sprite: Binder
    condition: Term
    body: tuple["Item", ...]


Item = Assignment | Birth | Each


@dataclass(frozen=True)
class Group:
    """Simultaneous equations: all of them read the values from before the group."""

    body: tuple[Item, ...]


@dataclass(frozen=True)
class Fold:
    """Goes in order through the sprites that meet a condition when it starts."""

    sprite: Binder
    condition: Term
    body: tuple["Clause", ...]
    is_single: bool = False
    """Whether it has one round at most."""


@dataclass(frozen=True)
class When:
    condition: Term
    body: tuple["Clause", ...]
    otherwise: tuple["Clause", ...] = ()


@dataclass(frozen=True)
class Repeat:
    condition: Term
    body: tuple["Clause", ...]


@dataclass(frozen=True)
class Departure:
    """The sprites that have been killed or replaced leave the game."""


Clause = Group | Fold | When | Repeat | Departure


@dataclass(frozen=True)
class EquationStep:
    """What one procedure of the tick does to the variables."""

    number: int
    name: str
    phase: Phase
    line: int
    body: tuple[Clause, ...]
    names: Mapping[Term, Collection[str]]
    """What the mechanisms call some of the terms."""
    kind: str = ""
    """Whose turn it is, if anyone's."""
    absent: Collection[str] = frozenset()
    """Kinds that have no sprite in this step, although its binders may list them."""
    is_steered: bool = False
    """Whether there is no avatar in this step but the one player's."""
    span: int = 1
    """How many steps it stands for, up to its own number."""
    odds: Mapping[ir.Site, Term] = field(default_factory=dict)
    """The probabilities that differ among those steps."""

    @property
    def is_ordered(self) -> bool:
        """Whether the step updates values in place, because the order of its sprites matters."""
        return len(self.body) > 1 or not isinstance(self.body[0], Group | Departure)


def descend(body: tuple[Clause | Item, ...]) -> Iterator[Clause | Item]:
    """Every clause and item, at any depth."""
    for part in body:
        yield part
        if not isinstance(part, Assignment | Birth | Departure):
            yield from descend(part.body)
        if isinstance(part, When):
            yield from descend(part.otherwise)


def terms_of(part: Clause | Item) -> tuple[Term, ...]:
    """The terms that a clause or an item evaluates itself."""
    match part:
        case Assignment():
            return (part.value,)
        case Birth():
            return (part.condition, *(value for _, value in part.values))
        case Each() | Fold() | When() | Repeat():
            return (part.condition,)
    return ()


def atoms_of(body: tuple[Clause | Item, ...]) -> frozenset[Term]:
    return frozenset[Term]().union(*(term.atoms for part in descend(body) for term in terms_of(part)))


def binders_of(body: tuple[Clause | Item, ...]) -> list[Binder]:
    """Every binder that ranges over sprites that already exist."""
    looping = [part.sprite for part in descend(body) if isinstance(part, Each | Fold)]
    return looping + [atom.detail for atom in atoms_of(body) if atom.op == "members"]
