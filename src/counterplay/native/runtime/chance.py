"""Draws: the formulas of `ir.noise`, with forced values and the journal."""

from counterplay.ir import noise
from counterplay.ir.journal import DRAW, OPTION, TAPED
from counterplay.native.lowlevel import I64, Struct, inline, native
from counterplay.native.runtime import journal
from counterplay.native.runtime import records as r
from counterplay.native.runtime.memory import has_room, push

FLIP, UNIFORM, OFFERED = range(3)

SITE = Struct()
KEY, LAW, SEEDED, STREAM_BITS = (SITE.add() for _ in range(4))

SET, SWAP, CONFINE = range(3)
FORCING = Struct()
ADDRESS, MANNER, FIRST, SECOND = (FORCING.add() for _ in range(4))
"""SET gives the value, or the option, FIRST. SWAP exchanges the luck of the options FIRST and SECOND.
CONFINE takes one of the SECOND rolls from FIRST on."""


@inline
def mix(value: int) -> int:
    value = (value ^ (value >> 30)) * noise.MIX_FIRST
    value = (value ^ (value >> 27)) * noise.MIX_SECOND
    return value ^ (value >> 31)


@native
def birth_tag(site: int, partner: int, occurrence: int) -> int:
    return mix(site + partner * noise.PER_PARTNER + occurrence * noise.PER_OPTION) >> 40


@native
def set_seed(world: int, seed: int, uses_stream: int) -> None:
    r.SEED[world], r.SEED_KEY[world], r.USES_STREAM[world] = (
        seed,
        mix(mix(seed + noise.PER_OPTION)),
        uses_stream,
    )
    r.STREAM[world], r.STREAM_STEPS[world] = (seed ^ noise.JAVA_MULTIPLIER) & noise.JAVA_MASK, 0


@native
def _stream_bits(world: int, count: int) -> int:
    r.STREAM[world] = (r.STREAM[world] * noise.JAVA_MULTIPLIER + 11) & noise.JAVA_MASK
    r.STREAM_STEPS[world] += 1
    return r.STREAM[world] >> (48 - count)


@native
def _stream_below(world: int, bound: int) -> int:
    roll = _stream_bits(world, 31)
    if (bound & (bound - 1)) == 0:
        return (bound * roll) >> 31
    while roll - roll % bound + bound - 1 >= (1 << 31):
        roll = _stream_bits(world, 31)
    return roll % bound


@native
def skip(world: int, steps: int) -> None:
    if r.USES_STREAM[world]:
        for _ in range(steps):
            _stream_bits(world, 1)


@inline
def _address(world: int, key: int, owner: int, partner: int) -> int:
    return key + owner + partner * noise.PER_PARTNER + r.TIME[world] * noise.PER_TICK


@inline
def _outcome(random: int, law: int, bound: int) -> int:
    return (random >> 11) < bound if law == FLIP else ((random >> 32) * bound) >> 32


@inline
def _keyed(world: int, address: int, law: int, bound: int) -> int:
    return _outcome(mix(address + r.SEED_KEY[world]), law, bound)


@inline
def keyed_draw(world: int, key: int, owner: int, partner: int, law: int, bound: int) -> int:
    """A flip or a uniform draw, for the optimised tick."""
    return _keyed(world, _address(world, key, owner, partner), law, bound)


@inline
def _luck(random: int, value: int, copy: int) -> int:
    """With the value in the two lowest bits, where a tie has no real chance."""
    return ((mix(random + (value + 4 * copy) * noise.PER_OPTION) >> 3) << 2) | value


@inline
def keyed_direction(world: int, key: int, owner: int, partner: int, a: int, b: int, c: int, d: int) -> int:
    """As `pick`, for the optimised tick, given how often each of the values 0 to 3 was offered."""
    random, best = mix(_address(world, key, owner, partner) + r.SEED_KEY[world]), -1
    if ((a + c) | (b + d)) <= 1:
        # A chaser with one nearest target has at most one way to go along each axis.
        upright, sideways = _luck(random, 2 * c, 0) | (a + c - 1), _luck(random, 1 + 2 * d, 0) | (b + d - 1)
        best = max(upright, sideways)
    else:
        for copy in range(max(max(a, b), max(c, d))):
            best = max(
                best, max(_luck(random, 0, copy) | -(copy >= a), _luck(random, 1, copy) | -(copy >= b))
            )
            best = max(
                best, max(_luck(random, 2, copy) | -(copy >= c), _luck(random, 3, copy) | -(copy >= d))
            )
    return best & 3 if best >= 0 else -1


@native
def _forcing(context: int, address: int) -> int:
    low, high = 0, r.FORCED_COUNT[context]
    while low < high:
        middle = (low + high) >> 1
        entry = r.FORCED[context] + middle * FORCING.size
        if ADDRESS[entry] == address:
            return entry
        if ADDRESS[entry] < address:
            low = middle + 1
        else:
            high = middle
    return 0


@native
def draw(context: int, world: int, index: int, owner: int, partner: int, bound: int) -> int:
    """`bound` is a uniform draw's options, or the threshold of a flip among rolls of 53 bits."""
    site = r.SITES[context] + index * SITE.size
    address = _address(world, KEY[site], owner, partner)
    if not (r.USES_STREAM[world] and SEEDED[site]):
        value = _keyed(world, address, LAW[site], bound)
    elif LAW[site] == UNIFORM:
        value = _stream_below(world, bound)
    elif STREAM_BITS[site] == 24:
        value = _stream_bits(world, 24) << 29 < bound
    else:
        value = (_stream_bits(world, 26) << 27) + _stream_bits(world, 27) < bound
    forcing = _forcing(context, address)
    if forcing and MANNER[forcing] == CONFINE:
        roll = FIRST[forcing] + mix(address + r.SEED_KEY[world]) % SECOND[forcing]
        value = _outcome(roll << 11, LAW[site], bound)
    elif forcing:
        value = FIRST[forcing]
    if r.JOURNALING[context] & DRAW:
        journal.note(context, world, DRAW, index, owner, partner, value, value)
    return value


@native
def taped(context: int, world: int, key: int, owner: int, partner: int, value: int) -> int:
    """See `ir.passes.taping`."""
    address = _address(world, key, owner, partner)
    forcing = _forcing(context, address)
    value = FIRST[forcing] if forcing else value
    if r.JOURNALING[context] & TAPED:
        journal.note(context, world, TAPED, address, owner, partner, value, 0)
    return value


@native
def offer_sprite(context: int, world: int, value: int, identity: int) -> None:
    offers = context + r.OFFERS.offset
    if has_room(world, offers, 2):
        push(offers, value)
        push(offers, identity)


@native
def offer(context: int, world: int, value: int) -> None:
    tally = context + r.OFFER_TALLIES.offset + 8 * (value & 3)
    offer_sprite(context, world, value, value + 4 * I64[tally])
    I64[tally] += 1


@inline
def _luckiest(world: int, address: int, start: int, end: int, forcing: int) -> int:
    random, best, chosen = mix(address + r.SEED_KEY[world]), -1, start
    for option in range(start, end, 16):
        identity = I64[option + 8]
        if (
            forcing
            and MANNER[forcing] == SWAP
            and (identity == FIRST[forcing]) | (identity == SECOND[forcing])
        ):
            identity ^= FIRST[forcing] ^ SECOND[forcing]
        luck = mix(random + identity * noise.PER_OPTION) >> 1
        chosen = option if luck > best else chosen
        best = max(best, luck)
    return chosen


@native
def pick(context: int, world: int, index: int, owner: int, partner: int) -> int:
    """The value of one of the offers, which are then forgotten; -1 if there are none."""
    offers = context + r.OFFERS.offset
    start, count = r.DATA[offers], r.LENGTH[offers] >> 1
    if not count:
        return -1
    site = r.SITES[context] + index * SITE.size
    address = _address(world, KEY[site], owner, partner)
    forcing = _forcing(context, address) if r.FORCED_COUNT[context] else 0
    if r.USES_STREAM[world] and SEEDED[site]:
        chosen = start + 16 * _stream_below(world, count)
    else:
        chosen = start if count == 1 else _luckiest(world, address, start, start + 16 * count, forcing)
    if forcing and MANNER[forcing] == SET:
        for option in range(start, start + 16 * count, 16):
            chosen = option if I64[option + 8] == FIRST[forcing] else chosen
    if r.JOURNALING[context] & DRAW:
        for option in range(start, start + 16 * count, 16):
            journal.note(context, world, OPTION, index, owner, partner, I64[option], I64[option + 8])
        journal.note(context, world, DRAW, index, owner, partner, I64[chosen], I64[chosen + 8])
    r.LENGTH[offers] = 0
    for tally in range(4):
        I64[context + r.OFFER_TALLIES.offset + 8 * tally] = 0
    return I64[chosen]
