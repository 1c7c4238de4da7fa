"""Stepping many worlds, on one thread or several.

Each context owns a shard of the worlds. Waking a sleeping thread takes longer than a step, so a worker
spins for a while between steps; and a shard that no worker has claimed is done by the caller.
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
    native,
    prefetch,
    real_difference,
    store_shared,
)
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.play import advance, is_over, play, restart

BATCH = Struct()
WORLDS, SIZE, SEED, USES_STREAM, STEP_LIMIT, RESETS, JOB, TICKS, ACTIONS = (BATCH.add() for _ in range(9))
REWARDS, DONE, TRUNCATED, FAULTS, OUTCOMES, SCORES, LENGTHS, CONTEXTS, THREADS = (
    BATCH.add() for _ in range(9)
)

STEP, ROLL_OUT, RESET_DONE = range(3)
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
def _move_all(context: int, players: int, is_step: int) -> None:
    batch, first, end = r.BATCH[context], r.SHARD_FROM[context], r.SHARD_TO[context]
    limit, last_slot = STEP_LIMIT[batch], WORLDS[batch] + 8 * end - 8
    for index in range(first, end):
        if U8[DONE[batch] + index]:
            U8[DONE[batch] + index] = U8[TRUNCATED[batch] + index] = I32[FAULTS[batch] + 4 * index] = 0
        slot = WORLDS[batch] + 8 * index
        _fetch(context, slot, last_slot)
        world = I64[slot]
        score, second_score = r.SCORE[world], r.SECOND_SCORE[world]
        if not is_step:
            play(context, slot, 0, min(TICKS[batch], limit - r.TIME[world]), 0)
            world = I64[slot]
        elif not is_over(world) and r.TIME[world] < limit:
            actions = ACTIONS[batch] + 8 * players * index
            r.ACTION[world] = U8[r.MENU[context] + I64[actions]]
            if players > 1:
                r.SECOND_ACTION[world] = U8[r.MENU[context] + r.MENU_ROW + I64[actions + 8]]
            world = I64[slot] = advance(context, world)
        rewards = REWARDS[batch] + 8 * players * index
        I64[rewards] = real_difference(r.SCORE[world], score)
        if players > 1:
            I64[rewards + 8] = real_difference(r.SECOND_SCORE[world], second_score)
        if is_over(world) or r.TIME[world] >= limit:
            _conclude(context, index, world)


@native
def _work(context: int) -> None:
    batch = r.BATCH[context]
    if JOB[batch] == STEP and r.PLAYERS[context] == 1:
        _move_all(context, 1, True)
    elif JOB[batch] != RESET_DONE:
        _move_all(context, r.PLAYERS[context], JOB[batch] == STEP)
    else:
        for index in range(r.SHARD_FROM[context], r.SHARD_TO[context]):
            if U8[DONE[batch] + index]:
                next_episode(context, index, r.EPISODES[I64[WORLDS[batch] + 8 * index]] + 1)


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


BAD_ACTION = -1


@native
def dispatch(batch: int, job: int) -> int:
    """Do a job on all shards. Gives BAD_ACTION, having done nothing, or how many workers were asleep."""
    contexts, threads = CONTEXTS[batch], THREADS[batch]
    own = I64[contexts]
    for player in range(r.PLAYERS[own] if job == STEP else 0):
        options, stride = I64[own + r.MENU_SIZES.offset + 8 * player], 8 * r.PLAYERS[own]
        for action in range(ACTIONS[batch] + 8 * player, ACTIONS[batch] + stride * SIZE[batch], stride):
            if not 0 <= I64[action] < options:
                return BAD_ACTION
    if JOB[batch] != job:
        # A needless write would take the line from the workers' caches.
        JOB[batch] = job
    for thread in range(1, threads):
        store_shared(I64[contexts + 8 * thread] + r.TURN.offset, _READY)
    _work(own)
    asleep = 0
    for thread in range(1, threads):
        asleep += _take_turn(I64[contexts + 8 * thread])
    for thread in range(1, threads):
        waited = 0
        while load_shared(I64[contexts + 8 * thread] + r.TURN.offset) != _IDLE:
            waited += 1
            if waited > _SPINS_BEFORE_YIELDING:
                give_way()
    return asleep
