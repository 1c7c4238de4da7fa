"""Doing a job to many worlds, on one thread or several.

Each thread owns a shard of the worlds. Waking a sleeping thread takes longer than a step, so a worker
spins for a while between jobs; and a shard that no worker has claimed is done by the caller. Shards
change slowly, since a world that changes hands must change caches.
"""

from counterplay.native.lowlevel import (
    Struct,
    call,
    exchange_if,
    give_way,
    inline,
    load_shared,
    native,
    store_shared,
)

TEAM = Struct()
SHARDS, SHARDS_END, JOB, SUBJECT = (TEAM.add() for _ in range(4))
"""A JOB is a function of SUBJECT and a shard."""
SLEEPERS, WAKE = TEAM.add(), TEAM.add()
"""Python objects: the list of idle workers, and what wakes them."""

SHARD = Struct()
FIRST, END, NUMBER, OWNER = (SHARD.add() for _ in range(4))
SHARD.size = 128  # Each group of words has cache lines to itself, since other threads write it.
LAG = SHARD.add()
"""How many more steps the worker has finished after the caller than before."""
SHARD.size = 256
TURN, DONE_UP_TO, PLAYED = SHARD.add(), SHARD.add(), SHARD.add()
"""A job that pauses has done so many worlds, and so many ticks of the next."""
IS_BACKWARDS = SHARD.add()
SHARD.size = 384

_STEADY_LAG, _SHARE_PASSED = 8, 128
_IDLE, _READY, _CLAIMED = range(3)
_SPINS_BEFORE_YIELDING = 20_000
_YIELDS_BEFORE_SLEEPING = 200


@inline
def _work(shard: int) -> None:
    call(JOB[OWNER[shard]], SUBJECT[OWNER[shard]], shard)


@inline
def _take_turn(shard: int) -> int:
    turn = shard + TURN.offset
    if load_shared(turn) != _READY or not exchange_if(turn, _READY, _CLAIMED):
        return False
    _work(shard)
    store_shared(turn, _IDLE)
    return True


@native
def serve(shard: int) -> None:
    """Do a shard whenever it is ready, and return when it has not been for a while."""
    waited = 0
    while waited < _SPINS_BEFORE_YIELDING + _YIELDS_BEFORE_SLEEPING:
        waited = 0 if _take_turn(shard) else waited + 1
        if waited > _SPINS_BEFORE_YIELDING:
            give_way()


@inline
def begin(team: int, job: int) -> None:
    """Set the workers going."""
    if JOB[team] != job:
        JOB[team] = job
    for shard in range(SHARDS[team] + SHARD.size, SHARDS_END[team], SHARD.size):
        store_shared(shard + TURN.offset, _READY)


@inline
def finish(team: int) -> None:
    """Do the caller's shard and any that is not claimed, and wait for the rest."""
    workers, end = SHARDS[team] + SHARD.size, SHARDS_END[team]
    _work(SHARDS[team])
    for shard in range(workers, end, SHARD.size):
        if not _take_turn(shard):
            LAG[shard] += -1 if load_shared(shard + TURN.offset) == _IDLE else 1
    for shard in range(workers, end, SHARD.size):
        waited = 0
        while load_shared(shard + TURN.offset) != _IDLE:
            waited += 1
            if waited > _SPINS_BEFORE_YIELDING:
                give_way()


@native
def run(team: int, job: int) -> None:
    begin(team, job)
    finish(team)


@native
def _pass_worlds(team: int, worker: int) -> None:
    """A few, from a worker that keeps the caller waiting, or to one that waits for it."""
    giver = worker if LAG[worker] > 0 else SHARDS[team]
    few = (END[giver] - FIRST[giver] + _SHARE_PASSED - 2) // _SHARE_PASSED
    for shard in range(SHARDS[team], worker, SHARD.size):
        END[shard] += few if LAG[worker] > 0 else -few
        FIRST[shard + SHARD.size] = END[shard]
    LAG[worker] = 0


@inline
def rebalance(team: int) -> None:
    for shard in range(SHARDS[team] + SHARD.size, SHARDS_END[team], SHARD.size):
        if not -_STEADY_LAG < LAG[shard] < _STEADY_LAG:
            _pass_worlds(team, shard)
