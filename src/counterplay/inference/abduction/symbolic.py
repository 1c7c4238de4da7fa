"""One tick, played for every outcome of its unknowns at once.

Each statement runs under a guard, which says for which outcomes it runs. Its meaning is the evaluator's.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from counterplay.errors import LimitError
from counterplay.inference.abduction.diagrams import Diagram, Diagrams, Node, Unknown, values_of
from counterplay.inference.abduction.lineages import Lineage, OpenLineage
from counterplay.inference.abduction.tallies import COMPARISONS, Tally
from counterplay.inference.abduction.worlds import EXISTS, OpenRecord, OpenWorld
from counterplay.ir import nodes as ir
from counterplay.ir import noise, walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.routes import Routes

Offers = tuple[tuple[int, Lineage | None], ...]


class NewId(int):
    """The id of a sprite that may be born in this tick."""

    def __repr__(self) -> str:
        return f"NewId({int(self)})"


class OpenDraw(NamedTuple):
    site: ir.Site
    tick: int
    owner: Lineage
    partner: Lineage
    guard: Diagram
    choice: Diagram
    """A value or, for an offered draw, an index into `offers`."""
    offers: Diagram


@dataclass(frozen=True)
class Semantics:
    program: ir.Program
    routes: Routes | None
    forced: Mapping[int, int]
    """The choices that interventions have set, by address."""
    serials: Mapping[str, str]
    """By kind, the counter that hands out ids. Only their order matters, so it counts possible births."""

    @classmethod
    def of(cls, program: ir.Program, routes: Routes | None, forced: Mapping[int, int]) -> "Semantics":
        serials = {
            statement.sprite.kind: value.field.name
            for statement in walk.all_statements(program)
            if isinstance(statement, ir.Create)
            for field, value in statement.values
            if field == ir.ID and isinstance(value, ir.Load)
        }
        return cls(program, routes, forced, serials)


class SymbolicTick:
    """Changes `worlds` in place.

    With `loosely`, a test of several unknowns is taken to go either way. That gives more worlds than there
    are, but small diagrams, and what is impossible even so is impossible.
    """

    def __init__(
        self,
        rules: Semantics,
        worlds: OpenWorld,
        diagrams: Diagrams,
        unknowns: dict[object, Unknown],
        *,
        loosely: bool = False,
    ) -> None:
        """`unknowns` holds those of the draws, and may come from another pass over the same tick."""
        self.rules, self.worlds, self.diagrams = rules, worlds, diagrams
        self.guard: Diagram = True
        self.draws: list[OpenDraw] = []
        self.faults: list[tuple[Diagram, ir.Fault]] = []
        self.births: list[OpenRecord] = []
        self.before_sweep: Callable[[], None] | None = None
        self.welcome: Callable[[OpenRecord], None] | None = None
        self._unknowns, self._loosely = unknowns, loosely
        self._locals: dict[Any, Diagram] = {None: worlds.world}
        self._offers: Diagram = ()
        self._serials = set(rules.serials.values())
        self._populations: dict[str, Tally] = {}
        self._laws: dict[object, list[OpenDraw]] = {}
        self._statements: dict[type, Callable[[Any], None]] = {
            ir.Assign: lambda statement: self._assign(statement.target, self.value(statement.value)),
            ir.Store: self._store,
            ir.If: self._branch,
            ir.While: self._repeat,
            ir.ForEach: self._for_each,
            ir.ForTouching: self._for_touching,
            ir.Create: self._create,
            ir.Sweep: self._sweep,
            ir.Draw: self._draw,
            ir.Offer: self._offer,
            ir.Fault: lambda statement: self.faults.append((self.guard, statement)),
        }

    def run(self, procedure: ir.Procedure, guard: Diagram = True) -> None:
        self._locals = {None: self.worlds.world}
        self._under(guard, procedure.body)

    def _under(self, condition: Diagram, block: ir.Block) -> None:
        outer = self.guard
        if not block or (guard := self.diagrams.both(outer, condition)) is False:
            return
        self.guard, statements = guard, self._statements
        for statement in block:
            if execute := statements.get(type(statement)):
                execute(statement)
        self.guard = outer

    def _test(self, condition: Diagram) -> Diagram:
        if self._loosely and type(condition) is Node and Node in map(type, condition.branches):
            return self.diagrams.node(Unknown((0.5, 0.5), condition.unknown.order[0]), bool)
        return condition

    def _branch(self, statement: ir.If) -> None:
        holds = self._test(self.value(statement.condition))
        self._under(holds, statement.then)
        if statement.otherwise:
            self._under(self.diagrams.negated(holds), statement.otherwise)

    def _repeat(self, loop: ir.While) -> None:
        # A test that goes either way could keep the loop going for ever.
        loosely, self._loosely = self._loosely, False
        going = self.guard
        while (going := self.diagrams.both(going, self.value(loop.condition))) is not False:
            self._turn(going, loop.body)
        self._loosely = loosely

    def _turn(
        self, condition: Diagram, body: ir.Block, sprite: tuple[ir.Local, OpenRecord] | None = None
    ) -> None:
        """A turn of a loop. Its own locals go, or the next turn's would seem to depend on them."""
        values, known = self._locals, len(self._locals)
        values.update([sprite] if sprite else ())
        self._under(condition, body)
        while len(values) > known:
            values.popitem()

    def _is_member(self, record: OpenRecord, bound: Diagram) -> Diagram:
        exists = record.values[EXISTS]
        if bound is None or exists is False:
            return exists
        return self.diagrams.both(exists, self.diagrams.apply(operator.lt, record.values["id"], bound))

    def _for_each(self, loop: ir.ForEach) -> None:
        bound = loop.before and self.value(loop.before)
        for record in list(self.worlds.groups[loop.sprite.kind]):
            self._turn(self._is_member(record, bound), loop.body, (loop.sprite, record))

    def _for_touching(self, loop: ir.ForTouching) -> None:
        diagrams, overlap, subject = self.diagrams, OPERATIONS["overlap"], self._locals[loop.subject]
        corner, size = self.value(loop.position), self.value(loop.size)
        bound, hits = loop.before and self.value(loop.before), []
        for arm in loop.arms:
            for other in self.worlds.near(arm.sprite.kind, corner, size):
                if other is not subject:
                    box = other.values["position"], other.values["size"]
                    if (touches := diagrams.apply(overlap, corner, size, *box)) is not False:
                        hits.append(
                            (self._test(diagrams.both(touches, self._is_member(other, bound))), arm, other)
                        )
        for touches, arm, other in hits:
            self._turn(touches, arm.body, (arm.sprite, other))

    def _assign(self, target: ir.Local, value: Diagram) -> None:
        if self.guard is not True and target in self._locals:
            value = self.diagrams.select(self.guard, value, self._locals[target])
        self._locals[target] = value

    def _store(self, store: ir.Store) -> None:
        record, name, value = self._locals[store.sprite], store.field.name, store.value
        if name in record.locked:
            return
        if not record.kind and name in self._serials:
            self.worlds.write(record, name, self.value(value))
        elif not record.kind and _accumulates(store):
            assert isinstance(value, ir.Op)
            self.accumulate(name, self._read(value.arguments[1]), negated=value.name == "sub")
        else:
            self.set(record, name, self.value(value))

    def set(self, record: OpenRecord, name: str, value: Diagram) -> None:
        """Under the present guard."""
        if self.guard is not True and self.guard is not record.values.get(EXISTS):
            value = self.diagrams.select(self.guard, value, self.whole(record.values[name]))
        self.worlds.write(record, name, value)

    def accumulate(self, name: str, amount: Diagram | Tally, *, negated: bool = False) -> None:
        """Add to a variable of the world, under the present guard."""
        world, diagrams = self.worlds.world, self.diagrams
        tally = world.values[name]
        if type(tally) is not Tally:
            start, tally = tally, Tally(type(values_of(tally)[0])())
            tally.add(start)
        for term in (amount.known, *amount.terms) if type(amount) is Tally else (amount,):
            term = diagrams.apply(OPERATIONS["neg"], term) if negated else term
            tally.add(diagrams.select(self.guard, term, type(tally.known)()))
        self.worlds.write(world, name, tally if tally.terms or tally.spread != (0, 0) else tally.known)

    def _create(self, create: ir.Create) -> None:
        kind, time = self.rules.program.kinds[create.sprite.kind], self.worlds.world.values["time"]
        values = {each.name: kind.start_value(each) for each in kind.fields}
        values.update({each.name: self.value(value) for each, value in create.values})
        parent, tag = self.value(create.parent), self.value(create.tag)
        lineage = self.diagrams.apply(lambda *each: _child_lineage(kind.name, time, *each), parent, tag)
        values["lineage"] = OpenLineage(int, (lineage,)) if type(lineage) is Node else lineage
        values[EXISTS] = self.guard
        self._locals[create.sprite] = record = self.worlds.add(kind.name, values)
        if kind.is_sprite:
            values["id"] = NewId(values["id"])
            self.births.append(record)
            if self.welcome:
                self.welcome(record)
        if kind.name in self._populations:
            self._populations[kind.name].add(self.diagrams.select(self.guard, 1, 0))

    def _sweep(self, _: ir.Sweep) -> None:
        if self.before_sweep:
            self.before_sweep()
        diagrams, kinds = self.diagrams, self.rules.program.kinds
        for record in dict.fromkeys((*self.worlds.written, *(record for record, _ in self.worlds.open))):
            if record.kind and (present := record.values[kinds[record.kind].presence.name]) is not True:
                stays = diagrams.either(diagrams.negated(self.guard), present)
                self.worlds.write(record, EXISTS, diagrams.both(record.values[EXISTS], stays))
        self.worlds.drop_absent()
        self._populations = {}

    def _offer(self, offer: ir.Offer) -> None:
        identity = self._locals[offer.identity].values["lineage"] if offer.identity else None
        extended = self.diagrams.apply(
            lambda offers, value: (*offers, (value, identity)), self._offers, self.value(offer.value)
        )
        self._offers = self.diagrams.select(self.guard, extended, self._offers)

    def _draw(self, statement: ir.Draw) -> None:
        site, diagrams, owner = statement.site, self.diagrams, self._locals[statement.owner]
        if statement.chance:
            site = replace(site, probability=self._chance(statement.chance))
            if not 0 < site.probability < 1:
                return self._assign(statement.target, site.probability >= 1)
        lineage = owner.values["lineage"]
        partner = self._locals[statement.partner].values["lineage"] if statement.partner else 0
        tick, key, offers = self.worlds.world.values["time"], (site.key, lineage, partner), None
        is_plain = isinstance(lineage, int) and isinstance(partner, int)
        forced = self.rules.forced.get(noise.address(*key, tick)) if is_plain else None

        def drawn(weights: tuple[float, ...], kind: type = int) -> Diagram:
            if (key, weights) not in self._unknowns:
                self._unknowns[key, weights] = Unknown(weights, owner.rank)
            return diagrams.node(self._unknowns[key, weights], kind)

        def picked(options: Offers) -> Diagram:
            if forced is not None and forced in (identities := noise.option_identities(options)):  # type: ignore[arg-type]
                return identities.index(forced)
            return drawn((1 / len(options),) * len(options)) if options else -1

        if site.law is ir.Law.OFFERED:
            offers, self._offers = self._offers, diagrams.select(self.guard, (), self._offers)
            choice = diagrams.substituted(offers, picked)
            value = diagrams.apply(lambda each, index: each[index][0] if each else -1, offers, choice)
        elif site.law is ir.Law.FLIP:
            value = choice = (
                drawn((1 - site.probability, site.probability), bool) if forced is None else bool(forced)
            )
        else:
            value = choice = drawn((1 / site.options,) * site.options) if forced is None else forced
        self._note(key, OpenDraw(site, tick, lineage, partner, self.guard, choice, offers))
        self._assign(statement.target, value)

    def _chance(self, expression: ir.Expr) -> float:
        if not isinstance(chance := self.value(expression), float):
            raise LimitError("a chance that interventions have set differs among the worlds that fit")
        return chance

    def _note(self, key: object, draw: OpenDraw) -> None:
        """Draws at one address share their luck, which one unknown can stand for only if the odds agree."""
        earlier = self._laws.setdefault(key, [])
        for other in () if self._loosely else earlier:
            same_offers = self.diagrams.apply(operator.eq, draw.offers, other.offers)
            same_odds = _odds(draw.site) == _odds(other.site) and same_offers
            both_made = self.diagrams.both(draw.guard, other.guard)
            if self.diagrams.both(both_made, self.diagrams.negated(same_odds)) is not False:
                raise LimitError(
                    f"a sprite may draw '{draw.site.label}' twice in one tick, at different odds"
                )
        earlier.append(draw)
        self.draws.append(draw)

    def value(self, expression: ir.Expr) -> Diagram:
        found = self._read(expression)
        return found.whole(self.diagrams) if type(found) is Tally else found

    def whole(self, value: Diagram | Tally) -> Diagram:
        return value.whole(self.diagrams) if type(value) is Tally else value

    def _read(self, expression: Any) -> Diagram | Tally:
        sort = type(expression)
        if sort is ir.Load:
            return self._locals[expression.sprite].values[expression.field.name]
        if sort is ir.Const:
            return expression.value
        if sort is ir.Local:
            return self._locals[expression]
        if sort is ir.Op:
            return self._operate(expression)
        if sort is ir.Lookup:
            table = expression.table
            return self.diagrams.apply(
                lambda index: table[index if 0 <= index < len(table) else -1], self.value(expression.index)
            )
        return self._population(expression.kind)

    def _operate(self, operation: ir.Op) -> Diagram:
        name, diagrams = operation.name, self.diagrams
        if name in ("and", "or", "select"):
            first, second = self.value(operation.arguments[0]), operation.arguments[1]
            if name == "select":
                return diagrams.select(first, self.value(second), self.value(operation.arguments[2]))
            if operation.type is ir.Type.BOOL and name == "and":
                return first is not False and diagrams.both(first, self.value(second))
            if operation.type is ir.Type.BOOL:
                return first is True or diagrams.either(first, self.value(second))
        arguments: list[Any] = list(map(self._read, operation.arguments))
        if Tally in map(type, arguments):
            is_bounded = name in COMPARISONS and isinstance(arguments[1], int | float)
            if is_bounded and (answer := arguments[0].compared(name, arguments[1])) is not None:
                return answer
            arguments = list(map(self.whole, arguments))
        if name == "tag" and OpenLineage in map(type, arguments):
            return OpenLineage(noise.birth_tag, tuple(arguments))
        if name == "route":
            assert self.rules.routes is not None
            return diagrams.apply(self.rules.routes.first_step, *arguments)
        return diagrams.apply(OPERATIONS[name], *arguments)

    def _population(self, kind: str) -> Tally:
        if kind not in self._populations:
            self._populations[kind] = tally = Tally(0)
            for record in self.worlds.groups[kind]:
                tally.add(self.diagrams.select(record.values[EXISTS], 1, 0))
        return self._populations[kind]


def _accumulates(store: ir.Store) -> bool:
    value = store.value
    if not (isinstance(value, ir.Op) and value.name in ("add", "sub")):
        return False
    return value.type in (ir.Type.INT, ir.Type.REAL) and value.arguments[0] == ir.Load(None, store.field)


def _odds(site: ir.Site) -> tuple[object, ...]:
    return site.law, site.probability, site.options


def _child_lineage(kind: str, tick: int, parent: Lineage, tag: Lineage) -> Lineage:
    if isinstance(tag, int) and (tag < 0 or isinstance(parent, int)):
        return noise.child_lineage(parent, kind, tick, tag)  # type: ignore[arg-type]
    return OpenLineage(lambda parent, tag: noise.child_lineage(parent, kind, tick, tag), (parent, tag))
