"""The kinds of observation. Each has one shape over a list of levels of a game."""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import ClassVar

import numpy as np

from counterplay.engine.observation.room import Room, placed, spare_slots
from counterplay.engine.observation.tables import FLOAT_SIZE, Group, View, life_field, part_names
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.errors import CounterplayError, LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, role_of
from counterplay.native.runtime import observe as native
from counterplay.native.worlds import Worlds, address_of

MAX_BYTES = 2**28


class CrowdedWarning(UserWarning):
    """An observation of fixed size has had to leave a sprite out."""


class Observer(ABC):
    """`names` label the channels of a grid, the features of an object, or the variables' columns."""

    kind: ClassVar[str]
    dtype: ClassVar[np.dtype]
    shape: tuple[int, ...]
    names: tuple[str, ...]
    crowded = np.zeros(0, bool)
    """For each world of the latest observation, whether sprites were left out for want of room."""

    def __init__(self, levels: Sequence[Simulator], only: Collection[str] | None) -> None:
        self.levels, self._machine = tuple(levels), levels[0].machine
        self._only, self.warns_of_crowding = only, True
        self._kinds = [
            kind
            for kind in self._machine.kinds
            if kind.is_sprite and (only is None or any(name.startswith(f"{kind.name}.") for name in only))
        ]
        self.types = tuple(kind.name for kind in self._kinds)

    def _prepare(self, sort: int, width: int, player: int = 0) -> None:
        size = math.prod(self.shape) * self.dtype.itemsize
        if size > MAX_BYTES:
            raise LimitError(f"one observation would take more than the limit of {MAX_BYTES:,} bytes")
        self._views = [View(each, sort, size, width, self._groups(each), player) for each in self.levels]
        self._addresses = np.array([view.address for view in self._views], dtype=np.int64)

    @abstractmethod
    def _groups(self, level: Simulator) -> Sequence[Group]:
        """What goes where in an observation of this level."""

    def _avatars_first(self) -> list[ir.KindInfo]:
        kinds = self.levels[0].compiled.book.kinds
        return sorted(self._kinds, key=lambda kind: not kinds[kind.name].is_avatar)

    def __call__(self, state: State) -> np.ndarray:
        """The observation of a state of one of the levels."""
        data = state.data
        level = level_of(state, self.levels)
        return self._write(np.array([address_of(data)], dtype=np.int64), level, None)[0]

    def of_worlds(
        self, worlds: Worlds, levels: np.ndarray | int = 0, out: np.ndarray | None = None
    ) -> np.ndarray:
        """One observation of each world. `levels` has the index of each world's level, or of all."""
        with worlds.lock:
            return self._write(worlds.table, levels, out)

    def _write(self, table: np.ndarray, levels: np.ndarray | int, out: np.ndarray | None) -> np.ndarray:
        shape = len(table), *self.shape
        if out is None:
            out = np.empty(shape, dtype=self.dtype)
        elif not (
            isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, self.dtype) and out.flags.carray
        ):
            raise CounterplayError(
                f"out must be a writable, C-contiguous array of {self.dtype} with the shape {shape}"
            )
        if isinstance(levels, int) or len(self._views) == 1:
            slot, stride = self._views[levels if isinstance(levels, int) else 0].slot, 0
        else:
            chosen = self._addresses[levels]
            slot, stride = chosen.ctypes.data, 8
        crowded = np.empty(len(table), bool)
        is_any_crowded = self._views[0].write(
            table.ctypes.data, len(table), slot, stride, out.ctypes.data, crowded.ctypes.data
        )
        self.crowded = crowded
        if is_any_crowded and self.warns_of_crowding:
            self.warns_of_crowding = False
            warnings.warn(
                f"there are more sprites than the {self.kind} observation holds, so it keeps those nearest "
                "the avatar: give a larger room to the environment, or to batch.observer",
                CrowdedWarning,
                stacklevel=4,
            )
        return out


def level_of(state: State, levels: Sequence[Simulator]) -> int:
    own = state.simulator
    if own in levels:
        return levels.index(own)
    for index, level in enumerate(levels):
        if (level.game.text, level.arena.template) == (own.game.text, own.arena.template):
            return index
    raise CounterplayError("this state comes from another game or level")


class Grid(Observer):
    """[type, row, column]: how many living sprites have their centres in the cell."""

    kind, dtype = "grid", np.dtype(np.uint8)

    def __init__(
        self, levels: Sequence[Simulator], room: Room = None, only: Collection[str] | None = None
    ) -> None:
        super().__init__(levels, only)
        plans = [each.arena.plan for each in levels]
        self.names = self.types
        self.shape = len(self.types), max(each.rows for each in plans), max(each.columns for each in plans)
        self._prepare(native.GRID, self.shape[2])

    def _groups(self, level: Simulator) -> Sequence[Group]:
        area = math.prod(self.shape[1:])
        return [Group(kind, area * self._kinds.index(kind)) for kind in self._avatars_first()]


class Around(Grid):
    """[type, row, column] about an avatar: whether a sprite is there. The rim has all that lies beyond."""

    kind = "around"

    def __init__(
        self, levels: Sequence[Simulator], radius: int, only: Collection[str] | None = None, player: int = 0
    ) -> None:
        avatars = [f"{kind.name}.position" for kind in levels[0].compiled.book.avatars]
        Observer.__init__(self, levels, None if only is None else {*only, *avatars})
        self.names, self.shape = self.types, (len(self.types), 2 * radius + 1, 2 * radius + 1)
        self._prepare(native.AROUND, self.shape[2], player)


class Objects(Observer):
    """[object, feature], avatars first. `type` is 1 + an index into `types`, and 0 in an empty row."""

    kind, dtype = "objects", np.dtype(np.float32)

    def __init__(
        self, levels: Sequence[Simulator], room: Room = None, only: Collection[str] | None = None
    ) -> None:
        super().__init__(levels, only)
        record = self._machine.layout.sprite
        resources = sorted(name for name in record.fields if role_of(name) is Role.RESOURCE)
        self._fields = ["position", "orientation", "speed", "health", *resources]
        self.names = ("type", *(name + part for name in self._fields for part in part_names(record, name)))
        self.room = spare_slots(levels, room)
        first = max(sum(placed([each])[name] for name in self.types) for each in levels)
        self.shape = first + sum(self.room[name] for name in self.types), len(self.names)
        self._prepare(native.OBJECTS, FLOAT_SIZE * len(self.names))

    def _groups(self, level: Simulator) -> Sequence[Group]:
        return [Group(kind, 1 + self._kinds.index(kind), 0, self._fields) for kind in self._avatars_first()]


class Variables(Observer):
    """[column]: the variables of the two-slice graph. `variables` has the graph's name for each column.

    `enemy#2` is always that sprite of the level. `enemy+0` is the oldest enemy that play has created.
    A sprite that is dead or not yet born is all zeros, `alive` included.
    """

    kind, dtype = "variables", np.dtype(np.float32)

    def __init__(
        self, levels: Sequence[Simulator], room: Room = None, only: Collection[str] | None = None
    ) -> None:
        super().__init__(levels, only)
        self.room, self._placed = spare_slots(levels, room), placed(levels)
        self._starts: dict[str, int] = {}
        self._fields: dict[str, dict[str, str]] = {}
        columns: list[tuple[str, str]] = []
        for owner in (*self._machine.program.kinds, ""):
            self._starts[owner], self._fields[owner] = FLOAT_SIZE * len(columns), self._fields_of(owner)
            columns += self._columns(owner)
        self.names, self.variables = tuple(name for name, _ in columns), tuple(name for _, name in columns)
        self.shape = (len(columns),)
        self._prepare(native.VARIABLES, 0)

    def _fields_of(self, owner: str) -> dict[str, str]:
        """The stored fields of a kind, or of the world, each with the name of its variable."""
        structure, program = self.levels[0].structure, self._machine.program
        stored = program.kinds[owner].fields if owner else program.globals
        names = [each.name for each in stored if each.type is not ir.Type.KEY]
        if owner:
            life = life_field(program.kinds[owner])
            names = [life, *(name for name in names if name not in (Role.ALIVE, Role.PRESENT, life))]
        found = ((name, structure.slots.get((owner, name))) for name in names)
        return {
            name: variable.name
            for name, variable in found
            if variable
            and variable.name in structure.variables
            and not variable.is_exogenous
            and (self._only is None or variable.name in self._only)
        }

    def _columns(self, owner: str) -> list[tuple[str, str]]:
        layout, fields = self._machine.layout, self._fields[owner].items()
        if not owner:
            return [(each + part, each) for name, each in fields for part in part_names(layout.world, name)]
        slots = [f"{owner}#{index}" for index in range(self._placed[owner])]
        slots += [f"{owner}+{index}" for index in range(self.room[owner])]
        return [
            (slot + each.removeprefix(owner) + part, each)
            for slot in slots
            for name, each in fields
            for part in part_names(layout.sprite, name)
        ]

    def _groups(self, level: Simulator) -> Sequence[Group]:
        groups = [Group(None, self._starts[""], 0, list(self._fields[""]))]
        for name, kind in self._machine.program.kinds.items():
            fields, start = list(self._fields[name]), self._starts[name]
            width = FLOAT_SIZE * sum(len(part_names(self._machine.layout.sprite, each)) for each in fields)
            own = (each.lineage for each in level.arena.plan.placements if each.kind == name)
            homes = {lineage: start + width * index for index, lineage in enumerate(own)}
            spare = start + width * self._placed[name]
            groups += [Group(kind, spare, spare + width * self.room[name], fields, homes)] if fields else []
        return groups


_OBSERVERS: dict[str, type[Grid | Objects | Variables]] = {
    each.kind: each for each in (Grid, Objects, Variables)
}
KINDS = tuple(_OBSERVERS)


def observer_of(
    kind: str, levels: Sequence[Simulator], room: Room = None, only: Collection[str] | None = None
) -> Observer:
    """With `only`, it has those variables of the graph, or the types that they belong to."""
    if kind not in KINDS:
        raise CounterplayError(f"unknown observation {kind!r}: choose from {', '.join(KINDS)}")
    return _OBSERVERS[kind](levels, room, only)
