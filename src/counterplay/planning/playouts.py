"""Playing a game out from a state, to see whether a policy wins."""

from typing import Protocol

from counterplay._support.interruption import stop_if_abandoned
from counterplay.engine.actions import encode_actions
from counterplay.engine.names import Names
from counterplay.engine.policies import AnyPolicy, is_random, plain_form
from counterplay.engine.state import State
from counterplay.ir.edits import RANDOM
from counterplay.native.block import Block
from counterplay.native.runtime import records
from counterplay.native.worlds import Worlds, address_of, read_word
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.guide import kernel
from counterplay.planning.kernel import follow
from counterplay.planning.kernel import tables as t
from counterplay.planning.player import imagined_luck
from counterplay.planning.search import Method, Search, fingerprint_of
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed
from counterplay.planning.static.relevance import every_tick

_OPENING_STEPS, _TRIMMING_STEPS = 30_000, 10_000
_THINKING_STEPS, _IDLE_TICKS = 400_000, 10
"""After so many steps in one playout, the player only waits and dodges."""
_FUTURES_FOR_MENDING = 2
_REPLANNING = ((Method.BEST_FIRST, 1_500), (Method.EXHAUSTIVE, 300), (Method.ROLLOUTS, 3_000))
_REPLANNING_NODES = 4_096
_COST_OF_A_SEARCH, _COST_OF_A_PLAYOUT, _COST_OF_A_DECISION, _COST_OF_A_TRIAL = 4_000, 200, 200, 30
"""What the Python around each takes, in ticks."""


class PlayoutPolicy(Protocol):
    """Its work adds to `board.steps`."""

    def opening(self, state: bytes) -> bytes:
        """What it has in mind in a state, whatever the luck. It may serve for states much like that one."""

    def wins(self, state: bytes, opening: bytes) -> bool:
        """Whether it wins from there, under the state's own luck."""


def player_for(board: Board, policy: AnyPolicy | None, names: Names) -> PlayoutPolicy:
    """None stands for the player that searches."""
    return _Searcher(board) if policy is None else _GivenPolicy(board, policy, names)


class _GivenPolicy:
    def __init__(self, board: Board, policy: AnyPolicy, names: Names) -> None:
        self._board, self._names = board, names
        self._decide = None if is_random(policy) else plain_form(policy, board.simulator)

    def opening(self, state: bytes) -> bytes:
        return b""

    def wins(self, state: bytes, opening: bytes) -> bool:
        board = self._board
        board.steps += _COST_OF_A_PLAYOUT
        at_random = bytes([RANDOM]) * board.players * every_tick(board.simulator.program)
        board.play(state, b"" if self._decide else at_random)
        while self._decide and not board.is_over:
            state = board.state
            action = self._decide(State(board.simulator, state, self._names))
            # A lone name is the judged player's. The board's edits replace what the other is given.
            joint = (action,) * board.players if isinstance(action, str) else action
            board.play(state, encode_actions([joint], board.players))
            board.steps += _COST_OF_A_DECISION
        return board.is_won


class _Searcher:
    """A lighter player than `SearchPolicy`, which would rather wait, or mend its plan, than search again."""

    def __init__(self, board: Board) -> None:
        self._board, self._nil = board, board.script_of(int(board.moves[0]))
        self._resignation = bytes(2 * board.players * every_tick(board.simulator.program))
        """NIL for good: a plan that stays longer than any game."""
        self._solved: dict[int, bytes] = {}
        self._worlds, self._latest = Worlds(board.simulator.machine, 2), b""
        self._block = Block(
            follow.FOLLOWER,
            {
                follow.CONTEXT: board.context.address,
                follow.SLOT: self._worlds.slot(0),
                follow.SPARE_SLOT: self._worlds.slot(1),
                follow.MOVES: board.moves,
                follow.MOVE_COUNT: len(board.moves),
                follow.WINNERS: board.guide.words[t.WINNERS],
            },
        )

    def opening(self, state: bytes) -> bytes:
        board, old = self._board, self._latest
        if old == self._resignation or not (plan := self._mended(state, old)):
            future, plan = board.reseeded(state, imagined_luck(state)), self._searched(state)
            plan = plan if self._wins_in(future, plan) else self._solve(state) or plan
        if len(plan) > len(old):
            future = board.reseeded(state, imagined_luck(state))
            plan = trimmed(board, future, plan, _TRIMMING_STEPS) if self._wins_in(future, plan) else plan
        self._latest = plan
        return plan

    def _wins_in(self, future: bytes, plan: bytes) -> bool:
        self._board.play(future, plan)
        self._board.steps += _COST_OF_A_TRIAL
        return self._board.is_won

    def _mended(self, state: bytes, plan: bytes) -> bytes:
        """The plan, a move or two shorter or longer, if that wins in some imagined future."""
        moves = [self._board.script_of(each) for each in self._board.moves.tolist()[1:]]
        options = [
            plan[self._board.players :],
            plan,
            *(move * times + plan for times in (1, 2) for move in moves),
        ]
        for luck in range(_FUTURES_FOR_MENDING if plan else 0):
            future = self._board.reseeded(state, imagined_luck(state) + luck)
            if mended := next((each for each in options if self._wins_in(future, each)), None):
                return mended
        return b""

    def _solve(self, state: bytes) -> bytes:
        """A plan from the whole solver: one that wins, or else nothing."""
        board, key = self._board, fingerprint_of(self._board, state)
        if key not in self._solved:
            meter = Meter(Budget(steps=_OPENING_STEPS))
            match Solver(board, meter, imagined_luck(state), state).run():
                case Win(seed, script, _, is_shortest):
                    plan = script if is_shortest else trimmed(board, board.reseeded(state, seed), script)
                case Exhaustion():
                    plan = self._resignation
                case _:
                    plan = b""
            board.steps += meter.steps
            self._solved[key] = plan
        return self._solved[key]

    def _searched(self, state: bytes) -> bytes:
        """A plan from a few thousand steps: one that wins in some future, or else the most promising."""
        board, luck = self._board, imagined_luck(state)
        future = board.reseeded(state, luck)
        board.steps += _COST_OF_A_SEARCH
        for method, steps in _REPLANNING:
            search = Search(board, future, method, _REPLANNING_NODES, luck)
            board.steps += search.advance(steps)
            if method is Method.EXHAUSTIVE and search.status == t.EXHAUSTED:
                return self._resignation
            if method is not Method.EXHAUSTIVE and search.status == t.WON:
                return trimmed(board, future, search.script(), steps)
        return search.script() or self._nil

    def wins(self, state: bytes, opening: bytes) -> bool:
        plan, patience = opening, self._board.steps + _THINKING_STEPS
        self._board.steps += _COST_OF_A_PLAYOUT
        while plan != self._resignation:
            status, state = self._follow(state, plan)
            if status == follow.OVER:
                return self._wins_in(state, b"")
            rest = plan[self._block[follow.NEXT] - address_of(plan) :]
            if self._board.steps < patience:
                plan = self._mended(state, rest) or self._searched(state)
            else:
                plan = self._nil * _IDLE_TICKS
        return False

    def _follow(self, state: bytes, plan: bytes) -> tuple[int, bytes]:
        self._board.context.copy(self._worlds, 0, state)
        self._block.update(
            {
                follow.NEXT: address_of(plan),
                follow.PLAN_END: address_of(plan) + len(plan),
                follow.PLANNED_AT: read_word(state, records.TIME),
                follow.IMAGINATION: imagined_luck(state),
                follow.WAITED: 0,
                follow.STEPS: 0,
            }
        )
        while (status := kernel()[follow.run](self._block.address)) == follow.PAUSED:
            stop_if_abandoned()
        if status == follow.FULL:
            raise MemoryError("there is no room for a world to grow")
        self._board.steps += self._block[follow.STEPS]
        return status, self._worlds.save(0)
