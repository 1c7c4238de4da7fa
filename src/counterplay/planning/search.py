"""One run of the kernel, from one state, in memory of a fixed size."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

import numpy as np

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir.edits import FOREVER
from counterplay.native.arena import Context
from counterplay.native.block import Block
from counterplay.native.layout import pool_offset
from counterplay.native.lowlevel import Word
from counterplay.native.runtime import records as r
from counterplay.native.worlds import Worlds, address_of, read_word
from counterplay.planning.board import Board
from counterplay.planning.guide import Guide, kernel
from counterplay.planning.heuristic import Tables
from counterplay.planning.kernel import beam, exhaust, fingerprint, guided, tree
from counterplay.planning.kernel import tables as t
from counterplay.planning.static.dead_ends import Traps
from counterplay.planning.static.relevance import every_tick

MOST_NODES = 2**21
_MOST_STORED_BYTES = 2**28
_TICKS_TO_AN_ERA = 32


class Method(Enum):
    EXHAUSTIVE = "breadth-first search"
    BEST_FIRST = "best-first search"
    ROLLOUTS = "rollouts"
    BEAM = "beam search"


@dataclass(frozen=True)
class Style:
    """The weights in a state's cost, in quarters of a cell; and then the shape of a beam."""

    per_remaining: int = 256
    per_stage: int = 192
    per_gain: int = 32
    per_stock: int = 8
    per_danger: int = 1
    fear: int = 0
    is_wary: bool = False
    width: int = 8
    stride: int = 1
    horizon: int = FOREVER
    patience: int = FOREVER
    barred: int = 0
    per_neighbour: int = 64
    per_visit: int = 2
    per_familiarity: int = 0
    jitter: int = 3

    @property
    def words(self) -> dict[Word, int]:
        return {getattr(t, name.upper()): value for name, value in vars(self).items()}


PLAIN = Style()


class Search:
    def __init__(
        self,
        board: Board,
        root: bytes,
        method: Method,
        nodes: int,
        luck: int = 0,
        passes_wins: bool = False,
        *,
        style: Style = PLAIN,
        is_exact: bool = False,
    ) -> None:
        """With `is_exact`, a best-first search that is exhausted proves that its luck has no win."""
        self.method, self.status = method, t.RUNNING
        self._root, self._board, guide = root, board, board.guide
        self._block = Block(t.SEARCH)
        self._kept: list[object] = []
        self._worlds = Worlds(board.simulator.machine, 1)
        self._worlds.load(0, root)
        self._trail = np.zeros(every_tick(board.simulator.program) + style.stride, np.uint16)
        is_exhaustive, is_beam = method is Method.EXHAUSTIVE, method is Method.BEAM
        context = self._exhaustive_context(board) if is_exhaustive else board.context
        stored = min(_MOST_STORED_BYTES, nodes * 1024) + 8 * len(root)
        if is_beam:
            stored = 2 * (min(_MOST_STORED_BYTES // 2, 2 * style.width * len(root)) + 16 * len(root))
        slots = 1 << (2 * nodes - 1).bit_length()
        is_steady = read_word(root, r.TIME) >= board.steady_from
        # Under one seed, luck differs from tick to tick.
        is_timed = board.has_chance and not is_exhaustive
        first, store = self._allocate(nodes * t.NODE.size), self._allocate(stored)
        self._block.update(
            guide.words
            | {
                t.CONTEXT: context.address,
                t.WORLD: int(self._worlds.table[0]),
                t.ROOT: address_of(root),
                t.MOVES: board.moves,
                t.MOVE_COUNT: len(board.moves),
                t.NODES: first,
                t.CURSOR: first,
                t.FOUND: first,
                t.NEXT_NODE: first + t.NODE.size,
                t.NODES_END: first + nodes * t.NODE.size,
                t.TRAIL: self._trail,
                t.STORE: store,
                t.STORE_END: store + stored,
                t.SEEN: self._allocate(16 * slots),
                t.SEEN_MASK: slots - 1,
                t.PERIOD: every_tick(board.simulator.program) if is_timed else guide.relevance.period,
                t.STEADY_FROM: 0 if passes_wins else board.steady_from,
                # An edit that is still to come may write the scenery.
                t.KEPT_FROM: board.simulator.arena.ranges[r.SCENERY_TO] if is_steady else 0,
                t.PASSES_WINS: passes_wins,
                t.IGNORES_ORDER: not (is_exhaustive or is_exact),
            }
        )
        if not is_exhaustive:
            self._add_queues(guide, style.width * len(board.moves) if is_beam else nodes, slots, luck)
            self._block.update(style.words)
        if is_beam:
            self._add_beam(style.width, first, store, stored // 2)
        self._run = kernel()[exhaust.run if is_exhaustive else beam.run if is_beam else guided.run]
        kernel()[tree.save](self._block.address, first)

    @classmethod
    def of_beam(cls, board: Board, root: bytes, style: Style, luck: int) -> "Search":
        ticks = (
            min(style.horizon, every_tick(board.simulator.program) - read_word(root, r.TIME))
            + 3 * style.stride
        )
        return cls(board, root, Method.BEAM, min((style.width + 1) * ticks, MOST_NODES), luck, style=style)

    def avoid(self, traps: Sequence[Traps]) -> None:
        """From now on, drop the states that are these dead ends."""
        program, plan = self._board.simulator.program, self._board.simulator.arena.plan
        tables, cells = Tables(), plan.columns * plan.rows
        self._kept += [tables, traps]
        rows = [
            [pool_offset(program.kinds[each.kind]), each.fatal, each.places.ctypes.data] for each in traps
        ]
        assert all(each.places.size == cells**2 for each in traps)
        self._block.update(dict(zip((t.TRAPS, t.TRAPS_END), tables.add(rows), strict=True)))

    def _add_beam(self, width: int, root: int, store: int, half: int) -> None:
        members = np.zeros((width, beam.MEMBER.size // 8), np.int64)
        members[0, beam.NODE.offset // 8] = root
        children = self._allocate(width * len(self._board.moves) * beam.CHILD.size)
        self._block.update(
            {
                t.MEMBERS: members,
                t.CURSOR: members.ctypes.data,
                t.MEMBERS_END: members.ctypes.data + beam.MEMBER.size,
                t.CHILDREN: children,
                t.NEXT_CHILD: children,
                t.STORE_START: store,
                t.STORE_END: store + half,
                t.HALF_STORE: half,
                t.LEAST_COST: 2**62,
            }
        )

    def _exhaustive_context(self, board: Board) -> Context:
        context, tape = (
            Context(board.simulator.arena),
            Block(t.TAPE, {t.RELEVANT: board.guide.relevant_sites}),
        )
        context.change(board.edits)
        context[r.FORCED] = tape.address
        if board.guide.has_chance:
            context[r.FORCED_COUNT] = 1
            code = board.guide.branching_tick
            context[r.BASELINE_TICK] = code.address("baseline_tick")
            self._kept.append(code)
        self._kept += [context, tape]
        return context

    def _add_queues(self, guide: Guide, nodes: int, slots: int, luck: int) -> None:
        queues = np.array([(self._allocate(8 * nodes), 0) for _ in range(guided.QUEUES)], np.int64)
        self._block.update(
            {
                t.QUEUES: queues,
                t.QUEUE_COUNT: guided.QUEUES if guide.is_restless else guided.LATE,
                t.TALLIES: self._allocate(4 * slots),
                t.TALLY_MASK: 2 * slots - 1,
                t.ROLLS_OUT: self.method is Method.ROLLOUTS,
                t.ERA: _TICKS_TO_AN_ERA if guide.is_restless else len(self._trail),
                t.LUCK: luck,
                t.DISTANCE_CACHE: self._board.distances.address,
                t.MEMO: self._allocate(8 * guide.words[t.SUBGOAL_COUNT]),
                t.FOUND_MERIT: -(2**62),
            }
        )

    def _allocate(self, size: int) -> int:
        block = np.zeros(size, np.uint8)
        self._kept.append(block)
        return block.ctypes.data

    def advance(self, steps: int) -> int:
        """Search on for about so many ticks, and give how many it was."""
        before, self.status = self._block[t.STEPS], t.PAUSED
        try:
            while self.status == t.PAUSED:
                stop_if_abandoned()
                self.status = self._run(self._block.address, before + steps)
        finally:
            # A world moves when it grows, and the table is what frees it.
            self._worlds.table[0] = self._block[t.WORLD]
        return self._block[t.STEPS] - before

    def survey(self, script: bytes) -> np.ndarray:
        """The cost and the place of the root, and of each state on a script's way while the game goes on."""
        moves = np.frombuffer(script, f"<u{self._board.players}").astype(np.uint16)
        rows = np.zeros((len(moves) + 1, 2), np.int64)
        try:
            count = kernel()[beam.survey](
                self._block.address, moves.ctypes.data, len(moves), rows.ctypes.data
            )
        finally:
            self._worlds.table[0] = self._block[t.WORLD]
        return rows[:count]

    @property
    def states(self) -> int:
        return (self._block[t.NEXT_NODE] - self._block[t.NODES]) // t.NODE.size

    @property
    def fault(self) -> int:
        """The code of the first fault that any line of play has met, or 0."""
        return self._block[t.FAULTS]

    def script(self) -> bytes:
        """The action codes that win or, failing that, lead to the most promising state."""
        length = kernel()[tree.trace](self._block.address, self._block[t.FOUND])
        moves = self._trail[:length][::-1].astype("<u2")
        return moves.view(np.uint8).reshape(-1, 2)[:, : self._board.players].tobytes()


def fingerprint_of(board: Board, state: bytes, period: int | None = None) -> int:
    """Equal for states that differ in nothing that can matter, but for their luck and whole periods."""
    period = period or every_tick(board.simulator.program)
    block = Block(t.SEARCH, board.guide.words | {t.CONTEXT: board.context.address, t.PERIOD: period})
    return kernel()[fingerprint.take](block.address, address_of(state))
