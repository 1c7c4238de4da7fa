"""Pictures as observations."""

from collections.abc import Collection, Sequence
from functools import partial

import numpy as np

from counterplay.engine import rendering
from counterplay.engine.observation.observers import Observer
from counterplay.engine.observation.tables import Group, View
from counterplay.engine.simulator import Simulator
from counterplay.errors import LimitError
from counterplay.native.block import bits_of
from counterplay.native.memo import Memo
from counterplay.native.runtime import pixels, views


class Pixels(Observer):
    """[height, width, colour]: the picture that `draw_state` gives."""

    kind, dtype, names = "pixels", np.dtype(np.uint8), ("red", "green", "blue")

    def __init__(self, levels: Sequence[Simulator], cell: int, only: Collection[str] | None = None) -> None:
        super().__init__(levels, only)
        if not isinstance(cell, int | np.integer):
            raise LimitError(f"cell is a whole number of pixels, not {cell!r}")
        rows, columns = self._largest_level()
        rendering.require_size(columns, rows, cell)
        self.shape, self._cell = (rows * cell, columns * cell, 3), cell
        self._memos: dict[tuple[rendering.Look, ...], Memo] = {}
        self._prepare()
        self.settle(self.crowded)

    def _view(self, index: int, blank: np.ndarray) -> View:
        level = self.levels[index]
        plan, looks = level.arena.plan, rendering.looks(level)
        by_index = tuple(looks[kind.name] for kind in self._machine.kinds if kind.is_sprite)
        if by_index not in self._memos:
            self._memos[by_index] = Memo(partial(_packed_stamp, by_index))
        shown = sorted(
            (kind for kind in self._kinds if looks[kind.name].shape), key=lambda each: looks[each.name].layer
        )
        blank, across, down = blank.copy(), plan.columns * self._cell, plan.rows * self._cell
        blank[:down, :across] = rendering.BACKGROUND
        words = {
            views.WIDTH: 3 * self.shape[1],
            views.SCALE: bits_of(self._cell / plan.block),
            views.PIXELS_ACROSS: across,
            views.PIXELS_DOWN: down,
            views.STAMPS: self._memos[by_index].address,
        }
        groups = [
            Group(kind, looks[kind.name].turns, fields=rendering.rotation_fields(kind)) for kind in shown
        ]
        return View(level, pixels.draw, blank, groups, words, is_layered=True)

    def settle(self, crowded: np.ndarray) -> None:
        super().settle(crowded)
        for memo in self._memos.values():
            memo.settle()


def _packed_stamp(looks: Sequence[rendering.Look], key: int, _: int) -> bytes:
    """In the chunks of `runtime.pixels`."""
    kind, heading, width, height = (
        (key >> pixels.KEY_BITS * place) % 2**pixels.KEY_BITS for place in range(4)
    )
    turn = None if heading == pixels.UNTURNED else heading
    stamp = np.asarray(rendering.turned_stamp(looks[kind], (width, height), turn), np.uint16)
    colours, alphas = stamp[..., :3].reshape(height, -1), stamp[..., 3].repeat(3, axis=1)
    colours, alphas = (np.pad(each, ((0, 0), (0, -3 * width % pixels.CHUNK))) for each in (colours, alphas))
    halves = [each.reshape(-1, pixels.CHUNK) for each in (colours * alphas + 128, 255 - alphas)]
    return np.stack(halves, axis=1).tobytes()
