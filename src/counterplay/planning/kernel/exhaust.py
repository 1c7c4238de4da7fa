"""Breadth-first search over every move and every outcome of chance.

Each state is met first at the earliest tick that it can have, so a deadline cuts off nothing that another
path could have saved. For a game with chance, the tick is linked against the `draw` and `pick` here.
"""

from counterplay.native.lowlevel import I64, U8, U16, inline, native
from counterplay.native.runtime import chance
from counterplay.native.runtime import records as r
from counterplay.native.runtime.play import is_over
from counterplay.planning.kernel import fingerprint, tree
from counterplay.planning.kernel import tables as t

MOST_OUTCOMES = 4096


@inline
def _choose(context: int, site: int, options: int) -> int:
    tape = r.FORCED[context]
    if options < 2 or not U8[t.RELEVANT[tape] + site]:
        return 0
    place = t.READ[tape]
    t.READ[tape] = place + 1
    if place >= t.TAPE_ROOM:
        return 0
    entry = tape + t.CHOICES + 8 * place
    if place == t.WRITTEN[tape]:
        t.CHOICE[entry], t.OPTIONS[entry], t.WRITTEN[tape] = 0, options, place + 1
    return t.CHOICE[entry]


@native
def draw(context: int, world: int, index: int, owner: int, partner: int, bound: int) -> int:
    site = r.SITES[context] + index * chance.SITE.size
    return _choose(context, index, 2 if chance.LAW[site] == chance.FLIP else bound)


@native
def pick(context: int, world: int, index: int, owner: int, partner: int) -> int:
    offers = context + r.OFFERS.offset
    count = r.LENGTH[offers] >> 1
    r.LENGTH[offers] = 0
    for tally in range(4):
        I64[context + r.OFFER_TALLIES.offset + 8 * tally] = 0
    return I64[r.DATA[offers] + 16 * _choose(context, index, count)] if count else -1


@inline
def _wind_on(tape: int) -> int:
    """Set the tape to the next outcome. False, with an empty tape, after the last."""
    t.READ[tape] = 0
    while t.WRITTEN[tape]:
        entry = tape + t.CHOICES + 8 * (t.WRITTEN[tape] - 1)
        t.CHOICE[entry] += 1
        if t.CHOICE[entry] < t.OPTIONS[entry]:
            return True
        t.WRITTEN[tape] -= 1
    return False


@inline
def _try_move(search: int, node: int, move: int) -> int:
    tape = r.FORCED[t.CONTEXT[search]]
    while t.OUTCOMES[search] < MOST_OUTCOMES:
        if tree.must_pause(search):
            return t.PAUSED
        t.OUTCOMES[search] += 1
        if not tree.has_room(search, 1):
            return t.FULL
        tree.load(search, node)
        world = tree.step(search, move)
        if tree.is_won(world, t.WINNERS[search]) and not t.PASSES_WINS[search]:
            t.FOUND[search] = tree.add_node(search, node, move)
            return t.WON
        if not is_over(world) and not tree.is_trapped(search, world):
            low = fingerprint.take(search, world)
            is_new = tree.is_new(search, low, t.HIGH[search])
            if is_new and not tree.save(search, tree.add_node(search, node, move)):
                return t.FULL
        # Running out of memory is no fault of the game's, and so proves nothing.
        if r.FAULT[world] < 0:
            return t.FULL
        if t.READ[tape] > t.TAPE_ROOM:
            return t.TOO_RANDOM
        if not _wind_on(tape):
            return t.RUNNING
    return t.TOO_RANDOM


@native
def run(search: int, until: int) -> int:
    """Expand nodes in the order of their making, until STEPS reaches `until`."""
    r.EFFORT[t.CONTEXT[search]] = 0
    if not t.STEPS[search]:
        low = fingerprint.take(search, t.WORLD[search])
        tree.is_new(search, low, t.HIGH[search])
    while t.CURSOR[search] < t.NEXT_NODE[search]:
        if t.STEPS[search] >= until and not t.NEXT_MOVE[search] | t.OUTCOMES[search]:
            return t.RUNNING
        while t.NEXT_MOVE[search] < t.MOVE_COUNT[search]:
            status = _try_move(search, t.CURSOR[search], U16[t.MOVES[search] + 2 * t.NEXT_MOVE[search]])
            if status != t.RUNNING:
                return status
            t.NEXT_MOVE[search], t.OUTCOMES[search] = t.NEXT_MOVE[search] + 1, 0
        t.NEXT_MOVE[search] = 0
        t.CURSOR[search] += t.NODE.size
    return t.EXHAUSTED
