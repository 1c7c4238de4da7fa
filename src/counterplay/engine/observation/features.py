"""Observations with a slot for each sprite: a list of objects, or the causal variables."""

import warnings
from collections.abc import Collection, Sequence

import numpy as np

from counterplay.engine.observation.observers import CrowdedWarning, Observer
from counterplay.engine.observation.room import Room, placed, spare_slots
from counterplay.engine.observation.tables import FLOAT_SIZE, Group, View, life_field, part_names
from counterplay.engine.simulator import Simulator
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.native.runtime import features, views


class _Slotted(Observer):
    dtype, warns_of_crowding = np.dtype(np.float32), True

    @property
    def bounds(self) -> tuple[float, float]:
        return -features.LARGEST, features.LARGEST

    def warn_if_crowded(self, crowded: np.ndarray) -> None:
        if self.warns_of_crowding and np.count_nonzero(crowded):
            self.warns_of_crowding = False
            warnings.warn(
                f"there are more sprites than the {self.kind} observation holds, so it keeps those nearest "
                "the avatar: give a larger room to the environment, or to batch.observer",
                CrowdedWarning,
                stacklevel=6,
            )


class Objects(_Slotted):
    """[object, feature], avatars first. `type` is 1 + an index into `types`, and 0 in an empty row."""

    kind = "objects"

    def __init__(
        self, levels: Sequence[Simulator], room: Room = None, only: Collection[str] | None = None
    ) -> None:
        super().__init__(levels, only)
        record = self._machine.layout.sprite
        self._fields = ["position", "orientation", "speed", "health", *self._resources()]
        self.names = ("type", *(name + part for name in self._fields for part in part_names(record, name)))
        self.room = spare_slots(levels, room)
        first = max(sum(placed([each])[name] for name in self.types) for each in levels)
        self.shape = first + sum(self.room[name] for name in self.types), len(self.names)
        self._prepare()

    def _view(self, index: int, blank: np.ndarray) -> View:
        groups = [Group(kind, 1 + self._kinds.index(kind), 0, self._fields) for kind in self._avatars_first()]
        width = FLOAT_SIZE * len(self.names)
        view = View(self.levels[index], features.objects, blank, groups, {views.WIDTH: width})
        view.block[views.BACKGROUND_SIZE] = width * view.background.any(axis=1).sum()
        return view

    def _avatars_first(self) -> list[ir.KindInfo]:
        kinds = self.levels[0].compiled.book.kinds
        return sorted(self._kinds, key=lambda kind: not kinds[kind.name].is_avatar)


class Variables(_Slotted):
    """[column]: the variables of the two-slice graph. `variables` has the graph's name for each column.

    `enemy#2` is always that sprite of the level. `enemy+0` is the oldest enemy that play has created.
    A sprite that is dead or not yet born is all zeros, `alive` included.
    """

    kind = "variables"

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
        self._prepare()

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

    def _view(self, index: int, blank: np.ndarray) -> View:
        level = self.levels[index]
        groups = [Group(None, self._starts[""], 0, list(self._fields[""]))]
        for name, kind in self._machine.program.kinds.items():
            fields, start = list(self._fields[name]), self._starts[name]
            width = FLOAT_SIZE * sum(len(part_names(self._machine.layout.sprite, each)) for each in fields)
            own = (each.lineage for each in level.arena.plan.placements if each.kind == name)
            homes = {lineage: start + width * index for index, lineage in enumerate(own)}
            spare = start + width * self._placed[name]
            groups += [Group(kind, spare, spare + width * self.room[name], fields, homes)] if fields else []
        return View(level, features.variables, blank, groups, {})
