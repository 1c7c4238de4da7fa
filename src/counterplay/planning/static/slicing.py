"""The part of a tick that some statements depend on, over any number of ticks."""

from collections.abc import Callable, Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk
from counterplay.ir.idioms import is_world_field, player_tested
from counterplay.ir.roles import Role
from counterplay.ir.slices import BackwardSlice

EXISTENCE = "#"
"""Stands, as a field's name, for which sprites a kind has."""


def is_removal(program: ir.Program, store: ir.Store) -> bool:
    return store.sprite is not None and store.field == program.kinds[store.sprite.kind].presence


class Slice(BackwardSlice):
    """Ids stay out where they only pick a sprite, and lineages because they only address noise."""

    def __init__(
        self,
        program: ir.Program,
        roots: Iterable[ir.Statement],
        *,
        follows: Callable[[ir.Field], bool] = lambda _: True,
        can_run: Callable[[ir.Statement], bool] = lambda _: True,
    ) -> None:
        self._program, self._follows = program, follows
        self._procedure_of: dict[int, int] = {}
        """By the id of a draw, that of its procedure, which stands as the holder of its offers."""
        self._picked: set[ir.Local] = set()
        self.sites: set[ir.Site] = set()
        super().__init__(program.tick, can_run)
        self.pending += roots
        self.close()
        self.slots: set[ir.Slot] = {each for each in self.used if isinstance(each, tuple)}

    def note(self, statement: ir.Statement, procedure: ir.Procedure) -> None:
        match statement:
            case ir.Assign(target, ir.Local() as value) if value in self._picked:
                self._picked.add(target)
            case ir.Draw(target, site):
                self._procedure_of[id(statement)] = id(procedure)
                if site.law is ir.Law.OFFERED:
                    self._picked.add(target)
            case ir.Offer():
                self.writers[id(procedure)].append(statement)
            case ir.Store(ir.Local(kind=kind)) if is_removal(self._program, statement):
                self.writers[kind, EXISTENCE].append(statement)
            case ir.Create(sprite):
                self.writers[sprite.kind, EXISTENCE].append(statement)

    def require_inputs(self, statement: ir.Statement) -> None:
        match statement:
            case ir.ForEach(sprite):
                self.use((sprite.kind, EXISTENCE))
            case ir.ForTouching(_, position, size, arms):
                self.read(position, size)
                for arm in arms:
                    for name in (EXISTENCE, ir.POSITION.name, ir.SIZE.name):
                        self.use((arm.sprite.kind, name))
            case ir.Draw(_, site):
                self.sites.add(site)
                self.use(self._procedure_of[id(statement)])
            case ir.Create() | ir.Offer(ir.Load(_, ir.ID), ir.Local()):
                pass
            case ir.Store(None, _, ir.Load(_, ir.ID)) if is_world_field(statement, Role.AVATAR):
                pass
            case _:
                self.read(*walk.operands(statement))

    def read(self, *operands: ir.Expr) -> None:
        for expression in operands:
            match expression:
                case ir.Op() if tested := player_tested(expression):
                    self.use(("", tested[1].name))
                case ir.Op("eq", (ir.Load(_, ir.ID), ir.Local() as chosen)) if chosen in self._picked:
                    self.use(chosen)
                case ir.Op(_, arguments):
                    self.read(*arguments)
                case ir.Lookup(index=index):
                    self.read(index)
                case ir.Load(_, field) if self._follows(field):
                    self.use(ir.slot_of(expression))
                case ir.Population(kind):
                    self.use((kind, EXISTENCE))
                case ir.Local():
                    self.use(expression)
