"""Reading the sprites and the game's own variables out of many worlds at once."""

from collections.abc import Iterable

import numpy as np

from counterplay.engine.observation.tables import life_field
from counterplay.ir import nodes as ir
from counterplay.model import Model
from counterplay.native.layout import Record
from counterplay.native.runtime import records
from counterplay.native.worlds import sprite_offsets

Frame = dict[str, dict[int, bytes]]
"""By kind and lineage, the bytes of each living sprite."""

_DTYPES = {
    ir.Type.BOOL: "?",
    ir.Type.INT: "i4",
    ir.Type.REAL: "f8",
    ir.Type.POINT: "2i4",
    ir.Type.VECTOR: "2f8",
}


def frame_of(model: Model, world: bytes, kinds: Iterable[str]) -> Frame:
    record, keys = model.machine.layout.sprite, memoryview(world[: len(world) // 8 * 8]).cast("Q")
    frame, size, lineage = {}, record.extent, records.LINEAGE.offset
    for name in kinds:
        kind = model.program.kinds[name]
        life = record.offsets[life_field(kind)]
        frame[name] = {
            keys[(offset + lineage) // 8]: world[offset : offset + size]
            for offset in sprite_offsets(world, kind)
            if world[offset + life]
        }
    return frame


def read_field(record: Record, data: bytes, name: str, block: int) -> np.ndarray:
    """[record, part]: a field of records that lie end to end. Points come in cells."""
    sort = record.fields[name].type
    view = {"names": [name], "formats": [_DTYPES[sort]], "offsets": [record.offsets[name]]}
    values = np.frombuffer(data, np.dtype(view | {"itemsize": record.extent}))[name]  # type: ignore[call-overload]
    numbers = (values if values.ndim == 2 else values[:, None]).astype(np.float64)
    return numbers / block if sort is ir.Type.POINT else numbers
