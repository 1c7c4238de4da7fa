"""All that could ever happen, and more: an abstract run of the IR, until nothing new turns up.

What it does not reach cannot happen under any actions or any luck. A field has one set of values for all
sprites of a kind and all times, and nothing is known of positions but what `may_touch` says.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import INT_MAX, INT_MIN
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.idioms import has_own_box, is_world_field
from counterplay.ir.roles import Role
from counterplay.native.runtime.records import MAX_SPRITES
from counterplay.planning.static import values as v
from counterplay.planning.static.slicing import is_removal
from counterplay.planning.static.values import ANY, NOTHING, Range, Values

_GROWTHS_BEFORE_WIDENING = 4
_MOST_UNROLLED = 3

_Locals = dict[ir.Local, Values]


def is_tracked(field: ir.Field) -> bool:
    is_bookkeeping = not field.causal and field.type is not ir.Type.BOOL
    return field not in (ir.POSITION, ir.TIME) and not is_bookkeeping and field.role is not Role.ACTION


class AbstractRun:
    def __init__(self, program: ir.Program, placed: Mapping[str, Range], actions: Iterable[int]) -> None:
        self.program, self.placed = program, {kind: each for kind, each in placed.items() if each.high}
        self.fields: dict[ir.Slot, Values] = defaultdict(lambda: NOTHING)
        self.created: set[str] = set()
        self.removed: set[str] = set()
        self.moved: set[str] = set()
        self.strides: dict[int, Values] = {}
        """By the id of a store that adds to a position, what it may add."""
        self.may_touch: Callable[[str, str], bool] = lambda _first, _second: True
        self.floors: dict[str, int] = {}
        self.ceilings: dict[str, int] = {}
        """What is known by other means: the least number of a kind, and the most of a resource."""
        self.actions = tuple(actions)
        self._reached: set[int] = set()
        self._growths: Counter[ir.Slot] = Counter()
        self._actions = v.among(self.actions)
        self._latest: dict[ir.Slot, Values] = {}
        self._changed = False
        stores = [each for each in walk.tick_statements(program) if isinstance(each, ir.Store)]
        outermost = {id(each) for procedure in program.tick for each in procedure.body}
        self._guarded = {ir.slot_of(each) for each in stores if id(each) not in outermost}
        loops = (each for each in walk.tick_statements(program) if isinstance(each, ir.ForTouching))
        self._blocking = {id(arm) for loop in loops for arm in loop.arms if _steps_back(arm.body)}
        self._stops = sorted({INT_MIN, 0, INT_MAX, *_clamps(program)})

    @classmethod
    def of_level(cls, program: ir.Program, start: Snapshot, actions: Iterable[int]) -> "AbstractRun":
        found = cls(
            program, {kind: Range(len(each), len(each)) for kind, each in start.groups.items()}, actions
        )
        for kind, group in (("", [start.world]), *start.groups.items()):
            for name in group[0].values if group else ():
                found.fields[kind, name] = v.among(each.values[name] for each in group)
        return found

    @classmethod
    def of_game(cls, program: ir.Program, mapped: Collection[str]) -> "AbstractRun":
        """For every level that can be written with the kinds that are `mapped`."""
        start = walk.statements(program.services["start"].body)
        kinds = {*mapped, *(each.sprite.kind for each in start if isinstance(each, ir.Create))}
        found = cls(
            program,
            dict.fromkeys(kinds, Range(0, MAX_SPRITES)),
            [code for code, name in enumerate(program.actions) if name != "ESCAPE"],
        )
        for field in program.globals:
            found.fields["", field.name] = ANY if field.per_level else v.exactly(field.default)
        for kind in (program.kinds[name] for name in kinds):
            for field in kind.fields:
                found.fields[kind.name, field.name] = v.exactly(kind.start_value(field))
        for service in ("place", "start"):
            for statement in walk.statements(program.services[service].body):
                if isinstance(statement, ir.Create):
                    found.fields.update(
                        {(statement.sprite.kind, each.name): ANY for each, _ in statement.values}
                    )
                elif isinstance(statement, ir.Store) and not is_removal(program, statement):
                    found.fields[ir.slot_of(statement)] = ANY
        return found

    def settle(self) -> "AbstractRun":
        """Call it again after `may_touch` has come to allow more."""
        self._changed = True
        while self._changed:
            self._changed, self._latest = False, {}
            for procedure in self.program.tick:
                stop_if_abandoned()
                self._run(procedure.body, {})
        return self

    def can_run(self, statement: ir.Statement) -> bool:
        return id(statement) in self._reached

    def can_exist(self, kind: str) -> bool:
        return kind in self.placed or kind in self.created

    def population(self, kind: str) -> Range:
        low, high = self.placed.get(kind, (0, 0))
        low = self.floors.get(kind, 0) if kind in self.removed else low
        return Range(low, MAX_SPRITES if kind in self.created else high)

    def certain(self, slot: ir.Slot) -> ir.Value:
        """The one value that a field always has, or None."""
        values = self.fields[slot]
        return next(iter(values)) if isinstance(values, frozenset) and len(values) == 1 else None

    def always_holds(self, terminal: str) -> bool:
        return self._latest.get(("", terminal)) == v.exactly(True)

    def may_hold(self, terminal: str) -> bool:
        return v.may_be(self.fields["", terminal], True)

    def can_be_won(self, player: int | None = None) -> bool:
        """By one player, or by any."""
        outcomes = (each for each in self.program.globals if each.role is Role.OUTCOME)
        names = (each.name for each in outcomes if player is None or each.key == str(player))
        return any(v.may_be(self.fields["", name], 1) for name in names)

    def _run(self, block: ir.Block, known: _Locals) -> None:
        for statement in block:
            self._reached.add(id(statement))
            match statement:
                case ir.Assign(target, value):
                    known[target] = self._value(value, known)
                case ir.Store():
                    self._store(statement, known)
                case ir.If(condition, then, otherwise):
                    self._branch(self._value(condition, known), then, otherwise, known)
                case ir.While(_, body):
                    self._repeat(body, known)
                case ir.ForEach():
                    self._for_each(statement, known)
                case ir.ForTouching():
                    self._for_touching(statement, known)
                case ir.Create():
                    self._create(statement, known)
                case ir.Draw(target, site):
                    options = {ir.Law.FLIP: v.EITHER, ir.Law.UNIFORM: Range(0, site.options - 1)}
                    known[target] = options.get(site.law, ANY)

    def _branch(self, condition: Values, then: ir.Block, otherwise: ir.Block, known: _Locals) -> None:
        if not (v.may_be(condition, True) and v.may_be(condition, False)):
            self._run(then if v.may_be(condition, True) else otherwise, known)
            return
        other = dict(known)
        self._run(then, known)
        self._run(otherwise, other)
        for local, values in other.items():
            if known.get(local) is not values:
                known[local] = v.join(known.get(local, NOTHING), values)

    def _for_each(self, loop: ir.ForEach, known: _Locals) -> None:
        least, most = self.population(loop.sprite.kind)
        if most > _MOST_UNROLLED:
            self._repeat(loop.body, known)
            return
        for turn in range(int(most)):
            is_sure = turn < least and not loop.before
            self._branch(v.exactly(True) if is_sure else v.EITHER, loop.body, (), known)

    def _for_touching(self, loop: ir.ForTouching, known: _Locals) -> None:
        for arm in loop.arms:
            # What blocks the way must be in force before it is asked where the way leads.
            kind, is_assumed = arm.sprite.kind, id(arm) in self._blocking or not has_own_box(loop)
            if self.can_exist(kind) and (is_assumed or self.may_touch(loop.subject.kind, kind)):
                self._repeat(arm.body, known)

    def _repeat(self, body: ir.Block, known: _Locals) -> None:
        """Any number of times. What a turn does to fields is seen in the next pass over the tick."""
        while True:
            after = dict(known)
            self._run(body, after)
            grown = {
                local: v.widened(old, joined, self._stops)
                for local, old in known.items()
                if after[local] is not old and (joined := v.join(old, after[local])) != old
            }
            if not grown:
                return
            known.update(grown)

    def _create(self, statement: ir.Create, known: _Locals) -> None:
        kind = self.program.kinds[statement.sprite.kind]
        given = {field: self._value(value, known) for field, value in statement.values}
        for field in {*kind.fields, *given}:
            self._admit((kind.name, field.name), given.get(field, v.exactly(kind.start_value(field))))
        self._note(self.created, kind.name)

    def _store(self, statement: ir.Store, known: _Locals) -> None:
        slot = ir.slot_of(statement)
        if is_removal(self.program, statement):
            self._note(self.removed, slot[0])
        if is_tracked(statement.field):
            values = self._value(statement.value, known)
            self._admit(slot, values)
            if slot not in self._guarded:
                self._latest[slot] = values
        if self._displaces(statement, known):
            self._note(self.moved, slot[0])

    def _displaces(self, store: ir.Store, known: _Locals) -> bool:
        """Remembering a position and going back to it take a sprite nowhere new."""
        match store.field.name, store.value:
            case "position", ir.Op("add", (ir.Load(sprite, ir.POSITION), stride)) if sprite is store.sprite:
                self.strides[id(store)] = v.join(
                    self.strides.get(id(store), NOTHING), self._value(stride, known)
                )
            case "position" | "last_position", ir.Load(sprite, ir.Field("position" | "last_position")):
                return sprite is not store.sprite
            case "size", _:
                return self.certain(ir.slot_of(store)) is None
        return store.field.role in (Role.POSITION, Role.LAST_POSITION)

    def _note(self, kinds: set[str], kind: str) -> None:
        self._changed |= kind not in kinds
        kinds.add(kind)

    def _admit(self, slot: ir.Slot, values: Values) -> None:
        old = self.fields[slot]
        if (joined := self._capped(slot, v.join(old, values))) != old:
            self._growths[slot] += 1
            is_due = self._growths[slot] > _GROWTHS_BEFORE_WIDENING
            self.fields[slot] = self._capped(slot, v.widened(old, joined, self._stops)) if is_due else joined
            self._changed = True

    def _capped(self, slot: ir.Slot, values: Values) -> Values:
        if (most := self.ceilings.get(slot[1])) is None or v.hull(values).high <= most:
            return values
        return Range(min(v.hull(values).low, most), most)

    def _value(self, expression: ir.Expr, known: _Locals) -> Values:
        match expression:
            case ir.Load():
                return self._load(expression)
            case ir.Local():
                return known.get(expression, ANY)
            case ir.Const(value):
                return v.exactly(value)
            case ir.Op(_, arguments):
                return v.apply(expression, [self._value(each, known) for each in arguments])
            case ir.Lookup(_, table, index):
                indices = self._value(index, known)
                if isinstance(indices, Range):
                    return v.among(table)
                return v.among(table[each if 0 <= each < len(table) else -1] for each in indices)
        least, most = self.population(expression.kind)
        return v.exactly(least) if least == most else Range(least, most)

    def _load(self, load: ir.Load) -> Values:
        if load.field == ir.TIME:
            return Range(0, self.program.last_tick)
        if is_world_field(load, Role.ACTION):
            return self._actions
        slot = ir.slot_of(load)
        return (self._latest.get(slot) or self.fields[slot] or ANY) if is_tracked(load.field) else ANY


def _steps_back(block: ir.Block) -> bool:
    stores = (each for each in walk.statements(block) if isinstance(each, ir.Store))
    values = (each.value for each in stores if each.field == ir.POSITION)
    return any(isinstance(each, ir.Load) and each.field.role is Role.LAST_POSITION for each in values)


def _clamps(program: ir.Program) -> Iterable[float]:
    for procedure in program.tick:
        for operation in walk.operations(procedure.body):
            if operation.name in ("min", "max"):
                yield from (each.value for each in operation.arguments if isinstance(each, ir.Const))
