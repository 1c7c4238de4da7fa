"""The exact chance of a win in a small game, by backward induction over every move and every draw."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from counterplay._support.interruption import stop_if_abandoned
from counterplay.ir import journal, noise
from counterplay.ir import nodes as ir
from counterplay.ir.edits import Forcing
from counterplay.native.changes import edit_table, forcing_table
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word, write_word
from counterplay.planning.board import Board
from counterplay.planning.kernel import tables as t
from counterplay.planning.search import Method, Search, fingerprint_of

MOST_TRANSITIONS = 40_000
_MOST_BYTES = 2**28
_LOST, _WON, _FIRST = range(3)
"""Two nodes stand for the endings, and the first state comes after them."""
_Row = tuple[int, float, int]


class _TooLargeError(Exception):
    """The game cannot be enumerated."""


@dataclass(frozen=True)
class _Transitions:
    choices: np.ndarray
    """A node's index times the number of moves, plus the move's."""
    chances: np.ndarray
    targets: np.ndarray

    @classmethod
    def of(cls, rows: Sequence[_Row]) -> "_Transitions":
        table = np.array(rows, float).reshape(-1, 3)
        return cls(table[:, 0].astype(int), table[:, 1], table[:, 2].astype(int))

    def expect(self, values: np.ndarray, moves: int) -> np.ndarray:
        """By node and move."""
        sums = np.bincount(self.choices, self.chances * values[self.targets], len(values) * moves)
        return sums.reshape(-1, moves)


def exact_chances(
    board: Board, state_at: Callable[[int], bytes], last: int, *, at_random: bool
) -> np.ndarray | None:
    """For each of an episode's states up to `last`, the chance of a win after each of `board.moves`.

    Play goes on at its best, or at random. None if the game is too large, or an intervention sets a chance.
    """
    if any(each.is_open for each in board.guide.relevance.sites):
        return None
    start = state_at(0)
    census = Search(board, start, Method.EXHAUSTIVE, MOST_TRANSITIONS, passes_wins=True)
    census.advance(MOST_TRANSITIONS)
    if census.status != t.EXHAUSTED or census.states * len(start) > _MOST_BYTES:
        return None
    try:
        return _Graph(board, start, map(state_at, range(last + 1))).chances(at_random)
    except _TooLargeError:
        return None


class _Graph:
    """A node stands for like states of any tick, so the time that is left enters only in the induction."""

    def __init__(self, board: Board, start: bytes, path: Iterable[bytes]) -> None:
        self._board = Board(board.simulator, board.edits, player=board.player)
        self._board.context.keep_journal(journal.DRAW)
        self._given = {each.address: each for each in board.forcings}
        self._edit_rows = edit_table(board.simulator.machine, board.edits)
        self._relevance, self._sites = board.guide.relevance, board.simulator.machine.layout.sites
        self._steady_from, self._left = board.steady_from, 2 * MOST_TRANSITIONS
        self._nodes: dict[tuple[int, int], int] = {}
        self._states: list[bytes] = [b"", b""]
        # Breadth first from the start, each node is met at its earliest tick, which no deadline cuts short.
        self._node(start)
        rows: list[_Row] = []
        node = _FIRST
        while node < len(self._states):
            rows += self._expanded(node, self._states[node])
            node += 1
        self._count, self._usual = node, _Transitions.of(rows)
        self._path = [self._node(each) for each in path]
        # An intervention can take the episode off the graph, or past the deadline.
        if max(self._path) >= self._count or len(self._path) > self._relevance.deadline + 1:
            raise _TooLargeError

    def _node(self, state: bytes) -> int:
        key = (
            fingerprint_of(self._board, state, self._relevance.period),
            min(read_word(state, records.TIME), self._steady_from),
        )
        if key not in self._nodes:
            self._nodes[key] = len(self._states)
            self._states.append(state)
        return self._nodes[key]

    def _expanded(self, node: int, state: bytes) -> Iterator[_Row]:
        board = self._board
        stop_if_abandoned()
        for index, move in enumerate(board.moves.tolist()):
            for chance in self._outcomes(state, board.script_of(move), {}):
                target = (_WON if board.is_won else _LOST) if board.is_over else None
                yield (
                    node * len(board.moves) + index,
                    chance,
                    self._node(board.state) if target is None else target,
                )

    def _outcomes(self, state: bytes, move: bytes, fixed: dict[int, Forcing]) -> Iterator[float]:
        """Leaves each outcome of one tick on the board in turn, and gives its chance."""
        board = self._board
        self._left -= 1
        if self._left < 0:
            raise _TooLargeError
        if fixed or self._given or board.guide.has_chance:
            board.context.use_tables(self._edit_rows, forcing_table([*{**self._given, **fixed}.values()]))
        board.play(state, move)
        # What was drawn just now is one outcome. The others part from it at one of its draws.
        fixed, so_far, others = dict(fixed), 1.0, []
        for address, drawn, law in self._open_draws(fixed):
            for choice, chance in law.items():
                if choice != drawn and chance:
                    others.append((so_far * chance, {**fixed, address: Forcing(address, choice)}))
            fixed[address], so_far = Forcing(address, drawn), so_far * law[drawn]
        yield so_far
        for chance, forced in others:
            for rest in self._outcomes(state, move, forced):
                yield chance * rest

    def _open_draws(self, fixed: dict[int, Forcing]) -> Iterator[tuple[int, int, dict[int, float]]]:
        """The last tick's draws that matter and were not forced: the address, the choice, and its law."""
        offered: list[int] = []
        for sort, tick, index, owner, partner, _, choice in self._board.context.take_journal().tolist():
            if sort == journal.OPTION:
                offered.append(choice & noise.MASK)
            if sort != journal.DRAW:
                continue
            site, options, offered = self._sites[index], offered, []
            address = noise.address(site.key, owner, partner, tick)
            if site in self._relevance.sites and address not in fixed and address not in self._given:
                yield address, choice & noise.MASK, _law(site, options)

    def chances(self, at_random: bool) -> np.ndarray:
        moves, deadline = len(self._board.moves), self._relevance.deadline
        values = np.zeros(self._count)
        values[_WON] = 1
        found = np.zeros((len(self._path), moves))
        after, is_settled = self._last_tick().expect(values, moves), False
        for tick in range(deadline, -1, -1):
            if tick < deadline and not is_settled:
                earlier = after.mean(axis=1) if at_random else after.max(axis=1)
                earlier[_WON] = 1
                is_settled = tick < deadline - 1 and np.array_equal(earlier, values)
                values, after = earlier, self._usual.expect(earlier, moves)
            if tick < len(self._path):
                found[tick] = after[self._path[tick]]
        return found

    def _last_tick(self) -> _Transitions:
        """Those of the tick in which time runs out, when a win may come too late."""
        deadline, period = self._relevance.deadline, self._relevance.period
        rows: list[_Row] = []
        self._left = 2 * MOST_TRANSITIONS
        for node in range(_FIRST, self._count):
            state = bytearray(self._states[node])
            tick = read_word(self._states[node], records.TIME)
            if tick == deadline or (tick >= self._steady_from and (deadline - tick) % period == 0):
                write_word(state, records.TIME, deadline)
                rows += self._expanded(node, bytes(state))
        if any(target not in (_LOST, _WON) for _, _, target in rows):
            raise _TooLargeError
        return _Transitions.of(rows)


def _law(site: ir.Site, options: Sequence[int]) -> dict[int, float]:
    if site.law is ir.Law.FLIP:
        chance = min(max(site.probability, 0.0), 1.0)
        return {0: 1 - chance, 1: chance}
    choices = options or range(site.options)
    return dict.fromkeys(choices, 1 / len(choices))
