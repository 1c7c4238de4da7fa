"""Turning some rows into Arrow tables: `transitions`, `sprites` and the fixed-width `table`."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import numpy as np

from counterplay.engine.names import Names, name_of
from counterplay.engine.observation.tables import life_field, part_names
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.model import Model
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.rl.dataset.arrow import pa
from counterplay.rl.dataset.columns import WORLD
from counterplay.rl.dataset.recipe import Recipe
from counterplay.rl.dataset.records import frame_of, read_field
from counterplay.rl.dataset.sampling import Row
from counterplay.rl.dataset.walking import Transition
from counterplay.scm.dependence import NEXT, NOW

_MOST_CELLS, _MOST_SPRITE_ROWS, _MOST_ROWS = 2**21, 2**16, 2**12
_SLICES = (NOW, NEXT)
_CONTACT = pa.struct([("line", pa.int32()), ("first", pa.string()), ("second", pa.string())])
_TYPES = {
    **dict.fromkeys(("row", "step", "episode", "seed"), pa.int64()),
    "tick": pa.int32(),
    "world": pa.string(),
    "action": pa.string(),
    "reward": pa.float64(),
    "outcome": pa.int8(),
    **dict.fromkeys(("terminated", "truncated", "crowded"), pa.bool_()),
    **dict.fromkeys(("interventions", "intervened"), pa.list_(pa.string())),
    "contacts": pa.list_(_CONTACT),
    "mask": pa.binary(),
}


@dataclass
class _Group:
    """The rows of one kind's sprites, or of the world itself."""

    rows: list[int] = field(default_factory=list)
    slots: list[int] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    data: dict[str, bytearray] = field(default_factory=lambda: {when: bytearray() for when in _SLICES})


class Block:
    """Holds a bounded number of rows, so that memory does not grow with a shard."""

    def __init__(self, recipe: Recipe, masker: Callable[[Transition], bytes] | None) -> None:
        self._recipe, self._model, self._masker = recipe, recipe.model, masker
        self._groups = {owner: _Group() for owner in (*recipe.active, WORLD)}
        self._columns: dict[str, list[Any]] = defaultdict(list)
        self._suffixes = [""] if self._model.players == 1 else [".0", ".1"]
        self.size = self._sprite_rows = 0

    @property
    def is_full(self) -> bool:
        cells = self.size * len(self._recipe.columns.all)
        return cells >= _MOST_CELLS or self._sprite_rows >= _MOST_SPRITE_ROWS or self.size >= _MOST_ROWS

    @property
    def crowded(self) -> int:
        return sum(self._columns["crowded"])

    @property
    def room_needed(self) -> Counter[str]:
        """By kind, the slots after those of the level's own sprites."""
        homes = self._recipe.columns.homes
        ends = {kind: 1 + max(self._groups[kind].slots, default=-1) for kind in homes}
        return Counter({kind: end - len(homes[kind]) for kind, end in ends.items()})

    def add(self, row: Row) -> None:
        transition, layout = row.transition, self._model.machine.layout
        before, after, absent = transition.before, transition.after, bytes(layout.sprite.extent)
        is_crowded = False
        for kind in self._recipe.active:
            group, lineages = self._groups[kind], [*before.frame[kind] | after.frame[kind]]
            for when, moment in zip(_SLICES, (before, after), strict=True):
                group.data[when] += b"".join(map(moment.frame[kind].get, lineages, repeat(absent)))
            group.rows += [self.size] * len(lineages)
            group.names += [after.names.get(each) or name_of({}, each, kind) for each in lineages]
            if kind in after.slots:
                slots = [*map(after.slots[kind].__getitem__, lineages)]
                group.slots += slots
                is_crowded |= max(slots, default=-1) >= self._recipe.columns.slot_count(kind)
            self._sprite_rows += len(lineages)
        world = self._groups[WORLD]
        world.rows.append(self.size)
        world.slots.append(0)
        world.data[NOW] += before.world[: layout.world.extent].ljust(layout.world.extent)
        world.data[NEXT] += after.world[: layout.world.extent].ljust(layout.world.extent)
        for name, value in self._describe(row, is_crowded):
            self._columns[name].append(value)
        self.size += 1

    def _describe(self, row: Row, is_crowded: bool) -> Iterator[tuple[str, object]]:
        transition, read = row.transition, self._model.machine.layout.world.read
        before, after = transition.before, transition.after
        is_pair = self._recipe.kind == "counterfactual"
        yield "row", 2 * row.step + (row.world != "factual") if is_pair else row.step
        yield from (("step", row.step), ("episode", row.episode), ("seed", transition.setting.seed))
        yield from (("tick", before.tick), ("world", row.world))
        for player, suffix in enumerate(self._suffixes):
            score = f"score.{player}"
            yield "action" + suffix, ACTIONS[transition.actions[player]]
            yield "reward" + suffix, read(after.world, 0, score) - read(before.world, 0, score)
            yield "outcome" + suffix, read(after.world, 0, f"outcome.{player}")
        terminated = read_word(after.world, records.ENDED) > read_word(after.world, records.TRUNCATED)
        yield from (("terminated", terminated), ("truncated", row.is_last and not terminated))
        yield "crowded", is_crowded
        yield from zip(("interventions", "intervened"), _in_force(transition), strict=True)
        yield "contacts", [(line, *map(after.names.get, pair)) for line, *pair in transition.firings]
        if self._masker:
            yield "mask", self._masker(transition)

    def tables(self) -> dict[str, pa.Table]:
        arrays = {
            name: pa.array(cells, _TYPES[name.partition(".")[0]]) for name, cells in self._columns.items()
        }
        return {"table": self._table(), "sprites": self._sprites(), "transitions": pa.table(arrays)}

    def _table(self) -> pa.Table:
        model, columns = self._model, self._recipe.columns.all
        layout, block = model.machine.layout, model.arena.plan.block
        places: dict[tuple[str, str, str, int], list[int]] = defaultdict(list)
        for index, column in enumerate(columns):
            places[column.owner, column.slice, column.field, column.part].append(index)
        cells = np.zeros((len(columns), self.size))
        seats = {owner: np.array([g.slots, g.rows], int) for owner, g in self._groups.items() if g.slots}
        for (owner, when, name, part), indices in places.items():
            if not owner and name.startswith("action."):
                cells[indices[0]] = self._action_indices(int(name.removeprefix("action.")))
            elif owner in seats:
                data, (slots, rows) = bytes(self._groups[owner].data[when]), seats[owner]
                values = read_field(layout.sprite if owner else layout.world, data, name, block)[:, part]
                seated = slots < len(indices)
                cells[np.array(indices)[slots[seated]], rows[seated]] = values[seated]
        return pa.table(list(cells), [column.name for column in columns])

    def _action_indices(self, player: int) -> list[int]:
        menu, played = self._model.actions[player], self._columns["action" + self._suffixes[player]]
        return [menu.index(name if name in menu else "NIL") for name in played]

    def _sprites(self) -> pa.Table:
        ids, fields = np.array(self._columns["row"]), self._recipe.sprite_fields
        parts = [
            _sprite_table(self._model, fields, kind, group.names, group.data).add_column(
                0, "row", pa.array(ids[np.array(group.rows, int)])
            )
            for kind, group in self._groups.items()
            if kind in fields
        ]
        return pa.concat_tables(parts).sort_by("row")


def _in_force(transition: Transition) -> tuple[list[str], list[str]]:
    """The interventions that act on a transition, and the nodes of the two-slice graph that they set."""
    texts, nodes, tick = dict[str, None](), list[str](), transition.before.tick
    for given, variables in zip(transition.setting.interventions, transition.variables_set, strict=True):
        is_of_tick = given.target.partition(".")[0] in ("action", "rule") or ".noise." in given.target
        for state, when in enumerate(_SLICES[:1] if is_of_tick else _SLICES, tick):
            if given.first <= state <= (state if given.last is None else given.last):
                texts[str(given)] = None
                nodes += [name + when for name in variables]
    return list(texts), nodes


def _sprite_table(
    model: Model,
    fields: Mapping[str, list[str]],
    kind: str,
    names: list[str],
    slices: Mapping[str, bytes | bytearray],
) -> pa.Table:
    """A value is null where the sprite is not alive, or its type has no such field."""
    record, block = model.machine.layout.sprite, model.arena.plan.block
    arrays = {"sprite": pa.array(names, pa.string()), "type": pa.repeat(kind, len(names))}
    for when, buffer in slices.items():
        data = bytes(buffer)
        alive = read_field(record, data, life_field(model.program.kinds[kind]), block)[:, 0] != 0
        arrays["alive" + when] = pa.array(alive)
        for name in dict.fromkeys(name for listed in fields.values() for name in listed):
            values = read_field(record, data, name, block) if name in fields[kind] else None
            for part, suffix in enumerate(part_names(record, name)):
                arrays[name + suffix + when] = (
                    pa.nulls(len(names), pa.float64())
                    if values is None
                    else pa.array(values[:, part], mask=~alive)
                )
    return pa.table(arrays)


def first_state(model: Model, fields: Mapping[str, list[str]]) -> pa.Table:
    """Every sprite at the level's start, scenery included."""
    names: Names = model.level_names
    return pa.concat_tables(
        _sprite_table(
            model,
            fields,
            kind,
            [name_of(names, each, kind) for each in living],
            {"": b"".join(living.values())},
        )
        for kind, living in frame_of(model, model.arena.template, fields).items()
    )
