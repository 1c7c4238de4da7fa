"""Deciding whether one level can be won."""

import operator
from collections.abc import Iterator
from dataclasses import replace

from counterplay._support.words import counted
from counterplay.engine.actions import encode_actions
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.errors import LimitError
from counterplay.ir.edits import RANDOM
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.model import Model
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.proofs import Prover
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed
from counterplay.planning.static.arguments import Obstacle
from counterplay.validate import measures
from counterplay.validate.findings import finding
from counterplay.validate.verdict import PlayerVerdict, Verdict
from counterplay.validate.witness import Witness
from counterplay.vgdl import Code, Diagnostic

_STEPS_BEFORE_ARGUING = 60_000
_STEPS_BEFORE_DEAD_ENDS, _PERCENT_BEFORE_DEAD_ENDS = 800_000, 25
_SEEDS_FOR_A_FINDING = 5
_NIL = ACTIONS.index("NIL")


def check_level(
    model: Model,
    budget: Budget | None = None,
    *,
    seed: int = 0,
    measure: bool = True,
    state: State | None = None,
) -> Verdict:
    """Whether the model's level can be won: by some player, with some actions, under some seed.

    With a `state`, play starts there, and whatever its episode was holding is let go. Without `measure`, the
    verdict leaves out the win rates and the rules that fired and were needed.
    """
    require_seed(seed)
    simulator: Simulator = model
    if state is not None:
        model.require_same_level(state.simulator)
        simulator = state.simulator
    root, budget = None if state is None else state.data, budget or Budget()
    verdict = _Trial(Board(simulator, root=root), Meter(budget), seed).verdict(measure)
    return verdict if simulator.players == 1 else _for_each_player(verdict, simulator, root, budget, seed)


def _for_each_player(
    verdict: Verdict, simulator: Simulator, root: bytes | None, budget: Budget, seed: int
) -> Verdict:
    """Each player whom the verdict does not settle gets a search of its own."""
    players, steps, seconds = [], verdict.steps, verdict.seconds
    for player in range(simulator.players):
        board, own = Board(simulator, root=root, player=player), verdict
        if verdict.witness:
            board.play(verdict.witness.seed, encode_actions(verdict.witness.actions, board.players))
        if verdict.winnable != "no" and not (verdict.witness and board.is_won):
            own = _Trial(board, Meter(budget), seed).verdict(measure=False)
            steps, seconds = steps + own.steps, seconds + own.seconds
        players.append(PlayerVerdict(own.winnable, own.reason, own.witness))
    if verdict.winnable == "unknown" and (won := next((each for each in players if each.witness), None)):
        witness = won.witness and replace(won.witness, shortest=False)
        verdict = replace(verdict, winnable="yes", reason=won.reason, witness=witness)
    elif all(each.winnable == "no" for each in players) and verdict.winnable == "unknown":
        reason = "; and ".join(f"for player {number}, {each.reason}" for number, each in enumerate(players))
        verdict = replace(verdict, winnable="no", reason=reason)
    warnings = [
        finding(simulator.game, Code.NO_WIN, (), f"in {verdict.level}, player {number} can never win")
        for number, each in enumerate(players)
        if each.winnable == "no" and verdict.winnable != "no"
    ]
    diagnostics = (*verdict.diagnostics, *warnings)
    return replace(verdict, players=tuple(players), diagnostics=diagnostics, steps=steps, seconds=seconds)


def require_seed(seed: int) -> None:
    if not -(2**63) <= operator.index(seed) < 2**63:
        raise LimitError(f"a seed has at most 64 bits with its sign, and {seed} has more")


class _Trial:
    def __init__(self, board: Board, meter: Meter, seed: int) -> None:
        self._board, self._meter, self._seed = board, meter, seed
        self._model = board.simulator
        self._solver = Solver(board, meter, seed)
        level = self._model.level
        assert level is not None
        self._blank = Verdict(level.file, "unknown", "", width=level.width, height=level.height)
        self._is_pruned = False
        self._win: tuple[int, bytes] | None = None

    def verdict(self, measure: bool) -> Verdict:
        board, seed = self._board, self._seed
        board.start(seed)
        if board.is_over:
            if board.is_won:
                return replace(
                    self._blank, winnable="yes", reason="it is already won", witness=Witness(seed, ())
                )
            return replace(self._blank, winnable="no", reason="the game is already over")
        verdict = self._decide()
        if measure or verdict.winnable == "unknown":
            rate, lucky = measures.win_rate(
                board, measures.held(board, RANDOM), seed, self._meter.budget.seconds
            )
            if lucky and verdict.winnable == "unknown":
                verdict = self._won(*lucky, "random play")
            verdict = replace(verdict, random=rate) if measure else verdict
        if measure:
            verdict = self._measured(verdict)
        diagnostics = (
            *verdict.diagnostics,
            *(() if board.root else self._findings(verdict)),
            *self._faults(),
        )
        return replace(verdict, diagnostics=diagnostics, steps=self._meter.steps, seconds=self._meter.seconds)

    def _decide(self) -> Verdict:
        result, found = self._search_and_argue()
        if found:
            findings = tuple(self._finding(each.code, [each.line], each.words) for each in found)
            reason = "; and ".join(each.words for each in found)
            cells = tuple(cell for each in found for cell in each.cells)
            return replace(self._blank, winnable="no", reason=reason, diagnostics=findings, cells=cells)
        match result or self._solver.run():
            case Win(seed, script, method, is_shortest):
                return self._won(seed, script, method.value, is_shortest)
            case Exhaustion(states):
                chance = " and every outcome of chance" if self._board.guide.has_chance else ""
                reached = f"all {states:,} states that can be reached" if states > 1 else "the only state"
                reached += " short of a dead end" * self._is_pruned
                reason = f"every action{chance} was tried in {reached}, and none wins"
                return replace(self._blank, winnable="no", reason=reason)
        played = self._board.play(self._seed, measures.held(self._board, _NIL))
        if self._board.is_won:
            return self._won(self._seed, played, "waiting")
        reason = f"the budget of {self._meter.spent} ran out with neither a win nor a proof"
        return replace(self._blank, reason="; ".join(filter(None, (reason, self._solver.obstacle))))

    def _search_and_argue(self) -> tuple[Win | Exhaustion | None, list[Obstacle]]:
        """Most levels that can be won are won sooner than they can be analysed, so the search starts."""
        board, meter, solver = self._board, self._meter, self._solver
        if isinstance(result := solver.run(_STEPS_BEFORE_ARGUING), Win):
            return result, []
        with meter.excusing():
            prover = Prover(self._model, board.snapshot(board.start(self._seed)), board.player)
        if found := prover.at_a_glance().obstacles:
            return result, found
        while (
            not result
            and meter.steps < _STEPS_BEFORE_DEAD_ENDS
            and meter.progress[0] < _PERCENT_BEFORE_DEAD_ENDS
        ):
            result = solver.run(meter.steps + 1)
        if isinstance(result, Win):
            return result, []
        with meter.excusing():
            found, traps = prover.in_full()
        solver.avoid(traps)
        self._is_pruned = bool(traps) and not result
        return result, found

    def _won(self, seed: int, script: bytes, method: str, is_shortest: bool = False) -> Verdict:
        board = self._board
        script = script if is_shortest else trimmed(board, seed, script)
        if board.play(seed, script) != script or not board.is_won:
            raise AssertionError(f"the win that {method} found does not replay")
        self._win = seed, script
        witness = Witness.of(seed, script, board.players, is_shortest)
        ticks = counted(len(witness.actions), "tick")
        reason = f"{method} found a win in {ticks}{', and none is shorter' if is_shortest else ''}"
        return replace(self._blank, winnable="yes", reason=reason, witness=witness)

    def _measured(self, verdict: Verdict) -> Verdict:
        board = self._board
        if not self._win:
            return replace(verdict, rules_fired=measures.rules_fired_at_random(board, self._seed))
        seed, script = self._win
        fired = measures.rules_fired(board, [self._win])
        verdict = replace(
            verdict, rules_fired=fired, rules_needed=measures.rules_needed(board, seed, script, fired)
        )
        if not board.guide.has_chance:
            return verdict
        plan, _ = measures.win_rate(board, script, self._seed, self._meter.budget.seconds)
        replanning = measures.replanning_rate(board, script, self._seed, self._meter.budget)
        return replace(verdict, plan=plan, replanning=replanning)

    def _findings(self, verdict: Verdict) -> Iterator[Diagnostic]:
        board = self._board
        seeds = measures.fresh_seeds(self._seed, _SEEDS_FOR_A_FINDING if board.guide.has_chance else 1)
        if all(self._ends_at_once(seed) for seed in seeds):
            if all(each.code is not Code.ENDS_AT_ONCE for each in verdict.diagnostics):
                message = "the game ends in its first tick, whatever is played"
                yield self._finding(Code.ENDS_AT_ONCE, self._ending_lines(), message)
        elif self._win and all(measures.is_won_by_waiting(board, seed) for seed in seeds):
            message = f"doing nothing wins, after {board.read('time'):,} ticks"
            yield self._finding(Code.NIL_WINS, self._ending_lines(), message)

    def _faults(self) -> Iterator[Diagnostic]:
        if self._solver.fault > 0:
            message, line = self._model.machine.fault(self._solver.fault)
            yield self._finding(
                Code.FAULT_IN_PLAY, [line], f"some play stops the game with a fault: {message}"
            )

    def _finding(self, code: Code, lines: list[int], message: str) -> Diagnostic:
        return finding(self._model.game, code, lines, f"in {self._blank.level}, {message}")

    def _ends_at_once(self, seed: int) -> bool:
        for move in self._board.moves.tolist():
            self._board.play(seed, move.to_bytes(self._board.players, "little"))
            if not self._board.read("ended"):
                return False
        return True

    def _ending_lines(self) -> list[int]:
        """The line that ended the board's last play, if one did."""
        return [each.line for each in self._board.guide.terminals if self._board.read(each.name)][:1]
