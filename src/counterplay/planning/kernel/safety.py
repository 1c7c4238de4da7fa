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

EXPECTIMAX = Struct()
CONTEXT, SLOTS, MOVES, MOVE_COUNT, WINNERS, STEPS, MOST_STEPS = (EXPECTIMAX.add() for _ in range(7))
"""SLOTS has the present world, and then one for each level."""
FUTURES, TICKS = EXPECTIMAX.add(count=LEVELS), EXPECTIMAX.add(count=LEVELS)


@inline
def _play(search: int, slot: int, move: int, ticks: int) -> int:
    world = I64[slot]
    for _ in range(ticks):
        if not is_over(world):
            r.ACTION[world], r.SECOND_ACTION[world] = move & 255, move >> 8
            world = I64[slot] = advance_with_effort(CONTEXT[search], world)
            STEPS[search] += 1
    return world


@native
def risk(search: int, level: int, move: int, luck: int) -> int:
    """A loss counts for less the later it comes, since there is then more that the player could do."""
    futures, slot, total = FUTURES[search + 8 * level], SLOTS[search] + 8 * (level + 1), 0
    for future in range(futures):
        if not copy_world(CONTEXT[search], slot, I64[slot - 8]):
            return 0
        own_luck = mix(luck + (future + 1) * noise.PER_OPTION)
        set_seed(I64[slot], own_luck, False)
        world = _play(search, slot, move, TICKS[search + 8 * level])
        if not is_over(world):
            total += _least_risk(search, level + 1, own_luck) if level + 1 < LEVELS else 0
        elif not tree.is_won(world, WINNERS[search]):
            total += 3 * CERTAIN // (2 + r.TIME[world] - r.TIME[I64[SLOTS[search]]])
    return total // futures


@native
def _least_risk(search: int, level: int, luck: int) -> int:
    least = CERTAIN
    for index in range(MOVE_COUNT[search]):
        least = min(least, risk(search, level, U16[MOVES[search] + 2 * index], luck))
        if not least or STEPS[search] > MOST_STEPS[search]:
            break
    return least
