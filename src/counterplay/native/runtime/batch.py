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
_HEADER_FETCHED, _SPRITES_FETCHED = 768, 12 * 1024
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


@inline
def _report(context: int, batch: int, index: int, world: int) -> int:
    """Write the flags of a world that has just moved, and say whether its episode is over."""
    done = is_over(world) != 0 or r.TIME[world] >= STEP_LIMIT[batch]
    U8[DONE[batch] + index] = done
    U8[TRUNCATED[batch] + index] = done and not r.FAULT[world] and (r.TRUNCATED[world] or not r.ENDED[world])
    I32[FAULTS[batch] + 4 * index] = r.FAULT[world]
    if done:
        I32[LENGTHS[batch] + 4 * index] = r.TIME[world]
        for player in range(r.PLAYERS[context]):
            place = index * r.PLAYERS[context] + player
            I32[OUTCOMES[batch] + 4 * place] = I32[world + r.OUTCOME.offset + 4 * player]
            I64[SCORES[batch] + 8 * place] = I64[world + r.SCORE.offset + 8 * player]
    return done


@inline
def _move(context: int, batch: int, index: int, job: int) -> None:
    slot, players = WORLDS[batch] + 8 * index, r.PLAYERS[context]
    world = I64[slot]
    score, second_score = r.SCORE[world], r.SECOND_SCORE[world]
    if job == ROLL_OUT:
        play(context, slot, 0, min(TICKS[batch], STEP_LIMIT[batch] - r.TIME[world]), 0)
    elif not is_over(world) and r.TIME[world] < STEP_LIMIT[batch]:
        actions = ACTIONS[batch] + 8 * players * index
        r.ACTION[world] = U8[r.MENU[context] + I64[actions]]
        if players > 1:
            r.SECOND_ACTION[world] = U8[r.MENU[context] + r.MENU_ROW + I64[actions + 8]]
        I64[slot] = advance(context, world)
    world, rewards = I64[slot], REWARDS[batch] + 8 * players * index
    I64[rewards] = real_difference(r.SCORE[world], score)
    if players > 1:
        I64[rewards + 8] = real_difference(r.SECOND_SCORE[world], second_score)
    if _report(context, batch, index, world) and RESETS[batch]:
        next_episode(context, index, r.EPISODES[world] + 1)


@inline
def _fetch_ahead(context: int, worlds: int, index: int, last: int) -> None:
    """A batch outgrows the nearer caches, and following a list would wait for each sprite in turn."""
    later, upcoming = I64[worlds + 8 * min(index + 2, last)], I64[worlds + 8 * min(index + 1, last)]
    for line in range(0, min(r.STILL_FROM[context], _HEADER_FETCHED), 64):
        prefetch(later + line)
    end = min(r.USED[upcoming], r.MOBILE_FROM[context] + _SPRITES_FETCHED)
    for sprite in range(upcoming + r.MOBILE_FROM[context], upcoming + end, r.STRIDE[context]):
        prefetch(sprite)
        prefetch(sprite + 64)


@native
def _work(context: int) -> None:
    batch, last = r.BATCH[context], r.SHARD_TO[context] - 1
    for index in range(r.SHARD_FROM[context], last + 1):
        if JOB[batch] != RESET_DONE:
            _fetch_ahead(context, WORLDS[batch], index, last)
            _move(context, batch, index, JOB[batch])
        elif U8[DONE[batch] + index]:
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
