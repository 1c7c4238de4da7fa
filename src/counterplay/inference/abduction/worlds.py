"""All the worlds that fit so far, as one whose values are diagrams."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from counterplay.inference.abduction.diagrams import Diagram, Node, values_of
from counterplay.inference.abduction.tallies import Tally
from counterplay.ir.evaluator import Snapshot
from counterplay.ir.roles import Role

EXISTS = "exists"
"""Among a record's values: whether it is in the world at all."""

_FEW, _MOST_CELLS = 6, 64


@dataclass(eq=False, slots=True)
class OpenRecord:
    """A sprite, a timer, or the world itself, whose kind is ''."""

    kind: str
    values: dict[str, Diagram]
    locked: set[str] = field(default_factory=set)
    rank: int = 0
    """Rises with the order of creation."""
    seen_as: int | None = None
    """Its id in the observations, while it is visible."""

    def copy(self) -> "OpenRecord":
        values = {
            name: replace(value, terms=list(value.terms)) if type(value) is Tally else value
            for name, value in self.values.items()
        }
        return OpenRecord(self.kind, values, set(self.locked), self.rank, self.seen_as)


Cell = tuple[OpenRecord, str]


class OpenWorld:
    def __init__(self, start: Snapshot, block: int) -> None:
        self.world = OpenRecord("", start.world.values, start.world.locked)
        self.groups = {
            kind: [
                OpenRecord(kind, each.values | {EXISTS: True}, each.locked, each.values["id"])
                for each in group
            ]
            for kind, group in start.groups.items()
        }
        self.next_rank = 1 + max((each.rank for group in self.groups.values() for each in group), default=0)
        self.open: dict[Cell, None] = {}
        """The values that may not be plain."""
        self._block = block
        self._grids: dict[str, dict[tuple[int, int] | None, list[OpenRecord]]] = {}
        self._saved: dict[OpenRecord, OpenRecord] = {}
        self._start = self._checkpoint()

    def _checkpoint(self) -> tuple[dict[str, list[OpenRecord]], dict[Cell, None], int]:
        self._saved = {self.world: self.world.copy()}
        return {kind: list(group) for kind, group in self.groups.items()}, dict(self.open), self.next_rank

    def begin_tick(self) -> None:
        self._forget_grids(each.kind for each in self._saved)
        self._start = self._checkpoint()

    def undo_tick(self) -> None:
        for record, saved in self._saved.items():
            record.values, record.locked, record.seen_as = saved.values, saved.locked, saved.seen_as
        self.groups, self.open, self.next_rank = self._start
        self.begin_tick()

    @property
    def written(self) -> list[OpenRecord]:
        """In this tick."""
        return list(self._saved)

    def write(self, record: OpenRecord, name: str, value: Diagram) -> None:
        if record not in self._saved:
            self._saved[record] = record.copy()
        record.values[name] = value
        if type(value) in (Node, Tally):
            self.open[record, name] = None
        if name in (Role.POSITION, Role.SIZE) and record.kind in self._grids:
            self._file(record)

    def release(self, record: OpenRecord) -> None:
        """Let go of the values that interventions were holding."""
        self._saved.setdefault(record, record.copy())
        record.locked = set()

    def add(self, kind: str, values: dict[str, Diagram]) -> OpenRecord:
        record = OpenRecord(kind, values, rank=self.next_rank)
        self.next_rank += 1
        self.groups[kind].append(record)
        self._saved[record] = record
        self.open.update({(record, name): None for name, value in values.items() if type(value) is Node})
        if kind in self._grids:
            self._file(record)
        return record

    def drop_absent(self) -> None:
        for kind in {each.kind for each in self._saved if each.values.get(EXISTS) is False}:
            self.groups[kind] = [each for each in self.groups[kind] if each.values[EXISTS] is not False]

    def near(self, kind: str, position: Diagram, size: Diagram) -> list[OpenRecord]:
        """Oldest first, all of a kind that may overlap a box, and perhaps others."""
        group = self.groups[kind]
        if len(group) <= _FEW or None in (cells := self._cells(position, size)):
            return group
        if kind not in self._grids:
            self._grids[kind] = defaultdict(list)
            for record in group:
                self._file(record)
        grid = self._grids[kind]
        found = {record for cell in (*cells, None) if cell in grid for record in grid[cell]}
        return sorted(found, key=lambda record: record.rank)

    def _file(self, record: OpenRecord) -> None:
        """Old entries stay until the tick ends."""
        for cell in self._cells(record.values["position"], record.values["size"]):
            self._grids[record.kind][cell].append(record)

    def _cells(self, position: Diagram, size: Diagram) -> set[tuple[int, int] | None]:
        """None stands for too many to list."""
        block, sizes = self._block, values_of(size)
        width, height = max(each[0] for each in sizes), max(each[1] for each in sizes)
        if (width // block + 1) * (height // block + 1) > _MOST_CELLS:
            return {None}
        return {
            (column, row)
            for x, y in values_of(position)
            for column in range(x // block, (x + width - 1) // block + 1)
            for row in range(y // block, (y + height - 1) // block + 1)
        }

    def _forget_grids(self, kinds: Iterable[str]) -> None:
        for kind in set(kinds):
            self._grids.pop(kind, None)

    def records(self) -> Iterator[OpenRecord]:
        return (record for group in self.groups.values() for record in group)
