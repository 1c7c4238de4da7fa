"""One tick, replayed so that every value remembers what decided it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from counterplay.explain.versions import WORLD, Firing, Origin, Variable, Version
from counterplay.explain.write_sets import WriteSets
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Evaluator, Offered, Record, Snapshot
from counterplay.ir.roles import Phase, Role
from counterplay.ir.routes import Routes

Sources = frozenset[Version]

_NOTHING: Sources = frozenset()
_CLOSING_PHASES = (Phase.TERMINAL, Phase.OUTCOME)


@dataclass(frozen=True)
class Replay:
    """All that the evaluator needs to repeat a tick of a native run."""

    program: ir.Program
    write_sets: WriteSets
    state: Snapshot
    routes: Routes | None
    actions: Sequence[int]
    drawn: Callable[[ir.Site, int, int], ir.Value]
    """The next value of a site for an owner and a partner, which may have been forced."""
    welcome: Callable[[Record], None]
    """Applies the held interventions to a newborn."""


def owner_of(record: Record) -> int:
    return record.values["lineage"] if record.kind else WORLD


class Tracer(Evaluator):
    """A value depends on what was read for it, and on the guards that let it be written or left it alone.

    With `possible`, it also depends on collisions that did not happen and sprites that were not there.
    """

    def __init__(self, replay: Replay, *, possible: bool = False) -> None:
        super().__init__(replay.program, replay.state, replay.routes)
        self._replay, self._write_sets, self._possible = replay, replay.write_sets, possible
        self.versions: list[Version] = []
        """The writes, births and draws, in order."""
        self.firings: list[Firing] = []
        self._latest: dict[tuple[Record, str], Version] = {}
        self._starts: dict[Variable, Version] = {}
        self._carried: dict[ir.Local, Sources] = {}
        self._read: set[Version] = set()
        self._control = self._offered = _NOTHING
        self._existence: dict[Record, Sources] = {}
        self._firing: Firing | None = None
        self._columns: tuple[int, int] | None = None
        self._procedure = replay.program.tick[0]

    def follow(self) -> "Tracer":
        self.tick(self._replay.actions)
        return self

    @cached_property
    def results(self) -> dict[Variable, list[Version]]:
        """The last versions of each variable that the tick touched. A sprite that is replaced has two."""
        found: dict[Variable, list[Version]] = {}
        for version in self._latest.values():
            last = version.previous if version.origin is Origin.SETTLED and version.previous else version
            found.setdefault(version.variable, []).append(last)
        return found

    def parents(self, variable: Variable, tick: int) -> dict[tuple[Variable, int], frozenset[int]]:
        """The variables and states that decide one in state `tick + 1`, each with its lines."""
        found: dict[tuple[Variable, int], frozenset[int]] = {}
        for version in self.results.get(variable, ()):
            for source, lines in version.inputs().items():
                node = source.variable, tick + (source.origin is Origin.SETTLED)
                found[node] = found.get(node, lines) | lines
        return found

    def lives(self, sprite: int) -> Record | None:
        """The form in which a sprite is alive now, if any."""
        records = (each for group in self.state.groups.values() for each in group)
        own = (each for each in records if each.values["lineage"] == sprite)
        return next(
            (each for each in own if each.values["alive"] and each.values[self._presence(each)]), None
        )

    def writes(self, variable: Variable) -> list[Version]:
        """The variable's writes and births, in order."""
        return [each for each in self.versions if each.variable == variable]

    def run(self, procedure: ir.Procedure) -> None:
        opens_phase = procedure.phase != self._procedure.phase
        self._procedure, self._carried = procedure, {}
        if opens_phase and procedure.phase in _CLOSING_PHASES:
            self._settle()
        super().run(procedure)

    def _settle(self, *, but_counts: bool = False) -> None:
        """From here on, to read what the tick no longer writes is to read the next state."""
        start = next(index for index, each in enumerate(self.program.tick) if each is self._procedure)
        later = [self._write_sets[each.body] for each in self.program.tick[start:]]
        still_open = {("", field.name) for each in later for _, field in each.stores}
        still_open.update(slot for each in later for slot in each.sweeping)
        for (record, name), version in self._latest.items():
            is_open = (record.kind, name) in still_open or (
                but_counts and version.variable.role is Role.COUNT
            )
            if not (is_open or version.is_input):
                self._latest[record, name] = version.then(Origin.SETTLED)

    def block(self, block: ir.Block) -> None:
        firing = self._firing
        super().block(block)
        self._firing = firing

    def execute(self, statement: ir.Statement) -> None:
        self._read = set()
        match statement:
            case ir.If():
                holds = self.value(statement.condition)
                guard = self._control | self._read
                self.skip(statement.otherwise if holds else statement.then, guard, statement)
                self._under(guard, statement.then if holds else statement.otherwise)
            case ir.While():
                guard = self._control
                while self.value(statement.condition):
                    guard |= self._read
                    self._under(guard, statement.body)
                    self._read = set()
                self.skip(statement.body, guard | self._read)
            case ir.ForEach():
                for sprite in self.members(statement.sprite.kind, statement.before):
                    self.locals[statement.sprite] = sprite
                    self._under(self._control | self._exists(sprite), statement.body)
                if self._possible or self._write_sets[statement.body].only_looks:
                    self._skip_absent(statement.sprite, statement.body, self._control)
            case ir.ForTouching():
                self._collide(statement)
            case ir.Sweep():
                self._settle(but_counts=True)
                self._note_departures()
                super().execute(statement)
            case ir.Fire(line, first, second):
                kinds = tuple(each.kind for each in (first, second) if each)
                self._firing = Firing(
                    line, self.lineage(first), self.lineage(second), kinds, self._procedure.phase
                )
                self.firings.append(self._firing)
            case _:
                super().execute(statement)
                if isinstance(statement, ir.Assign | ir.Draw):
                    self._carried[statement.target] = self._control | self._read
                elif isinstance(statement, ir.Offer):
                    self._offered |= self._control | self._read

    def _under(self, guard: Sources, block: ir.Block) -> None:
        outer, self._control = self._control, guard
        self.block(block)
        self._control = outer

    def _collide(self, loop: ir.ForTouching) -> None:
        hits = self.touching(loop)
        box = self._control | self._read
        places = [self._place(sprite) for _, sprite in hits]
        met = {self.locals[loop.subject], *(sprite for _, sprite in hits)}
        misses = [
            (arm, {each: self._place(each) for each in self.state.groups[arm.sprite.kind] if each not in met})
            for arm in (loop.arms if self._possible else ())
        ]
        # A miss could have come before any of the hits, or after it.
        self._skip_misses(misses, box)
        for (arm, sprite), place in zip(hits, places, strict=True):
            self.locals[arm.sprite] = sprite
            self._under(box | place, arm.body)
            self._skip_misses(misses, box)

    def touching(self, loop: ir.ForTouching) -> list[tuple[ir.Arm, Record]]:
        """Most sprites are in other columns, and are quickly ruled out."""
        (left, _), (width, _) = self.value(loop.position), self.value(loop.size)
        self._columns = left, left + width
        hits = super().touching(loop)
        self._columns = None
        return hits

    def members(self, kind: str, before: ir.Expr | None) -> list[Record]:
        if self._columns is None:
            return super().members(kind, before)
        (left, right), bound = self._columns, math.inf if before is None else self.value(before)
        return [
            each
            for each in self.state.groups[kind]
            if left - (values := each.values)["size"][0] < values["position"][0] < right
            and values["id"] < bound
        ]

    def _skip_misses(self, misses: list[tuple[ir.Arm, dict[Record, Sources]]], box: Sources) -> None:
        for arm, places in misses:
            could = self._write_sets[arm.body]
            own = [field.name for sprite, field in could.stores if sprite is arm.sprite]
            for sprite, place in places.items() if own else ():
                self._spare([(sprite, name) for name in own], box | place, transforms=could.transforms)
            self._skip_absent(arm.sprite, arm.body, box.union(*places.values()))

    def _skip_absent(self, sprite: ir.Local, body: ir.Block, guard: Sources) -> None:
        self.locals[sprite] = None
        self.skip(body, guard | {self._current(self.state.world, Role.COUNT.of(sprite.kind))})

    def skip(self, block: ir.Block, guard: Sources, choice: ir.If | None = None) -> None:
        """What `block` could have changed now depends on the guard that kept it from running."""
        if not block or not guard:
            return
        could = self._write_sets[block]
        targets = [(self.record(sprite), field.name) for sprite, field in could.stores]
        targets += [(sprite, name) for kind, name in could.sweeping for sprite in self.state.groups[kind]]
        targets += [(self.state.world, Role.COUNT.of(kind)) for kind in could.created]
        self._spare(targets, guard, transforms=could.transforms)
        for local in could.assigned:
            self._carried[local] = self._carried.get(local, _NOTHING) | guard
        if could.offers:
            self._offered |= guard

    def _spare(self, targets: list[tuple[Record, str]], guard: Sources, *, transforms: bool) -> None:
        for record, name in targets:
            if record is None or name in record.locked:
                continue
            is_replaced = transforms and record.kind and name == self._presence(record)
            for each in ("type", *self._causal_fields(record)) if is_replaced else (name,):
                before = self._current(record, each)
                self._latest[record, each] = before.then(Origin.SPARED, guard, self._procedure.line)

    def value(self, expression: ir.Expr) -> ir.Value:
        if isinstance(expression, ir.Local):
            self._read |= self._carried.get(expression, _NOTHING)
        elif isinstance(expression, ir.Population):
            self._read.add(self._current(self.state.world, Role.COUNT.of(expression.kind)))
        elif isinstance(expression, ir.Op) and expression.name == "select":
            condition, then, otherwise = expression.arguments
            return self.value(then if self.value(condition) else otherwise)
        elif (
            isinstance(expression, ir.Op)
            and expression.name in ("and", "or")
            and expression.type is ir.Type.BOOL
        ):
            return self._connective(expression.arguments, deciding=expression.name == "or")
        return super().value(expression)

    def _connective(self, operands: Iterable[ir.Expr], *, deciding: bool) -> bool:
        """An operand that decides the result alone is its only source."""
        outer, every = self._read, set()
        for operand in operands:
            self._read = set()
            if bool(self.value(operand)) == deciding:
                self._read |= outer
                return deciding
            every |= self._read
        self._read = outer | every
        return not deciding

    def load(self, record: Record, field: ir.Field) -> ir.Value:
        if field.causal and not field.per_level:
            version = self._current(record, field.name)
            if not (field.transient and version.origin is Origin.START):
                self._read.add(version)
        return record.values[field.name]

    def store(self, record: Record, statement: ir.Store, value: ir.Value) -> None:
        name = statement.field.name
        if statement.field.causal and name not in record.locked:
            self._write(record, name, Origin.WRITTEN, value, statement.line, self._current(record, name))
        super().store(record, statement, value)

    def create(self, statement: ir.Create) -> Record:
        world, count = self.state.world, Role.COUNT.of(statement.sprite.kind)
        before = self._current(world, count)
        sprite = super().create(statement)
        self._replay.welcome(sprite)
        birth = self._write(sprite, "type", Origin.BORN, sprite.kind, statement.line)
        self._existence[sprite] = frozenset({birth})
        for name in self._causal_fields(sprite):
            self._write(sprite, name, Origin.BORN, sprite.values[name], statement.line)
        self._read = {before, birth}
        self._write(world, count, Origin.WRITTEN, before.value + 1, statement.line, before)
        return sprite

    def draw(self, draw: ir.Draw, offers: Sequence[Offered]) -> ir.Value:
        site, owner, partner = draw.site, self.lineage(draw.owner), self.lineage(draw.partner)
        if site.law is ir.Law.OFFERED:
            self._read |= self._offered
            self._offered = _NOTHING
            if not offers:
                return -1
        if draw.chance:
            self.value(draw.chance)  # It is read, though the outcome is replayed.
        value = self._replay.drawn(site, owner, partner)
        noise = Variable(owner, "noise")
        version = Version(noise, site.kind, Origin.DRAWN, value, line=site.line, draw=(site, partner))
        self.versions.append(version)
        self._read.add(version)
        return value

    def _note_departures(self) -> None:
        for (record, name), version in list(self._latest.items()):
            if record.kind and name == self._presence(record) and version.origin is not Origin.START:
                count = Role.COUNT.of(record.kind)
                before, self._read = self._current(self.state.world, count), {version}
                if record.values[name]:
                    self._latest[self.state.world, count] = before.then(Origin.SPARED, frozenset({version}))
                else:
                    self._read.add(before)
                    self._write(self.state.world, count, Origin.WRITTEN, before.value - 1, 0, before)

    def _write(
        self,
        record: Record,
        name: str,
        origin: Origin,
        value: ir.Value,
        line: int,
        before: Version | None = None,
    ) -> Version:
        sources = self._control | self._read
        variable = _variable(record, name)
        version = Version(
            variable, record.kind, origin, value, sources, before, line, self._procedure, self._firing
        )
        self._latest[record, name] = version
        self.versions.append(version)
        return version

    def _current(self, record: Record, name: str) -> Version:
        if (record, name) not in self._latest:
            variable = _variable(record, name)
            if variable not in self._starts:
                value = self._start_value(record, variable)
                self._starts[variable] = Version(variable, record.kind, Origin.START, value)
            self._latest[record, name] = self._starts[variable]
        return self._latest[record, name]

    def _start_value(self, record: Record, variable: Variable) -> ir.Value:
        if variable.role is Role.COUNT and not record.kind:
            return sum(each.values["alive"] for each in self.state.groups[variable.key])
        return record.kind if variable.role is Role.TYPE else record.values[variable.field]

    def _exists(self, sprite: Record) -> Sources:
        """Why a loop meets this sprite. Being killed in this tick does not change that."""
        if sprite not in self._existence:
            chains = (list(self._current(sprite, name).backwards()) for name in (Role.ALIVE, Role.TYPE))
            self._existence[sprite] = frozenset(chain[-1] for chain in chains)
        return self._existence[sprite]

    def _place(self, sprite: Record) -> Sources:
        names = ("position", "size") if ir.SIZE in self.program.kinds[sprite.kind].fields else ("position",)
        return self._exists(sprite) | {self._current(sprite, name) for name in names}

    def _presence(self, sprite: Record) -> str:
        return self.program.kinds[sprite.kind].presence.name

    def _causal_fields(self, sprite: Record) -> list[str]:
        return [each.name for each in self.program.kinds[sprite.kind].fields if each.causal]


def _variable(record: Record, name: str) -> Variable:
    return Variable(owner_of(record), Role.ALIVE.value if name == Role.PRESENT else name)
