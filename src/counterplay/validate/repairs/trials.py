"""Trying one candidate: is it a real task, and can it be won?"""

from typing import NamedTuple

from counterplay.model import Model
from counterplay.planning.board import Board
from counterplay.planning.budget import Meter
from counterplay.planning.solver import Exhaustion, Solver, Win, trimmed
from counterplay.planning.static import goals
from counterplay.validate import measures
from counterplay.validate.witness import Witness

COST_OF_A_LEVEL = 2_000
"""What reading and building one takes, in ticks."""
_IDLE_SEEDS = 5


class Success(NamedTuple):
    model: Model
    win: Win

    def witness(self) -> Witness:
        board, (seed, script) = Board(self.model), (self.win.seed, self.win.script)
        script = script if self.win.is_shortest else trimmed(board, seed, script)
        return Witness.of(seed, script, board.players, self.win.is_shortest)


def counted_kinds(model: Model) -> set[str]:
    """Those of which a winning termination takes the number."""
    counters = (each.counter for each in goals.terminals(model.program) if each.can_win)
    return {kind for each in counters if each for kind in each.kinds}


def attempt(model: Model, meter: Meter, seed: int, steps: int) -> Success | bool:
    """A win within so many steps; or else whether more of them could still find one."""
    board = Board(model)
    match Solver(board, meter, seed).run(meter.steps + steps):
        case Win() as win:
            return is_a_task(board, meter, seed, win.seed) and Success(model, win)
        case Exhaustion():
            return False
    return True


def is_a_task(board: Board, meter: Meter, seed: int, winning_seed: int) -> bool:
    """Whether doing nothing fails to win: under these seeds, and a few fresh ones."""
    seeds = (winning_seed, seed, *measures.fresh_seeds(seed, _IDLE_SEEDS)) if board.has_chance else (seed,)
    before = board.steps
    is_idle = any(measures.is_won_by_waiting(board, each) for each in dict.fromkeys(seeds))
    meter.steps += board.steps - before
    return not is_idle
