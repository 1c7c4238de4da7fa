"""The part of a tick that some statements depend on, over any number of ticks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field, player_tested
from counterplay.ir.roles import Role

EXISTENCE = "#"
"""Stands, as a field's name, for which sprites a kind has."""

_Holder = ir.Slot | ir.Local | int


def tick_statements(program: ir.Program) -> Iterator[ir.Statement]:
    for procedure in program.tick:
        yield from walk.statements(procedure.body)


def is_removal(program: ir.Program, store: ir.Store) -> bool:
    return store.sprite is not None and store.field == program.kinds[store.sprite.kind].presence


class Slice:
    """Ids stay out where they only pick a sprite, and lineages because they only address noise."""

    def __init__(
        self,
        program: ir.Program,
        roots: Iterable[ir.Statement],
        *,
        follows: Callable[[ir.Field], bool] = lambda _: True,
        can_run: Callable[[ir.Statement], bool] = lambda _: True,
    ) -> None:
        self.slots: set[ir.Slot] = set()
        self.sites: set[ir.Site] = set()
        self._program, self._follows, self._can_run = program, follows, can_run
        self._parents: dict[int, ir.Statement | None] = {}
        self._writers: dict[_Holder, list[ir.Statement]] = defaultdict(list)
        self._initialisers: dict[_Holder, list[ir.Expr]] = defaultdict(list)
        self._procedure_of: dict[int, int] = {}
        self._picked: set[ir.Local] = set()
        self._used: set[_Holder] = set()
        self._marked: set[int] = set()
        for index, procedure in enumerate(program.tick):
            self._index(procedure.body, None, index)
        self._pending = list(roots)
        while self._pending:
            self._mark(self._pending.pop())

    def __contains__(self, statement: ir.Statement) -> bool:
        return id(statement) in self._marked

    def _index(self, block: ir.Block, parent: ir.Statement | None, procedure: int) -> None:
        for statement in filter(self._can_run, block):
            self._parents[id(statement)], self._procedure_of[id(statement)] = parent, procedure
            match statement:
                case ir.Assign(target, value):
                    self._writers[target].append(statement)
                    if isinstance(value, ir.Local) and value in self._picked:
                        self._picked.add(target)
                case ir.Draw(target, site):
                    self._writers[target].append(statement)
                    if site.law is ir.Law.OFFERED:
                        self._picked.add(target)
                case ir.Offer():
                    self._writers[procedure].append(statement)
                case ir.Store(sprite):
                    self._writers[ir.slot_of(statement)].append(statement)
                    if sprite and is_removal(self._program, statement):
                        self._writers[sprite.kind, EXISTENCE].append(statement)
                case ir.Create(sprite, values):
                    self._writers[sprite.kind, EXISTENCE].append(statement)
                    for field, value in values:
                        self._initialisers[sprite.kind, field.name].append(value)
            for inner in walk.blocks(statement):
                self._index(inner, statement, procedure)

    def _mark(self, statement: ir.Statement) -> None:
        if statement in self or id(statement) not in self._parents:
            return
        self._marked.add(id(statement))
        if parent := self._parents[id(statement)]:
            self._pending.append(parent)
        match statement:
            case ir.ForEach(sprite):
                self._use((sprite.kind, EXISTENCE))
            case ir.ForTouching(_, position, size, arms):
                self._read(position, size)
                for arm in arms:
                    for name in (EXISTENCE, ir.POSITION.name, ir.SIZE.name):
                        self._use((arm.sprite.kind, name))
            case ir.Draw(_, site):
                self.sites.add(site)
                self._use(self._procedure_of[id(statement)])
            case ir.Create() | ir.Offer(ir.Load(_, ir.ID), ir.Local()):
                pass
            case ir.Store(None, _, ir.Load(_, ir.ID)) if is_world_field(statement, Role.AVATAR):
                pass
            case _:
                self._read(*walk.operands(statement))

    def _read(self, *expressions: ir.Expr) -> None:
        for expression in expressions:
            match expression:
                case ir.Op() if tested := player_tested(expression):
                    self._use(("", tested[1].name))
                case ir.Op("eq", (ir.Load(_, ir.ID), ir.Local() as chosen)) if chosen in self._picked:
                    self._use(chosen)
                case ir.Op(_, arguments):
                    self._read(*arguments)
                case ir.Lookup(index=index):
                    self._read(index)
                case ir.Load(_, field) if self._follows(field):
                    self._use(ir.slot_of(expression))
                case ir.Population(kind):
                    self._use((kind, EXISTENCE))
                case ir.Local():
                    self._use(expression)

    def _use(self, holder: _Holder) -> None:
        if holder not in self._used:
            self._used.add(holder)
            if isinstance(holder, tuple):
                self.slots.add(holder)
            self._pending.extend(self._writers.get(holder, ()))
            self._read(*self._initialisers.get(holder, ()))
