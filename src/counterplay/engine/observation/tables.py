"""Packing the tables that `native.runtime.observe` reads."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from counterplay.engine.simulator import Simulator
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.native.layout import Record
from counterplay.native.library import library
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import observe as native
from counterplay.native.text import signed
from counterplay.native.worlds import address_of

_PARTS = {
    ir.Type.BOOL: ((0, native.FLAG),),
    ir.Type.INT: ((0, native.WHOLE),),
    ir.Type.REAL: ((0, native.REAL),),
    ir.Type.POINT: ((0, native.PIXELS), (4, native.PIXELS)),
    ir.Type.VECTOR: ((0, native.REAL), (8, native.REAL)),
}
FLOAT_SIZE = 4


def part_names(record: Record, name: str) -> tuple[str, ...]:
    """The suffix of each number in a field."""
    return (".x", ".y") if len(_PARTS[record.fields[name].type]) == 2 else ("",)


@dataclass(frozen=True)
class Group:
    """The sprites of one kind or, with no kind, the world's own variables."""

    kind: ir.KindInfo | None
    target: int = 0
    target_end: int = 0
    fields: Sequence[str] = ()
    homes: Mapping[int, int] = field(default_factory=dict)
    """By lineage, the places of the level's own sprites."""


class View:
    """One sort of observation of one level."""

    def __init__(
        self, level: Simulator, sort: int, size: int, width: int, groups: Sequence[Group], player: int = 0
    ) -> None:
        arena, kinds = level.arena, level.program.kinds
        layout = arena.machine.layout
        self._arena, self._kept = arena, list[np.ndarray]()
        self.write: Callable[..., int] = library(native.observe, checked=arena.machine.checked)[
            native.observe
        ]
        changing = [each for each in groups if each.kind and each.kind.name in layout.changing]
        still = [each for each in groups if each.kind and each.kind.name not in layout.changing]
        own = next((each for each in groups if not each.kind), Group(None))
        self._groups = [*changing, *still]
        self._rows = np.array([self._row(each) for each in (*self._groups, own)], dtype=np.int64)
        starts = [
            self._rows.ctypes.data + native.GROUP.size * count
            for count in (0, len(changing), len(self._groups))
        ]
        homes, background = _hash_table(self._groups), np.zeros((2, max(size, 1)), dtype=np.uint8)
        avatar_kinds = np.array([kinds[each.name].index for each in level.compiled.book.avatars], np.int64)
        self._words = np.zeros(native.VIEW.size // 8, dtype=np.int64)
        self.address = self._words.ctypes.data
        self._slot = np.array([self.address], dtype=np.int64)
        self.slot = self._slot.ctypes.data
        self._set(
            {
                native.SORT: sort,
                native.SIZE: size,
                native.WIDTH: width,
                native.HOMES: self._keep(homes),
                native.HOMES_MASK: len(homes) - 1,
                native.WORLD_GROUP: starts[2],
                native.CENTRE: layout.world.offsets[Role.AVATAR.of(player)],
                native.OTHER_CENTRE: layout.world.offsets[f"avatar.{level.players - 1 - player}"],
                native.AVATAR_KINDS: self._keep(avatar_kinds),
                native.AVATAR_KINDS_END: avatar_kinds.ctypes.data + avatar_kinds.nbytes,
                native.GROUPS_END: starts[2],
                # The background is the level's first state, with only the still groups in view.
                native.STILL: self._keep(background),
                native.GROUPS: starts[1],
                native.CHANGING_END: starts[2],
            }
        )
        template = np.array([address_of(arena.template)], dtype=np.int64)
        self.write(template.ctypes.data, 1, self.slot, 0, background[1].ctypes.data, 0)
        objects = background[1, :size].reshape(-1, width).any(axis=1).sum() if sort == native.OBJECTS else 0
        self._set(
            {
                native.STILL: background[1].ctypes.data,
                native.STILL_SIZE: int(objects) * width,
                native.GROUPS: starts[0],
                native.CHANGING_END: starts[1],
            }
        )

    def peaks(self) -> dict[str, int]:
        """By type, the most bytes that spawned sprites have needed at once."""
        column = self._rows[:, native.PEAK.offset // 8].tolist()
        return {each.kind.name: peak for each, peak in zip(self._groups, column, strict=False) if each.kind}

    def _set(self, values: Mapping[Word, int]) -> None:
        for word, value in values.items():
            self._words[word.offset // 8] = value

    def _keep(self, array: np.ndarray) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _row(self, group: Group) -> tuple[int, ...]:
        layout, kind = self._arena.machine.layout, group.kind
        record = layout.sprite if kind else layout.world
        parts = [
            (record.offsets[name] + shift, form)
            for name in group.fields
            for shift, form in _PARTS[record.fields[name].type]
        ]
        start = self._keep(np.array(parts, dtype=np.int64))
        who = (kind.index, record.offsets[life_field(kind)]) if kind else (0, 0)
        end = start + native.FIELD.size * len(parts)
        return *who, group.target, group.target_end, start, end, bool(kind and kind.is_sprite), 0


def life_field(kind: ir.KindInfo) -> str:
    return "alive" if kind.is_sprite else kind.presence.name


def _hash_table(groups: Sequence[Group]) -> np.ndarray:
    size = 1 << (2 * sum(len(each.homes) for each in groups)).bit_length()
    table = [(0, 0, 0)] * size
    for group in groups:
        for lineage, target in group.homes.items():
            assert group.kind
            place = lineage % size
            while table[place][1]:
                place = (place + 1) % size
            table[place] = signed(lineage), group.kind.index + 1, target
    return np.array(table, dtype=np.int64)
