"""The expressions of the structural equations. Equal terms are one object, so `is` compares them."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from counterplay.ir import nodes as ir


@dataclass(frozen=True, eq=False)
class Binder:
    """A variable that stands for each sprite of some kinds in turn: kind by kind, oldest first."""

    kinds: tuple[str, ...]
    other_than: Binder | None = None
    old_only: bool = False
    """Leaves out the sprites that were born in this step."""
    control: ir.Field | None = None
    """Keeps only the avatar whose id this field of the world holds."""

    def may_be(self, other: Binder) -> bool:
        apart = self.other_than is other or other.other_than is self
        return not apart and not set(self.kinds).isdisjoint(other.kinds)


class Access(NamedTuple):
    sprite: Binder | None
    field: ir.Field

    @property
    def slots(self) -> list[ir.Slot]:
        return [(kind, self.field.name) for kind in (self.sprite.kinds if self.sprite else ("",))]


class Chance(NamedTuple):
    site: ir.Site
    owner: Binder
    partner: Binder | None


class Table(NamedTuple):
    name: str
    entries: tuple[ir.Value, ...]
    labels: tuple[str, ...] = ()


class Parameter(NamedTuple):
    """A constant that differs among the kinds of a binder."""

    name: str
    sprite: Binder
    values: tuple[ir.Value, ...]


class Sort(StrEnum):
    TRUTH = "truth"
    WHOLE = "whole"  # a whole number, or a pair of them
    REAL = "real"
    OPTIONS = "options"


class Term:
    """An operation of the IR or of `algebra`, or one of these, with its `detail`:

    `const` a value; `read` an Access; `running` a named intermediate value; `sprite` and `members`
    a Binder; `population` a kind; `draw` a Chance; `lookup` a Table; `parameter` a Parameter; `exists`,
    `count`, `sum` and `least` the Binder that they range over.
    """

    __slots__ = ("__weakref__", "arguments", "atoms", "detail", "op", "size", "sort")
    __match_args__ = ("op", "arguments", "detail")

    op: str
    arguments: tuple[Term, ...]
    detail: Any
    sort: Sort
    atoms: frozenset[Term]
    """Everything that the term reads, at any depth."""
    size: int

    def __reduce__(self) -> tuple[Any, ...]:
        return make, (self.op, self.arguments, self.detail, self.sort)

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(map(repr, self.arguments or (self.detail,)))})"


QUANTIFIERS = frozenset({"exists", "count", "sum", "least"})
_interned: WeakValueDictionary[object, Term] = WeakValueDictionary()
_interning = threading.RLock()


def make(op: str, arguments: tuple[Term, ...], detail: Any, sort: Sort) -> Term:
    """The term as written. `algebra` builds simplified ones."""
    # A field's name says which it is, and is much quicker to hash.
    key = (detail.sprite, detail.field.name, sort) if op == "read" else (op, arguments, detail, sort)
    if term := _interned.get(key):
        return term
    with _interning:
        term = _interned.get(key)
        if term is None:
            term = _interned[key] = Term()
            term.op, term.arguments, term.detail, term.sort = op, arguments, detail, sort
            term.size = 1 + sum(each.size for each in arguments)
            term.atoms = frozenset(_own_atoms(term)).union(*(each.atoms for each in arguments))
        return term


def _own_atoms(term: Term) -> list[Term]:
    # Leaves hold themselves, so the collector of cycles frees them.
    match term.op:
        case "read":
            return [term, sprite(term.detail.sprite)] if term.detail.sprite else [term]
        case "draw":
            return [term, *(sprite(each) for each in term.detail[1:] if each)]
        case "running" | "sprite" | "members" | "population":
            return [term]
    return [make("members", (), term.detail, Sort.WHOLE)] if term.op in QUANTIFIERS else []


def sort_of(kind: ir.Type) -> Sort:
    if kind is ir.Type.BOOL:
        return Sort.TRUTH
    return Sort.REAL if kind in (ir.Type.REAL, ir.Type.VECTOR) else Sort.WHOLE


def const(value: ir.Value) -> Term:
    if isinstance(value, bool):
        return make("const", (), value, Sort.TRUTH)
    parts = value if isinstance(value, tuple) else (value,)
    if not all(float(part).is_integer() and abs(part) < 2**31 for part in parts):
        return make("const", (), value, Sort.REAL)
    return make("const", (), tuple(map(int, value)) if parts is value else int(value), Sort.WHOLE)


def read(owner: Binder | None, field: ir.Field) -> Term:
    return make("read", (), Access(owner, field), sort_of(field.type))


def sprite(binder: Binder) -> Term:
    return make("sprite", (), binder, Sort.WHOLE)


def running(local: ir.Local, sort: Sort) -> Term:
    return make("running", (), local, sort)


TRUE, FALSE = const(True), const(False)
ZERO, ONE, ORIGIN = const(0), const(1), const((0, 0))
NO_OPTIONS = make("const", (), (), Sort.OPTIONS)
