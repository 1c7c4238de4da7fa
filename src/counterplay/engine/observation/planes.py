"""Observations that are planes of cells."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from counterplay.engine.observation.observers import Observer
from counterplay.engine.observation.tables import Group, View, only_dies
from counterplay.engine.simulator import Simulator
from counterplay.errors import LimitError
from counterplay.native.lowering import Routine
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import planes, records, views
from counterplay.native.worlds import write_word


class Grid(Observer):
    """[type, row, column]: how many living sprites have their centres in the cell."""

    kind, dtype = "grid", np.dtype(np.uint8)
    _routine: Routine = staticmethod(planes.grid)
    _player = 0

    def __init__(self, levels: Sequence[Simulator], only: Collection[str] | None = None) -> None:
        super().__init__(levels, only)
        self.names = self._names()
        self.shape = len(self.names), *self._extent()
        self._prepare()

    def _names(self) -> tuple[str, ...]:
        return self.types

    def _amounts(self) -> list[str]:
        return []

    def _extent(self) -> tuple[int, int]:
        return self._largest_level()

    def _words(self, index: int) -> dict[Word, int | np.ndarray]:
        area = math.prod(self.shape[1:])
        return {views.WIDTH: self.shape[2], views.AREA: area, views.VALUE_PLANES: area * len(self.types)}

    def _view(self, index: int, blank: np.ndarray) -> View:
        area, amounts = math.prod(self.shape[1:]), self._amounts()
        groups = [Group(kind, area * place, 0, amounts) for place, kind in enumerate(self._kinds)]
        level = self.levels[index]
        view = View(level, self._routine, blank, groups, self._words(index), player=self._player)
        if self._routine is planes.grid:
            first = np.empty_like(blank)
            view.write(_as_if_touched(level), first)
            lasting = [only_dies(level.machine.layout, kind) for kind in self._kinds]
            view.background[lasting] = first[lasting]
        return view


def _as_if_touched(level: Simulator) -> bytes:
    """The first state, of which `planes.grid` then takes nothing from the background."""
    world = bytearray(level.arena.template)
    for flag in (records.TOUCHED, records.EDITED):
        write_word(world, flag, True)
    return bytes(world)


class Planes(Grid):
    """The grid, and then how many sprites of the cell face each way, their health, and each resource."""

    kind = "planes"
    _routine = staticmethod(planes.planes)

    def _amounts(self) -> list[str]:
        return ["health", *self._resources()]

    def _names(self) -> tuple[str, ...]:
        return *self.types, *(f"facing.{way}" for way in planes.FACINGS), *self._amounts()


class Egocentric(Planes):
    """The planes within `radius` cells of a player's avatar. What lies outside the level is 0."""

    kind = "egocentric"
    _routine = staticmethod(planes.egocentric)

    def __init__(
        self, levels: Sequence[Simulator], radius: int, only: Collection[str] | None = None, player: int = 0
    ) -> None:
        if not isinstance(radius, int | np.integer) or radius < 0:
            raise LimitError(f"radius is a whole number of cells, 0 or more, not {radius!r}")
        self._side, self._player, self._whole = 2 * radius + 1, player, Planes(levels, only)
        super().__init__(levels, only)

    def _extent(self) -> tuple[int, int]:
        return self._side, self._side

    def _words(self, index: int) -> dict[Word, int | np.ndarray]:
        whole = self._whole.views[index]
        scenic = np.flatnonzero(whole.background.any(axis=(1, 2))).astype(np.int64)
        return super()._words(index) | {
            views.WHOLE_VIEW: whole.block.address,
            views.SCENIC_PLANES: scenic,
            views.SCENIC_PLANES_END: scenic.ctypes.data + scenic.nbytes,
        }


class Around(Grid):
    """[type, row, column] about an avatar: whether a sprite is there. The rim has all that lies beyond."""

    kind = "around"
    _routine = staticmethod(planes.around)

    def __init__(
        self, levels: Sequence[Simulator], radius: int, only: Collection[str] | None = None, player: int = 0
    ) -> None:
        avatars = [f"{kind.name}.position" for kind in levels[0].compiled.book.avatars]
        self._side, self._player = 2 * radius + 1, player
        super().__init__(levels, None if only is None else {*only, *avatars})

    def _extent(self) -> tuple[int, int]:
        return self._side, self._side
