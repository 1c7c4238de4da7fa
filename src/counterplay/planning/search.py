"""One run of the kernel, from one state, in memory of a fixed size."""

from enum import Enum

import numpy as np

from counterplay._support.interruption import stop_if_abandoned
from counterplay.native.arena import Context
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import records as r
from counterplay.native.text import signed
from counterplay.native.worlds import Worlds, address_of, read_word
from counterplay.planning.board import Board
from counterplay.planning.guide import Guide, kernel
from counterplay.planning.kernel import exhaust, fingerprint, guided, tree
from counterplay.planning.kernel import tables as t
from counterplay.planning.static.relevance import every_tick

MOST_NODES = 2**21
_MOST_STORED_BYTES = 2**28
_TICKS_TO_AN_ERA = 32


class Method(Enum):
    EXHAUSTIVE = "breadth-first search"
    BEST_FIRST = "best-first search"
    ROLLOUTS = "rollouts"


class Search:
    def __init__(
        self, board: Board, root: bytes, method: Method, nodes: int, luck: int = 0, passes_wins: bool = False
    ) -> None:
        self.method, self.status = method, t.RUNNING
        self._root, self._players, guide = root, board.players, board.guide
        self._words = np.zeros(t.SEARCH.size // 8, np.int64)
        self._address = self._words.ctypes.data
        self._kept: list[object] = [board]
        self._worlds = Worlds(board.simulator.machine, 1)
        self._worlds.load(0, root)
        self._trail = np.zeros(every_tick(board.simulator.program), np.uint16)
        is_exhaustive = method is Method.EXHAUSTIVE
        context = self._exhaustive_context(board) if is_exhaustive else board.context
        stored = min(_MOST_STORED_BYTES, nodes * 1024) + 8 * len(root)
        slots = 1 << (2 * nodes - 1).bit_length()
        is_steady = read_word(root, r.TIME) >= board.steady_from
        # Under one seed, luck differs from tick to tick.
        is_timed = (guide.has_chance and not is_exhaustive) or not (is_steady or passes_wins)
        first, store = self._allocate(nodes * t.NODE.size), self._allocate(stored)
        self._set(
            guide.words
            | {
                t.CONTEXT: context.address,
                t.WORLD: int(self._worlds.table[0]),
                t.ROOT: address_of(root),
                t.MOVES: board.moves.ctypes.data,
                t.MOVE_COUNT: len(board.moves),
                t.NODES: first,
                t.CURSOR: first,
                t.FOUND: first,
                t.NEXT_NODE: first + t.NODE.size,
                t.NODES_END: first + nodes * t.NODE.size,
                t.TRAIL: self._trail.ctypes.data,
                t.STORE: store,
                t.STORE_END: store + stored,
                t.SEEN: self._allocate(16 * slots),
                t.SEEN_MASK: slots - 1,
                t.PERIOD: every_tick(board.simulator.program) if is_timed else guide.relevance.period,
                # An edit that is still to come may write the scenery.
                t.KEPT_FROM: board.simulator.arena.ranges[r.SCENERY_TO] if is_steady else 0,
                t.PASSES_WINS: passes_wins,
            }
        )
        if not is_exhaustive:
            self._add_queues(guide, nodes, slots, luck)
        self._run = kernel()[exhaust.run if is_exhaustive else guided.run]
        kernel()[tree.save](self._address, first)

    def _exhaustive_context(self, board: Board) -> Context:
        context, tape = Context(board.simulator.arena), np.zeros(t.TAPE.size // 8, np.int64)
        context.change(board.edits)
        tape[t.RELEVANT.offset // 8] = board.guide.relevant_sites.ctypes.data
        context[r.FORCED] = tape.ctypes.data
        if board.guide.has_chance:
            context[r.FORCED_COUNT] = 1
            code = board.guide.branching_tick
            context[r.BASELINE_TICK] = code.address("baseline_tick")
            self._kept.append(code)
        self._kept += [context, tape]
        return context

    def _add_queues(self, guide: Guide, nodes: int, slots: int, luck: int) -> None:
        queues = np.array([(self._allocate(8 * nodes), 0) for _ in range(guided.QUEUES)], np.int64)
        self._kept.append(queues)
        self._set(
            {
                t.QUEUES: queues.ctypes.data,
                t.QUEUE_COUNT: guided.QUEUES if guide.is_restless else guided.LATE,
                t.TALLIES: self._allocate(4 * slots),
                t.TALLY_MASK: 2 * slots - 1,
                t.ROLLS_OUT: self.method is Method.ROLLOUTS,
                t.ERA: _TICKS_TO_AN_ERA if guide.is_restless else len(self._trail),
                t.LUCK: signed(luck),
                t.FOUND_MERIT: -(2**62),
            }
        )

    def _allocate(self, size: int) -> int:
        block = np.zeros(size, np.uint8)
        self._kept.append(block)
        return block.ctypes.data

    def _set(self, values: dict[Word, int]) -> None:
        for word, value in values.items():
            self._words[word.offset // 8] = value

    def _get(self, word: Word) -> int:
        return int(self._words[word.offset // 8])

    def advance(self, steps: int) -> int:
        """Search on for about so many ticks, and give how many it was."""
        before, self.status = self._get(t.STEPS), t.PAUSED
        try:
            while self.status == t.PAUSED:
                stop_if_abandoned()
                self.status = self._run(self._address, before + steps)
        finally:
            # A world moves when it grows, and the table is what frees it.
            self._worlds.table[0] = self._words[t.WORLD.offset // 8]
        return self._get(t.STEPS) - before

    @property
    def states(self) -> int:
        return (self._get(t.NEXT_NODE) - self._get(t.NODES)) // t.NODE.size

    @property
    def fault(self) -> int:
        """The code of the first fault that any line of play has met, or 0."""
        return self._get(t.FAULTS)

    def script(self) -> bytes:
        """The action codes that win or, failing that, lead to the most promising state."""
        length = kernel()[tree.trace](self._address, self._get(t.FOUND))
        moves = self._trail[:length][::-1].astype("<u2")
        return moves.view(np.uint8).reshape(-1, 2)[:, : self._players].tobytes()


def fingerprint_of(board: Board, state: bytes, period: int | None = None) -> int:
    """Equal for states that differ in nothing that can matter, but for their luck and whole periods."""
    words = np.zeros(t.SEARCH.size // 8, np.int64)
    for word, value in (
        board.guide.words
        | {t.CONTEXT: board.context.address, t.PERIOD: period or every_tick(board.simulator.program)}
    ).items():
        words[word.offset // 8] = value
    return kernel()[fingerprint.take](words.ctypes.data, address_of(state))
