"""Where an avatar can ever be.

One avatar at a time is followed through the IR with its exact position, among the sprites that never
move. Every other condition may go either way. Sprites of other kinds that move may be anywhere.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.arithmetic import OPERATIONS
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.idioms import has_own_box
from counterplay.ir.roles import Role
from counterplay.planning.static.abstract_interpreter import AbstractRun, is_tracked
from counterplay.planning.static.boxes import Boxes, Point

_MOST_WORK = 1_200_000
_MARGIN_IN_CELLS = 3
_LAST = "last_position"
_FOLLOWED_OPERATIONS = ("and", "or", "not", "overlap", "add", "x", "y", "lt", "gt")


class _Unbounded(Exception):
    """The avatars may be anywhere, for all that can be told."""


class _Pose(NamedTuple):
    kind: str
    position: Point
    last_position: Point | None
    present: bool = True
    alive: bool = True


_Scope = dict[ir.Local, ir.Value]
"""What is known of locals. A sprite's is `_FOLLOWED`, or the box of one that never moves."""
_FOLLOWED = object()


def _may_be_known(expression: ir.Expr) -> bool:
    if isinstance(expression, ir.Op):
        return expression.name in _FOLLOWED_OPERATIONS and any(map(_may_be_known, expression.arguments))
    return (
        expression.field.name in _Pose._fields
        if isinstance(expression, ir.Load)
        else isinstance(expression, ir.Local | ir.Const)
    )


class AvatarRange:
    def __init__(
        self, possible: AbstractRun, start: Snapshot, placed: dict[str, Boxes], avatars: set[str]
    ) -> None:
        self._possible, self._program, self._avatars = possible, possible.program, avatars
        self._block, self._screen = start.world.values["block"], start.world.values["screen"]
        statements = list(walk.tick_statements(self._program))
        writes = Counter(each.target for each in statements if isinstance(each, ir.Assign | ir.Draw))
        self._written_once = {local for local, count in writes.items() if count == 1}
        self._newborns = {each.sprite for each in statements if isinstance(each, ir.Create)}
        self._starts = [
            _Pose(kind, values["position"], values.get(_LAST), alive=values[Role.ALIVE])
            for kind in sorted(avatars)
            for values in (each.values for each in start.groups[kind])
        ]
        self._still, self._work = placed, 0
        self._births: list[_Pose] = []
        self._is_loose = False
        self._last_answer: tuple[object, dict[str, Boxes]] = None, {}

    def regions(self, still: dict[str, Boxes]) -> dict[str, Boxes]:
        kinds = sorted(filter(self._possible.can_exist, self._avatars))
        self._still = {kind: boxes for kind, boxes in still.items() if kind not in self._avatars}
        try:
            self._sizes = {kind: self._size(kind) for kind in kinds}
            self._strides: dict[int, object] = {}
            self._met: set[str] = set()
            ticks = {kind: [self._prune(each.body, kind) for each in self._program.tick] for kind in kinds}
            obstacles = {kind: (kind in self._still, kind in self._possible.removed) for kind in self._met}
            question = ticks, self._strides, obstacles, self._sizes
            if question != self._last_answer[0]:
                self._last_answer = question, self._flood(ticks)
        except _Unbounded:
            self._work = _MOST_WORK
            return {}
        return self._last_answer[1]

    def _size(self, kind: str) -> Point:
        if (size := self._possible.certain((kind, ir.SIZE.name))) is None:
            raise _Unbounded
        return size

    def _folded(self, expression: ir.Expr) -> ir.Expr:
        if isinstance(expression, ir.Op):
            return ir.Op(expression.name, tuple(map(self._folded, expression.arguments)), expression.type)
        if (
            isinstance(expression, ir.Load)
            and is_tracked(expression.field)
            and expression.field.name != _LAST
        ):
            value = self._possible.certain(ir.slot_of(expression))
            return expression if value is None else ir.Const(value, expression.type)
        return expression

    def _prune(self, block: ir.Block, kind: str) -> ir.Block:
        """Only what can run and bears on a pose of this kind."""
        kept: list[ir.Statement] = []
        for statement in filter(self._possible.can_run, block):
            match statement:
                case ir.Store(ir.Local(kind=owner), field) if owner in self._avatars:
                    if field.name in _Pose._fields:
                        self._strides[id(statement)] = self._possible.strides.get(id(statement))
                        kept += [statement] if owner == kind else []
                case ir.Create(sprite) if sprite.kind in self._avatars:
                    parent, heirloom = self._succession(statement, block)
                    if parent.kind == kind:
                        values = ((ir.POSITION, ir.Load(parent, ir.POSITION)), *heirloom)
                        kept.append(ir.Create(sprite, values, parent, parent, statement.line))
                case ir.Assign(target, value) if target in self._written_once:
                    if _may_be_known(folded := self._folded(value)):
                        kept.append(ir.Assign(target, folded))
                case ir.Sweep():
                    kept.append(statement)
                case _ if walk.blocks(statement):
                    if isinstance(statement, ir.ForTouching):
                        self._met |= {arm.sprite.kind for arm in statement.arms}
                    pruned = walk.with_blocks(statement, lambda inner: self._prune(inner, kind))
                    if isinstance(pruned, ir.If):
                        pruned = ir.If(self._folded(pruned.condition), pruned.then, pruned.otherwise)
                        if not pruned.otherwise and pruned.condition == ir.Const(True, ir.Type.BOOL):
                            kept += pruned.then
                            continue
                    kept += [pruned] if any(walk.blocks(pruned)) else []
        while kept and isinstance(kept[-1], ir.Assign):
            kept.pop()
        return tuple(kept)

    def _succession(
        self, birth: ir.Create, block: ir.Block
    ) -> tuple[ir.Local, list[tuple[ir.Field, ir.Expr]]]:
        """The avatar in whose place a new one is made, and the past that it hands on."""
        position = dict(birth.values)[ir.POSITION]
        assigned = [each.value for each in block if isinstance(each, ir.Assign) and each.target is position]
        stores = [each for each in walk.statements(block) if isinstance(each, ir.Store)]
        moves = [each for each in stores if each.field.name in (ir.POSITION.name, _LAST)]
        own = [each for each in moves if each.sprite is birth.sprite]
        spoilt = {each.sprite for each in stores if each.field.role in (Role.ALIVE, Role.PRESENT)}
        match assigned or [position]:
            case [ir.Load(ir.Local() as parent, ir.POSITION)] if parent.kind in self._avatars:
                is_steady = not any(each.sprite is parent for each in moves)
                is_plain = all(
                    each in block and each.field.name == _LAST and each.value == ir.Load(parent, each.field)
                    for each in own
                )
                if is_plain and is_steady and parent not in self._newborns and birth.sprite not in spoilt:
                    return parent, [(each.field, each.value) for each in own]
        raise _Unbounded

    def _flood(self, ticks: dict[str, list[ir.Block]]) -> dict[str, Boxes]:
        self._visited: dict[str, set[Point]] = {kind: set() for kind in ticks}
        self._rebinding: dict[int, bool] = {}
        steps = len(self._program.tick)
        pending = [(0, pose) for pose in self._starts]
        seen: set[tuple[int, _Pose]] = set()
        born: set[tuple[int, _Pose]] = set()
        while pending:
            stop_if_abandoned()
            entry = index, pose = pending.pop()
            if entry in seen:
                continue
            seen.add(entry)
            self._visit(pose)
            tick = ticks[pose.kind]
            following = next((each for each in range(index + 1, steps) if tick[each]), 0)
            pending += [(following, each) for each in self._run(tick[index], pose, {})]
            while self._births:
                # A newborn may meet any part of the rest of the procedure that made it.
                if (index, newborn := self._births.pop()) not in born:
                    born.add((index, newborn))
                    self._is_loose = True
                    poses = self._run(ticks[newborn.kind][index], newborn, {})
                    pending += [((index + 1) % steps, each) for each in poses]
                    self._is_loose = False
        return {
            kind: Boxes(((each, self._sizes[kind]) for each in found), self._block)
            for kind, found in self._visited.items()
        }

    def _visit(self, pose: _Pose) -> _Pose:
        margin, (x, y), (width, height) = _MARGIN_IN_CELLS * self._block, pose.position, self._screen
        if not (-margin <= x <= width + margin and -margin <= y <= height + margin):
            raise _Unbounded
        self._visited[pose.kind].add(pose.position)
        return pose

    def _run(self, block: ir.Block, pose: _Pose, scope: _Scope) -> set[_Pose]:
        for place, statement in enumerate(block):
            self._work += 1
            if self._work > _MOST_WORK:
                raise _Unbounded
            if isinstance(statement, ir.Assign):
                scope = scope | {statement.target: self._value(statement.value, pose, scope)}
                continue
            poses, rest = self._execute(statement, pose, scope), block[place + 1 :]
            return {end for each in poses for end in self._run(rest, each, scope)} if rest else poses
        return {pose}

    def _execute(self, statement: ir.Statement, pose: _Pose, scope: _Scope) -> set[_Pose]:
        match statement:
            case ir.If(condition, then, otherwise):
                holds = self._value(condition, pose, scope)
                taken = (then, otherwise) if holds is None else (then if holds else otherwise,)
                return {each for block in taken for each in self._run(block, pose, scope)}
            case ir.Store(ir.Local() as sprite) if scope.get(sprite) is _FOLLOWED:
                return {*self._stored(statement, pose, scope), *([pose] if self._is_loose else [])}
            case ir.Create(sprite, values, ir.Local() as parent) if scope.get(parent) is _FOLLOWED:
                last = pose.last_position if len(values) > 1 else pose.position
                self._births.append(_Pose(sprite.kind, pose.position, last))
            case ir.Sweep() if not pose.present:
                return set()
            case ir.ForEach(sprite, body) if sprite.kind == pose.kind and not self._is_loose:
                others = [scope] if self._binds_again(statement) else []
                before = self._repeat(body, {pose}, others)
                after = {end for each in before for end in self._run(body, each, scope | {sprite: _FOLLOWED})}
                return self._repeat(body, after, others)
            case ir.ForEach(sprite, body):
                return self._repeat(body, {pose}, self._bindings(sprite, pose, scope))
            case ir.While(_, body):
                return self._repeat(body, {pose}, [scope])
            case ir.ForTouching():
                return self._collide(statement, pose, scope)
        return {pose}

    def _binds_again(self, loop: ir.ForEach) -> bool:
        """Whether another sprite's turn in a loop can get at the one that is followed."""
        if id(loop) not in self._rebinding:
            inner = list(walk.statements(loop.body))
            sprites = [each.sprite for each in inner if isinstance(each, ir.ForEach)]
            sprites += [arm.sprite for each in inner if isinstance(each, ir.ForTouching) for arm in each.arms]
            self._rebinding[id(loop)] = any(each.kind == loop.sprite.kind for each in sprites)
        return self._rebinding[id(loop)]

    def _bindings(self, sprite: ir.Local, pose: _Pose, scope: _Scope) -> list[_Scope]:
        return [scope, scope | {sprite: _FOLLOWED}] if sprite.kind == pose.kind else [scope]

    def _repeat(self, body: ir.Block, poses: set[_Pose], scopes: list[_Scope]) -> set[_Pose]:
        pending, found = list(poses), set(poses)
        while pending:
            pose = pending.pop()
            for scope in scopes:
                pending += (new := self._run(body, pose, scope) - found)
                found |= new
        return found

    def _collide(self, loop: ir.ForTouching, pose: _Pose, scope: _Scope) -> set[_Pose]:
        poses, is_followed = {pose}, scope.get(loop.subject) is _FOLLOWED and has_own_box(loop)
        for arm in (each for each in loop.arms if each.body):
            kind = arm.sprite.kind
            if not (is_followed and kind in self._still):
                poses = self._repeat(arm.body, poses, self._bindings(arm.sprite, pose, scope))
                continue
            for box in self._still[kind].touching((pose.position, self._sizes[pose.kind])):
                after = {
                    end for each in poses for end in self._run(arm.body, each, scope | {arm.sprite: box})
                }
                poses = after | poses if kind in self._possible.removed or self._is_loose else after
        return poses

    def _stored(self, store: ir.Store, pose: _Pose, scope: _Scope) -> Iterable[_Pose]:
        value = self._value(store.value, pose, scope)
        if store.field != ir.POSITION:
            if value is None:
                raise _Unbounded
            return [pose._replace(**{store.field.name: value})]
        strides = self._possible.strides.get(id(store))
        match store.value:
            case _ if value is not None:
                places = [value]
            case _ if isinstance(strides, frozenset):
                places = [OPERATIONS["add"](pose.position, each) for each in strides]
            case ir.Load(ir.Local(kind=kind), ir.POSITION) if kind in self._still:
                places = [corner for corner, _ in self._still[kind].all]
            case _:
                raise _Unbounded
        return [self._visit(pose._replace(position=each)) for each in places]

    def _value(self, expression: ir.Expr, pose: _Pose, scope: _Scope) -> ir.Value:
        """None if it is unknown."""
        match expression:
            case ir.Const(value):
                return value
            case ir.Local():
                return scope.get(expression)
            case ir.Load(ir.Local() as sprite, field) if scope.get(sprite) is _FOLLOWED:
                return getattr(pose, field.name) if field.name in _Pose._fields else None
            case ir.Load(ir.Local() as sprite, ir.POSITION | ir.SIZE as field) if owner := scope.get(sprite):
                return owner[field == ir.SIZE]
            case ir.Op(name, arguments) if name in _FOLLOWED_OPERATIONS:
                known = [self._value(each, pose, scope) for each in arguments]
                if name in ("and", "or") and (name == "or") in known:
                    return name == "or"
                return None if None in known else OPERATIONS[name](*known)
        return None
