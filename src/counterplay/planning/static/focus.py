"""One tick of the IR for a few sprites, such as the avatar and a box, whatever all the others do.

Those few are followed exactly. A sprite that never moves is at its place, or may have been removed. The
others are blurred: any number of them may be anywhere, and whatever depends on them goes every way. So the
outcomes include all that real play can give, and more.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.idioms import has_own_box, is_world_field
from counterplay.ir.roles import Role
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.regions import Boxes, Cell, cells_under
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.slicing import Slice

_POSE = (Role.POSITION, Role.SIZE, Role.LAST_POSITION, Role.LAST_SIZE, Role.ORIENTATION, Role.SPEED)
_EXISTENCE = (Role.ALIVE, Role.PRESENT, Role.ID)
_LONGEST_CLOCK = 3
_BLURRED = Record("", {})
_KIND, _WORLD = "", -1
_PLAYER = _WORLD, Role.AVATAR.of(0)

_Key = tuple[int, str] | ir.Local
_Facts = dict[_Key, ir.Value]
"""What is known on one way through a tick: of locals, and of the fields of each followed sprite, which has a
number. Whatever is missing or None is unknown."""
_Frozen = frozenset[tuple[_Key, ir.Value]]


class Piece(NamedTuple):
    """What is known of a followed sprite between ticks."""

    kind: str
    position: tuple[int, int]
    fields: tuple[tuple[str, ir.Value], ...]


Pieces = tuple[Piece | None, ...]
"""A sprite keeps its place here through changes of type. None stands for one that is gone."""


class Tick(NamedTuple):
    outcomes: frozenset[Pieces]
    footprint: frozenset[tuple[str, Cell]]
    """Each kind with the cells that it covered at any moment."""
    cells: frozenset[Cell]


class LostTrackError(Exception):
    """A followed sprite may be anywhere, or may have been copied."""


class _OverworkedError(Exception):
    """The analysis has had all the time that it is worth."""


class Focus:
    """For a game of one player, who has the one avatar."""

    def __init__(
        self, possible: AbstractRun, relevance: Relevance, start: Snapshot, avatars: set[str]
    ) -> None:
        self._possible, self._relevance, self._avatars = possible, relevance, avatars
        self._program, self._block = possible.program, start.world.values["block"]
        self._work, self._most_work = 0, 0
        running = list(filter(possible.can_run, walk.tick_statements(self._program)))
        self._written = {ir.slot_of(each) for each in running if isinstance(each, ir.Store)}
        self._constants = {
            name: each for name, each in start.world.values.items() if ("", name) not in self._written
        }
        self._heirs = [
            (each.succeeds.kind, each.sprite.kind)
            for each in running
            if isinstance(each, ir.Create) and each.succeeds
        ]
        self._running, self._groups = running, start.groups
        self._still: dict[str, tuple[Boxes, dict[tuple[Cell, Cell], list[Record]]]] = {}
        self._bodies: dict[frozenset[str], list[tuple[ir.Block, bool]]] = {}
        self._ticks: dict[tuple[Pieces, int], Tick | None] = {}
        self._procedures: dict[object, tuple[list[_Frozen], set[tuple[str, Cell]]]] = {}
        """How a procedure can end, and the footprint on the way, by the facts that it starts with."""
        self._footprint: set[tuple[str, Cell]] = set()
        self._has_avatar, self._width = False, 0
        self._outputs: dict[int, set[ir.Local] | None] = {}

    @contextmanager
    def for_at_most(self, statements: int) -> Iterator[None]:
        """A block that would run more of them than this is left where it has got to."""
        outer, self._most_work = self._most_work, self._work + statements
        try:
            with suppress(_OverworkedError):
                yield
        finally:
            self._most_work = outer

    def family(self, kinds: Iterable[str]) -> frozenset[str]:
        """With all that they can become, or come from."""
        found = set(kinds)
        while more := {kind for pair in self._heirs if not found.isdisjoint(pair) for kind in pair} - found:
            found |= more
        return frozenset(found)

    def _is_tracked(self, kind: str, field: ir.Field) -> bool:
        is_clock = self._relevance.caps.get((kind, field.name), _LONGEST_CLOCK + 1) <= _LONGEST_CLOCK
        return is_clock or field.role in (*_POSE, *_EXISTENCE) or (kind, field.name) not in self._written

    def piece(self, kind: str, values: dict[str, ir.Value]) -> Piece:
        """Without what the next tick does not read, so that like sprites are equal."""
        relevance, kept = self._relevance, {}
        for field in dict.fromkeys((*self._program.kinds[kind].fields, ir.SIZE)):
            slot, value = (kind, field.name), values.get(field.name)
            is_read = slot in relevance.slots and (
                slot not in relevance.idle_only or not values.get(Role.ALIVE)
            )
            is_wanted = (is_read and field.causal) or field.role in (Role.ALIVE, Role.PRESENT, Role.SIZE)
            if (is_wanted or slot in relevance.caps) and value is not None and self._is_tracked(kind, field):
                kept[field.name] = min(value, relevance.caps[slot]) if slot in relevance.caps else value
        kept.pop(Role.POSITION, None)
        return Piece(kind, values[Role.POSITION], tuple(kept.items()))

    def tick(self, pieces: Pieces, action: int) -> Tick:
        """If the avatar is not among the pieces, this holds only so long as it touches none of them."""
        if (pieces, action) not in self._ticks:
            stop_if_abandoned()
            try:
                self._ticks[pieces, action] = self._tick(pieces, action)
            except LostTrackError:
                self._ticks[pieces, action] = None
        if (known := self._ticks[pieces, action]) is None:
            raise LostTrackError
        return known

    def _tick(self, pieces: Pieces, action: int) -> Tick:
        facts: _Facts = {}
        self._footprint, self._has_avatar = set(), False
        for number, piece in enumerate(pieces):
            assert piece
            values = {_KIND: piece.kind, Role.POSITION: piece.position, **dict(piece.fields)}
            facts |= {(number, name): value for name, value in values.items()}
            self._mark(number, facts)
            if piece.kind in self._avatars:
                self._has_avatar, facts[number, Role.ID], facts[_PLAYER] = True, number, number
        footprint, kinds = self._footprint, self.family(each.kind for each in pieces if each)
        ways = {frozenset(facts.items())}
        self._constants[Role.ACTION.of(0)], self._width = action if self._has_avatar else None, len(pieces)
        for index, (body, reads_action) in enumerate(self._pruned_tick(kinds)):
            following = set()
            for way in ways:
                key = kinds, index, way, len(pieces), reads_action and action
                if key not in self._procedures:
                    self._footprint = set()
                    ends = [_without_locals(each) for each in self._run(body, [dict(way)])]
                    self._procedures[key] = ends, self._footprint
                following.update(self._procedures[key][0])
                footprint |= self._procedures[key][1]
            ways = following
        outcomes = frozenset(self._between_ticks(dict(each)) for each in ways)
        return Tick(outcomes, frozenset(footprint), frozenset(cell for _, cell in footprint))

    def _between_ticks(self, facts: _Facts) -> Pieces:
        records: dict[int, dict[str, ir.Value]] = defaultdict(dict)
        for key, value in facts.items():
            if isinstance(key, tuple) and key[0] != _WORLD:
                records[key[0]][key[1]] = value
        pieces: list[Piece | None] = [None] * self._width
        for number, values in records.items():
            is_usurped = values[_KIND] in self._avatars and facts.get(_PLAYER) != number
            if pieces[number % self._width] or is_usurped:
                raise LostTrackError
            pieces[number % self._width] = self.piece(values[_KIND], values)
        return tuple(pieces)

    def _pruned_tick(self, kinds: frozenset[str]) -> list[tuple[ir.Block, bool]]:
        """What can run and bears on sprites of these kinds, and whether it reads the action."""
        if kinds not in self._bodies:
            roots = {id(each): each for each in self._running if self._concerns(each, kinds)}
            needed = Slice(
                self._program, roots.values(), follows=lambda _: False, can_run=self._possible.can_run
            )

            def pruned(block: ir.Block) -> ir.Block:
                kept: list[ir.Statement] = []
                for each in block:
                    if walk.blocks(each) and any(walk.blocks(inner := walk.with_blocks(each, pruned))):
                        kept.append(inner)
                    elif id(each) in roots or (isinstance(each, ir.Assign | ir.Draw) and each in needed):
                        kept.append(each)
                return tuple(kept)

            bodies = filter(None, (pruned(each.body) for each in self._program.tick))
            self._bodies[kinds] = [(each, _reads_action(each)) for each in bodies]
        return self._bodies[kinds]

    def _concerns(self, statement: ir.Statement, kinds: frozenset[str]) -> bool:
        match statement:
            case ir.Store(ir.Local(kind=kind), field):
                return kind in kinds and self._is_tracked(kind, field)
            case ir.Store():
                return is_world_field(statement, Role.AVATAR) and not kinds.isdisjoint(self._avatars)
            case ir.Create(sprite):
                return sprite.kind in kinds
        return isinstance(statement, ir.Sweep)

    def _run(self, block: ir.Block, ways: list[_Facts]) -> list[_Facts]:
        """It may change the facts that it is given."""
        self._work += len(block) * len(ways)
        if self._work > self._most_work:
            raise _OverworkedError
        for statement in block:
            if isinstance(statement, ir.Assign):
                for facts in ways:
                    facts[statement.target] = self._value(statement.value, facts)
            else:
                ways = [after for facts in ways for after in self._execute(statement, facts)]
        return ways

    def _execute(self, statement: ir.Statement, facts: _Facts) -> list[_Facts]:
        match statement:
            case ir.If(condition, then, otherwise):
                if (holds := self._value(condition, facts)) is None:
                    return _distinct([*self._run(then, [dict(facts)]), *self._run(otherwise, [facts])])
                return self._run(then if holds else otherwise, [facts])
            case ir.Store():
                self._store(statement, facts)
            case ir.ForEach(sprite, body, before):
                turns = [(each, self._is_sure(each, before)) for each in self._members(sprite.kind, facts)]
                return self._fold(
                    sprite, body, turns, [facts], self._is_blurred(sprite.kind, is_placed=False)
                )
            case ir.ForTouching():
                return self._collide(statement, facts)
            case ir.Create():
                self._create(statement, facts)
            case ir.Draw(target):
                facts[target] = None
            case ir.Sweep():
                return [self._swept(facts)]
            case ir.While():
                raise LostTrackError
        return [facts]

    def _store(self, store: ir.Store, facts: _Facts) -> None:
        if (owner := facts.get(store.sprite) if store.sprite else _WORLD) is None:
            raise LostTrackError
        if isinstance(owner, int):
            facts[owner, store.field.name] = self._value(store.value, facts)
            if store.field in (ir.POSITION, ir.SIZE):
                self._mark(owner, facts)

    def _mark(self, number: int, facts: _Facts) -> None:
        position, size = facts.get((number, Role.POSITION)), facts.get((number, Role.SIZE))
        if position is None or size is None:
            raise LostTrackError
        self._footprint.update(
            (facts[number, _KIND], cell) for cell in cells_under((position, size), self._block)
        )

    def _create(self, birth: ir.Create, facts: _Facts) -> None:
        """The heir of a followed sprite is followed, under a number that leaves the same remainder."""
        parent, kind = (
            facts[birth.succeeds] if birth.succeeds else None,
            self._program.kinds[birth.sprite.kind],
        )
        if not isinstance(parent, int):
            if self._has_avatar and kind.name in self._avatars:
                raise LostTrackError
            facts[birth.sprite] = _BLURRED
            return
        number = parent + self._width
        if (number, _KIND) in facts or (kind.name in self._avatars) != (
            facts[parent, _KIND] in self._avatars
        ):
            raise LostTrackError
        values = {each: kind.start_value(each) for each in kind.fields}
        values |= {field: self._value(value, facts) for field, value in birth.values}
        values |= {ir.ID: number if kind.name in self._avatars else None, ir.LINEAGE: None}
        facts |= {
            (number, each.name): value for each, value in values.items() if self._is_tracked(kind.name, each)
        }
        facts[number, _KIND], facts[birth.sprite] = kind.name, number
        self._mark(number, facts)

    def _swept(self, facts: _Facts) -> _Facts:
        kinds = {key[0]: kind for key, kind in facts.items() if isinstance(key, tuple) and key[1] == _KIND}
        stays = {
            each: facts.get((each, self._program.kinds[kind].presence.name)) for each, kind in kinds.items()
        }
        if None in stays.values():
            raise LostTrackError
        return {
            key: each for key, each in facts.items() if not isinstance(key, tuple) or stays.get(key[0], True)
        }

    def _members(self, kind: str, facts: _Facts) -> list[int]:
        return [key[0] for key, each in facts.items() if each == kind and type(key) is tuple]

    def _is_sure(self, number: int, before: ir.Expr | None) -> bool:
        """A bound on ids may leave out a sprite that was born in this tick."""
        return before is None or number < self._width

    def _is_blurred(self, kind: str, *, is_placed: bool) -> bool:
        """Whether a loop may meet sprites of a kind that nothing is known of."""
        possible = self._possible
        if kind in self._avatars or not possible.can_exist(kind):
            return possible.can_exist(kind) and not self._has_avatar
        return not is_placed or kind in possible.moved or kind in possible.created

    def _collide(self, loop: ir.ForTouching, facts: _Facts) -> list[_Facts]:
        subject, box = facts[loop.subject], (self._value(loop.position, facts), self._value(loop.size, facts))
        # The caller sees to it that the avatar, if it is not followed, touches nothing that is.
        is_shielded = not self._has_avatar and has_own_box(loop)
        met = []
        for arm in loop.arms:
            kind, turns = arm.sprite.kind, list[tuple[object, bool]]()
            if not (is_shielded and loop.subject.kind in self._avatars):
                for each in (each for each in self._members(kind, facts) if each is not subject):
                    own = facts[each, Role.POSITION], facts[each, Role.SIZE]
                    if None in box or OPERATIONS["overlap"](*box, *own):
                        turns.append((each, None not in box and self._is_sure(each, loop.before)))
            is_blurred = self._is_blurred(kind, is_placed=None not in box)
            if not is_blurred and None not in box and kind not in self._avatars:
                turns += [(each, kind not in self._possible.removed) for each in self._placed(kind, box)]
            met.append(
                (
                    arm,
                    turns,
                    is_blurred and not (is_shielded and isinstance(subject, int) and kind in self._avatars),
                )
            )
        ways = [facts]
        for arm, turns, is_blurred in met:
            ways = self._fold(arm.sprite, arm.body, turns, ways, is_blurred) if arm.body else ways
        return ways

    def _placed(self, kind: str, box: tuple[ir.Value, ir.Value]) -> Iterator[Record]:
        if kind not in self._still:
            by_box: dict[tuple[Cell, Cell], list[Record]] = defaultdict(list)
            for each in self._groups[kind]:
                by_box[each.values[Role.POSITION], each.values[Role.SIZE]].append(each)
            self._still[kind] = Boxes(by_box, self._block), by_box
        boxes, by_box = self._still[kind]
        return (record for each in boxes.touching(box) for record in by_box[each])

    def _fold(
        self,
        sprite: ir.Local,
        body: ir.Block,
        turns: Sequence[tuple[object, bool]],
        ways: list[_Facts],
        is_blurred: bool,
    ) -> list[_Facts]:
        """Each turn is a sprite and whether it is sure to come. Those of the blurred may come anywhere."""
        if len(turns) > 1 and not all(isinstance(each, Record) for each, _ in turns):
            # Which of the followed sprites is the older is not known.
            orders = [turns, turns[::-1]] if len(turns) == 2 else []
            if not orders:
                return self._repeat(sprite, body, [each for each, _ in turns] + [_BLURRED] * is_blurred, ways)
        else:
            orders = [turns]
        is_blurred = is_blurred and not all(self._is_private(sprite, body, each) for each in ways)
        starts, ends = self._repeat(sprite, body, [_BLURRED], ways) if is_blurred else ways, []
        for order in orders:
            found = starts
            for who, is_sure in order:
                after = _distinct([each for facts in found for each in self._turn(sprite, who, body, facts)])
                if not is_sure:
                    after = _distinct([*found, *after])
                found = (
                    self._repeat(sprite, body, [_BLURRED], after) if is_blurred and after != found else after
                )
            ends += found
        return _distinct(ends) if len(orders) > 1 else ends

    def _is_private(self, sprite: ir.Local, body: ir.Block, facts: _Facts) -> bool:
        """Whether a turn changes nothing but its own sprite."""
        if id(body) not in self._outputs:
            inside = list(walk.statements(body))
            writes = (each for each in inside if isinstance(each, ir.Store | ir.Create | ir.Sweep))
            is_private = all(isinstance(each, ir.Store) and each.sprite is sprite for each in writes)
            assigned = {each.target for each in inside if isinstance(each, ir.Assign | ir.Draw)}
            self._outputs[id(body)] = assigned if is_private else None
        outputs = self._outputs[id(body)]
        return outputs is not None and outputs.isdisjoint(facts)

    def _repeat(
        self, sprite: ir.Local, body: ir.Block, takers: list[object], ways: list[_Facts]
    ) -> list[_Facts]:
        """Any number of turns. Locals that they change become unknown, so that a count comes to an end."""
        found = list(ways)
        for facts in found:
            for after in (each for who in takers for each in self._turn(sprite, who, body, facts)):
                if after in found:
                    continue
                after |= {
                    key: None for key, old in facts.items() if type(key) is ir.Local and after[key] != old
                }
                if after not in found:
                    found.append(after)
        return found

    def _turn(self, sprite: ir.Local, who: object, body: ir.Block, facts: _Facts) -> list[_Facts]:
        """The locals that are new in it are forgotten afterwards."""
        ends = self._run(body, [{**facts, sprite: who}])
        for end in ends:
            for key in end.keys() - facts.keys():
                if type(key) is ir.Local:
                    del end[key]
        return ends

    def _value(self, expression: ir.Expr, facts: _Facts) -> ir.Value:
        """None if it is unknown."""
        if isinstance(expression, ir.Load):
            name = expression.field.name
            if not expression.sprite:
                return facts.get((_WORLD, name), self._constants.get(name))
            if isinstance(owner := facts.get(expression.sprite), int):
                return facts.get((owner, name))
            return (
                None
                if owner in (None, _BLURRED) or (owner.kind, name) in self._written or name == Role.ID
                else owner.values[name]
            )
        if isinstance(expression, ir.Const):
            return expression.value
        if isinstance(expression, ir.Local):
            return facts.get(expression)
        if isinstance(expression, ir.Op):
            return _applied(expression.name, [self._value(each, facts) for each in expression.arguments])
        if isinstance(expression, ir.Lookup) and (index := self._value(expression.index, facts)) is not None:
            return expression.table[index if 0 <= index < len(expression.table) else -1]
        return None


def _applied(name: str, arguments: list[ir.Value]) -> ir.Value:
    if None not in arguments:
        return OPERATIONS[name](*arguments) if name in OPERATIONS else None
    if name in ("and", "or") and (name == "or") in arguments:
        return name == "or"
    if name == "select" and arguments[0] is not None:
        return arguments[1 if arguments[0] else 2]
    return None


def _reads_action(body: ir.Block) -> bool:
    return any(is_world_field(each, Role.ACTION) for each in walk.leaves_in(body))


def _without_locals(facts: _Facts) -> _Frozen:
    return frozenset(each for each in facts.items() if type(each[0]) is tuple)


def _distinct(ways: list[_Facts]) -> list[_Facts]:
    return ways if len(ways) < 2 else [each for place, each in enumerate(ways) if each not in ways[:place]]
