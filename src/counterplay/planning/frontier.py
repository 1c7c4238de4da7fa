"""Where, along an episode, wins stop being found."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from counterplay.planning.board import Board
from counterplay.planning.budget import Budget, Meter
from counterplay.planning.solver import Exhaustion, Solver, Win

_PROBING_STEPS = 100_000
_SECONDS_FOR_A_STEP, _MOST_SECONDS = 5e-6, 15.0
"""Only a world in which sprites have multiplied is so slow that time ends a search."""
_SLACK = 3
"""How much harder than the last a win may be to find; and all the searches, than the longest."""


@dataclass(frozen=True)
class Frontier:
    last: int | None
    """The last state from which a win was found."""
    win: Win | None
    """That win, unless it was known beforehand."""
    is_closed: bool
    """Whether the search from the next state was exhaustive, or there is no tick to play from there."""


def frontier_of(
    board: Board,
    state_at: Callable[[int], bytes],
    last_open: int,
    steps: int,
    *,
    keeps_luck: bool,
    known: int | None = None,
) -> Frontier:
    """Among states 0 to `last_open`, after `known`, from which a win is known.

    A win from one state is a win from all before it, so this steps back from the end and then bisects.
    Under any luck it steps on from `known`, since luck seldom saves much.
    The state beyond the frontier gets `steps`, and the others a short probe.
    """
    results: dict[int, Win | Exhaustion | None] = {}
    allowed: dict[int, int] = {}
    meters: list[Meter] = []

    def is_winnable(allowance: int, tick: int) -> bool:
        if allowance > allowed.get(tick, 0) and not results.get(tick):
            allowed[tick] = allowance
            meters.append(Meter(Budget(min(allowance * _SECONDS_FOR_A_STEP, _MOST_SECONDS), allowance)))
            results[tick] = Solver(board, meters[-1], 0, state_at(tick), keeps_luck=keeps_luck).run()
        return isinstance(results[tick], Win)

    def is_closed(tick: int) -> bool:
        return tick == last_open or isinstance(results.get(tick + 1), Exhaustion)

    probe = partial(is_winnable, _PROBING_STEPS)
    low = _last_true(probe, -1 if known is None else known, last_open + 1, is_late=keeps_luck)
    probes = len(meters)
    # A probe that gave up may have been too short.
    while not is_closed(low) and sum(each.steps for each in meters[probes:]) < _SLACK * steps:
        if not is_winnable(steps, low + 1):
            break
        probe = partial(is_winnable, min(_SLACK * meters[-1].steps, steps))
        low = _last_true(probe, low + 1, last_open + 1, is_late=False)
    win = results.get(low)
    return Frontier(low if low >= 0 else None, win if isinstance(win, Win) else None, is_closed(low))


def _last_true(holds: Callable[[int], bool], low: int, high: int, *, is_late: bool) -> int:
    """It is taken to hold at `low`, and not at `high`. The strides double from the likelier end."""
    stride = 1
    while high - low > 1:
        half = (low + high) // 2
        middle = max(high - stride, half) if is_late else min(low + stride, half)
        if holds(middle):
            low = middle
        else:
            high = middle
        stride *= 2
    return low
