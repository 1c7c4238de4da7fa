"""Looking ahead from the worlds of a batch: copying them, and rollouts."""

from counterplay.ir.edits import RANDOM
from counterplay.native.lowlevel import I64, U8, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime import shards
from counterplay.native.runtime import tables as t
from counterplay.native.runtime.batch import choose, context_of, copy_to, has_stopped, pay, write_report
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.edits import intervene
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import advance_with_effort


@native
def copy_all(batch: int, table: int, sources: int, fresh_noise: int, is_loading: int) -> int:
    """Copy a world into each slot of a table like the batch's. False if memory is out.

    Unless `fresh_noise` is 0, it seeds new luck for each copy. What is loaded meets the batch's edits.
    """
    for index in range(t.SIZE[batch]):
        context, slot, source = context_of(batch, index, 0), table + 8 * index, I64[sources + 8 * index]
        if source != I64[slot] and not copy_world(context, slot, source):
            return False
        if fresh_noise:
            set_seed(I64[slot], mix(mix(fresh_noise) + index) >> 11, False)
        if is_loading and r.EDIT_COUNT[context]:
            I64[slot] = intervene(context, I64[slot])
    return True


@inline
def _play_on(batch: int, context: int, index: int, slot: int, shard: int) -> int:
    """Gives whether the rollout is over, and not merely paused."""
    world, players, played, planned = I64[slot], t.PLAYERS[batch], shards.PLAYED[shard], t.PLAN_TICKS[batch]
    while played < t.HORIZON[batch] and not has_stopped(batch, world) and r.EFFORT[context] < r.STRETCH:
        row = t.PLAN[batch] + (index * planned + played) * players
        for player in range(players):
            choose(batch, context, world, player, U8[row + player] if played < planned else RANDOM)
        world, played = advance_with_effort(context, world), played + 1
    I64[slot], shards.PLAYED[shard] = world, played
    return played >= t.HORIZON[batch] or has_stopped(batch, world)


@native
def roll_out(batch: int, shard: int) -> None:
    """Play a copy of each world of a batch with one stage. The report has the ticks played.

    It pauses after each stretch.
    """
    branches, number, players = t.BRANCHES[batch], shards.NUMBER[shard], t.PLAYERS[batch]
    context, slot = context_of(batch, 0, number), t.WORLDS[branches] + 8 * number
    r.EFFORT[context] = 0
    for index in range(shards.DONE_UP_TO[shard], shards.END[shard]):
        start, stage = I64[t.WORLDS[batch] + 8 * index], I64[t.STAGES[batch] + 8 * index]
        if shards.PLAYED[shard] or copy_to(branches, index, number, stage, start):
            if not _play_on(batch, context, index, slot, shard):
                return
            for player in range(players):
                reward = t.REWARDS[branches] + 8 * (index * players + player)
                pay(reward, r.SCORE[start + 8 * player], r.SCORE[I64[slot] + 8 * player])
            write_report(branches, t.LATEST[branches], index, I64[slot])
            I64[t.TICKS[t.LATEST[branches]] + 8 * index] = shards.PLAYED[shard]
        shards.DONE_UP_TO[shard], shards.PLAYED[shard] = index + 1, 0
