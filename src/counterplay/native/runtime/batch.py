"""Stepping many worlds, on one thread or several.

Each context owns a shard of the worlds. Waking a sleeping thread takes longer than a step, so a worker
spins for a while between steps; and a shard that no worker has claimed is done by the caller. Shards
change slowly, since a world that changes hands must change caches.
"""

from counterplay.ir import noise
from counterplay.native.lowlevel import (
    I32,
    I64,
    U8,
    Struct,
    exchange_if,
    give_way,
    inline,
    load_shared,
    narrow_below,
    native,
    prefetch,
    real_difference,
    store_shared,
)
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.play import advance, is_over, restart

BATCH = Struct()
WORLDS, SIZE, SEED, USES_STREAM, STEP_LIMIT, RESETS, ACTIONS, CHOICES = (BATCH.add() for _ in range(8))
"""ACTIONS index the menus. CHOICES has a byte for each, so that a worker has few cache lines to fetch."""
REWARDS, DONE, TRUNCATED, FAULTS, OUTCOMES, SCORES, LENGTHS, CONTEXTS, THREADS = (
    BATCH.add() for _ in range(9)
)
LAGS = BATCH.add()
"""For each worker, how many more steps it has finished after the caller than before."""
ENTRIES = BATCH.add()
"""Worlds times players."""
ACTIONS_OBJECT, NEW_REWARDS, NEW_DONE = (BATCH.add() for _ in range(3))
"""Python objects: the array of ACTIONS, and functions that give new arrays like REWARDS and DONE."""
LOCK, UNLOCK, SLEEPERS, WAKE = (BATCH.add() for _ in range(4))
"""Python objects: the methods of the worlds' lock, the list of idle workers, and what wakes them."""

_STEADY_LAG, _SHARE_PASSED = 8, 128
_IDLE, _READY, _CLAIMED = range(3)
_SPRITES_FETCHED = 12 * 1024
_SPINS_BEFORE_YIELDING = 20_000
_YIELDS_BEFORE_SLEEPING = 200


@native
def next_episode(context: int, index: int, episode: int) -> int:
    """Start a world's episode, whose seed depends on nothing but the batch's, `index` and `episode`."""
    batch = r.BATCH[context]
    slot = WORLDS[batch] + 8 * index
    seed = mix(mix(SEED[batch]) + (index + 1) * noise.PER_TICK + episode * noise.PER_OPTION) >> 11
    if not restart(context, slot, seed, USES_STREAM[batch]):
        return False
    r.EPISODES[I64[slot]] = episode
    return True


@native
def _conclude(context: int, index: int, world: int) -> None:
    """Report an episode that is over, and start the next."""
    batch, players = r.BATCH[context], r.PLAYERS[context]
    U8[DONE[batch] + index] = True
    U8[TRUNCATED[batch] + index] = not r.FAULT[world] and (r.TRUNCATED[world] or not r.ENDED[world])
    I32[FAULTS[batch] + 4 * index], I32[LENGTHS[batch] + 4 * index] = r.FAULT[world], r.TIME[world]
    for player in range(players):
        place = index * players + player
        I32[OUTCOMES[batch] + 4 * place] = I32[world + r.OUTCOME.offset + 4 * player]
        I64[SCORES[batch] + 8 * place] = I64[world + r.SCORE.offset + 8 * player]
    if RESETS[batch]:
        next_episode(context, index, r.EPISODES[world] + 1)


@inline
def _fetch(context: int, slot: int, last_slot: int) -> None:
    """A batch outgrows the nearer caches, and following a list would wait for each sprite in turn."""
    later, upcoming = I64[min(slot + 16, last_slot)], I64[min(slot + 8, last_slot)]
    for line in range(later, later + r.HEADER_FETCHED[context], 128):
        prefetch(line)
        prefetch(line + 64)
    start, step = upcoming + r.RESTLESS_FROM[context], r.FETCH_STEP[context]
    prefetch(start + 64)
    for line in range(start, min(upcoming + r.USED[upcoming], start + _SPRITES_FETCHED), 4 * step):
        prefetch(line)
        prefetch(line + step)
        prefetch(line + 2 * step)
        prefetch(line + 3 * step)


@inline
def _pay(reward: int, before: int, after: int) -> None:
    """Most rewards stay 0, and a needless write would take the line from the other threads' caches."""
    amount = real_difference(after, before)
    if I64[reward] != amount:
        I64[reward] = amount


@inline
def _step_shard(context: int, players: int) -> None:
    batch, first, end = r.BATCH[context], r.SHARD_FROM[context], r.SHARD_TO[context]
    limit, last_slot = STEP_LIMIT[batch], WORLDS[batch] + 8 * end - 8
    for line in range(CHOICES[batch] + players * first, CHOICES[batch] + players * end + 63, 64):
        prefetch(line)
    for index in range(first, end):
        if U8[DONE[batch] + index]:
            U8[DONE[batch] + index] = U8[TRUNCATED[batch] + index] = I32[FAULTS[batch] + 4 * index] = 0
        slot, choices = WORLDS[batch] + 8 * index, CHOICES[batch] + players * index
        _fetch(context, slot, last_slot)
        world = I64[slot]
        score, second_score = r.SCORE[world], r.SECOND_SCORE[world]
        if not is_over(world) and r.TIME[world] < limit:
            r.ACTION[world] = U8[r.MENU[context] + U8[choices]]
            if players > 1:
                r.SECOND_ACTION[world] = U8[r.MENU[context] + r.MENU_ROW + U8[choices + 1]]
            moved = advance(context, world)
            if moved != world:
                world = I64[slot] = moved
        _pay(REWARDS[batch] + 8 * players * index, score, r.SCORE[world])
        if players > 1:
            _pay(REWARDS[batch] + 16 * index + 8, second_score, r.SECOND_SCORE[world])
        if is_over(world) or r.TIME[world] >= limit:
            _conclude(context, index, world)


@native
def _work(context: int) -> None:
    if r.PLAYERS[context] == 1:
        _step_shard(context, 1)
    else:
        _step_shard(context, 2)


@inline
def _take_turn(context: int) -> int:
    turn = context + r.TURN.offset
    if load_shared(turn) != _READY or not exchange_if(turn, _READY, _CLAIMED):
        return False
    _work(context)
    store_shared(turn, _IDLE)
    return True


@native
def serve(context: int) -> None:
    """Do this context's shard whenever it is ready, and return when it has not been for a while."""
    waited = 0
    while waited < _SPINS_BEFORE_YIELDING + _YIELDS_BEFORE_SLEEPING:
        waited = 0 if _take_turn(context) else waited + 1
        if waited > _SPINS_BEFORE_YIELDING:
            give_way()


@inline
def _narrow_actions(batch: int, context: int) -> int:
    """Fill CHOICES, and say whether every action is valid. Both arrays have zeros to spare at their ends."""
    players, is_valid = r.PLAYERS[context], 1
    first, last = r.MENU_SIZES[context], r.MENU_SIZES[context + 8 * players - 8]
    for place in range(0, ENTRIES[batch], 16):
        is_valid &= narrow_below(CHOICES[batch] + place, ACTIONS[batch] + 8 * place, first, last)
    return is_valid


@native
def _rebalance(batch: int, thread: int) -> None:
    """Pass a few worlds from a worker that keeps the caller waiting, or to one that waits for it."""
    contexts, lag = CONTEXTS[batch], LAGS[batch] + 8 * thread
    giver = I64[contexts + 8 * thread] if I64[lag] > 0 else I64[contexts]
    few = (r.SHARD_TO[giver] - r.SHARD_FROM[giver] + _SHARE_PASSED - 2) // _SHARE_PASSED
    for slot in range(contexts, contexts + 8 * thread, 8):
        r.SHARD_TO[I64[slot]] += few if I64[lag] > 0 else -few
        r.SHARD_FROM[I64[slot + 8]] = r.SHARD_TO[I64[slot]]
    I64[lag] = 0


@inline
def begin_step(batch: int) -> int:
    """Set the workers going, unless an action is invalid. Says whether it did."""
    contexts = CONTEXTS[batch]
    if not _narrow_actions(batch, I64[contexts]):
        return False
    for thread in range(1, THREADS[batch]):
        store_shared(I64[contexts + 8 * thread] + r.TURN.offset, _READY)
    return True


@inline
def finish_step(batch: int) -> None:
    """Do the caller's shard and any that is not claimed, and wait for the rest."""
    contexts, threads, lags = CONTEXTS[batch], THREADS[batch], LAGS[batch]
    _work(I64[contexts])
    for thread in range(1, threads):
        context = I64[contexts + 8 * thread]
        if not _take_turn(context):
            I64[lags + 8 * thread] += -1 if load_shared(context + r.TURN.offset) == _IDLE else 1
    for thread in range(1, threads):
        waited = 0
        while load_shared(I64[contexts + 8 * thread] + r.TURN.offset) != _IDLE:
            waited += 1
            if waited > _SPINS_BEFORE_YIELDING:
                give_way()
    for thread in range(1, threads):
        if not -_STEADY_LAG < I64[lags + 8 * thread] < _STEADY_LAG:
            _rebalance(batch, thread)
