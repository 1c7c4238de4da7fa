"""Best-first search under one seed, with several queues that take turns.

Each queue ranks a state by one idea of progress, plus how many like it have been met, so that none stays
on a plateau. A node is expanded by trying every move, or by a short random rollout; in the second case
only states with new features are queued, and a node goes back into its queue at a lower rank.
"""

from counterplay.native.lowlevel import U16, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.play import is_over
from counterplay.planning.kernel import estimate, features, fingerprint, queues, tree
from counterplay.planning.kernel import tables as t
from counterplay.planning.kernel.queues import pop, push, random, tally

NOVEL, NEAR, RICH, VARIED, LATE = range(5)
QUEUES = 5
ROLLOUT = 24

_LEAST_COST = 1 << 16
"""Keeps a cost above 0, since a shift is unsigned."""
_REVISIT = 24
_WITHOUT_AVATAR = 4096


@native
def _enqueue(search: int, world: int, node: int) -> None:
    cost = max(estimate.cost(search, world) + _LEAST_COST, 0) >> 1
    place, standing, situation = t.PLACE[search], t.STANDING[search], t.SITUATION[search]
    time, gains, offset = r.TIME[world], t.GAINS[node], node - t.NODES[search]
    toll = (random(search) & 3) + (0 if t.AVATAR[search] else _WITHOUT_AVATAR)
    here = tally(search, 0, standing + place)
    arranged = tally(search, 1, situation + t.LAYOUT[search] + place)
    push(queues.queue(search, NOVEL), 8 * here + (time >> 4) + toll, offset)
    push(queues.queue(search, NEAR), cost + 16 * arranged + (here >> 1) + (time >> 3) + toll, offset)
    rivals = tally(search, 2, mix(gains) + place)
    push(
        queues.queue(search, RICH),
        4 * rivals - 48 * gains + (t.DISTANCE[search] >> 2) + (time >> 2) + toll,
        offset,
    )
    alike = tally(search, 3, situation + place)
    push(queues.queue(search, VARIED), 8 * alike + 32 * arranged + (cost >> 3) + toll, offset)
    if t.QUEUE_COUNT[search] > LATE:
        peers = tally(search, 4, time >> 3)
        push(queues.queue(search, LATE), (peers >> 1) - time - 8 * gains + (cost >> 2) + toll, offset)
    merit = (
        16 * gains - cost - toll + (4 * time if t.ENDURES[search] else min(time - r.TIME[t.ROOT[search]], 16))
    )
    if merit > t.FOUND_MERIT[search] and offset:
        t.FOUND[search], t.FOUND_MERIT[search] = node, merit


@inline
def _grow(search: int, parent: int, move: int) -> int:
    """Play a move from the present state, and give its node."""
    gain = tree.scoring_step(search, move)
    node = tree.add_node(search, parent, move)
    t.GAINS[node] += gain
    return node


@inline
def _try_all(search: int, parent: int) -> int:
    for index in range(t.MOVE_COUNT[search]):
        if index:
            tree.load(search, parent)
        node = _grow(search, parent, U16[t.MOVES[search] + 2 * index])
        world = t.WORLD[search]
        if tree.is_won(world, t.WINNERS[search]):
            return node
        if not (is_over(world) or tree.is_trapped(search, world)) and tree.is_new(
            search, fingerprint.take(search, world), 1
        ):
            features.look(search, world)
            _enqueue(search, world, node)
        else:
            t.NEXT_NODE[search] = node
    return 0


@inline
def _roll_out(search: int, node: int) -> int:
    kept, move = t.NEXT_NODE[search], t.MOVE[node]
    fickleness = 64 << (random(search) & 3)
    for played in range(ROLLOUT):
        if not played or (random(search) & 511) < fickleness:
            move = U16[t.MOVES[search] + 2 * ((random(search) * t.MOVE_COUNT[search]) >> 32)]
        node = _grow(search, node, move)
        world = t.WORLD[search]
        if tree.is_won(world, t.WINNERS[search]):
            return node
        if is_over(world) or tree.is_trapped(search, world):
            break
        features.look(search, world)
        cell = mix(t.SITUATION[search] + t.LAYOUT[search] + t.SHOTS[search]) + t.PLACE[search]
        if tree.is_new(search, mix(mix(cell + t.GAINS[node]) + r.TIME[world] // t.ERA[search]), 1):
            _enqueue(search, world, node)
            kept = t.NEXT_NODE[search]
    t.NEXT_NODE[search] = kept
    return 0


@native
def run(search: int, until: int) -> int:
    """Search on until STEPS reaches `until`."""
    r.EFFORT[t.CONTEXT[search]] = 0
    if not t.STEPS[search]:
        features.look(search, t.WORLD[search])
        _enqueue(search, t.WORLD[search], t.NODES[search])
    while t.STEPS[search] < until:
        if tree.must_pause(search):
            return t.PAUSED
        t.TURN[search] += 1
        queue = queues.queue(search, t.TURN[search] % t.QUEUE_COUNT[search])
        node = entry = 0
        # Every queue holds every node, so once one is empty all have been expanded.
        while not node:
            if not t.LENGTH[queue]:
                return t.EXHAUSTED
            entry = pop(queue)
            node = t.NODES[search] + (entry & queues.ITEM_MASK)
            if not t.ROLLS_OUT[search] and t.SAVED[node] and t.STEPS[search]:
                node = 0
        if not (tree.has_room(search, max(ROLLOUT, t.MOVE_COUNT[search])) and tree.visit(search, node)):
            return t.FULL
        if t.ROLLS_OUT[search]:
            push(queue, queues.rank_of(entry) + _REVISIT, entry & queues.ITEM_MASK)
        winner = _roll_out(search, node) if t.ROLLS_OUT[search] else _try_all(search, node)
        if winner:
            t.FOUND[search] = winner
            return t.WON
    return t.RUNNING
