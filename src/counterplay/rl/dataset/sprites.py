"""The tables that have a row for each sprite."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from counterplay.engine.names import Names, name_of
from counterplay.engine.observation.tables import part_names
from counterplay.engine.tape import Route, Tape
from counterplay.engine.timeline import Cursor, Setting
from counterplay.model import Model
from counterplay.rl.dataset.arrow import new_columns, pa, pc


class SpriteNames:
    def __init__(self, model: Model, sources: Iterable[Names]) -> None:
        self._types = [kind.name for kind in model.machine.kinds]
        self._names: dict[int, str] = {}
        for names in sources:
            self._names.update(names)

    def known(self, lineages: np.ndarray) -> pa.Array:
        """Null for a lineage that has no name."""
        encoded = pc.dictionary_encode(pa.array(lineages))
        names = [*map(self._names.get, encoded.dictionary.to_pylist())]
        return pa.array(names, pa.string()).take(encoded.indices)

    def of(self, lineages: np.ndarray, kinds: np.ndarray) -> pa.Array:
        names = self.known(lineages)
        if not names.null_count:
            return names
        missing = names.is_null()
        rows = np.flatnonzero(missing.to_numpy(zero_copy_only=False))
        made = [name_of({}, int(lineages[row]), self._types[kinds[row]]) for row in rows]
        return pc.replace_with_mask(names, missing, pa.array(made, pa.string()))


def sprite_table(
    model: Model,
    fields: Mapping[str, list[str]],
    names: SpriteNames,
    tape: Tape,
    pairs: np.ndarray,
    slices: Sequence[str],
    rows: np.ndarray | None = None,
) -> pa.Table:
    """A value is null where the sprite is not alive, or its type has no such field. A timer has no row."""
    types, either = [kind.name for kind in model.machine.kinds], np.maximum(*pairs.T)
    kinds = tape.sprites.kinds[either]
    if len(fields) < len(types):
        shown = np.array([name in fields for name in types])[kinds]
        pairs, either, kinds, rows = (
            pairs[shown],
            either[shown],
            kinds[shown],
            None if rows is None else rows[shown],
        )
    arrays = {} if rows is None else {"row": pa.array(rows)}
    arrays |= {"sprite": names.of(tape.sprites.lineages[either], kinds), "type": pa.array(types).take(kinds)}
    owners = {
        name: tuple(kind for kind in fields if name in fields[kind])
        for each in fields.values()
        for name in each
    }
    parts = [
        (name, *each) for name in owners for each in enumerate(part_names(model.machine.layout.sprite, name))
    ]
    has_field = {
        each: np.packbits(np.isin(types, each)[kinds], bitorder="little") for each in set(owners.values())
    }
    cells, routes = new_columns(len(slices) * len(parts), len(pairs)), []
    for place, when in enumerate(slices):
        is_alive = pairs[:, place] != 0
        arrays["alive" + when], alive_bits = pa.array(is_alive), np.packbits(is_alive, bitorder="little")
        for column, (name, part, suffix) in enumerate(parts, place * len(parts)):
            routes += [Route(model.program.kinds[kind], name, part, place, column) for kind in owners[name]]
            buffers = [pa.py_buffer(has_field[owners[name]] & alive_bits), pa.py_buffer(cells[column])]
            arrays[name + suffix + when] = pa.Array.from_buffers(pa.float64(), len(pairs), buffers)
    tape.scatter(pairs, np.arange(len(pairs)), routes, cells)
    return pa.table(arrays)


def first_state(model: Model, fields: Mapping[str, list[str]]) -> pa.Table:
    """Every sprite at the level's start, scenery included."""
    tape = Tape(model, fields, {})
    tape.capture(Cursor(model, Setting(0)), tape.start)
    everyone = np.arange(1, tape.sprite_count).repeat(2).reshape(-1, 2)
    return sprite_table(model, fields, SpriteNames(model, [model.level_names]), tape, everyone, [""])
