"""The tables that have a row for each sprite."""

from collections.abc import Iterable, Mapping

import numpy as np

from counterplay.engine.names import Names, name_of
from counterplay.engine.observation.tables import part_names
from counterplay.engine.tape import Records, Tape
from counterplay.engine.timeline import Cursor, Setting
from counterplay.model import Model
from counterplay.rl.dataset.arrow import pa, pc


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
    sprites: Records,
    slices: Mapping[str, np.ndarray],
    rows: np.ndarray | None = None,
) -> pa.Table:
    """`slices` index `sprites`, with 0 for one that is not alive. Its values are null, as are those that
    its type has no field for. What is no sprite, such as a timer, is left out."""
    types = [kind.name for kind in model.machine.kinds]
    either = np.maximum.reduce(list(slices.values()))
    kinds = np.ascontiguousarray(sprites.kinds)[either]
    if not (shown := np.array([name in fields for name in types])[kinds]).all():
        either, kinds, rows = either[shown], kinds[shown], None if rows is None else rows[shown]
        slices = {when: records[shown] for when, records in slices.items()}
    arrays = {} if rows is None else {"row": pa.array(rows)}
    arrays["sprite"] = names.of(np.ascontiguousarray(sprites.lineages)[either], kinds)
    arrays["type"] = pa.array(types).take(kinds)
    columns: dict[str, dict[str, pa.Array]] = {
        when: {"alive": pa.array(each != 0)} for when, each in slices.items()
    }
    for name in dict.fromkeys(name for listed in fields.values() for name in listed):
        has_it = pa.array(np.array([name in fields.get(each, ()) for each in types])[kinds])
        for part, suffix in enumerate(part_names(model.machine.layout.sprite, name)):
            numbers = sprites.numbers(name, part)
            for when, records in slices.items():
                is_valid = pc.and_(has_it, columns[when]["alive"])
                buffers = [is_valid.buffers()[1], pa.py_buffer(numbers[records])]
                columns[when][name + suffix] = pa.Array.from_buffers(pa.float64(), len(records), buffers)
    return pa.table(arrays | {name + when: each for when in slices for name, each in columns[when].items()})


def first_state(model: Model, fields: Mapping[str, list[str]]) -> pa.Table:
    """Every sprite at the level's start, scenery included."""
    tape = Tape(model, fields, {})
    tape.capture(Cursor(model, Setting(0)), tape.start)
    everyone = {"": np.arange(1, tape.sprite_count)}
    return sprite_table(model, fields, SpriteNames(model, [model.level_names]), tape.sprites, everyone)
