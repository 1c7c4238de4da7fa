"""The search for the fewest edits of cells.

Sets of edits are tried by size and, within a size, likeliest first, in rounds that each go further and
search longer. That alone finds the least number. To have an answer early where that number is large, a
level is also loosened generously until it is won, and then the edits that it can do without are undone.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import count, islice

from counterplay import vgdl
from counterplay._support.interruption import stop_if_abandoned
from counterplay._support.progress import Progress
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.planning.board import Board
from counterplay.planning.budget import Meter
from counterplay.planning.proofs import action_codes, analyse
from counterplay.planning.solver import Win
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.validate.repairs.drawing import Cell, Drawing, Edits
from counterplay.validate.repairs.result import CellEdit
from counterplay.validate.repairs.trials import COST_OF_A_LEVEL, Success, attempt, is_a_task

_FIRST_WIDTH, _FIRST_STEPS, _FEWEST_STEPS = 12, 40_000, 4_000
_GROWTH = 4
_LOOSENINGS_IN_A_ROUND = 4
_COST_OF_A_PROOF = 50_000
_LOST = -1


class CellSearch:
    def __init__(
        self, game: Model, drawing: Drawing, meter: Meter, seed: int, progress: Progress | None
    ) -> None:
        self._game, self._drawing, self._meter, self._seed = game, drawing, meter, seed
        self._progress = progress
        self._tried: dict[frozenset[CellEdit], int] = {}
        """The most steps that each set of edits has had, or _LOST."""
        self._argued: set[Edits] = set()
        self._is_stocked: dict[object, bool] = {}
        self.best: tuple[Edits, Success] | None = None
        self.ruled_out = 0
        """It is proved that no repair has from 1 edit to this many."""
        self.is_exhausted = False
        """Whether it is proved that there is no repair at all."""

    def run(self, trouble: Collection[Cell]) -> None:
        options = self._drawing.options(trouble)
        loosenings, cells = self._drawing.loosenings(options, self._seed), len({each[:2] for each in options})
        for scale in (_GROWTH**each for each in count()):
            for size in range(self.ruled_out + 1, cells + 1):
                if self._is_done(size) or not self._sweep(options, size, scale):
                    break
            self.is_exhausted = self.ruled_out == cells and not self.best
            for edits in islice(loosenings, _LOOSENINGS_IN_A_ROUND * scale):
                if self.best or self.is_exhausted or self._meter.spent:
                    break
                self._meter.steps += len(options)
                if edits and self._try(edits, _FIRST_STEPS * min(scale, _GROWTH)):
                    self._shrink()
            if self.is_exhausted or self._is_done(self.ruled_out + 1):
                return

    def _is_done(self, size: int) -> bool:
        return bool(self._meter.spent or (self.best and len(self.best[0]) <= size))

    def _sweep(self, options: Sequence[CellEdit], size: int, scale: int) -> bool:
        """Try the likeliest sets of a size that are still open. True if that was all of them."""
        rank, is_open = 0, False
        for edits in _subsets(options, size):
            self._meter.steps += 1
            if self._meter.spent or rank >= _FIRST_WIDTH * scale * scale:
                return False
            if self._is_lost(edits) or not self._drawing.allows(edits):
                continue
            if self._try(
                edits, max(_FIRST_STEPS * scale // (1 + rank), _FEWEST_STEPS), argues=bool(self.best)
            ):
                return False
            rank, is_open = rank + 1, is_open or not self._is_lost(edits)
        if not is_open and size == self.ruled_out + 1:
            self.ruled_out = size
        return True

    def _is_lost(self, edits: Edits) -> bool:
        return self._tried.get(frozenset(edits)) == _LOST

    def _build(self, edits: Edits) -> Model | None:
        stop_if_abandoned()
        self._meter.steps += COST_OF_A_LEVEL
        compiled = self._game.compiled
        reading = vgdl.read_level(self._drawing.text(edits), compiled.game, lenient=compiled.lenient)
        try:
            return None if reading.errors else Model(compiled, reading.value)
        except CounterplayError:
            return None

    def _try(self, edits: Edits, steps: int, *, argues: bool = False) -> bool:
        """Whether the edits give a win, which becomes the best. A level that resists may be argued lost."""
        key, census = frozenset(edits), self._drawing.census(edits)
        before = self._tried.get(key, 0)
        if not self._is_stocked.get(census, True) or not self._drawing.allows(edits):
            before = self._tried[key] = _LOST
        if before == _LOST or before >= steps:
            return False
        if self._progress:
            self._progress(*self._meter.progress)
        model = self._build(edits)
        result = attempt(model, self._meter, self._seed, steps) if model else False
        if isinstance(result, Success):
            self.best = edits, result
            return True
        is_open = result and model and self._has_enough(model, census)
        if is_open and model and argues and before and edits not in self._argued:
            self._argued.add(edits)
            self._meter.steps += _COST_OF_A_PROOF
            is_open = not analyse(model).obstacles
        self._tried[key] = steps if is_open else _LOST
        return False

    def _has_enough(self, model: Model, census: object) -> bool:
        """Whether the level's sprites could give a win, however they were arranged."""
        if census not in self._is_stocked:
            self._meter.steps += _COST_OF_A_PROOF // 10
            run = AbstractRun.of_level(model.program, model.first_snapshot(), action_codes(model))
            self._is_stocked[census] = run.settle().can_be_won()
        return self._is_stocked[census]

    def _shrink(self) -> None:
        """Undo edits in ever smaller bunches while the same moves win, and then singly with a new search."""
        assert self.best
        bunch = len(self.best[0])
        while bunch := bunch // 2:
            for end in range(len(self.best[0]), 0, -bunch):
                edits = self.best[0]
                self._replay(edits[: max(end - bunch, 0)] + edits[end:])
        for edit in self.best[0][::-1]:
            if (fewer := tuple(each for each in self.best[0] if each != edit)) and not self._meter.spent:
                self._try(fewer, _FIRST_STEPS)

    def _replay(self, edits: Edits) -> None:
        assert self.best
        if edits and not self._meter.spent and self._drawing.allows(edits) and (model := self._build(edits)):
            board, win = Board(model), self.best[1].win
            played = board.play(win.seed, win.script)
            if board.is_won and is_a_task(board, self._meter, self._seed, win.seed):
                self.best = edits, Success(model, Win(win.seed, played, win.method))


def _subsets(options: Sequence[CellEdit], size: int, end: int | None = None) -> Iterator[Edits]:
    """All that lie among the first n options come before any that does not."""
    for last in range(size - 1, len(options) if end is None else end):
        for rest in _subsets(options, size - 1, last) if size > 1 else [()]:
            if all(each[:2] != options[last][:2] for each in rest):
                yield (*rest, options[last])
