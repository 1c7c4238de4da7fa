"""Running the IR where only a few sprites are known, along every path that the unknown leaves open.

Those few are followed exactly. A sprite that never moves is at its place, or may have been removed. The
others are blurred: any number of them may be anywhere. So the outcomes include all that real play can give,
and more.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.idioms import has_own_box
from counterplay.ir.roles import Role
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.boxes import Boxes, Cell, cells_under
from counterplay.planning.static.pieces import LostTrackError, Pieces

_BLURRED = Record("", {})
KIND, WORLD = "", -1
PLAYER = WORLD, Role.AVATAR.of(0)

Key = tuple[int, str] | ir.Local
Facts = dict[Key, ir.Value]
"""What is known on one path through a tick: of locals, and of the fields of each followed sprite, which has a
number. Whatever is missing or None is unknown."""


class _OverworkedError(Exception):
    """The analysis has had all the time that it is worth."""


class PartialInterpreter:
    def __init__(
        self,
        possible: AbstractRun,
        start: Snapshot,
        avatars: set[str],
        written: set[ir.Slot],
        is_tracked: Callable[[str, ir.Field], bool],
    ) -> None:
        """`written` has the fields that can change. `is_tracked` picks those that are kept of a newborn."""
        self._possible, self._program, self._avatars = possible, possible.program, avatars
        self._written, self._is_tracked = written, is_tracked
        self._block, self._groups = start.world.values["block"], start.groups
        self._constants = {
            name: each for name, each in start.world.values.items() if ("", name) not in written
        }
        self._still: dict[str, tuple[Boxes, dict[tuple[Cell, Cell], list[Record]]]] = {}
        self._outputs: dict[int, set[ir.Local] | None] = {}
        self._work, self._most_work = 0, 0
        self._has_avatar, self._width = False, 0
        self.covered: set[tuple[str, Cell]] = set()
        """Each kind with the cells that a followed sprite of it has been on. Replace it to start again."""

    @contextmanager
    def for_at_most(self, statements: int) -> Iterator[None]:
        """A block that would run more of them than this is left where it has got to."""
        outer, self._most_work = self._most_work, self._work + statements
        try:
            with suppress(_OverworkedError):
                yield
        finally:
            self._most_work = outer

    def begin_tick(self, pieces: Pieces, action: int) -> Facts:
        """What is known as it starts. Each piece's number is its place."""
        facts: Facts = {}
        self.covered, self._has_avatar, self._width = set(), False, len(pieces)
        for number, piece in enumerate(pieces):
            assert piece
            values = {KIND: piece.kind, Role.POSITION: piece.position, **dict(piece.fields)}
            facts |= {(number, name): value for name, value in values.items()}
            self._mark(number, facts)
            if piece.kind in self._avatars:
                self._has_avatar, facts[number, Role.ID], facts[PLAYER] = True, number, number
        self._constants[Role.ACTION.of(0)] = action if self._has_avatar else None
        return facts

    def run(self, block: ir.Block, paths: list[Facts]) -> list[Facts]:
        """It may change the facts that it is given."""
        self._work += len(block) * len(paths)
        if self._work > self._most_work:
            raise _OverworkedError
        for statement in block:
            if isinstance(statement, ir.Assign):
                for facts in paths:
                    facts[statement.target] = self._value(statement.value, facts)
            else:
                paths = [after for facts in paths for after in self._execute(statement, facts)]
        return paths

    def _execute(self, statement: ir.Statement, facts: Facts) -> list[Facts]:
        match statement:
            case ir.If(condition, then, otherwise):
                if (holds := self._value(condition, facts)) is None:
                    return _distinct([*self.run(then, [dict(facts)]), *self.run(otherwise, [facts])])
                return self.run(then if holds else otherwise, [facts])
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

    def _store(self, store: ir.Store, facts: Facts) -> None:
        if (owner := facts.get(store.sprite) if store.sprite else WORLD) is None:
            raise LostTrackError
        if isinstance(owner, int):
            facts[owner, store.field.name] = self._value(store.value, facts)
            if store.field in (ir.POSITION, ir.SIZE):
                self._mark(owner, facts)

    def _mark(self, number: int, facts: Facts) -> None:
        position, size = facts.get((number, Role.POSITION)), facts.get((number, Role.SIZE))
        if position is None or size is None:
            raise LostTrackError
        self.covered.update(
            (facts[number, KIND], cell) for cell in cells_under((position, size), self._block)
        )

    def _create(self, birth: ir.Create, facts: Facts) -> None:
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
        if (number, KIND) in facts or (kind.name in self._avatars) != (facts[parent, KIND] in self._avatars):
            raise LostTrackError
        values = {each: kind.start_value(each) for each in kind.fields}
        values |= {field: self._value(value, facts) for field, value in birth.values}
        values |= {ir.ID: number if kind.name in self._avatars else None, ir.LINEAGE: None}
        facts |= {
            (number, each.name): value for each, value in values.items() if self._is_tracked(kind.name, each)
        }
        facts[number, KIND], facts[birth.sprite] = kind.name, number
        self._mark(number, facts)

    def _swept(self, facts: Facts) -> Facts:
        kinds = {key[0]: kind for key, kind in facts.items() if isinstance(key, tuple) and key[1] == KIND}
        stays = {
            each: facts.get((each, self._program.kinds[kind].presence.name)) for each, kind in kinds.items()
        }
        if None in stays.values():
            raise LostTrackError
        return {
            key: each for key, each in facts.items() if not isinstance(key, tuple) or stays.get(key[0], True)
        }

    def _members(self, kind: str, facts: Facts) -> list[int]:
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

    def _collide(self, loop: ir.ForTouching, facts: Facts) -> list[Facts]:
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
            meets_the_avatar = isinstance(subject, int) and kind in self._avatars
            met.append((arm, turns, is_blurred and not (is_shielded and meets_the_avatar)))
        paths = [facts]
        for arm, turns, is_blurred in met:
            paths = self._fold(arm.sprite, arm.body, turns, paths, is_blurred) if arm.body else paths
        return paths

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
        paths: list[Facts],
        is_blurred: bool,
    ) -> list[Facts]:
        """Each turn is a sprite and whether it is sure to come. Those of the blurred may come anywhere."""
        if len(turns) > 1 and not all(isinstance(each, Record) for each, _ in turns):
            # Which of the followed sprites is the older is not known.
            orders = [turns, turns[::-1]] if len(turns) == 2 else []
            if not orders:
                return self._repeat(
                    sprite, body, [each for each, _ in turns] + [_BLURRED] * is_blurred, paths
                )
        else:
            orders = [turns]
        is_blurred = is_blurred and not all(self._is_private(sprite, body, each) for each in paths)
        starts, ends = self._repeat(sprite, body, [_BLURRED], paths) if is_blurred else paths, []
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

    def _is_private(self, sprite: ir.Local, body: ir.Block, facts: Facts) -> bool:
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
        self, sprite: ir.Local, body: ir.Block, takers: list[object], paths: list[Facts]
    ) -> list[Facts]:
        """Any number of turns. Locals that they change become unknown, so that a count comes to an end."""
        found = list(paths)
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

    def _turn(self, sprite: ir.Local, who: object, body: ir.Block, facts: Facts) -> list[Facts]:
        """The locals that are new in it are forgotten afterwards."""
        ends = self.run(body, [{**facts, sprite: who}])
        for end in ends:
            for key in end.keys() - facts.keys():
                if type(key) is ir.Local:
                    del end[key]
        return ends

    def _value(self, expression: ir.Expr, facts: Facts) -> ir.Value:
        """None if it is unknown."""
        if isinstance(expression, ir.Load):
            name = expression.field.name
            if not expression.sprite:
                return facts.get((WORLD, name), self._constants.get(name))
            if isinstance(owner := facts.get(expression.sprite), int):
                return facts.get((owner, name))
            if owner in (None, _BLURRED) or (owner.kind, name) in self._written or name == Role.ID:
                return None
            return owner.values[name]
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


def _distinct(paths: list[Facts]) -> list[Facts]:
    return (
        paths if len(paths) < 2 else [each for place, each in enumerate(paths) if each not in paths[:place]]
    )
