"""How the search policy decides a move.

It follows a plan for as long as the world goes as the plan expected. A plan comes from the solver, and then
wins in some imagined future; or from a short beam, and then only does the most good that is in sight. Under
chance each move is first tried in many futures. The player never sees its episode's luck.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from counterplay.ir.noise import mix, text_key
from counterplay.native.runtime import records
from counterplay.native.worlds import read_word
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.kernel import tables as t
from counterplay.planning.lookout import Lookout
from counterplay.planning.proofs import Analysis, analyse
from counterplay.planning.search import Search, Style, fingerprint_of
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed

_IMAGINATION = text_key("imagined luck")
_STEPS_BEFORE_ANALYSIS = 600_000
_SHARE_UNDER_CHANCE = 2
"""A first plan will not last under chance, so it gets this much less."""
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


@dataclass
class Intent:
    """What the player carries from one tick of an episode to the next."""

    plan: bytes = b""
    expected: np.ndarray = field(default_factory=lambda: np.zeros((0, 2), np.int64))
    """The cost and the place of the state before each of the plan's moves."""
    wins: bool = False
    made_at: int = 0
    waits: int = 0
    savings: int = 0
    """The steps that earlier ticks left unspent."""
    effort: int = _LEAST_EFFORT
    """What the solver gets next."""
    was_quick: bool = False
    """Whether its last win took so little that it is worth asking again whenever a plan fails."""
    least_cost: int = 2**62
    improved_at: int = 0
    analysis: Analysis | None = None
    is_lost: bool = False


def imagined_luck(state: bytes) -> int:
    return mix(_IMAGINATION + read_word(state, records.TIME)) >> 2


class Player:
    """Plays one level, on one thread. What it does depends only on the state and the intent."""

    def __init__(self, board: Board, steps: int, steps_per_tick: int) -> None:
        self._board, self._steps, self._steps_per_tick = board, steps, steps_per_tick
        self._lookout = Lookout(board)
        self._nil = int(board.moves[0]).to_bytes(board.players, "little")
        self._outlasts = board.guide.endures and board.has_chance
        self._most_effort = max(_MOST_EFFORT * steps, _LEAST_EFFORT)
        self._openings: dict[int, Intent] = {}

    def opening(self, state: bytes, plan: bytes = b"") -> Intent:
        """For the first state that it meets in an episode. A `plan` that is given is taken to win."""
        board, intent = self._board, Intent(improved_at=read_word(state, records.TIME))
        if plan or self._outlasts:
            self._adopt(intent, self._future(state), plan, wins=not self._outlasts)
            return intent
        if (key := fingerprint_of(board, state)) not in self._openings:
            if len(self._openings) >= _MOST_OPENINGS:
                self._openings.clear()
            self._solve(
                intent, state, max(self._steps // (_SHARE_UNDER_CHANCE if board.has_chance else 1), 1)
            )
            self._openings[key] = replace(intent, savings=0)
        return replace(self._openings[key])

    def move(self, state: bytes, intent: Intent, foresee: Foresight | None = None) -> bytes:
        """An action's code for each player. The intent is brought up to date."""
        if intent.is_lost:
            return self._nil
        board, before = self._board, self._board.steps
        tick, future = read_word(state, records.TIME), self._future(state)
        former, is_stuck = intent.plan, tick - intent.improved_at > _TICKS_TO_BE_STUCK
        self._review(intent, future, tick)
        if foresee and not intent.plan:
            foresee(future, former)
        self._plan(intent, state, future, is_stuck)
        if board.has_chance and intent.plan and not (tick - intent.made_at) % _TICKS_TO_A_REVIEW:
            self._hedge(intent, future, is_stuck and not self._outlasts)
        move = (
            self._safe_move(intent, future, tick) if board.has_chance and intent.plan else self._take(intent)
        )
        intent.savings += self._steps_per_tick - (board.steps - before)
        return move

    def _future(self, state: bytes) -> bytes:
        return self._board.reseeded(state, imagined_luck(state))

    def _take(self, intent: Intent) -> bytes:
        players = self._board.players
        move, intent.plan, intent.expected = intent.plan[:players], intent.plan[players:], intent.expected[1:]
        intent.waits = 0
        return move or self._nil

    def _survey(self, future: bytes, plan: bytes) -> np.ndarray:
        self._board.steps += len(plan) // self._board.players
        return Search.of_beam(self._board, future, Style(width=1, horizon=1), 0).survey(plan)

    def _adopt(self, intent: Intent, future: bytes, plan: bytes, *, wins: bool) -> None:
        intent.plan, intent.expected, intent.wins = plan, self._survey(future, plan), wins and bool(plan)
        intent.made_at = read_word(future, records.TIME)

    def _review(self, intent: Intent, future: bytes, tick: int) -> None:
        """Drop a plan that the world has left, or that is due to be made afresh."""
        board, ((cost, place),) = self._board, self._survey(future, b"")
        if cost < intent.least_cost:
            intent.least_cost, intent.improved_at = cost, tick
        is_good = (
            len(intent.expected) and place == intent.expected[0, 1] and cost <= intent.expected[0, 0] + _SLACK
        )
        if not intent.wins:
            is_good = is_good and tick - intent.made_at < _TICKS_TO_A_REVIEW * (1 if board.has_chance else 3)
        elif is_good and not board.has_chance and not tick % _TICKS_TO_A_REPLAY:
            # An intervention can spoil a plan and leave no trace in the cost.
            board.play(future, intent.plan)
            is_good = board.is_won
        if not is_good or not intent.plan:
            intent.plan, intent.wins = b"", False

    def _losses(self, futures: list[bytes], plan: bytes) -> list[bytes]:
        """The futures in which a plan soon loses."""
        board, lost = self._board, []
        for each in futures:
            board.play(each, plan[: _TICKS_IN_SIGHT * board.players])
            lost += [each] * (board.is_over and not board.is_won)
        return lost

    def _hedge(self, intent: Intent, future: bytes, is_stuck: bool) -> None:
        """A plan counts on the luck of one future. Where others defeat it, try plans made in those."""
        board, luck = self._board, imagined_luck(future)
        futures = [board.reseeded(future, luck + 1 + each) for each in range(_FUTURES)]
        lost = self._losses(futures, intent.plan)
        # A plan that wins is worth some risk, and so is any plan once caution has led nowhere.
        if len(lost) <= (_FUTURES // 2 if is_stuck else _FUTURES // 4 if intent.wins else 0):
            return
        for each in lost[:_MOST_HEDGES]:
            other = replace(intent)
            self._look_ahead(other, each)
            is_whole = len(other.plan) >= min(len(intent.plan), _TICKS_IN_SIGHT * board.players)
            if is_whole and len(fewer := self._losses(futures, other.plan)) < len(lost):
                lost = fewer
                vars(intent).update(vars(other))
            if not lost:
                return

    def _plan(self, intent: Intent, state: bytes, future: bytes, is_stuck: bool) -> None:
        board = self._board
        if intent.wins:
            return
        if not self._outlasts and not intent.plan:
            if intent.was_quick and intent.savings > -_QUICK_SOLVE:
                self._solve(intent, state, _QUICK_SOLVE)
            elif (is_stuck or not board.has_chance) and intent.effort <= min(
                intent.savings, self._most_effort
            ):
                self._solve(intent, state, intent.savings)
        # Where waiting changes nothing it costs nothing, and a move in the dark could spoil the level.
        can_wait = not (board.guide.is_restless or board.has_chance) and intent.savings < intent.effort
        if not (intent.plan or can_wait or intent.is_lost):
            self._look_ahead(intent, future)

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
            future, effort = board.reseeded(state, result.seed), max(meter.steps, _QUICK_SOLVE // 4)
            plan = (
                result.script
                if result.is_shortest
                else trimmed(board, future, result.script, min(effort, _QUICK_SOLVE))
            )
            self._adopt(intent, future, plan, wins=True)
            intent.effort = max(2 * meter.steps, _LEAST_EFFORT)
        else:
            # The exhaustive search does not try what another player could do.
            intent.is_lost |= isinstance(result, Exhaustion) and not any(
                each.is_drawn for each in board.edits
            )
            intent.effort = max(intent.effort, steps + steps // 2)

    def _look_ahead(self, intent: Intent, future: bytes, barred: int = 0) -> None:
        """Plan by a short beam; and by wider ones, if it can afford them, while they end badly."""
        board, luck, best = self._board, imagined_luck(future), None
        stride = board.stride(future)
        for width, horizon in _BEAMS:
            if best and width * horizon * len(board.moves) > intent.savings // 2:
                break
            style = Style(
                width=width, horizon=horizon, stride=stride, barred=barred, fear=_FEAR * board.has_chance
            )
            search = Search.of_beam(board, future, style, luck)
            board.steps += search.advance(2**62)
            found = Intent()
            self._adopt(found, future, search.script(), wins=False)
            if search.status == t.WON:
                best = (0, 0), found
                break
            shortfall = (
                max(horizon - len(found.plan) // board.players, 0),
                found.expected[-1, 0] - found.expected[0, 0],
            )
            best = (
                (shortfall, found)
                if not best or not shortfall[0] or len(found.plan) > len(best[1].plan)
                else best
            )
            if not shortfall[0] and shortfall[1] < _SETBACK:
                break
        assert best
        intent.plan, intent.expected, intent.made_at, intent.wins = (
            best[1].plan,
            best[1].expected,
            best[1].made_at,
            False,
        )

    def _safe_move(self, intent: Intent, future: bytes, tick: int) -> bytes:
        """The plan's move, unless another is clearly safer. The longer it is stuck, the more it dares."""
        board, moves = self._board, self._board.moves.tolist()
        planned = int.from_bytes(intent.plan[: board.players], "little")
        patience = 0 if self._outlasts else (tick - intent.improved_at) // _TICKS_TO_BE_STUCK
        tolerance = _TOLERANCE + _TOLERANCE_WHEN_STUCK * patience
        (own,) = self._lookout.risks(future, [planned], imagined_luck(future))
        if own <= tolerance:
            return self._take(intent)
        risks = self._lookout.risks(future, moves, imagined_luck(future))
        if own <= (limit := min(risks) + tolerance):
            return self._take(intent)
        if intent.wins and risks[0] <= limit and intent.waits < _MOST_WAITS:
            intent.waits += 1
            return self._nil
        self._look_ahead(intent, future, barred=_bits(risks, limit))
        return (
            self._take(intent)
            if intent.plan
            else moves[risks.index(min(risks))].to_bytes(board.players, "little")
        )


def _bits(risks: Sequence[float], limit: float) -> int:
    return sum(1 << index for index, risk in enumerate(risks[:63]) if risk > limit)
