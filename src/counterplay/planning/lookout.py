"""How likely each move is to lose within a few ticks."""

from collections.abc import Sequence

import numpy as np

from counterplay.native.worlds import Worlds
from counterplay.planning.board import Board
from counterplay.planning.guide import kernel
from counterplay.planning.kernel import safety
from counterplay.planning.kernel import tables as t

_FUTURES, _STRIDES = (16, 2, 1), (2, 5)
"""For the move itself, and for each of the two choices after it; and how long those two are held."""
_MOST_STEPS = 3_000
"""For one move. Beyond them, a later choice is not looked into further."""


class Lookout:
    def __init__(self, board: Board) -> None:
        self._board, self._worlds = board, Worlds(board.simulator.machine, safety.LEVELS + 1)
        self._words = np.zeros(safety.LOOKOUT.size // 8, np.int64)
        values = {
            safety.CONTEXT: [board.context.address],
            safety.SLOTS: [self._worlds.address],
            safety.MOVES: [board.moves.ctypes.data],
            safety.MOVE_COUNT: [len(board.moves)],
            safety.WINNERS: [board.guide.words[t.WINNERS]],
            safety.MOST_STEPS: [_MOST_STEPS],
            safety.FUTURES: list(_FUTURES),
        }
        for word, each in values.items():
            self._words[word.offset // 8 :][: len(each)] = each

    def risks(self, state: bytes, moves: Sequence[int], luck: int) -> list[float]:
        """From 0 to 1. All the moves meet the same futures."""
        self._board.context.copy(self._worlds, 0, state)
        stride, ticks = self._board.stride(state), safety.TICKS.offset // 8
        self._words[ticks : ticks + safety.LEVELS] = 1, *(each * stride for each in _STRIDES)
        found, steps = [], safety.STEPS.offset // 8
        for move in moves:
            self._words[steps] = 0
            found.append(kernel()[safety.risk](self._words.ctypes.data, 0, move, luck) / safety.CERTAIN)
            self._board.steps += int(self._words[steps])
        return found
