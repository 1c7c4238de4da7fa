"""How likely each move is to lose within a few ticks."""

from collections.abc import Sequence

from counterplay.native.block import Block
from counterplay.native.lowlevel import Word
from counterplay.native.worlds import Worlds
from counterplay.planning.board import Board
from counterplay.planning.guide import kernel
from counterplay.planning.kernel import safety
from counterplay.planning.kernel import tables as t

_FUTURES, _STRIDES = (16, 2, 1), (2, 5)
"""For the move itself, and for each of the two choices after it; and how long those two are held."""
_MOST_STEPS = 3_000
"""For one move. Beyond them, a later choice is not looked into further."""


class RiskEstimator:
    def __init__(self, board: Board) -> None:
        self._board, self._worlds = board, Worlds(board.simulator.machine, safety.LEVELS + 1)
        self._block = Block(
            safety.EXPECTIMAX,
            {
                safety.CONTEXT: board.context.address,
                safety.SLOTS: self._worlds.address,
                safety.MOVES: board.moves,
                safety.MOVE_COUNT: len(board.moves),
                safety.WINNERS: board.guide.words[t.WINNERS],
                safety.MOST_STEPS: _MOST_STEPS,
            },
        )
        self._set_by_level(safety.FUTURES, _FUTURES)

    def _set_by_level(self, word: Word, values: Sequence[int]) -> None:
        self._block.words[word.offset // 8 :][: safety.LEVELS] = values

    def risks(self, state: bytes, moves: Sequence[int], luck: int) -> list[float]:
        """From 0 to 1. All the moves meet the same futures."""
        board, block, found = self._board, self._block, []
        board.context.copy(self._worlds, 0, state)
        stride = board.stride(state)
        self._set_by_level(safety.TICKS, [1, *(each * stride for each in _STRIDES)])
        for move in moves:
            block[safety.STEPS] = 0
            found.append(kernel()[safety.risk](block.address, 0, move, luck) / safety.CERTAIN)
            board.steps += block[safety.STEPS]
        return found
