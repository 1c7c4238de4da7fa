"""Stepping many worlds: one tick, the start of the next episode, and all that is reported of them."""

from counterplay.ir import noise
from counterplay.ir.edits import RANDOM
from counterplay.native.lowlevel import (
    I32,
    I64,
    U8,
    Struct,
    call,
    call_with_three,
    copy,
    inline,
    native,
    prefetch,
    real_difference,
)
from counterplay.native.runtime import arrays, shards, views
from counterplay.native.runtime import records as r
from counterplay.native.runtime import tables as t
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.memo import look_up
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import advance, is_over, random_action, restart

_SPRITES_FETCHED = 12 * 1024
_WON = 1

# NumPy's `bitgen_t`.
_GENERATOR = Struct()
_STATE, _NEXT_64, _NEXT_32 = (_GENERATOR.add() for _ in range(3))
_WRAP = 2**32


@inline
def context_of(batch: int, index: int, shard: int) -> int:
    return t.CONTEXTS[I64[t.STAGES[batch] + 8 * index] + 8 * shard]


@inline
def has_stopped(batch: int, world: int) -> int:
    return is_over(world) or r.TIME[world] >= t.STEP_LIMIT[batch]


@inline
def _draw_below(generator: int, bound: int) -> int:
    """By Lemire's method, as `Generator.integers` does."""
    while bound > 1:
        product = call(_NEXT_32[generator], _STATE[generator], 0) % _WRAP * bound
        if product % _WRAP >= (_WRAP - bound) % bound:
            return product >> 32
    return 0


@native
def next_episode(batch: int, index: int, shard: int) -> int:
    """Start a world's next episode, which depends on no other world's. False if memory is out."""
    if t.GENERATORS[batch]:
        generator = I64[t.GENERATORS[batch] + 8 * index]
        level = _draw_below(generator, t.LEVEL_COUNT[batch])
        I64[t.STAGES[batch] + 8 * index] = I64[t.LEVELS[batch] + 8 * level]
        luck = call(_NEXT_64[generator], _STATE[generator], 0)
    else:
        count = t.EPISODES[batch] + 8 * index
        luck = mix(mix(t.SEED[batch]) + (index + 1) * noise.PER_TICK + I64[count] * noise.PER_OPTION)
        I64[count] += 1
    slot = t.WORLDS[batch] + 8 * index
    return restart(context_of(batch, index, shard), slot, luck >> 11, t.USES_STREAM[batch])


@inline
def observe(report: int, index: int, level: int, world: int) -> None:
    view = I64[t.VIEWS[report] + 8 * level]
    out = arrays.DATA[t.OBSERVATIONS[report]] + index * views.SIZE[view]
    U8[t.CROWDED[report] + index] = call_with_three(views.WRITE[view], view, world, out)


@inline
def _write_report(batch: int, report: int, index: int, world: int, players: int) -> None:
    """A world that has stopped where the reference would crash counts as terminated."""
    is_stopped = has_stopped(batch, world) != 0
    is_terminated = r.FAULT[world] != 0 or r.ENDED[world] > r.TRUNCATED[world]
    U8[t.PLAYING[report] + index], U8[t.TERMINATED[report] + index] = not is_stopped, is_terminated
    U8[t.TRUNCATED[report] + index] = is_stopped > is_terminated
    I32[t.FAULTS[report] + 4 * index], I64[t.TICKS[report] + 8 * index] = r.FAULT[world], r.TIME[world]
    level = I64[t.LEVEL_INDICES[report] + 8 * index] = t.LEVEL[I64[t.STAGES[batch] + 8 * index]]
    for player in range(players):
        place = 8 * (index * players + player)
        I64[t.OUTCOMES[report] + place] = I32[world + r.OUTCOME.offset + 4 * player]
        I64[t.SCORES[report] + place] = I64[world + r.SCORE.offset + 8 * player]
    if t.OBSERVATIONS[report]:
        observe(report, index, level, world)


@native
def write_report(batch: int, report: int, index: int, world: int) -> None:
    _write_report(batch, report, index, world, t.PLAYERS[batch])


@native
def _conclude(batch: int, index: int, shard: int) -> None:
    write_report(batch, t.FINAL[batch], index, I64[t.WORLDS[batch] + 8 * index])
    if t.RESETS[batch] == t.SAME_STEP:
        next_episode(batch, index, shard)


@inline
def _turn_round(shard: int) -> int:
    """1 and -1 in turn: the way through the shard. The worlds played last are still in the cache."""
    shards.IS_BACKWARDS[shard] ^= 1
    return -1 if shards.IS_BACKWARDS[shard] else 1


@inline
def _fetch(context: int, slot: int, way: int, left: int) -> None:
    """A batch outgrows the nearer caches, and following a list would wait for each sprite in turn."""
    upcoming, later = I64[slot + 8 * way * min(left, 1)], I64[slot + 8 * way * min(left, 2)]
    for line in range(later, later + r.HEADER_SIZE[context], 64):
        prefetch(line)
    start, step = upcoming + r.RESTLESS_FROM[context], r.FETCH_STEP[context]
    prefetch(start + 64)
    for line in range(start, min(upcoming + r.OWN_END[upcoming], start + _SPRITES_FETCHED), step):
        prefetch(line)


@inline
def pay(reward: int, before: int, after: int) -> None:
    """Most rewards stay 0, and a needless write would take the line from the other threads' caches."""
    amount = real_difference(after, before)
    if I64[reward] != amount:
        I64[reward] = amount


@inline
def choose(batch: int, context: int, world: int, player: int, choice: int) -> None:
    code = U8[t.MENUS[batch] + t.MENU_ROW * player + choice]
    I32[world + r.ACTION.offset + 4 * player] = (
        random_action(context, world, player) if code == RANDOM else code
    )


@inline
def _play(batch: int, context: int, index: int, slot: int, choices: int, players: int) -> int:
    """One tick, unless the world has stopped, and its rewards. `choices` has a byte for each player."""
    world = I64[slot]
    score, second_score = r.SCORE[world], r.SECOND_SCORE[world]
    if not has_stopped(batch, world):
        choose(batch, context, world, 0, choices & 255)
        if players > 1:
            choose(batch, context, world, 1, choices >> 8)
        moved = advance(context, world)
        if moved != world:
            world = I64[slot] = moved
    pay(t.REWARDS[batch] + 8 * players * index, score, r.SCORE[world])
    if players > 1:
        pay(t.REWARDS[batch] + 16 * index + 8, second_score, r.SECOND_SCORE[world])
    return world


@inline
def _choices_of(batch: int, index: int, players: int) -> int:
    first = t.CHOICES[batch] + players * index
    return U8[first] | (U8[first + 1] << 8 if players > 1 else 0)


@inline
def _note_end(batch: int, index: int, shard: int, world: int) -> None:
    if has_stopped(batch, world):
        U8[t.DONE[batch] + index] = True
        _conclude(batch, index, shard)
    elif U8[t.DONE[batch] + index]:
        U8[t.DONE[batch] + index] = False


@inline
def _step_plainly(batch: int, shard: int, players: int) -> None:
    first, end, number = shards.FIRST[shard], shards.END[shard], shards.NUMBER[shard]
    context, worlds = context_of(batch, first, number), t.WORLDS[batch]
    way = _turn_round(shard)
    for count in range(end - first):
        index = first + count if way > 0 else end - 1 - count
        _fetch(context, worlds + 8 * index, way, end - first - 1 - count)
        world = _play(batch, context, index, worlds + 8 * index, _choices_of(batch, index, players), players)
        _note_end(batch, index, number, world)


@native
def step_plainly(batch: int, shard: int) -> None:
    """For worlds that all have one stage, and of which only the ends of episodes are reported."""
    if t.PLAYERS[batch] == 1:
        _step_plainly(batch, shard, 1)
    else:
        _step_plainly(batch, shard, 2)


@native
def _write_mask(batch: int, index: int, fired: int) -> None:
    key, size = I64[fired], t.MASK_SIZE[batch]
    for word in range(fired + 8, fired + t.FIRED_SIZE[batch], 8):
        key = mix(key + 1) ^ I64[word]
    mask = look_up(t.MASK_MEMO[batch], key, index)
    if mask:
        copy(arrays.DATA[t.MASKS[batch]] + index * size, mask, size)


@inline
def _play_in_detail(batch: int, context: int, index: int, slot: int, choices: int, players: int) -> int:
    tick, elsewhere = r.TIME[I64[slot]], r.FIRED[context]
    fired = t.FIRED[batch] + index * t.FIRED_SIZE[batch]
    if fired:
        r.FIRED[context] = fired
        for word in range(fired, fired + t.FIRED_SIZE[batch], 8):
            I64[word] = 0
    is_played = not has_stopped(batch, I64[slot])
    is_recorded = is_played and 0 <= tick * players < t.SCRIPT_SIZE[batch]
    world = _play(batch, context, index, slot, choices, players)
    r.FIRED[context] = elsewhere
    if is_recorded:
        codes = t.SCRIPTS[batch] + index * t.SCRIPT_SIZE[batch] + tick * players
        U8[codes] = r.ACTION[world]
        if players > 1:
            U8[codes + 1] = r.SECOND_ACTION[world]
    for player in range(players if r.ENDED[world] and is_played else 0):
        if I32[world + r.OUTCOME.offset + 4 * player] == _WON:
            reward = t.REWARDS[batch] + 8 * (index * players + player)
            I64[reward] = real_difference(I64[reward], t.WIN_COST[batch])
    if t.MASKS[batch]:
        _write_mask(batch, index, fired)
    return world


@inline
def copy_to(branches: int, place: int, shard: int, stage: int, world: int) -> int:
    """Copy a world to a place among the branches, and give its slot; 0 if memory is out."""
    slot = t.WORLDS[branches] + 8 * (place if t.KEEPS_WORLDS[branches] else shard)
    I64[t.STAGES[branches] + 8 * place] = stage
    if not copy_world(context_of(branches, place, shard), slot, world):
        I32[t.FAULTS[t.LATEST[branches]] + 4 * place] = r.OUT_OF_MEMORY
        return 0
    if t.FRESH_NOISE[branches]:
        set_seed(I64[slot], mix(mix(t.FRESH_NOISE[branches]) + place) >> 11, False)
    return slot


@native
def _branch(batch: int, index: int, shard: int, choices: int) -> None:
    """Play each action that the player has not chosen. One that is off the menu counts as NIL, the last."""
    branches, player = t.BRANCHES[batch], t.BRANCHING_PLAYER[batch]
    menu, shift = t.MENUS[batch] + t.MENU_ROW * player, 8 * player
    width, code, is_past = t.MENU_SIZES[batch + 8 * player] - 1, U8[menu + ((choices >> shift) & 255)], 0
    stage, context = I64[t.STAGES[batch] + 8 * index], context_of(batch, index, shard)
    for other in range(width):
        is_past |= U8[menu + other] == code
        place, action = index * width + other, other + is_past
        I64[t.ACTIONS[branches] + 8 * (place * t.PLAYERS[batch] + player)] = action
        slot = copy_to(branches, place, shard, stage, I64[t.WORLDS[batch] + 8 * index])
        if slot:
            instead = (choices & (0xFF00 >> shift)) | (action << shift)
            world = _play_in_detail(branches, context, place, slot, instead, t.PLAYERS[batch])
            write_report(branches, t.LATEST[branches], place, world)


@inline
def _step_in_detail(batch: int, shard: int, players: int) -> None:
    first, end, number = shards.FIRST[shard], shards.END[shard], shards.NUMBER[shard]
    way = _turn_round(shard)
    for count in range(end - first):
        index = first + count if way > 0 else end - 1 - count
        context, slot = context_of(batch, index, number), t.WORLDS[batch] + 8 * index
        choices = _choices_of(batch, index, players)
        _fetch(context, slot, way, end - first - 1 - count)
        if t.BRANCHES[batch]:
            _branch(batch, index, number, choices)
        is_due = t.RESETS[batch] == t.NEXT_STEP and has_stopped(batch, I64[slot])
        _play_in_detail(batch, context, index, slot, choices, players)
        if is_due:
            next_episode(batch, index, number)
        _note_end(batch, index, number, I64[slot])
        _write_report(batch, t.LATEST[batch], index, I64[slot], players)


@native
def step_in_detail(batch: int, shard: int) -> None:
    if t.PLAYERS[batch] == 1:
        _step_in_detail(batch, shard, 1)
    else:
        _step_in_detail(batch, shard, 2)


@native
def observe_all(batch: int, shard: int) -> None:
    for index in range(shards.FIRST[shard], shards.END[shard]):
        slot = t.WORLDS[batch] + 8 * index
        observe(t.LATEST[batch], index, t.LEVEL[I64[t.STAGES[batch] + 8 * index]], I64[slot])
