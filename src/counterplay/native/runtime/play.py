"""Playing one world. A `slot` holds a world's address, which changes when the world grows."""

from counterplay.ir import journal, noise
from counterplay.ir.edits import RANDOM
from counterplay.native.lowlevel import I32, I64, U8, call, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.edits import intervene, place, replace_actions
from counterplay.native.runtime.memory import at, copy_world
from counterplay.native.runtime.occupancies import locate_all

_BASELINE_JOURNAL = journal.DRAW | journal.FIRING | journal.TAPED
"""The optimised ticks note births alone."""
POLICY_KEY = noise.text_key("random policy")


@native
def build_level(context: int, slot: int, placements: int, count: int) -> None:
    """Place sprites, each given as its kind, x, y, lineage and the offset of its record."""
    world = I64[slot]
    r.EDITED[world] = True  # There is no template yet.
    for entry in range(placements, placements + 40 * count, 40):
        r.FREE[world] = r.FREE_TRACKED[world] = I64[entry + 32]
        r.NEXT[at(world, r.FREE[world])] = 0
        world = place(context, world, I64[entry], I64[entry + 8], I64[entry + 16], I64[entry + 24])
    r.FREE[world] = r.FREE_TRACKED[world] = 0
    I64[slot] = call(r.RUN_START[context], context, world)
    call(r.RUN_DERIVE[context], context, I64[slot])
    world = I64[slot]
    locate_all(context, world)
    r.EDITED[world] = r.WOKEN[world] = r.FREE[world] = r.FREE_TRACKED[world] = 0


@native
def restart(context: int, slot: int, seed: int, uses_stream: int) -> int:
    """Put a world, or an empty slot, at the start of an episode. False if memory is out."""
    if not copy_world(context, slot, r.TEMPLATE[context]):
        return False
    set_seed(I64[slot], seed, uses_stream)
    if r.EDIT_COUNT[context]:
        I64[slot] = intervene(context, I64[slot])
    return True


@native
def apply_edits(context: int, slot: int) -> None:
    I64[slot] = intervene(context, I64[slot])


@inline
def is_over(world: int) -> int:
    return r.ENDED[world] | r.FAULT[world]


@inline
def advance(context: int, world: int) -> int:
    """One tick, with the actions that are in the world. Gives the world."""
    tick = r.HOLDING_TICK[context] if r.HOLDING[world] | r.DISTURBED[world] else r.OPTIMISED_TICK[context]
    if r.USES_STREAM[world] | (r.JOURNALING[context] & _BASELINE_JOURNAL) | r.FORCED_COUNT[context]:
        tick = r.BASELINE_TICK[context]
    if not r.EDIT_COUNT[context]:
        return call(tick, context, world)
    replace_actions(context, world)
    return intervene(context, call(tick, context, world))


@inline
def advance_with_effort(context: int, world: int) -> int:
    work = r.WORK[world]
    world = advance(context, world)
    r.EFFORT[context] += 1 + r.SPRITES[world] + r.WORK[world] - work
    return world


@inline
def random_action(context: int, world: int, player: int) -> int:
    """Uniform over the player's actions, on keyed noise of its own."""
    address = POLICY_KEY + player * noise.PER_PARTNER + r.TIME[world] * noise.PER_TICK
    options = I64[context + r.MENU_SIZES.offset + 8 * player]
    return U8[
        r.MENU[context] + player * r.MENU_ROW + (((mix(address + r.SEED_KEY[world]) >> 32) * options) >> 32)
    ]


@native
def play(context: int, slot: int, script: int, ticks: int, record: int) -> int:
    """Play up to `ticks` rows of action codes, or random actions if there is no script, for one stretch.

    Gives the ticks played. If `record` is given, it receives the actions after any intervention.
    """
    world, players, tick = I64[slot], r.PLAYERS[context], 0
    r.EFFORT[context] = 0
    while tick < ticks and not is_over(world) and r.EFFORT[context] < r.STRETCH:
        for player in range(players):
            code = U8[script + tick * players + player] if script else RANDOM
            I32[world + r.ACTION.offset + 4 * player] = (
                random_action(context, world, player) if code == RANDOM else code
            )
        world = advance_with_effort(context, world)
        for player in range(players if record else 0):
            U8[record + tick * players + player] = I32[world + r.ACTION.offset + 4 * player]
        tick += 1
    I64[slot] = world
    return tick
