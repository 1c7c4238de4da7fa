"""The values that a tick computes, and what each is computed from.

A version is one field of one kind, after one equation. A link is *own* where a sprite's value comes
from the same sprite's, which is how a survivor's variables are told apart from those of the dying.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import filterfalse
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.roles import Phase, Role
from counterplay.scm.clauses import (
    Assignment,
    Birth,
    Clause,
    Departure,
    Each,
    EquationStep,
    Fold,
    Group,
    Item,
    Repeat,
    When,
    descend,
)
from counterplay.scm.newborns import Newborns
from counterplay.scm.terms import TRUE, Binder, Sort, Term
from counterplay.scm.variables import BIRTHS, EXISTENCE, NOISE, is_state

_Key = ir.Slot | Term
"""A stored field, or a running value."""
_WHERE = (Role.POSITION, BIRTHS)


@dataclass(eq=False)
class Version:
    key: _Key
    step: int
    """0 for the value at the start of the tick."""
    lines: frozenset[int] = frozenset()
    serial: int = 0
    """Rises in the order of computation."""
    own: set["Version"] = field(default_factory=set)
    other: set["Version"] = field(default_factory=set)
    kept: set["Version"] = field(default_factory=set)
    """Earlier versions of the same field, whose value may pass through unread."""
    steered: tuple[ir.Field, "Version"] | None = None
    """If it is written in one player's avatar alone: whose, and the version that other sprites still have."""
    is_doomed: bool = False
    """Whether it is written in a newborn that does not outlast the tick."""


class _Read(NamedTuple):
    sprite: Binder | None
    kind: str
    version: Version


@dataclass(frozen=True)
class _Scope:
    binders: tuple[Binder, ...] = ()
    reads: frozenset[_Read] = frozenset()
    is_certain: bool = True
    """Whether no condition can skip the equations."""


class Versions:
    def __init__(
        self, program: ir.Program, steps: Sequence[EquationStep], newborns: Newborns | None = None
    ) -> None:
        """Without `newborns`, a version is linked to all that it reads.

        With them, it leaves out what they rule out, and what follows from two more facts: no avatar belongs
        to two players, and each timer fires when it is due, whatever the others do.
        """
        self._is_sharp = self._players_apart = newborns is not None
        self._newborns = newborns or Newborns(program, ())
        self._kinds = program.kinds
        self.all: list[Version] = []
        self.first: dict[_Key, Version] = {}
        self.last: dict[_Key, Version] = {}
        self._rivals: dict[_Key, tuple[Binder, Version]] = {}
        self._homes: dict[Term, Binder | None] = {}
        for self._step in steps:
            self._homes.clear()
            self._clauses(self._step.body, _Scope())

    def current(self, key: _Key) -> Version:
        if key not in self.last:
            self.first[key] = self.last[key] = Version(key, 0)
            self.all.append(self.last[key])
        return self.last[key]

    def _new(self, key: _Key, lines: Iterable[int] = ()) -> Version:
        self.all.append(Version(key, self._step.number, frozenset(lines) - {0}, len(self.all)))
        return self.all[-1]

    def _field(self, sprite: Binder | None, kind: str, name: str) -> Iterator[_Read]:
        if kind in self._step.absent:
            return
        version, control = self.current((kind, name)), self._players_apart and sprite and sprite.control
        while control and version.steered and version.steered[0] != control:
            version = version.steered[1]
        since = self._newborns.shadowed.get((sprite, kind)) if sprite and name in _WHERE else None
        while since and version.step >= since:
            version = min(version.kept, key=lambda each: each.serial)
        yield _Read(sprite, kind, version)
        if (rival := self._rivals.get((kind, name))) and rival[0] is not sprite:
            yield _Read(None, kind, rival[1])

    def _members(self, sprite: Binder | None, kinds: Iterable[str]) -> Iterator[_Read]:
        for kind in kinds:
            yield from self._field(sprite, kind, EXISTENCE)
            yield from self._field(sprite, kind, BIRTHS)
            if self._is_served(kind):
                yield from self._field(sprite, kind, Role.DUE)
                yield from self._field(sprite, kind, Role.ALIVE)
                yield from self._field(None, "", Role.TIME)

    def _is_served(self, kind: str) -> bool:
        """Whether it is a queue of timers, in the step that fires them."""
        return (
            self._is_sharp
            and self._step.phase is Phase.TIMED
            and bool(kind)
            and not self._kinds[kind].is_sprite
        )

    def _only_orders(self, atom: Term) -> bool:
        """Whether it merely picks which of the timers that are due fires next.

        The order of two matters only where one writes what the other reads or writes. What it changes then
        depends on both anyway.
        """
        if atom.op == "read":
            return atom.detail.field == ir.ID and all(self._is_served(kind) for kind, _ in atom.detail.slots)
        is_outside_the_rules = (
            atom.op == "running" and atom.sort is not Sort.OPTIONS and not self._homes.get(atom)
        )
        return is_outside_the_rules and self._is_sharp and self._step.phase is Phase.TIMED

    def _reads(self, term: Term) -> Iterator[_Read]:
        for atom in filterfalse(self._only_orders, term.atoms):
            match atom.op:
                case "read":
                    for kind, name in atom.detail.slots:
                        yield from self._field(atom.detail.sprite, kind, name)
                case "running":
                    yield _Read(self._homes.get(atom), "", self.current(atom))
                case "draw":
                    for kind in atom.detail.owner.kinds:
                        yield from self._field(atom.detail.owner, kind, NOISE)
                case "members":
                    reads = self._members(atom.detail, atom.detail.kinds)
                    yield from (each._replace(sprite=None) for each in reads)
                case "population":
                    yield from self._members(None, [atom.detail])

    def _inside(self, scope: _Scope, condition: Term, binder: Binder | None = None) -> _Scope:
        reads = scope.reads.union(
            self._reads(condition), self._members(binder, binder.kinds) if binder else ()
        )
        skips_some = binder and (binder.old_only or (binder.control and not self._step.is_steered))
        is_whole = condition is TRUE and not skips_some
        return _Scope(
            (*scope.binders, binder) if binder else scope.binders, reads, scope.is_certain and is_whole
        )

    def _clauses(self, body: tuple[Clause, ...], scope: _Scope) -> None:
        for clause in body:
            match clause:
                case Group():
                    self._group(clause, scope)
                case When():
                    inner = self._inside(scope, clause.condition)
                    self._clauses(clause.body + clause.otherwise, inner)
                case Fold(is_single=True):
                    self._clauses(clause.body, self._inside(scope, clause.condition, clause.sprite))
                case Fold() | Repeat():
                    self._loop(clause, scope)
                case Departure():
                    for name, kind in self._kinds.items():
                        after = self._new((name, EXISTENCE))
                        after.kept = {self.current((name, each)) for each in (EXISTENCE, kind.presence.name)}
                        self.last[after.key] = after

    def _group(self, group: Group, scope: _Scope) -> None:
        written: dict[_Key, Version] = {}
        for version in list(self._items(group.body, scope)):
            if version.key in written:
                version.kept.add(written[version.key])
                version.steered = None
            written[version.key] = version
        self.last |= written

    def _items(self, body: tuple[Item, ...], scope: _Scope) -> Iterator[Version]:
        for item in body:
            match item:
                case Each():
                    yield from self._items(item.body, self._inside(scope, item.condition, item.sprite))
                case Assignment() if item.target.op == "running":
                    yield self._running(item, scope)
                case Assignment():
                    yield from self._assignment(item, scope)
                case Birth():
                    yield from self._birth(item, self._inside(scope, item.condition))

    def _link(self, version: Version, reads: Iterable[_Read], sprite: Binder | None, kind: str) -> None:
        for read in reads:
            if sprite is None or read.sprite is not sprite:
                version.other.add(read.version)
            elif not kind or read.kind in (kind, ""):
                version.own.add(read.version)

    def _running(self, item: Assignment, scope: _Scope) -> Version:
        version = self._new(item.target)
        if item.target in self._homes:
            version.kept.add(self.current(item.target))
        home = self._homes.setdefault(item.target, scope.binders[0] if scope.binders else None)
        self._link(version, scope.reads.union(self._reads(item.value)), home, "")
        return version

    def _assignment(self, item: Assignment, scope: _Scope) -> Iterator[Version]:
        sprite = item.target.detail.sprite
        reads = scope.reads.union(self._reads(item.value))
        for slot in (each for each in item.slots if each[0] not in self._step.absent):
            version = self._new(slot, item.lines)
            self._link(version, reads, sprite, slot[0])
            if sprite and sprite.control:
                version.steered = sprite.control, self.current(slot)
            # Once an avatar has changed hands, an earlier write may have been to another player's.
            self._players_apart &= item.target.detail.field.role is not Role.AVATAR
            if not scope.is_certain or scope.binders != ((sprite,) if sprite else ()):
                version.kept.add(self.current(slot))
            elif sprite:
                # Overwriting a newborn's value does not undo its birth.
                version.kept.add(self.current((slot[0], BIRTHS)))
            yield version

    def _birth(self, birth: Birth, scope: _Scope) -> Iterator[Version]:
        kind = birth.sprite.kinds[0]
        values = {each.name: value for each, value in birth.values}
        for _, name in self._born_slots(kind):
            version = self._new((kind, name), [birth.line])
            version.is_doomed = birth.sprite in self._newborns.doomed
            self._link(version, scope.reads.union(self._reads(values.get(name, TRUE))), None, kind)
            version.kept.add(self.current((kind, name)))
            yield version

    def _born_slots(self, kind: str) -> list[ir.Slot]:
        return [(kind, BIRTHS), *((kind, each.name) for each in self._kinds[kind].fields if is_state(each))]

    def _loop(self, loop: Fold | Repeat, scope: _Scope) -> None:
        """A later round may read what an earlier one wrote, but not from the sprite whose turn it is."""
        binder = loop.sprite if isinstance(loop, Fold) else None
        inner = self._inside(scope, loop.condition, binder)
        writers: dict[_Key, set[Binder | None]] = {}
        for part in descend(loop.body):
            if isinstance(part, Birth):
                for slot in self._born_slots(part.sprite.kinds[0]):
                    writers.setdefault(slot, set()).add(None)
            elif isinstance(part, Assignment) and part.target.op == "read":
                for slot in part.slots:
                    writers.setdefault(slot, set()).add(part.target.detail.sprite)
            elif isinstance(part, Assignment) and part.target in self._homes:
                writers[part.target] = {None}
        rivals, heads = dict(self._rivals), {}
        for key, sprites in writers.items():
            head = heads[key] = self._new(key)
            head.kept.add(self.current(key))
            if binder and sprites == {binder}:
                head.kept.update(rival for _, rival in ([rivals[key]] if key in rivals else []))
                self._rivals[key] = binder, head
            else:
                self.last[key] = head
        if binder is None:
            inner = self._inside(inner, loop.condition)
        self._clauses(loop.body, inner)
        for key, head in heads.items():
            head.kept.add(self.last[key])
        self._rivals = rivals
