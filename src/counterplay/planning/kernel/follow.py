"""One player follows a plan, and dodges what it fears. It imagines its futures, and never sees its luck."""

from counterplay.native.lowlevel import I64, U8, U16, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import advance_with_effort, is_over
from counterplay.planning.kernel import tree

OVER, NEEDS_PLAN, PAUSED, FULL = range(4)

FOLLOWER = Struct()
CONTEXT, SLOT, SPARE_SLOT, MOVES, MOVE_COUNT, STEPS, WINNERS = (FOLLOWER.add() for _ in range(7))
"""The first of the moves is NIL."""
NEXT, PLAN_END, PLANNED_AT, WAITED, IMAGINATION = (FOLLOWER.add() for _ in range(5))

_THE_PLAN = -1
_FUTURES, _LOOKAHEAD = 16, 3
_TICKS_BETWEEN_REVIEWS, _FUTURES_IN_A_REVIEW = 12, 6
_MOST_WAITS = 12
_ASTRAY = _MOST_WAITS + 1
"""To have left the plan's path is as bad as to have waited too long."""


@inline
def _players(follower: int) -> int:
    return r.PLAYERS[CONTEXT[follower]]


@inline
def _move_at(follower: int, planned: int) -> int:
    return U16[planned] if _players(follower) == 2 else U8[planned]


@native
def _step(follower: int, slot: int, action: int) -> int:
    r.ACTION[I64[slot]], r.SECOND_ACTION[I64[slot]] = action & 255, action >> 8
    I64[slot] = advance_with_effort(CONTEXT[follower], I64[slot])
    STEPS[follower] += 1
    return I64[slot]


@native
def _imagine(follower: int, future: int, move: int, ticks: int) -> int:
    """The world after the plan, or one move over and over, under some other luck. 0 if memory is out."""
    spare = SPARE_SLOT[follower]
    if not copy_world(CONTEXT[follower], spare, I64[SLOT[follower]]):
        return 0
    world = I64[spare]
    set_seed(world, mix(IMAGINATION[follower] + r.TIME[world]) + future, False)
    for tick in range(ticks):
        if is_over(world):
            break
        action = move
        if move == _THE_PLAN:
            planned = NEXT[follower] + tick * _players(follower)
            action = _move_at(follower, planned) if planned < PLAN_END[follower] else U16[MOVES[follower]]
        world = _step(follower, spare, action)
    return world


@native
def _risk(follower: int, move: int) -> int:
    """How often, and how soon, the next few ticks lose."""
    risk, horizon = 0, r.TIME[I64[SLOT[follower]]] + _LOOKAHEAD
    for future in range(_FUTURES):
        world = _imagine(follower, future, move, _LOOKAHEAD)
        if world and is_over(world) and not tree.is_won(world, WINNERS[follower]):
            risk += 1 << (3 * (horizon - r.TIME[world]))
    return risk


@inline
def _may_still_win(follower: int) -> int:
    ticks = (PLAN_END[follower] - NEXT[follower]) // _players(follower)
    for future in range(_FUTURES_IN_A_REVIEW):
        world = _imagine(follower, future, _THE_PLAN, ticks)
        if world and tree.is_won(world, WINNERS[follower]):
            return True
    return False


@inline
def _safest(follower: int) -> int:
    best, least = _THE_PLAN, _risk(follower, _THE_PLAN)
    for index in range(MOVE_COUNT[follower]):
        if not least:
            break
        move = U16[MOVES[follower] + 2 * index]
        risk = _risk(follower, move)
        if risk < least:
            best, least = move, risk
    return best


@native
def run(follower: int) -> int:
    """Play until the game is over, or the plan is of no more use."""
    r.EFFORT[CONTEXT[follower]] = 0
    world = I64[SLOT[follower]]
    while not is_over(world):
        if r.EFFORT[CONTEXT[follower]] >= r.STRETCH:
            return PAUSED
        if NEXT[follower] == PLAN_END[follower] or WAITED[follower] >= _ASTRAY:
            return NEEDS_PLAN
        age = r.TIME[world] - PLANNED_AT[follower]
        if age and not age % _TICKS_BETWEEN_REVIEWS and not _may_still_win(follower):
            return NEEDS_PLAN
        move = _safest(follower)
        if move == _THE_PLAN:
            move, WAITED[follower] = _move_at(follower, NEXT[follower]), 0
            NEXT[follower] += _players(follower)
        elif move == U16[MOVES[follower]]:
            WAITED[follower] += 1
        else:
            WAITED[follower] = _ASTRAY
        world = _step(follower, SLOT[follower], move)
    return FULL if r.FAULT[world] == r.OUT_OF_MEMORY else OVER
