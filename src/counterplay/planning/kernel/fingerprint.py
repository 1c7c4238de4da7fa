"""128 bits that stand for all of a state that can matter to the outcome."""

from counterplay.ir import noise
from counterplay.native.lowlevel import I32, I64, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.planning.kernel import tables as t


@inline
def _absorb(search: int, word: int) -> None:
    low, high = (t.LOW[search] ^ word) * noise.MIX_FIRST, (t.HIGH[search] + word) * noise.MIX_SECOND
    t.LOW[search], t.HIGH[search] = (low ^ (low >> 32)) + high, high ^ (high >> 29)


@inline
def player_of(search: int, world: int, sprite: int) -> int:
    """One more than the number of the player that this sprite acts for, or 0."""
    for player in range(r.PLAYERS[t.CONTEXT[search]]):
        if r.ID[sprite] == I32[world + I64[t.AVATAR_IDS[search] + 8 * player]]:
            return player + 1
    return 0


@inline
def _absorb_record(search: int, group: int, record: int, words_end: int) -> None:
    for row in range(t.WORDS[group], words_end, t.ROW.size):
        _absorb(search, I64[record + t.OFFSET[row]] & t.MASK[row])
    for row in range(t.CLOCKS[group], t.STOCKS[group], t.ROW.size):
        _absorb(search, min(I32[record + t.OFFSET[row]], t.MASK[row]))


@inline
def _absorb_in_any_order(search: int, world: int, group: int) -> None:
    """The rules go by age, so this is no ground for a proof."""
    low, high, total, offset = t.LOW[search], t.HIGH[search], 0, r.HEAD[world + t.POOL[group]]
    while offset:
        t.LOW[search], t.HIGH[search] = low, high
        _absorb_record(search, group, world + offset, t.CLOCKS[group])
        total, offset = total + mix(t.LOW[search]), r.NEXT[world + offset]
    t.LOW[search], t.HIGH[search] = low, high
    _absorb(search, total)


@native
def take(search: int, world: int) -> int:
    """Set LOW and HIGH, and give LOW."""
    t.LOW[search], t.HIGH[search] = noise.PER_TICK, noise.PER_OPTION
    time = r.TIME[world]
    _absorb(search, time % t.PERIOD[search] if time >= t.STEADY_FROM[search] else -1 - time)
    _absorb_record(search, t.HEADER[search], world, t.CLOCKS[t.HEADER[search]])
    for group in range(t.GROUPS[search], t.GROUPS_END[search], t.GROUP.size):
        _absorb(search, r.COUNT[world + t.POOL[group]])
        offset = r.HEAD[world + t.POOL[group]]
        if t.IGNORES_ORDER[search] and t.ROLE[group] & t.IS_PUSHED:
            _absorb_in_any_order(search, world, group)
            continue
        while offset:
            sprite, words_end = world + offset, t.CLOCKS[group]
            if t.ROLE[group] & t.IS_AVATAR:
                player = player_of(search, world, sprite)
                _absorb(search, player)
                words_end = t.IDLE_WORDS[group] if player and r.ALIVE[sprite] else words_end
            _absorb_record(search, group, sprite, words_end)
            offset = r.NEXT[sprite]
    t.LOW[search] = mix(t.LOW[search])
    return t.LOW[search]
