"""A proof that a state is lost because of one sprite, such as a box that has been pushed against a wall.

The avatars, that sprite and all that never move are followed exactly through the IR. The other sprites are
blurred: any number of them may be anywhere, and whatever depends on them goes every way. That allows all
real play and more, in far fewer states, so if it holds no win there is none.
"""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Record, Snapshot
from counterplay.ir.roles import Role
from counterplay.mechanisms.terminations import WON
from counterplay.planning.static import values as v
from counterplay.planning.static.relevance import Relevance
from counterplay.planning.static.slicing import EXISTENCE, tick_statements
from counterplay.planning.static.values import ANY, Range

_MOST_WORK = 800_000
_BLURRED = Record("", {})

_Changes = dict[tuple[Record, str], ir.Value]
"""What differs from the first state. A `Range` stands for what is not known."""


class _Path(NamedTuple):
    """One way through a tick, so far. Its dicts are never changed."""

    changes: _Changes
    locals: dict[ir.Local, ir.Value]

    @property
    def key(self) -> object:
        return frozenset(self.changes.items()), frozenset(self.locals.items())


class _InconclusiveError(Exception):
    pass


def is_lost_by(
    program: ir.Program,
    relevance: Relevance,
    start: Snapshot,
    is_followed: Callable[[Record], bool],
    actions: Iterable[int],
) -> bool:
    """For a game of one player, with no intervention in force. False proves nothing."""
    if any(isinstance(each, ir.Create) for each in tick_statements(program)):
        return False
    try:
        _Focus(program, relevance, start, is_followed).explore(list(actions))
    except _InconclusiveError:
        return False
    return True


class _Focus:
    def __init__(
        self,
        program: ir.Program,
        relevance: Relevance,
        start: Snapshot,
        is_followed: Callable[[Record], bool],
    ) -> None:
        self._program, self._relevance, self._world, self._work = program, relevance, start.world, 0
        self._followed = {kind: list(filter(is_followed, group)) for kind, group in start.groups.items()}
        self._blurred = {kind: len(group) - len(self._followed[kind]) for kind, group in start.groups.items()}
        written = {ir.slot_of(each) for each in tick_statements(program) if isinstance(each, ir.Store)}
        self._changing = {kind for kind, _ in written}
        verdict = {("", Role.ENDED), ("", Role.OUTCOME.of(0))}
        presences = {(name, kind.presence.name) for name, kind in program.kinds.items()}
        self._ignored = written - relevance.read_slots - verdict - presences | {("", ir.TIME.name)}
        self._carried = relevance.slots - relevance.idle_only | presences
        self._forgotten: _Changes = {
            (record, name): ANY
            for kind, name in written - self._carried - self._ignored - verdict
            for record in (self._followed[kind] if kind else [start.world])
        }
        self._tick = [self._pruned(each.body) for each in program.tick]
        self._outputs: dict[int, set[ir.Local] | None] = {}
        self._still_touching = cache(lambda kind, box: self._touching(kind, box, {}))

    def _pruned(self, block: ir.Block) -> ir.Block:
        kept = []
        for statement in block:
            if walk.blocks(statement):
                inner = walk.with_blocks(statement, self._pruned)
                kept += [inner] * any(walk.blocks(inner))
            elif isinstance(statement, ir.Store):
                kept += [statement] * (ir.slot_of(statement) not in self._ignored)
            elif isinstance(statement, ir.Assign | ir.Draw | ir.Sweep):
                kept.append(statement)
        return tuple(kept)

    def explore(self, actions: list[int]) -> None:
        pending: list[_Changes] = [{}]
        seen = {frozenset(pending[0].items())}
        for state in pending:
            stop_if_abandoned()
            paths = [_Path(state | {(self._world, Role.ACTION.of(0)): each}, {}) for each in actions]
            for body in self._tick:
                paths = _distinct(_Path(each.changes, {}) for each in self._run(body, paths))
            for changes, _ in paths:
                outcome = self._read(changes, self._world, Role.OUTCOME.of(0))
                if outcome == WON or isinstance(outcome, Range):
                    raise _InconclusiveError
                after = self._between_ticks(changes)
                is_over = self._read(changes, self._world, Role.ENDED) is True
                if not is_over and (key := frozenset(after.items())) not in seen:
                    seen.add(key)
                    pending.append(after)

    def _between_ticks(self, changes: _Changes) -> _Changes:
        """Without what the next tick does not read, so that like states are equal."""
        kept = {}
        for (record, name), value in changes.items():
            cap = self._relevance.caps.get((record.kind, name))
            if cap is not None and not isinstance(value, Range):
                value = min(value, cap)
            if name != Role.ACTION.of(0) and value != record.values.get(name):
                kept[record, name] = ANY if isinstance(value, Range) else value
        return kept | self._forgotten

    def _run(self, block: ir.Block, paths: list[_Path]) -> list[_Path]:
        for statement in block:
            self._work += len(paths)
            if self._work > _MOST_WORK:
                raise _InconclusiveError
            paths = [after for path in paths for after in self._execute(statement, path)]
        return paths

    def _execute(self, statement: ir.Statement, path: _Path) -> list[_Path]:
        match statement:
            case ir.Assign(target, value):
                return [_Path(path.changes, path.locals | {target: self._value(value, path)})]
            case ir.Store():
                return [self._stored(statement, path)]
            case ir.If(condition, then, otherwise):
                if isinstance(holds := self._value(condition, path), Range):
                    return _distinct([*self._run(then, [path]), *self._run(otherwise, [path])])
                return self._run(then if holds else otherwise, [path])
            case ir.ForEach(sprite, body):
                return self._fold(sprite, body, self._members(sprite.kind, path.changes), [path])
            case ir.ForTouching():
                return self._collide(statement, path)
            case ir.Draw(target):
                return [_Path(path.changes, path.locals | {target: ANY})]
            case ir.Sweep():
                return [self._swept(path)]
        # A loop whose turns cannot be counted.
        raise _InconclusiveError

    def _stored(self, store: ir.Store, path: _Path) -> _Path:
        record = path.locals[store.sprite] if store.sprite else self._world
        if record is _BLURRED:
            return path
        value = self._value(store.value, path)
        if isinstance(value, Range) and store.field.role in (Role.POSITION, Role.SIZE):
            raise _InconclusiveError
        return _Path(path.changes | {(record, store.field.name): value}, path.locals)

    def _swept(self, path: _Path) -> _Path:
        changes = dict(path.changes)
        for kind in self._changing - {""}:
            for record in self._members(kind, path.changes):
                is_present = self._read(changes, record, self._program.kinds[kind].presence.name)
                if isinstance(is_present, Range):
                    raise _InconclusiveError
                if not is_present:
                    changes[record, EXISTENCE] = False
        return _Path(changes, path.locals)

    def _members(self, kind: str, changes: _Changes) -> list[Record]:
        return [each for each in self._followed[kind] if (each, EXISTENCE) not in changes]

    def _touching(self, kind: str, box: tuple[ir.Value, ir.Value], changes: _Changes) -> list[Record] | None:
        """None if it cannot be told."""
        boxes = {
            each: [self._read(changes, each, field.name) for field in (ir.POSITION, ir.SIZE)]
            for each in self._members(kind, changes)
        }
        if any(isinstance(part, Range) for each in (box, *boxes.values()) for part in each):
            return None
        return [record for record, own in boxes.items() if OPERATIONS["overlap"](*box, *own)]

    def _collide(self, loop: ir.ForTouching, path: _Path) -> list[_Path]:
        box, paths = (self._value(loop.position, path), self._value(loop.size, path)), [path]
        for arm in loop.arms:
            kind, is_still = arm.sprite.kind, arm.sprite.kind not in self._changing
            met = self._still_touching(kind, box) if is_still else self._touching(kind, box, path.changes)
            if met is None and is_still:
                paths = self._repeat(arm.sprite, arm.body, paths)
                continue
            candidates = self._members(kind, path.changes) if met is None else met
            others = [each for each in candidates if each is not path.locals[loop.subject]]
            paths = self._fold(arm.sprite, arm.body, others, paths, is_sure=met is not None)
        return paths

    def _fold(
        self,
        sprite: ir.Local,
        body: ir.Block,
        records: list[Record],
        paths: list[_Path],
        is_sure: bool = True,
    ) -> list[_Path]:
        """The turns of the blurred sprites may come anywhere among those of the others."""
        has_blurred = self._blurred[sprite.kind]
        for record in records:
            paths = self._repeat(sprite, body, paths) if has_blurred else paths
            after = [each for path in paths for each in self._turn(sprite, record, body, path)]
            paths = _distinct(after if is_sure else [*paths, *after])
        return self._repeat(sprite, body, paths) if has_blurred else paths

    def _repeat(self, sprite: ir.Local, body: ir.Block, paths: list[_Path]) -> list[_Path]:
        """Any number of turns of blurred sprites."""
        if id(body) not in self._outputs:
            self._outputs[id(body)] = _outputs(sprite, body)
        assigned = self._outputs[id(body)]
        if assigned is not None and all(assigned.isdisjoint(each.locals) for each in paths):
            return paths
        found, seen = list(paths), {each.key for each in paths}
        for path in found:
            for after in self._turn(sprite, _BLURRED, body, path):
                if after.key not in seen:
                    seen.add(after.key)
                    found.append(after)
        return found

    def _turn(self, sprite: ir.Local, record: Record, body: ir.Block, path: _Path) -> list[_Path]:
        """The locals that are new in it are forgotten afterwards."""
        ends = self._run(body, [_Path(path.changes, path.locals | {sprite: record})])
        return [_Path(each.changes, {local: each.locals[local] for local in path.locals}) for each in ends]

    def _read(self, changes: _Changes, record: Record, name: str) -> ir.Value:
        if record is _BLURRED or (record.kind, name) in self._ignored:
            return ANY
        return changes.get((record, name), record.values[name])

    def _value(self, expression: ir.Expr, path: _Path) -> ir.Value:
        if isinstance(expression, ir.Load):
            record = path.locals[expression.sprite] if expression.sprite else self._world
            return self._read(path.changes, record, expression.field.name)
        if isinstance(expression, ir.Const):
            return expression.value
        if isinstance(expression, ir.Local):
            return path.locals.get(expression, ANY)
        if isinstance(expression, ir.Op):
            return _applied(expression, [self._value(each, path) for each in expression.arguments])
        if isinstance(expression, ir.Lookup):
            index, table = self._value(expression.index, path), expression.table
            return ANY if isinstance(index, Range) else table[index if 0 <= index < len(table) else -1]
        least, more = len(self._members(expression.kind, path.changes)), self._blurred[expression.kind]
        return Range(least, least + more) if more else least


def _outputs(sprite: ir.Local, body: ir.Block) -> set[ir.Local] | None:
    """The locals that a loop's body sets, or None if it also writes more than its own sprite."""
    inside = list(walk.statements(body))
    if any(
        isinstance(each, ir.Sweep) or (isinstance(each, ir.Store) and each.sprite is not sprite)
        for each in inside
    ):
        return None
    return {each.target for each in inside if isinstance(each, ir.Assign | ir.Draw)}


def _applied(operation: ir.Op, arguments: list[ir.Value]) -> ir.Value:
    if operation.name not in OPERATIONS:
        return ANY
    if not any(isinstance(each, Range) for each in arguments):
        return OPERATIONS[operation.name](*arguments)
    if operation.name not in ("and", "or", "select") and ANY in arguments:
        return ANY
    result = v.apply(operation, [each if isinstance(each, Range) else v.exactly(each) for each in arguments])
    return next(iter(result)) if isinstance(result, frozenset) and len(result) == 1 else v.hull(result)


def _distinct(paths: Iterable[_Path]) -> list[_Path]:
    listed = list(paths)
    return listed if len(listed) < 2 else list({each.key: each for each in listed}.values())
