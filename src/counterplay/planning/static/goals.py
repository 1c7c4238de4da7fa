"""What each termination asks for, and what each collision can do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field
from counterplay.ir.roles import Phase, Role, role_of
from counterplay.planning.static.slicing import is_removal

_TOUCH = (Role.POSITION, Role.SIZE, Role.ALIVE, Role.PRESENT)


class Counter(NamedTuple):
    """A comparison of the number of sprites of some kinds with a limit."""

    kinds: tuple[str, ...]
    test: str
    limit: int


@dataclass(frozen=True)
class Terminal:
    name: str
    line: int
    can_win: bool
    counter: Counter | None
    reads_time: bool


class Need(NamedTuple):
    resource: str
    amount: int


@dataclass(frozen=True)
class Contact:
    """What a rule can do when sprites of two kinds overlap."""

    line: int
    first: str
    second: str
    removes: frozenset[str]
    creates: frozenset[str]
    reads: frozenset[ir.Slot]
    writes: frozenset[ir.Slot]
    raises: frozenset[ir.Slot]
    """What it adds a number above 0 to."""
    stops: frozenset[str]
    """The kinds that it puts back where they were."""
    needs: Need | None
    is_conditional: bool
    """Whether it asks more than that the two touch."""
    counts: frozenset[str]
    """The kinds whose number it looks at, as it does before it makes one of a kind that is limited."""

    @property
    def pair(self) -> tuple[str, str]:
        return self.first, self.second


def terminals(program: ir.Program, player: int | None = None) -> list[Terminal]:
    """`can_win` speaks of one player, or of any."""
    losing, found = losing_terminals(program, player), []
    for procedure in (each for each in program.tick if each.phase is Phase.TERMINAL):
        reads = walk.slots_read(procedure.body)
        can_win = procedure.name not in losing
        found.append(
            Terminal(procedure.name, procedure.line, can_win, _counter(procedure), ("", "time") in reads)
        )
    return found


def losing_terminals(program: ir.Program, player: int | None = None) -> set[str]:
    """Those that make no player a winner, or not the one that is named."""
    losing = {each.name for each in program.tick if each.phase is Phase.TERMINAL}
    for procedure in (each for each in program.tick if each.phase is Phase.OUTCOME):
        for statement in walk.statements(procedure.body):
            match statement:
                case ir.If(ir.Load(None, field), then) if _may_award(then, player):
                    losing.discard(field.name)
                case ir.If(ir.Load()):
                    pass
                case ir.If(condition):
                    losing -= {name for _, name in walk.slots_read((ir.If(condition, ()),))}
    return losing


def _may_award(block: ir.Block, player: int | None) -> bool:
    return any(
        isinstance(each, ir.Store)
        and is_world_field(each, Role.OUTCOME)
        and (player is None or each.field.key == str(player))
        and each.value != ir.Const(0, ir.Type.INT)
        for each in walk.statements(block)
    )


def _counter(procedure: ir.Procedure) -> Counter | None:
    counted: dict[ir.Local, list[str]] = {}

    def kinds_in(expression: ir.Expr) -> list[str]:
        found = []
        for leaf in walk.leaves(expression):
            if isinstance(leaf, ir.Local):
                found += counted.get(leaf, [])
            elif isinstance(leaf, ir.Load) and is_world_field(leaf, Role.COUNT):
                found.append(leaf.field.key)
        return found

    for statement in walk.statements(procedure.body):
        pending = list(walk.operands(statement))
        while pending:
            match pending.pop():
                case ir.Op("le" | "ge" | "eq" as test, (total, ir.Const(limit))) if kinds_in(total):
                    return Counter(tuple(kinds_in(total)), test, limit)
                case ir.Op(_, arguments):
                    pending += reversed(arguments)
        if isinstance(statement, ir.Assign):
            counted[statement.target] = kinds_in(statement.value)
    return None


def contacts(program: ir.Program) -> Iterator[Contact]:
    for procedure in (each for each in program.tick if each.phase is Phase.COLLISION):
        for loop in (each for each in walk.statements(procedure.body) if isinstance(each, ir.ForTouching)):
            yield from (_contact(program, procedure.line, loop.subject, arm) for arm in loop.arms)


def _contact(program: ir.Program, line: int, subject: ir.Local, arm: ir.Arm) -> Contact:
    inner, reads = list(walk.statements(arm.body)), walk.slots_read(arm.body)
    stores = [each for each in inner if isinstance(each, ir.Store)]
    writes = frozenset(map(ir.slot_of, stores))
    deaths = [each for each in stores if is_removal(program, each) or each.field.role is Role.ALIVE]
    raised = set()
    for each in walk.operations(arm.body):
        match each:
            case ir.Op("add", (ir.Load() as own, ir.Const(int(gain) | float(gain)))) if gain > 0:
                raised.add(ir.slot_of(own))
    tests = walk.leaves(*(each.condition for each in inner if isinstance(each, ir.If)))
    return Contact(
        line,
        subject.kind,
        arm.sprite.kind,
        frozenset(ir.slot_of(each)[0] for each in deaths),
        frozenset(each.sprite.kind for each in inner if isinstance(each, ir.Create)),
        reads,
        writes,
        writes & raised,
        frozenset(
            kind for kind, name in writes if name == Role.POSITION and (kind, Role.LAST_POSITION) in reads
        ),
        need_of(arm.body),
        not all(
            isinstance(each, ir.Load) and (each.field.role in _TOUCH or each.field.given) for each in tests
        ),
        frozenset(each.kind for each in walk.leaves_in(arm.body) if isinstance(each, ir.Population)),
    )


def need_of(block: ir.Block) -> Need | None:
    """The resource, if any, of which a block asks for some amount."""
    for each in walk.operations(block):
        match each:
            case ir.Op("ge" | "gt" as test, (ir.Load(_, field), ir.Const(int(bound)))) if (
                field.role is Role.RESOURCE
            ):
                if (amount := bound + (test == "gt")) > 0:
                    return Need(field.name, amount)
    return None


def is_resource(slot: ir.Slot) -> bool:
    return role_of(slot[1]) is Role.RESOURCE
