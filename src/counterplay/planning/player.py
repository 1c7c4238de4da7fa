"""How the search policy decides a move.

It follows a plan for as long as the world goes as the plan expected. A plan comes from the solver, and then
wins in some imagined future; or from a short beam, and then only does the most good that is in sight. Under
chance each move is first tried in many futures. The player never sees its episode's luck.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from counterplay.ir.noise import mix, text_key
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.kernel import tables as t
from counterplay.planning.proofs import Analysis, analyse
from counterplay.planning.risks import RiskEstimator
from counterplay.planning.search import Search, Style, fingerprint_of
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed

_IMAGINATION = text_key("imagined luck")
_STEPS_BEFORE_ANALYSIS = 600_000
_QUICK_SOLVE, _LEAST_EFFORT = 40_000, 100_000
_MOST_EFFORT = 2
"""Times the first plan's steps. After a search of that size has failed, the solver is left alone."""
_SLACK = 24
"""How much worse than expected a state may be, in quarters of a cell."""
_SETBACK = 96
_TICKS_TO_A_REVIEW, _TICKS_TO_A_REPLAY, _TICKS_TO_BE_STUCK, _MOST_WAITS = 6, 16, 60, 4
_FUTURES, _TICKS_IN_SIGHT, _MOST_HEDGES = 8, 20, 2
_BEAMS = ((6, 40), (24, 80), (96, 120))
"""The width and the horizon of a short beam, and of those that follow if it sees trouble."""
_FEAR = 6
_TOLERANCE, _TOLERANCE_WHEN_STUCK = 0.01, 0.03
_MOST_OPENINGS = 256

Foresight = Callable[[bytes, bytes], None]
"""Given a state and a plan, sets on the board what another player is expected to do."""


class Plan(NamedTuple):
    moves: bytes = b""
    expected: np.ndarray = np.zeros((0, 2), np.int64)
    """The cost and the place of the state before each move."""
    wins: bool = False
    made_at: int = 0


@dataclass
class Intent:
    """What the player carries from one tick of an episode to the next."""

    plan: Plan = Plan()  # noqa: RUF009 - it is a tuple
    waits: int = 0
    savings: int = 0
    """The steps that earlier ticks left unspent."""
    effort: int = _LEAST_EFFORT
    """What must be saved before the solver is asked again."""
    has_won: bool = False
    """Whether the solver has ever found a win."""
    was_quick: bool = False
    """Whether its last search won so soon that it is worth asking whenever a plan fails."""
    least_cost: int = 2**62
    improved_at: int = 0
    analysis: Analysis | None = None
    is_lost: bool = False


def imagined_luck(state: bytes) -> int:
    return mix(_IMAGINATION + _tick_of(state)) >> 2


def _tick_of(state: bytes) -> int:
    return read_word(state, records.TIME)


class Player:
    """Plays one level, on one thread. What it does depends only on the state and the intent."""

    def __init__(self, board: Board, steps: int, steps_per_tick: int) -> None:
        self._board, self._steps, self._steps_per_tick = board, steps, steps_per_tick
        self._risk_estimator = RiskEstimator(board)
        self._nil = int(board.moves[0]).to_bytes(board.players, "little")
        self._outlasts = board.guide.endures and board.has_chance
        """No plan for so long would hold, so the solver is of no use."""
        self._most_effort = max(_MOST_EFFORT * steps, _LEAST_EFFORT)
        self._openings: dict[int, Intent] = {}

    def opening(self, state: bytes, moves: bytes = b"") -> Intent:
        """For the first state that it meets in an episode. If `moves` are given, they are taken to win."""
        intent = Intent(improved_at=_tick_of(state))
        if moves or self._outlasts:
            return replace(intent, plan=self._plan_of(self._future(state), moves, wins=not self._outlasts))
        if (key := fingerprint_of(self._board, state)) not in self._openings:
            if len(self._openings) >= _MOST_OPENINGS:
                self._openings.clear()
            self._solve(intent, state, self._steps)
            self._openings[key] = intent
        return replace(self._openings[key])

    def move(self, state: bytes, intent: Intent, foresee: Foresight | None = None) -> bytes:
        """An action's code for each player. The intent is brought up to date."""
        if intent.is_lost:
            return self._nil
        board, before = self._board, self._board.steps
        tick, future = _tick_of(state), self._future(state)
        is_stuck = tick - intent.improved_at > _TICKS_TO_BE_STUCK and not self._outlasts
        if not self._review(intent, future):
            if foresee:
                foresee(future, intent.plan.moves)
            self._plan_afresh(intent, state, future, is_stuck)
        if board.has_chance and intent.plan.moves:
            if not (tick - intent.plan.made_at) % _TICKS_TO_A_REVIEW:
                self._hedge(intent, future, is_stuck)
            move = self._safe_move(intent, future)
        else:
            move = self._take(intent)
        intent.savings += self._steps_per_tick - (board.steps - before)
        return move

    def _future(self, state: bytes) -> bytes:
        return self._board.reseeded(state, imagined_luck(state))

    def _take(self, intent: Intent) -> bytes:
        plan, players = intent.plan, self._board.players
        intent.plan, intent.waits = plan._replace(moves=plan.moves[players:], expected=plan.expected[1:]), 0
        return plan.moves[:players] or self._nil

    def _plan_of(self, future: bytes, moves: bytes, *, wins: bool = False) -> Plan:
        self._board.steps += len(moves) // self._board.players
        expected = Search.of_beam(self._board, future, Style(width=1, horizon=1), 0).survey(moves)
        return Plan(moves, expected, wins, _tick_of(future))

    def _review(self, intent: Intent, future: bytes) -> bool:
        """Note any progress. False if the world has left the plan, or it is due to be made afresh."""
        board, plan, tick = self._board, intent.plan, _tick_of(future)
        cost, place = self._plan_of(future, b"").expected[0]
        if cost < intent.least_cost:
            intent.least_cost, intent.improved_at = cost, tick
        if not (plan.moves and len(plan.expected)):
            return False
        if place != plan.expected[0, 1] or cost > plan.expected[0, 0] + _SLACK:
            return False
        if not plan.wins:
            return tick - plan.made_at < _TICKS_TO_A_REVIEW * (1 if board.has_chance else 3)
        if board.has_chance or tick % _TICKS_TO_A_REPLAY:
            return True
        # An intervention can spoil a plan and leave no trace in the cost.
        board.play(future, plan.moves)
        return board.is_won

    def _plan_afresh(self, intent: Intent, state: bytes, future: bytes, is_stuck: bool) -> None:
        board, intent.plan = self._board, Plan()
        affordable = min(intent.savings, self._most_effort)
        needs_solver = is_stuck or not board.has_chance or not intent.has_won
        if intent.was_quick and intent.savings > -_QUICK_SOLVE:
            self._solve(intent, state, _QUICK_SOLVE)
        elif needs_solver and not self._outlasts and intent.effort <= affordable:
            self._solve(intent, state, affordable)
        # Where waiting changes nothing it costs nothing, and a move in the dark could spoil the level.
        can_wait = not (board.guide.is_restless or board.has_chance) and intent.savings < intent.effort
        if not (intent.plan.moves or can_wait or intent.is_lost):
            intent.plan = self._look_ahead(future, intent.savings)

    def _solve(self, intent: Intent, state: bytes, steps: int) -> None:
        board, meter = self._board, Meter(Budget(steps=steps))
        solver = Solver(board, meter, imagined_luck(state), state)
        result = None if intent.analysis else solver.run(_STEPS_BEFORE_ANALYSIS)
        if not (result or meter.spent or intent.analysis or board.edits):
            intent.analysis = analyse(board.simulator, board.snapshot(self._future(state)), board.player)
            intent.is_lost = bool(intent.analysis.obstacles)
        solver.avoid(intent.analysis.traps if intent.analysis else ())
        result = result or (None if intent.is_lost else solver.run())
        board.steps += meter.steps
        intent.was_quick = isinstance(result, Win) and meter.steps < _QUICK_SOLVE
        if isinstance(result, Win):
            future, moves = board.reseeded(state, result.seed), result.script
            if not result.is_shortest:
                moves = trimmed(board, future, moves, min(max(meter.steps, _QUICK_SOLVE // 4), _QUICK_SOLVE))
            intent.plan, intent.has_won = self._plan_of(future, moves, wins=True), True
            intent.effort = max(2 * meter.steps, _LEAST_EFFORT)
        else:
            # The exhaustive search does not try what another player could do.
            has_rival = any(each.is_drawn for each in board.edits)
            intent.is_lost |= isinstance(result, Exhaustion) and not has_rival
            intent.effort = max(intent.effort, steps + steps // 2)

    def _look_ahead(self, future: bytes, savings: int, barred: int = 0) -> Plan:
        """A plan by a short beam; or by a wider one, if that is affordable and the first ends badly."""
        board, best = self._board, Plan()
        style = Style(stride=board.stride(future), barred=barred, fear=_FEAR * board.has_chance)
        for attempt, (width, horizon) in enumerate(_BEAMS):
            if attempt and width * horizon * len(board.moves) > savings // 2:
                break
            search = Search.of_beam(
                board, future, replace(style, width=width, horizon=horizon), imagined_luck(future)
            )
            board.steps += search.advance(2**62)
            plan = self._plan_of(future, search.script())
            if search.status == t.WON:
                return plan
            survives = len(plan.moves) >= horizon * board.players
            best = plan if survives or len(plan.moves) > len(best.moves) else best
            if survives and (attempt or plan.expected[-1, 0] - plan.expected[0, 0] < _SETBACK):
                break
        return best

    def _losses(self, futures: list[bytes], plan: Plan) -> list[bytes]:
        """The futures in which a plan soon loses."""
        board, lost = self._board, []
        for each in futures:
            board.play(each, plan.moves[: _TICKS_IN_SIGHT * board.players])
            lost += [each] * (board.is_over and not board.is_won)
        return lost

    def _hedge(self, intent: Intent, future: bytes, is_stuck: bool) -> None:
        """A plan counts on the luck of one future. Where others defeat it, try plans made in those."""
        board, luck = self._board, imagined_luck(future)
        futures = [board.reseeded(future, luck + 1 + each) for each in range(_FUTURES)]
        lost = self._losses(futures, intent.plan)
        # A plan that wins is worth some risk, and so is any plan once caution has led nowhere.
        if len(lost) <= (_FUTURES // 2 if is_stuck else _FUTURES // 4 if intent.plan.wins else 0):
            return
        for each in lost[:_MOST_HEDGES]:
            other = self._look_ahead(each, intent.savings)
            is_whole = len(other.moves) >= min(len(intent.plan.moves), _TICKS_IN_SIGHT * board.players)
            if is_whole and len(fewer := self._losses(futures, other)) < len(lost):
                intent.plan, lost = other, fewer
            if not lost:
                return

    def _safe_move(self, intent: Intent, future: bytes) -> bytes:
        """The plan's move, unless another is clearly safer. The longer it is stuck, the more it dares."""
        board, moves, luck = self._board, self._board.moves.tolist(), imagined_luck(future)
        impatience = 0 if self._outlasts else (_tick_of(future) - intent.improved_at) // _TICKS_TO_BE_STUCK
        tolerance = _TOLERANCE + _TOLERANCE_WHEN_STUCK * impatience
        planned = int.from_bytes(intent.plan.moves[: board.players], "little")
        (own,) = self._risk_estimator.risks(future, [planned], luck)
        if own <= tolerance:
            return self._take(intent)
        risks = self._risk_estimator.risks(future, moves, luck)
        if own <= (limit := min(risks) + tolerance):
            return self._take(intent)
        if intent.plan.wins and risks[0] <= limit and intent.waits < _MOST_WAITS:
            intent.waits += 1
            return self._nil
        barred = sum(1 << index for index, risk in enumerate(risks[:63]) if risk > limit)
        intent.plan = self._look_ahead(future, intent.savings, barred)
        safest = moves[risks.index(min(risks))].to_bytes(board.players, "little")
        return self._take(intent) if intent.plan.moves else safest
