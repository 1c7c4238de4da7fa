"""Backward slices: the statements on which some others depend, by data or by control, over any ticks."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

from counterplay.ir import nodes as ir
from counterplay.ir import walk


class BackwardSlice(ABC):
    """The def-use index, and the closure over it. A subclass says what each statement needs.

    A *holder* is what is written and read: a local, a slot, or whatever else a subclass adds writers for.
    """

    def __init__(
        self, procedures: Iterable[ir.Procedure], can_run: Callable[[ir.Statement], bool] = lambda _: True
    ) -> None:
        self._can_run = can_run
        self.parents: dict[int, ir.Statement | None] = {}
        self.writers: dict[Hashable, list[ir.Statement]] = defaultdict(list)
        self._initialisers: dict[Hashable, list[ir.Expr]] = defaultdict(list)
        self.used: set[Hashable] = set()
        self._marked: set[int] = set()
        self.pending: list[ir.Statement] = []
        for procedure in procedures:
            self._index(procedure.body, None, procedure)

    def __contains__(self, statement: ir.Statement) -> bool:
        return id(statement) in self._marked

    @abstractmethod
    def note(self, statement: ir.Statement, procedure: ir.Procedure) -> None:
        """Called for each statement as it is indexed, in program order."""

    @abstractmethod
    def require_inputs(self, statement: ir.Statement) -> None:
        """Called once for each statement that joins the slice."""

    @abstractmethod
    def read(self, *operands: ir.Expr) -> None:
        """Call `use` for the holders on which these depend."""

    def _index(self, block: ir.Block, parent: ir.Statement | None, procedure: ir.Procedure) -> None:
        for statement in filter(self._can_run, block):
            self.parents[id(statement)] = parent
            match statement:
                case ir.Assign(target) | ir.Draw(target):
                    self.writers[target].append(statement)
                case ir.Store():
                    self.writers[ir.slot_of(statement)].append(statement)
                case ir.Create(sprite, values):
                    for field, value in values:
                        self._initialisers[sprite.kind, field.name].append(value)
            self.note(statement, procedure)
            for inner in walk.blocks(statement):
                self._index(inner, statement, procedure)

    def close(self) -> None:
        """Add the pending statements, and all that they need."""
        while self.pending:
            statement = self.pending.pop()
            if statement in self or id(statement) not in self.parents:
                continue
            self._marked.add(id(statement))
            if parent := self.parents[id(statement)]:
                self.pending.append(parent)
            self.require_inputs(statement)

    def use(self, holder: Hashable) -> None:
        if holder not in self.used:
            self.used.add(holder)
            self.pending.extend(self.writers.get(holder, ()))
            self.read(*self._initialisers.get(holder, ()))
