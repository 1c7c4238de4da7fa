"""The risk of a move under chance: a small expectimax over imagined futures.

After the move the player chooses twice more, each time knowing what has happened, and holds its choice for
a few ticks. Where nothing threatens, the first choice that it tries is safe, and that takes few steps.
"""

from counterplay.ir import noise
from counterplay.native.lowlevel import I64, U16, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix, set_seed
from counterplay.native.runtime.memory import copy_world
from counterplay.native.runtime.play import advance_with_effort, is_over
from counterplay.planning.kernel import tree

CERTAIN = 1 << 16
"""The risk of a move that always loses at once."""
LEVELS = 3

LOOKOUT = Struct()
CONTEXT, SLOTS, MOVES, MOVE_COUNT, WINNERS, STEPS, MOST_STEPS = (LOOKOUT.add() for _ in range(7))
"""SLOTS has the present world, and then one for each level."""
FUTURES, TICKS = LOOKOUT.add(count=LEVELS), LOOKOUT.add(count=LEVELS)


@inline
def _play(lookout: int, slot: int, move: int, ticks: int) -> int:
    world = I64[slot]
    for _ in range(ticks):
        if not is_over(world):
            r.ACTION[world], r.SECOND_ACTION[world] = move & 255, move >> 8
            world = I64[slot] = advance_with_effort(CONTEXT[lookout], world)
            STEPS[lookout] += 1
    return world


@native
def risk(lookout: int, level: int, move: int, luck: int) -> int:
    """A loss counts for less the later it comes, since there is then more that the player could do."""
    futures, slot, total = FUTURES[lookout + 8 * level], SLOTS[lookout] + 8 * (level + 1), 0
    for future in range(futures):
        if not copy_world(CONTEXT[lookout], slot, I64[slot - 8]):
            return 0
        own_luck = mix(luck + (future + 1) * noise.PER_OPTION)
        set_seed(I64[slot], own_luck, False)
        world = _play(lookout, slot, move, TICKS[lookout + 8 * level])
        if not is_over(world):
            total += _least_risk(lookout, level + 1, own_luck) if level + 1 < LEVELS else 0
        elif not tree.is_won(world, WINNERS[lookout]):
            total += 3 * CERTAIN // (2 + r.TIME[world] - r.TIME[I64[SLOTS[lookout]]])
    return total // futures


@native
def _least_risk(lookout: int, level: int, luck: int) -> int:
    least = CERTAIN
    for index in range(MOVE_COUNT[lookout]):
        least = min(least, risk(lookout, level, U16[MOVES[lookout] + 2 * index], luck))
        if not least or STEPS[lookout] > MOST_STEPS[lookout]:
            break
    return least
