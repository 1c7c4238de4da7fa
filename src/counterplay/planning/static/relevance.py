"""Which parts of a state can matter to the outcome. States that agree on them have the same futures.

The causal graph leaves out the reference's bookkeeping, which can end a game, so a proof slices the IR.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field, player_tested
from counterplay.ir.roles import Phase, Role
from counterplay.planning.static.goals import losing_terminals
from counterplay.planning.static.slicing import Slice

_TIME: ir.Slot = ("", ir.TIME.name)
_COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")

_Use = tuple[ir.Procedure, ir.Statement, tuple[ir.Expr, ...]]
"""A load, after the expressions that hold it, outermost first."""


def every_tick(program: ir.Program) -> int:
    """More ticks than any episode has."""
    return program.last_tick + 2


class Relevance:
    def __init__(self, program: ir.Program, players: int) -> None:
        self._program = program
        self._slice = Slice(program, filter(_decides, walk.tick_statements(program)))
        self._uses: dict[ir.Slot, list[_Use]] = defaultdict(list)
        for procedure in program.tick:
            for statement in _before_last_tick(procedure):
                for operand in walk.operands(statement) if statement in self._slice else ():
                    for path in _loads(operand, ()):
                        assert isinstance(path[-1], ir.Load)
                        self._uses[ir.slot_of(path[-1])].append((procedure, statement, path))
        refreshed, self.idle_only = _Refreshes(program, players).found()
        self.slots = self._slice.slots - refreshed - {_TIME}
        self.sites = self._slice.sites
        self.caps = {slot: cap for slot in self.slots if (cap := self._cap(slot)) is not None}
        self.deadline = program.last_tick
        """No later tick is played. It may be too late, if the period is `every_tick`."""
        self.period = self._period()
        """The tick matters only by its remainder, and in that sooner is never worse."""

    def _cap(self, slot: ir.Slot) -> int | None:
        """The value beyond which a clock, which only counts up and is compared with constants, is all one."""
        bounds = []
        for _, statement, path in self._uses[slot]:
            match statement, path[-2:]:
                case _, (ir.Op(name, (ir.Load(), ir.Const(bound, ir.Type.INT))), _) if name in _COMPARISONS:
                    bounds.append(bound + (name not in ("lt", "ge")))
                case ir.Store(sprite), (ir.Op("add", (ir.Load(same), ir.Const(1, ir.Type.INT))), _) if (
                    len(path) == 2 and same is sprite and ir.slot_of(statement) == slot
                ):
                    pass
                case _:
                    return None
        return max(bounds, default=None)

    def _period(self) -> int:
        losing, period = losing_terminals(self._program), 1
        for procedure, statement, path in self._uses[_TIME]:
            match statement, path:
                case _, (ir.Op("ge", (ir.Load(), ir.Const(limit))), _) if procedure.name in losing:
                    self.deadline = min(self.deadline, limit)
                case _ if procedure.phase is Phase.CLOCK or self._is_phase(statement, path):
                    pass
                case _ if cycle := _cycle(path):
                    period = math.lcm(period, cycle)
                case _:
                    return every_tick(self._program)
        return min(period, every_tick(self._program))

    def _is_phase(self, statement: ir.Statement, path: tuple[ir.Expr, ...]) -> bool:
        """Whether the tick is stored only to offset a cycle that the tick also turns."""
        if not isinstance(statement, ir.Store) or len(path) > 1:
            return False
        for _, _, use in self._uses[ir.slot_of(statement)]:
            match use[-2:]:
                case ir.Op("eq", (_, ir.Const(unset))), _ if unset < 0:
                    pass
                case ir.Op("add", (_, ir.Load(None, ir.TIME))), _ if _cycle(use):
                    pass
                case _:
                    return False
        return True


def _decides(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.Fault) or any(
        is_world_field(statement, each) for each in (Role.ENDED, Role.OUTCOME)
    )


def _before_last_tick(procedure: ir.Procedure) -> Iterator[ir.Statement]:
    """A procedure's statements, without the built-in limit, which never makes a winner."""
    for statement in procedure.body:
        inside = list(walk.statements((statement,)))
        if not any(is_world_field(each, Role.TRUNCATED) for each in inside):
            yield from inside


def _loads(expression: ir.Expr, outer: tuple[ir.Expr, ...]) -> Iterator[tuple[ir.Expr, ...]]:
    path = (*outer, expression)
    if isinstance(expression, ir.Load):
        yield path
    elif isinstance(expression, ir.Op):
        for argument in expression.arguments:
            yield from _loads(argument, path)
    elif isinstance(expression, ir.Lookup):
        yield from _loads(expression.index, path)


def _cycle(path: tuple[ir.Expr, ...]) -> int:
    """The divisor, if the load is of a term in `remainder(a + b, divisor)`."""
    match path[-3:]:
        case ir.Op("remainder", (_, ir.Const(int(divisor)))), ir.Op(
            "add", (ir.Load(), ir.Load() | ir.Const())
        ), _:
            return abs(divisor)
    return 0


class _Refreshes:
    """Finds the fields that each tick sets before it reads them: for all sprites, or for those that act."""

    def __init__(self, program: ir.Program, players: int) -> None:
        self._players = players
        self._read: set[ir.Slot] = set()
        self._set: set[ir.Slot] = set()
        self._set_for: dict[ir.Slot, set[str]] = defaultdict(set)
        for procedure in program.tick:
            for statement in procedure.body:
                match statement:
                    case ir.ForEach(me, (ir.If(guard, body, ()),), None) if procedure.phase is Phase.ACT and (
                        player := _acting_player(guard, me)
                    ):
                        self._note_reads(ir.If(guard, ()))
                        for slot in self._leading_stores(body, me):
                            self._set_for[slot].add(player)
                    case ir.ForEach(me, body, None):
                        self._set |= self._leading_stores(body, me)
                    case _:
                        self._set |= self._leading_stores((statement,), None)

    def found(self) -> tuple[set[ir.Slot], set[ir.Slot]]:
        return self._set, {slot for slot, players in self._set_for.items() if len(players) == self._players}

    def _leading_stores(self, body: ir.Block, me: ir.Local | None) -> set[ir.Slot]:
        stored: set[ir.Slot] = set()
        for statement in body:
            self._note_reads(statement, me, stored)
            if isinstance(statement, ir.Store) and statement.sprite is me:
                stored.add(ir.slot_of(statement))
        return stored - self._read

    def _note_reads(
        self, outer: ir.Statement, me: ir.Local | None = None, fresh: set[ir.Slot] | None = None
    ) -> None:
        for statement in walk.statements((outer,)):
            if isinstance(statement, ir.ForTouching):
                kinds = [arm.sprite.kind for arm in statement.arms]
                self._read |= {(kind, each.name) for kind in kinds for each in (ir.POSITION, ir.SIZE)}
            for leaf in walk.leaves(*walk.operands(statement)):
                if isinstance(leaf, ir.Load) and not (
                    leaf.sprite is me and ir.slot_of(leaf) in (fresh or ())
                ):
                    self._read.add(ir.slot_of(leaf))


def _acting_player(guard: ir.Expr, me: ir.Local) -> str | None:
    match guard:
        case ir.Op("and", (test, ir.Load(sprite, ir.Field("alive")))) if sprite is me:
            tested = player_tested(test)
            return tested[1].name if tested and tested[0] is me else None
    return None
