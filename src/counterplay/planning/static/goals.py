"""What a win asks for, and which collisions lead towards it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field
from counterplay.ir.roles import Phase, Role, role_of
from counterplay.planning.static.slicing import is_removal

_MOST_STAGES = 5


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


def terminals(program: ir.Program, player: int | None = None) -> list[Terminal]:
    """`can_win` speaks of one player, or of any."""
    losing, found = losing_terminals(program, player), []
    for procedure in (each for each in program.tick if each.phase is Phase.TERMINAL):
        reads = _reads(procedure.body)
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
                    losing -= {name for _, name in _reads((ir.If(condition, ()),))}
    return losing


def _may_award(block: ir.Block, player: int | None) -> bool:
    return any(
        isinstance(each, ir.Store)
        and is_world_field(each, Role.OUTCOME)
        and (player is None or each.field.key == str(player))
        and each.value != ir.Const(0, ir.Type.INT)
        for each in walk.statements(block)
    )


def _reads(block: ir.Block) -> frozenset[ir.Slot]:
    leaves = (leaf for each in walk.statements(block) for leaf in walk.leaves(*walk.operands(each)))
    return frozenset(ir.slot_of(leaf) for leaf in leaves if isinstance(leaf, ir.Load))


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
            for arm in loop.arms:
                inner = list(walk.statements(arm.body))
                stores = [each for each in inner if isinstance(each, ir.Store)]
                deaths = [
                    each for each in stores if is_removal(program, each) or each.field.role is Role.ALIVE
                ]
                yield Contact(
                    procedure.line,
                    loop.subject.kind,
                    arm.sprite.kind,
                    frozenset(ir.slot_of(each)[0] for each in deaths),
                    frozenset(each.sprite.kind for each in inner if isinstance(each, ir.Create)),
                    _reads(arm.body),
                    frozenset(map(ir.slot_of, stores)),
                )


def is_resource(slot: ir.Slot) -> bool:
    return role_of(slot[1]) is Role.RESOURCE


def leads(program: ir.Program, endings: list[Terminal]) -> list[list[Contact]]:
    """The collisions that move a winning counter, then those that provide for them, and so on."""
    counters = [each.counter for each in endings if each.can_win and each.counter]
    unwanted = {kind for each in counters if each.test != "ge" for kind in each.kinds}
    wanted = {kind for each in counters if each.test != "le" and each.limit > 0 for kind in each.kinds}
    needed: set[str] = set()
    stages: list[list[Contact]] = []
    rest = list(contacts(program))
    while len(stages) < _MOST_STAGES:
        stage = [
            each
            for each in rest
            if each.removes & unwanted
            or each.creates & wanted
            or (not each.creates and any(name in needed for _, name in each.writes))
        ]
        if not stage:
            break
        stages.append(stage)
        rest = [each for each in rest if each not in stage]
        wanted = {kind for each in stage for kind in (each.first, each.second)} - unwanted
        needed = {slot[1] for each in stage if not each.creates for slot in each.reads if is_resource(slot)}
    return stages
