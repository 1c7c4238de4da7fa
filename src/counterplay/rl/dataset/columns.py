"""The columns of the fixed-width table."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import NamedTuple

from counterplay.engine.observation.room import Room, spare_slots
from counterplay.engine.observation.tables import life_field, part_names
from counterplay.engine.resolution import Change
from counterplay.engine.state import State
from counterplay.errors import LimitError
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Operation
from counterplay.model import Model
from counterplay.rl.dataset.arrow import pa
from counterplay.scm.dependence import NEXT, NOW
from counterplay.scm.projection import select
from counterplay.scm.variables import NOISE

MAX_COLUMNS = 20_000
WORLD = ""
"""Owns the game's own variables, in one slot."""
_SPARE_SLOT = re.compile(r"(.+)\+([0-9]+)\.")


class Column(NamedTuple):
    name: str
    variable: str
    slice: str
    """`@t` or `@t+1`."""
    owner: str
    slot: int
    field: str
    """As the world stores it."""
    part: int


@dataclass(frozen=True)
class Columns:
    all: tuple[Column, ...]
    homes: dict[str, dict[int, int]]
    """By kind and lineage, the slots of the level's own sprites."""
    room: dict[str, int]
    """By kind, the slots after those, for sprites that play creates."""
    elastic: frozenset[str]
    """The kinds whose room was not given, and so widens to fit."""

    @cached_property
    def by_number(self) -> dict[tuple[str, str, str, int], list[int]]:
        """By owner, slice, field and part, the column of each slot. They are evenly spaced."""
        places = defaultdict(list)
        for index, column in enumerate(self.all):
            places[column.owner, column.slice, column.field, column.part].append(index)
        return dict(places)

    @cached_property
    def schema(self) -> pa.Schema:
        return pa.schema([(column.name, pa.float64()) for column in self.all])

    def slot_count(self, kind: str) -> int:
        return len(self.homes[kind]) + self.room[kind]


def variables_set(model: Model, change: Change) -> list[str]:
    """The variables of the graph that an intervention writes."""
    structure, target = model.structure, change.target
    slots = [(edit.kind, "alive") for edit in change.edits if edit.operation is Operation.PLACE]
    if target:
        slots += [(kind, target.field.name) for kind in (target.sprites.kinds if target.sprites else [WORLD])]
    names = (structure.slots[slot].name for slot in slots if slot in structure.slots)
    return [name for name in dict.fromkeys(names) if name in structure.variables]


def plan_columns(
    model: Model,
    changes: Sequence[Change],
    patterns: Iterable[str] | None,
    room: Room,
    settled: Mapping[str, int],
) -> Columns:
    """`settled` has the room, of kinds for which none is given, that is known without a trial."""
    homes: dict[str, dict[int, int]] = {name: {} for name in model.program.kinds}
    for each in model.placements:
        homes[each.kind][each.lineage] = len(homes[each.kind])
    spare = spare_slots([model], room)
    placed = Counter(
        edit.kind for change in changes for edit in change.edits if edit.operation is Operation.PLACE
    )
    start, record = State(model, model.arena.template, {}), model.machine.layout.sprite
    for name, kind in model.program.kinds.items():
        living = (each for each in start.offsets(kind) if record.read(start.data, each, life_field(kind)))
        unplaced = {record.read(start.data, each, "lineage") for each in living} - homes[name].keys()
        spare[name] = max(spare[name], len(unplaced)) + placed[name]
    given = homes if isinstance(room, Integral) else room if isinstance(room, Mapping) else {}
    elastic = homes.keys() - given.keys()
    spare |= {kind: count for kind, count in settled.items() if kind in elastic}
    chosen, nodes = _chosen(model, changes, patterns), set(model.graph())
    fields = {owner: _fields(model, owner, chosen) for owner in (*homes, WORLD)}
    owners = [owner for owner in fields if fields[owner] and (not owner or homes[owner] or spare[owner])]
    columns: list[Column] = []
    for when in (NOW, NEXT):
        for owner in owners:
            present = {field: name for field, name in fields[owner].items() if name + when in nodes}
            for column in _columns_of(model, owner, present, when, homes.get(owner, ()), spare.get(owner, 0)):
                columns.append(column)
                if len(columns) > MAX_COLUMNS:
                    raise LimitError(
                        f"the table would pass the limit of {MAX_COLUMNS:,} columns: "
                        "choose fewer variables (--variables) or less room (--room)"
                    )
    if not columns:
        raise LimitError("the table would have no columns: this level never holds a sprite of those types")
    kinds = [owner for owner in owners if owner]
    return Columns(
        tuple(columns),
        {kind: homes[kind] for kind in kinds},
        {kind: spare[kind] for kind in kinds},
        frozenset(elastic.intersection(kinds)),
    )


def room_in(names: Iterable[str]) -> dict[str, int]:
    """The room of a table with these columns, whose slots come in order."""
    slots = filter(None, map(_SPARE_SLOT.match, names))
    return {slot[1]: int(slot[2]) + 1 for slot in slots}


def _chosen(model: Model, changes: Sequence[Change], patterns: Iterable[str] | None) -> set[str]:
    """By default, all that can vary. A sprite's other columns mean nothing without its `alive`."""
    structure = model.structure
    variables = {name: each for name, each in structure.variables.items() if each.field != NOISE}
    varying = {name for name, each in variables.items() if each in structure.writers or each.is_exogenous}
    varying.update(*(variables_set(model, change) for change in changes))
    if any(change.sort == "cell" for change in changes):
        varying |= {name for name, each in variables.items() if each.field == "alive"}
    if patterns is None:
        return varying
    types = model.game.types
    groups = {
        name: [each.type, *(types[each.type].ancestors if each.type in types else ())]
        for name, each in variables.items()
    }
    chosen = select(patterns, groups)
    sprites = {variables[name].type for name in chosen if not variables[name].is_verdict}
    return chosen | {f"{kind}.alive" for kind in sprites} & varying


def _fields(model: Model, owner: str, chosen: Collection[str]) -> dict[str, str]:
    """The stored fields of a kind, or of the world, each with the name of its variable."""
    program, slots = model.program, model.structure.slots
    stored = program.kinds[owner].fields if owner else program.globals
    names = [each.name for each in stored if each.type is not ir.Type.KEY]
    if owner:
        names = [
            life_field(program.kinds[owner]),
            *(each for each in names if each not in ("alive", "present")),
        ]
    found = {name: slots[owner, name].name for name in names if (owner, name) in slots}
    return {name: variable for name, variable in found.items() if variable in chosen}


def _columns_of(
    model: Model, owner: str, fields: dict[str, str], when: str, homes: Collection[int], room: int
) -> Iterator[Column]:
    layout = model.machine.layout
    slots = [f"{owner}#{index}" for index in range(len(homes))] + [
        f"{owner}+{index}" for index in range(room)
    ]
    for slot, prefix in enumerate(slots if owner else [""]):
        for field, variable in fields.items():
            for part, suffix in enumerate(part_names(layout.sprite if owner else layout.world, field)):
                name = prefix + variable.removeprefix(owner) + suffix + when
                yield Column(name, variable, when, owner, slot, field, part)
