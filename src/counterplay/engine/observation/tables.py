"""Packing the tables that `native.runtime.views` describes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from counterplay.engine.simulator import Simulator
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role
from counterplay.native.block import Block
from counterplay.native.layout import Layout, Record
from counterplay.native.lowering import Routine
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import views as native
from counterplay.native.text import signed
from counterplay.native.worlds import address_of

PARTS = {
    ir.Type.BOOL: ((0, native.FLAG),),
    ir.Type.INT: ((0, native.WHOLE),),
    ir.Type.REAL: ((0, native.REAL),),
    ir.Type.POINT: ((0, native.PIXELS), (4, native.PIXELS)),
    ir.Type.VECTOR: ((0, native.REAL), (8, native.REAL)),
}
FLOAT_SIZE = 4


def part_names(record: Record, name: str) -> tuple[str, ...]:
    """The suffix of each number in a field."""
    return (".x", ".y") if len(PARTS[record.fields[name].type]) == 2 else ("",)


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
        self,
        level: Simulator,
        routine: Routine,
        blank: np.ndarray,
        groups: Sequence[Group],
        words: Mapping[Word, int | np.ndarray],
        *,
        player: int = 0,
        is_layered: bool = False,
    ) -> None:
        """`blank` shows no sprite. If the groups are layers, the background has the lowest alone."""
        self._arena, self._kept, machine = level.arena, list[np.ndarray](), level.machine
        sprites, changing = [each for each in groups if each.kind], machine.layout.changing
        if is_layered:
            is_live = [each.kind is not None and each.kind.name in changing for each in sprites]
            self._groups, count = sprites, [*is_live, True].index(True)
            behind, in_front = (0, count), (count, len(sprites))
        else:
            live = [each for each in sprites if each.kind and each.kind.name in changing]
            self._groups = live + [each for each in sprites if each.kind and each.kind.name not in changing]
            in_front, behind = (0, len(live)), (len(live), len(sprites))
        own = next((each for each in groups if not each.kind), Group(None))
        self._rows = np.array([self._row(each) for each in (*self._groups, own)], dtype=np.int64)
        homes, offsets = _hash_table(self._groups), machine.layout.world.offsets
        avatars = np.array(
            [level.program.kinds[each.name].index for each in level.compiled.book.avatars], np.int64
        )
        code = machine.library(routine)
        self.block = Block(
            native.VIEW,
            {
                native.WRITE: code.address(routine),
                native.SIZE: blank.nbytes,
                native.BLANK: blank,
                native.BACKGROUND: blank,
                native.GROUPS: self._rows,
                native.GROUPS_END: self._group(len(sprites)),
                native.WORLD_GROUP: self._group(len(sprites)),
                native.TEMPLATE: address_of(level.arena.template),
                native.CHANGING_KINDS: machine.changing_kinds,
                native.AVATAR_KINDS: avatars,
                native.AVATAR_KINDS_END: avatars.ctypes.data + avatars.nbytes,
                native.CENTRE: offsets[Role.AVATAR.of(player)],
                native.OTHER_CENTRE: offsets[Role.AVATAR.of(level.players - 1 - player)],
                native.HOMES: homes,
                native.HOMES_MASK: len(homes) - 1,
                native.ORIENTATION: machine.layout.sprite.offsets["orientation"],
                **words,
            },
        )
        self._write, self.background = code[routine], np.empty_like(blank)
        self._bring_forward(*behind)
        self.write(level.arena.template, self.background)
        self._bring_forward(*in_front)
        self.block[native.BACKGROUND] = self.background

    def write(self, world: bytes, out: np.ndarray) -> bool:
        """Gives whether a sprite was left out."""
        return bool(self._write(self.block.address, address_of(world), out.ctypes.data))

    def _group(self, index: int) -> int:
        return self._rows.ctypes.data + native.GROUP.size * index

    def _bring_forward(self, first: int, end: int) -> None:
        self.block.update({native.FOREGROUND: self._group(first), native.FOREGROUND_END: self._group(end)})

    def peaks(self) -> dict[str, int]:
        """By type, the most bytes that spawned sprites have needed at once."""
        column = self._rows[:, native.PEAK.offset // 8].tolist()
        return {each.kind.name: peak for each, peak in zip(self._groups, column, strict=False) if each.kind}

    def _keep(self, array: np.ndarray) -> int:
        self._kept.append(array)
        return array.ctypes.data

    def _row(self, group: Group) -> tuple[int, ...]:
        layout, kind = self._arena.machine.layout, group.kind
        record = layout.sprite if kind else layout.world
        parts = [
            (record.offsets[name] + shift, form)
            for name in group.fields
            for shift, form in PARTS[record.fields[name].type]
        ]
        start = self._keep(np.array(parts, dtype=np.int64))
        who = (kind.index, record.offsets[life_field(kind)]) if kind else (0, 0)
        end = start + native.FIELD.size * len(parts)
        shape = (kind.is_sprite, kind.name in layout.cell_sized) if kind else (False, False)
        dies, peak = bool(kind and only_dies(layout, kind)), 0
        return *who, group.target, group.target_end, start, end, *shape, dies, peak


def addresses_of(views: Sequence[View]) -> np.ndarray:
    return np.array([view.block.address for view in views], dtype=np.int64)


def only_dies(layout: Layout, kind: ir.KindInfo) -> bool:
    return kind.presence.name == Role.ALIVE and kind.name not in layout.mobile | layout.created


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
