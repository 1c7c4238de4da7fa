"""A player that searches, follows its plan, and searches again when the world departs from it."""

import threading
from typing import Any

from counterplay.engine.actions import Action
from counterplay.engine.state import State
from counterplay.ir.noise import mix, text_key
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.kernel import tables as t
from counterplay.planning.search import Method, Search, fingerprint_of
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed
from counterplay.planning.static.relevance import every_tick

DEFAULT_STEPS = 1_000_000
_IMAGINATION = text_key("imagined luck")
_REPLANNING = ((Method.BEST_FIRST, 1_500), (Method.EXHAUSTIVE, 300), (Method.ROLLOUTS, 3_000))
_REPLANNING_NODES = 4_096
_TICKS_BETWEEN_REVIEWS = 12
_LOOKAHEAD, _FUTURES = 3, 6
_MOST_REMEMBERED = 20_000


class Planner:
    """Plays one level. It never sees the episode's seed: it plans under luck of its own."""

    def __init__(self, board: Board, steps: int) -> None:
        self._board, self._steps = board, steps
        self._openings: dict[int, bytes] = {}
        self.resignation = bytes(2 * every_tick(board.simulator.program) * board.players)
        """NIL for good: a plan that stays longer than any game."""

    def opening(self, state: bytes) -> bytes:
        """A plan from the whole solver: one that wins, or else nothing."""
        board, key = self._board, fingerprint_of(self._board, state)
        if key not in self._openings:
            meter = Meter(Budget(steps=self._steps))
            match Solver(board, meter, imagined_luck(state), state).run():
                case Win(seed, script, _, is_shortest):
                    plan = script if is_shortest else trimmed(board, board.reseeded(state, seed), script)
                case Exhaustion():
                    plan = self.resignation
                case _:
                    plan = b""
            board.steps += meter.steps
            _remember(self._openings, key, plan)
        return self._openings[key]

    def revised(self, state: bytes, plan: bytes) -> bytes:
        """The plan to follow from this state. It has at least one move."""
        board = self._board
        if len(plan) > every_tick(board.simulator.program) * board.players:
            return plan
        futures = [
            board.reseeded(state, imagined_luck(state) + each)
            for each in range(_FUTURES if board.guide.has_chance else 1)
        ]
        risk = self._risk(futures, plan) if plan else len(futures)
        if not risk and read_word(state, records.TIME) % _TICKS_BETWEEN_REVIEWS:
            return plan
        if not risk and (board.play(futures[0], plan), board.is_won)[1]:
            return plan
        fresh = self.searched(futures[0], imagined_luck(state))
        moves = [int(move).to_bytes(2, "little")[: board.players] for move in board.moves]
        if fresh and not self._risk(futures, fresh):
            return fresh
        options = [
            fresh,
            plan,
            *(move + (fresh or plan) for move in moves),
            *(move * _LOOKAHEAD for move in moves),
        ]
        return min(filter(None, options), key=lambda option: self._risk(futures, option))

    def _risk(self, futures: list[bytes], plan: bytes) -> int:
        """How often, and how soon, the plan's next few moves lose."""
        board, risk = self._board, 0
        for future in futures:
            played = board.play(future, plan[: _LOOKAHEAD * board.players])
            if board.is_over and not board.is_won:
                risk += (_LOOKAHEAD + 1 - len(played) // board.players) ** 2
        return risk

    def searched(self, future: bytes, luck: int) -> bytes:
        """A plan from a few thousand steps: one that wins in this future, or else the most promising."""
        for method, steps in _REPLANNING:
            search = Search(self._board, future, method, _REPLANNING_NODES, luck)
            self._board.steps += search.advance(steps)
            if method is Method.EXHAUSTIVE and search.status == t.EXHAUSTED:
                return self.resignation
            if method is not Method.EXHAUSTIVE and search.status == t.WON:
                return trimmed(self._board, future, search.script(), steps)
        return search.script()


def imagined_luck(state: bytes) -> int:
    return mix(_IMAGINATION + read_word(state, records.TIME)) >> 2


def _remember(memory: dict[Any, bytes], key: object, plan: bytes) -> None:
    if len(memory) >= _MOST_REMEMBERED:
        del memory[next(iter(memory))]
    memory[key] = plan


class SearchPolicy:
    """The solver as a policy. `steps` is what it may spend on its first plan; later ones take a few thousand.

    It keeps its plan from one tick of an episode to the next. With two players it moves both.
    """

    def __init__(self, steps: int = DEFAULT_STEPS) -> None:
        Budget(steps=steps)
        self._steps, self._own = steps, threading.local()

    def __call__(self, state: State) -> Action:
        own, simulator, data = self._own, state.simulator, state.data
        if getattr(own, "simulator", None) is not simulator:
            own.simulator, own.planner, own.plans = simulator, Planner(Board(simulator), self._steps), {}
        episode = read_word(data, records.SEED_KEY)
        plan = own.plans.pop((episode, state.tick), None)
        plan = own.planner.revised(data, own.planner.opening(data) if plan is None else plan)
        _remember(own.plans, (episode, state.tick + 1), plan[simulator.players :])
        names = [ACTIONS[code] for code in plan[: simulator.players]]
        return names[0] if simulator.players == 1 else names

    def __reduce__(self) -> tuple[Any, ...]:
        return SearchPolicy, (self._steps,)
