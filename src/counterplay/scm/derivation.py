"""From the IR of a tick to steps of equations, by running each procedure on terms.

A procedure becomes one group of simultaneous equations wherever the order of its sprites cannot
matter. Where it can, the loop stays, as an ordered fold over such groups.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import controller
from counterplay.ir.roles import Role, role_of
from counterplay.scm import algebra, terms
from counterplay.scm.clauses import (
    Assignment,
    Birth,
    Clause,
    Departure,
    Each,
    EquationStep,
    Fold,
    Group,
    Repeat,
    When,
    atoms_of,
    binders_of,
    descend,
)
from counterplay.scm.clobbering import Disturbance
from counterplay.scm.dead_values import without_unread
from counterplay.scm.families import Visit, joined
from counterplay.scm.folds import Loop, is_parallel
from counterplay.scm.lineups import avatar_kinds
from counterplay.scm.symbolic_state import OFFERS, OrderMattersError, SymbolicState
from counterplay.scm.terms import NO_OPTIONS, TRUE, Binder, Chance, Sort, Table, Term

_CORNER, _EXTENT = ir.Local("old_position", ir.Type.POINT), ir.Local("old_size", ir.Type.POINT)
_Unit = ir.Statement | Visit


def derive_steps(
    program: ir.Program,
    absent: Collection[str] = (),
    rules_off: Collection[int] = (),
    held: Collection[ir.Slot] = (),
) -> tuple[EquationStep, ...]:
    """The steps of a tick, without absent kinds, rules that are switched off or writes to what is held."""
    stores = [
        {ir.slot_of(each) for each in walk.statements(procedure.body) if isinstance(each, ir.Store)}
        for procedure in program.tick
    ]
    setting = _Setting(program, absent, rules_off, held, set().union(*stores))
    # The equations always read who controls which avatar, if the program keeps track of it.
    steering = (Role.AVATAR, Role.PLAYER) if avatar_kinds(program) else ()
    setting.bookkeeping = {slot for slot in setting.stored if role_of(slot[1]) in steering}
    steps = [_Deriver(setting).step(procedure) for procedure in program.tick]
    # Bookkeeping is written out only if some equation turns out to read it.
    while wanted := _bookkeeping_read(steps) - setting.bookkeeping:
        setting.bookkeeping |= wanted
        kinds = {kind for kind, name in wanted if kind and name != ir.ID.name}
        for index, procedure in enumerate(program.tick):
            births = (each.sprite.kinds[0] for each in descend(steps[index].body) if isinstance(each, Birth))
            if not wanted.isdisjoint(stores[index]) or not kinds.isdisjoint(births):
                steps[index] = _Deriver(setting).step(procedure)
    working = (step for step in steps if step.body and step.kind not in absent)
    return tuple(replace(step, number=number) for number, step in enumerate(working, 1))


def _bookkeeping_read(steps: Iterable[EquationStep]) -> set[ir.Slot]:
    slots: set[ir.Slot] = set()
    for step in steps:
        reads = (atom.detail for atom in atoms_of(step.body) if atom.op == "read")
        slots.update(slot for access in reads if not access.field.causal for slot in access.slots)
        slots.update(("", each.control.name) for each in binders_of(step.body) if each.control)
    return slots


@dataclass
class _Setting:
    program: ir.Program
    absent: Collection[str]
    rules_off: Collection[int]
    held: Collection[ir.Slot]
    stored: set[ir.Slot]
    bookkeeping: set[ir.Slot] = field(default_factory=set)


class _Deriver:
    def __init__(self, setting: _Setting) -> None:
        self._setting, self._kinds = setting, setting.program.kinds
        self._sprites: dict[ir.Local | None, Binder] = {}
        self._names: dict[Term, dict[str, None]] = {}

    def step(self, procedure: ir.Procedure) -> EquationStep:
        body = self._in_order(procedure.body, SymbolicState({OFFERS: NO_OPTIONS}), ())
        return EquationStep(
            0,
            procedure.name,
            procedure.phase,
            procedure.line,
            without_unread(body),
            self._names,
            procedure.kind,
        )

    # Expressions

    def _term(self, expression: ir.Expr, frame: SymbolicState) -> Term:
        match expression:
            case ir.Const(value):
                return terms.const(value)
            case ir.Local():
                term = frame.locals[expression]
                self._names.setdefault(term, {})[expression.name] = None
            case ir.Load(sprite, loaded):
                term = self._load(self._sprites.get(sprite), loaded, frame)
            case ir.Lookup(name, table, index):
                term = algebra.lookup(Table(name, table, expression.labels), self._term(index, frame))
            case ir.Population(kind) if kind in self._setting.absent:
                return terms.ZERO
            case ir.Population(kind):
                if kind in frame.born:
                    raise OrderMattersError
                return terms.make("population", (), kind, Sort.WHOLE)
            case ir.Op(name, arguments):
                term = algebra.apply(name, *(self._term(each, frame) for each in arguments))
        term = algebra.without_cancelling(term, self._is_a_forward_speed)
        while term.op == "select" and term.arguments[0] in frame.facts:
            term = term.arguments[1 if frame.facts[term.arguments[0]] is TRUE else 2]
        if term.op == "and" and any(test in frame.facts for test in term.arguments):
            term = algebra.all_of(frame.facts.get(test, test) for test in term.arguments)
        return frame.facts.get(term, term)

    def _is_a_forward_speed(self, term: Term) -> bool:
        """Interventions set no speed below 0, so only the game's text or one of its rules could."""
        if term.op != "read" or term.detail.field.role is not Role.SPEED:
            return False
        slots = term.detail.slots
        starts = (self._kinds[kind].start_value(term.detail.field) for kind, _ in slots)
        return min(starts) >= 0 and self._setting.stored.isdisjoint(slots)

    def _load(self, sprite: Binder | None, loaded: ir.Field, frame: SymbolicState) -> Term:
        place = terms.read(sprite, loaded)
        if sprite is None and loaded.role is Role.SWITCH:
            return terms.const(int(loaded.key) not in self._setting.rules_off)
        if sprite is None and loaded.role is Role.COUNT and loaded.key in self._setting.absent:
            return terms.ZERO
        if sprite is None and loaded.at_rest:
            return terms.const(loaded.default)
        # An avatar that no rule removes is always present.
        if sprite and loaded.role is Role.PRESENT and self._setting.stored.isdisjoint(place.detail.slots):
            return TRUE
        frame.claim(place)
        return frame.writes.get(place, place)

    def _is_kept(self, kinds: Iterable[str], stored: ir.Field) -> bool:
        slots = [(kind, stored.name) for kind in kinds]
        if not stored.causal:
            return any(slot in self._setting.bookkeeping for slot in slots)
        return not all(slot in self._setting.held for slot in slots)

    # One group of simultaneous equations

    def _block(self, block: ir.Block, frame: SymbolicState) -> None:
        for unit in self._units(block, frame):
            self._run(unit, frame)

    def _units(self, block: ir.Block, frame: SymbolicState) -> Iterable[_Unit]:
        for unit in joined(block, self._kinds, lambda local: local in frame.locals, self._setting.held):
            if not isinstance(unit, Visit):
                yield unit
            elif kinds := tuple(kind for kind in unit.kinds if kind not in self._setting.absent):
                yield replace(unit, kinds=kinds)

    def _run(self, unit: _Unit, frame: SymbolicState) -> None:
        match unit:
            case ir.Assign(target, value):
                frame.locals[target] = self._term(value, frame)
            case ir.Store():
                self._store(unit, frame)
            case ir.If(condition, then, otherwise):
                self._branch(self._term(condition, frame), then, otherwise, frame)
            case ir.ForTouching(_, position, size):
                frame.locals |= {_CORNER: self._term(position, frame), _EXTENT: self._term(size, frame)}
            case Visit():
                self._visit(unit, frame)
            case ir.Create():
                self._create(unit, frame)
            case ir.Offer(value, identity):
                option = terms.make("option", (self._term(value, frame),), bool(identity), Sort.OPTIONS)
                frame.locals[OFFERS] = algebra.apply("add", frame.locals[OFFERS], option)
            case ir.Draw():
                self._draw(unit, frame)
            case ir.While() | ir.Sweep():
                raise OrderMattersError

    def _store(self, store: ir.Store, frame: SymbolicState) -> None:
        sprite = self._sprites.get(store.sprite)
        if self._is_kept(sprite.kinds if sprite else ("",), store.field):
            place = terms.read(sprite, store.field)
            frame.claim(place)
            frame.writes[place] = self._term(store.value, frame)
            frame.lines[place] = frame.lines.get(place, frozenset()) | {store.line}

    def _branch(self, condition: Term, then: ir.Block, otherwise: ir.Block, frame: SymbolicState) -> None:
        if condition.op == "const":
            self._block(then if condition.detail else otherwise, frame)
            return
        sides = frame.fork(condition), frame.fork(algebra.negate(condition))
        self._block(then, sides[0])
        self._block(otherwise, sides[1])
        frame.join(condition, *sides)

    def _create(self, create: ir.Create, frame: SymbolicState) -> None:
        kind, given = self._kinds[create.sprite.kind], dict(create.values)
        new = self._sprites[create.sprite] = Binder((kind.name,))
        for each in kind.fields:
            is_automatic = each == ir.LINEAGE or (each == ir.ID and kind.is_sprite)
            if not is_automatic and (each.causal or self._is_kept(new.kinds, each)):
                start = (
                    self._term(given[each], frame) if each in given else terms.const(kind.start_value(each))
                )
                frame.writes[terms.read(new, each)] = start
        frame.items += (Birth(new, TRUE, create.line),)
        frame.born |= {kind.name}

    def _draw(self, draw: ir.Draw, frame: SymbolicState) -> None:
        options: tuple[Term, ...] = ()
        if draw.site.law is ir.Law.OFFERED:
            options, frame.locals[OFFERS] = (frame.locals[OFFERS],), NO_OPTIONS
        chance = Chance(draw.site, self._sprites[draw.owner], self._sprites.get(draw.partner))
        term = terms.make("draw", options, chance, terms.sort_of(draw.target.type))
        if draw.chance:
            roll = terms.make("draw", (), chance, terms.Sort.REAL)
            term = algebra.apply("lt", roll, self._term(draw.chance, frame))
        frame.locals[draw.target] = term

    def _bind(self, visit: Visit, frame: SymbolicState) -> tuple[Binder, Term, Term]:
        """The visit's binder, the condition on it, and all that is known of a sprite that is visited."""
        if not visit.old_only and not frame.born.isdisjoint(visit.kinds):
            raise OrderMattersError
        subject = self._sprites[visit.touching.subject] if visit.touching else None
        binder = self._sprites[visit.sprite] = Binder(
            visit.kinds, subject, visit.old_only, controller(visit.sprite, visit.body)
        )
        if binder.control:
            ids = terms.read(binder, ir.ID), self._load(None, binder.control, frame)
            if ids[1].op != "read":
                raise OrderMattersError
            is_chosen = algebra.apply("eq", *ids)
            condition = self._term(walk.operands(visit.body[0])[0], frame.fork(is_chosen))
            return binder, condition, algebra.all_of([is_chosen, condition])
        if not visit.touching:
            return binder, TRUE, TRUE
        if ir.SIZE in self._kinds[visit.kinds[0]].fields:
            size = self._load(binder, ir.SIZE, frame)
        else:
            size = terms.read(
                None, next(each for each in self._setting.program.globals if each.name == "cell")
            )
        box = frame.locals[_CORNER], frame.locals[_EXTENT], self._load(binder, ir.POSITION, frame), size
        touches = algebra.apply("overlap", *box)
        return binder, touches, touches

    def _visit(self, visit: Visit, frame: SymbolicState) -> None:
        binder, condition, known = self._bind(visit, frame)
        inner = frame.fork(known)
        starts = {} if binder.control else self._open_carried(visit.body, binder, inner)
        self._block(visit.body, inner)

        def now(carried: Term) -> Term:
            holder = carried.detail[0]
            return inner.locals[holder] if isinstance(holder, ir.Local) else inner.writes[holder]

        rounds = {carried: now(carried) for carried in starts if now(carried) is not carried}
        unchanged = {carried: start for carried, start in starts.items() if carried not in rounds}
        for table in (rounds, inner.writes):
            table |= {key: algebra.substitute(value, unchanged) for key, value in table.items()}
        places = [
            place
            for place, value in inner.writes.items()
            if place.detail.sprite is binder or (binder.control and value is not frame.writes.get(place))
        ]
        body = inner.equations(places, inner.items[len(frame.items) :])
        each = Each(binder, condition, body)
        if binder.control:
            if any(
                inner.locals[local] is not value for local, value in frame.locals.items() if _is_own(local)
            ):
                raise OrderMattersError
        elif not is_parallel(each, starts, rounds):
            raise OrderMattersError
        results = Loop(binder, condition, starts, rounds).results()
        if results is None:
            raise OrderMattersError
        for carried, result in results.items():
            if isinstance(holder := carried.detail[0], ir.Local):
                frame.locals[holder] = result
            else:
                frame.writes[holder], frame.lines[holder] = result, inner.lines[holder]
        if body:
            frame.items += (each,)
            frame.born = inner.born
            written = (part.target.detail for part in descend(body) if isinstance(part, Assignment))
            frame.spread |= {slot for access in written for slot in access.slots}

    def _open_carried(self, body: ir.Block, binder: Binder, inner: SymbolicState) -> dict[Term, Term]:
        """Put a placeholder in for each outer value that the body may change, and give their starts."""
        starts = {}
        for local in _assigned(body):
            if start := inner.locals.get(local):
                inner.locals[local] = terms.make("running", (), (local, binder), start.sort)
                starts[inner.locals[local]] = start
        statements = list(walk.statements(body))
        inside = {sprite for statement in statements for sprite in _bound_by(statement)}
        for store in statements:
            if isinstance(store, ir.Store) and store.sprite not in inside:
                sprite = self._sprites.get(store.sprite)
                place = terms.read(sprite, store.field)
                carried = terms.make("running", (), (place, binder), place.sort)
                is_outer = sprite is not binder and carried not in starts
                if is_outer and self._is_kept(sprite.kinds if sprite else ("",), store.field):
                    inner.claim(place)
                    starts[carried], inner.writes[place] = inner.writes.get(place, place), carried
        return starts

    # Groups in sequence

    def _in_order(
        self, block: ir.Block, frame: SymbolicState, results: Collection[ir.Local]
    ) -> tuple[Clause, ...]:
        """The block's clauses. They leave each of `results` in its running value."""
        clauses: list[Clause] = []
        for unit in self._units(block, frame):
            if self._attempt(unit, frame):
                continue
            if frame.writes or frame.items:
                clauses += self._close(frame, ())
                if self._attempt(unit, frame):
                    continue
            clauses += self._structured(unit, frame)
        return (*clauses, *self._close(frame, results))

    def _attempt(self, unit: _Unit, frame: SymbolicState) -> bool:
        trial = frame.fork()
        try:
            self._run(unit, trial)
        except OrderMattersError:
            return False
        frame.adopt(trial)
        return True

    def _structured(self, unit: _Unit, frame: SymbolicState) -> list[Clause]:
        if isinstance(unit, ir.Sweep):
            return [Departure()]
        block = unit.body if isinstance(unit, Visit) else (unit,)
        changing = _assigned(block)
        clauses = self._close(frame, changing)
        if isinstance(unit, Visit):
            binder, condition, known = self._bind(unit, frame)
        else:
            assert isinstance(unit, ir.If | ir.While)
            known = condition = self._term(unit.condition, frame)
        disturbed = Disturbance(changing)
        disturbed.add_statements(block, self._sprites)
        clauses += [Group(saved)] if (saved := disturbed.save(frame, ())) else []

        def nested(body: ir.Block, test: Term, results: Collection[ir.Local]) -> tuple[Clause, ...]:
            inner = frame.fork(TRUE if isinstance(unit, Visit) and disturbed.affects(test) else test)
            found = self._in_order(body, inner, results)
            frame.locals |= {local: inner.locals[local] for local in results if local in inner.locals}
            return found

        carried = [local for local in changing if local in frame.locals]
        match unit:
            case Visit():
                return [*clauses, Fold(binder, condition, nested(unit.body, known, carried))]
            case ir.While():
                return [*clauses, Repeat(condition, nested(unit.body, TRUE, carried))]
        if condition.op == "const":
            return [*clauses, *nested(unit.then if condition.detail else unit.otherwise, TRUE, changing)]
        then = nested(unit.then, condition, changing)
        return [*clauses, When(condition, then, nested(unit.otherwise, algebra.negate(condition), changing))]

    def _close(self, frame: SymbolicState, results: Collection[ir.Local]) -> list[Clause]:
        """End the open group."""
        body = frame.equations(frame.writes, frame.items)
        disturbed = Disturbance(())
        disturbed.add_items(body)
        body = (*disturbed.save(frame, results), *body)
        frame.adopt(SymbolicState(frame.locals, frame.facts))
        return [Group(body)] if body else []


def _is_own(local: ir.Local) -> bool:
    return local not in (_CORNER, _EXTENT)


def _assigned(block: ir.Block) -> list[ir.Local]:
    statements = list(walk.statements(block))
    assigned = [each.target for each in statements if isinstance(each, ir.Assign | ir.Draw)]
    # A block that draws uses up its own offers.
    draws = any(isinstance(each, ir.Draw) and each.site.law is ir.Law.OFFERED for each in statements)
    offers = not draws and any(isinstance(each, ir.Offer) for each in statements)
    return list(dict.fromkeys([*assigned, *([OFFERS] if offers else [])]))


def _bound_by(statement: ir.Statement) -> list[ir.Local]:
    if isinstance(statement, ir.ForTouching):
        return [arm.sprite for arm in statement.arms]
    return [statement.sprite] if isinstance(statement, ir.ForEach | ir.Create) else []
