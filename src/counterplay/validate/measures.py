"""Playing a level to describe it: who wins how often, and which rules take part."""

from collections.abc import Iterable

from counterplay.ir import journal
from counterplay.ir.edits import FOREVER, RANDOM, Edit, Operation
from counterplay.ir.noise import mix, text_key
from counterplay.ir.roles import Role
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.player import Player
from counterplay.planning.static.relevance import every_tick
from counterplay.validate.verdict import WinRate

_EPISODES, _REPLANNING_EPISODES, _JOURNALED_EPISODES = 100, 20, 3
_STEPS_FOR_A_RATE, _STEPS_FOR_REPLANNING = 100_000, 400_000
_STEPS_PER_TICK = 1_000
_FRESH = text_key("fresh seeds")


def fresh_seeds(seed: int, count: int) -> list[int]:
    """Seeds that no search has used."""
    return [mix(mix(_FRESH + seed) + each) >> 11 for each in range(count)]


def held(board: Board, code: int) -> bytes:
    return bytes([code]) * (every_tick(board.simulator.program) * board.players)


def is_won_by_waiting(board: Board, seed: int) -> bool:
    board.play(seed, held(board, ACTIONS.index("NIL")))
    return board.is_won


def win_rate(
    board: Board, script: bytes, seed: int, seconds: float | None
) -> tuple[WinRate, tuple[int, bytes] | None]:
    """How a script does on fresh seeds, and the seed and moves of its quickest win."""
    meter, before, wins, episodes = Meter(Budget(seconds, _STEPS_FOR_A_RATE)), board.steps, [], 0
    for each in fresh_seeds(seed, _EPISODES):
        played, episodes = board.play(each, script), episodes + 1
        wins += [(each, played)] if board.is_won else []
        meter.steps = board.steps - before
        if meter.spent:
            break
    return WinRate(len(wins), episodes), min(wins, key=lambda win: len(win[1]), default=None)


def replanning_rate(board: Board, opening: bytes, seed: int, budget: Budget) -> WinRate:
    """An episode that has begun is played out, so that stopping favours no outcome."""
    meter, player = Meter(budget), Player(board, 1, _STEPS_PER_TICK)
    before, wins, episodes = board.steps, 0, 0
    for each in fresh_seeds(seed, _REPLANNING_EPISODES):
        state = board.start(each)
        intent = player.opening(state, opening)
        while True:
            board.play(state, player.move(state, intent))
            if board.is_over:
                break
            state = board.state
        wins, episodes, meter.steps = wins + board.is_won, episodes + 1, board.steps - before
        if meter.spent or meter.steps >= _STEPS_FOR_REPLANNING:
            break
    return WinRate(wins, episodes)


def rules_fired(board: Board, plays: Iterable[tuple[int, bytes]]) -> tuple[int, ...]:
    lines: set[int] = set()
    board.context.keep_journal(journal.FIRING)
    for seed, script in plays:
        board.play(seed, script)
        lines.update(board.context.take_journal()[:, 2].tolist())
    board.context.keep_journal(0)
    return tuple(sorted(lines))


def rules_fired_at_random(board: Board, seed: int) -> tuple[int, ...]:
    return rules_fired(
        board, ((each, held(board, RANDOM)) for each in fresh_seeds(seed, _JOURNALED_EPISODES))
    )


def rules_needed(board: Board, seed: int, script: bytes, fired: Iterable[int]) -> tuple[int, ...]:
    needed = []
    for line in fired:
        board.context.change([Edit(Operation.SET_WORLD, 0, FOREVER, Role.SWITCH.of(line), False)])
        board.play(seed, script)
        needed += [] if board.is_won else [line]
    board.context.change()
    return tuple(needed)
