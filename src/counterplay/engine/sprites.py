"""Sprites as users see them."""

import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from counterplay.engine.names import Names, name_of
from counterplay.ir import nodes as ir
from counterplay.ir.roles import Role, key_of, role_of
from counterplay.native.arena import Arena
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word, sprite_offsets

_MOST_REMEMBERED = 30_000


@dataclass(frozen=True, slots=True)
class Sprite:
    """A living sprite in one state."""

    id: int
    """The reference engine's number, which can differ between worlds. The name does not."""
    name: str
    type: str
    x: int
    y: int
    """The top-left corner, in pixels."""
    position: tuple[float, float]
    """The same corner, in cells."""
    orientation: tuple[float, float]
    speed: float
    health: int
    resources: Mapping[str, int]
    """Amounts of 0 are left out."""
    size: tuple[int, int]
    """In pixels."""


class SpriteReader:
    """Reads the worlds of one level. Few sprites change in a tick, so those already read are reused."""

    def __init__(self, arena: Arena, level_names: Names) -> None:
        layout, kinds = arena.machine.layout, [kind for kind in arena.machine.kinds if kind.is_sprite]
        self._record, self._block, self._kinds = layout.sprite, arena.plan.block, kinds
        self._resources = [name for name in layout.sprite.fields if role_of(name) is Role.RESOURCE]
        shown = [
            "id",
            "position",
            "size",
            "orientation",
            "speed",
            "health",
            "lineage",
            "alive",
            *self._resources,
        ]
        self._values = layout.sprite.reader(shown)
        self._remembered: dict[tuple[ir.Value, ...], Sprite] = {}
        self._changing = [kind for kind in kinds if kind.name in layout.changing]
        self._still = self._living(
            arena.template, [kind for kind in kinds if kind not in self._changing], level_names
        )

    def read(self, world: bytes, names: Names) -> tuple[Sprite, ...]:
        """The living sprites, by id."""
        if read_word(world, records.EDITED):
            sprites = self._living(world, self._kinds, names)
        else:
            sprites = self._still + self._living(world, self._changing, names)
        sprites.sort(key=operator.attrgetter("id"))
        return tuple(sprites)

    def _living(self, world: bytes, kinds: Iterable[ir.KindInfo], names: Names) -> list[Sprite]:
        if len(self._remembered) > _MOST_REMEMBERED:
            self._remembered = {}
        sprites, remembered, values = [], self._remembered, self._values.unpack_from
        lineage, alive = (self._values.places[name] for name in ("lineage", "alive"))
        facing = self._record.offsets["orientation"]
        for kind in kinds:
            for offset in sprite_offsets(world, kind):
                row = values(world, offset)
                if row[alive]:
                    # The bytes tell 0.0 from -0.0, as the recordings do.
                    signs = world[offset + facing : offset + facing + 16]
                    key = row, signs, kind.index, names.get(row[lineage])
                    sprite = remembered.get(key)
                    if sprite is None:
                        sprite = remembered[key] = self._sprite(row, kind.name, names)
                    sprites.append(sprite)
        return sprites

    def _sprite(self, row: tuple[ir.Value, ...], kind: str, names: Names) -> Sprite:
        at = self._values.places
        x, y = row[at["position"] : at["position"] + 2]
        return Sprite(
            row[at["id"]],
            name_of(names, row[at["lineage"]], kind),
            kind,
            x,
            y,
            (x / self._block, y / self._block),
            (row[at["orientation"]], row[at["orientation"] + 1]),
            row[at["speed"]],
            row[at["health"]],
            {key_of(name): row[at[name]] for name in self._resources if row[at[name]]},
            (row[at["size"]], row[at["size"] + 1]),
        )
