"""Best-first search under one seed, with several queues that take turns.

Each queue ranks a state by one idea of progress, plus how many like it have been met, so that none stays
on a plateau. A node is expanded by trying every move, or by a short random rollout; in the second case
only states with new features are queued, and a node goes back into its queue at a lower rank.
"""

from counterplay.ir import noise
from counterplay.native.lowlevel import I64, U16, inline, native, real_difference
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.play import is_over
from counterplay.planning.kernel import features, fingerprint, tree
from counterplay.planning.kernel import tables as t

NOVEL, NEAR, RICH, VARIED, LATE = range(5)
QUEUES = 5
ROLLOUT = 24

_NODE_MASK = 2**32 - 1
_RANK_LIMIT = 2**29
_REVISIT = 24
_WITHOUT_AVATAR = 4096


@native
def _push(queue: int, rank: int, node: int) -> None:
    entry = ((min(max(rank, -_RANK_LIMIT), _RANK_LIMIT) + _RANK_LIMIT) << 32) | node
    heap, slot = t.ENTRIES[queue], t.LENGTH[queue]
    t.LENGTH[queue] = slot + 1
    while slot and I64[heap + 8 * ((slot - 1) >> 1)] > entry:
        I64[heap + 8 * slot] = I64[heap + 8 * ((slot - 1) >> 1)]
        slot = (slot - 1) >> 1
    I64[heap + 8 * slot] = entry


@native
def _pop(queue: int) -> int:
    heap, length = t.ENTRIES[queue], t.LENGTH[queue] - 1
    t.LENGTH[queue] = length
    first, sinking, slot = I64[heap], I64[heap + 8 * length], 0
    while 2 * slot + 1 < length:
        child = 2 * slot + 1
        child += child + 1 < length and I64[heap + 8 * child + 8] < I64[heap + 8 * child]
        if sinking <= I64[heap + 8 * child]:
            break
        I64[heap + 8 * slot], slot = I64[heap + 8 * child], child
    I64[heap + 8 * slot] = sinking
    return first


@inline
def _tally(search: int, sort: int, feature: int) -> int:
    """How often the feature has been met before. Features may share a slot, which only blurs the ranks."""
    slot = t.TALLIES[search] + 2 * (mix(feature + sort * noise.PER_OPTION) & t.TALLY_MASK[search])
    before = U16[slot]
    U16[slot] = min(before + 1, 65535)
    return before


@inline
def _random(search: int) -> int:
    t.LUCK[search] += noise.PER_TICK
    return mix(t.LUCK[search]) >> 32


@inline
def _queue(search: int, index: int) -> int:
    return t.QUEUES[search] + index * t.QUEUE.size


@native
def _enqueue(search: int, world: int, node: int) -> None:
    features.measure_distance(search, world)
    place, standing, situation = t.PLACE[search], t.STANDING[search], t.SITUATION[search]
    time, gains, offset = r.TIME[world], t.GAINS[node], node - t.NODES[search]
    toll = (_random(search) & 3) + (0 if t.HERO[search] else _WITHOUT_AVATAR)
    cost = 64 * t.REMAINING[search] + 2 * t.DISTANCE[search] - 32 * t.STOCK[search]
    here = _tally(search, 0, standing + place)
    arranged = _tally(search, 1, situation + t.LAYOUT[search] + place)
    _push(_queue(search, NOVEL), 8 * here + (time >> 4) + toll, offset)
    _push(_queue(search, NEAR), cost + 16 * arranged + (here >> 1) + (time >> 3) + toll, offset)
    rivals = _tally(search, 2, mix(gains) + place)
    _push(_queue(search, RICH), 4 * rivals - 48 * gains + t.DISTANCE[search] + (time >> 2) + toll, offset)
    alike = _tally(search, 3, situation + place)
    _push(_queue(search, VARIED), 8 * alike + 32 * arranged + (cost >> 3) + toll, offset)
    if t.QUEUE_COUNT[search] > LATE:
        peers = _tally(search, 4, time >> 3)
        _push(_queue(search, LATE), (peers >> 1) - time - 8 * gains + (cost >> 2) + toll, offset)
    merit = (
        16 * gains - cost - toll + (4 * time if t.ENDURES[search] else min(time - r.TIME[t.ROOT[search]], 16))
    )
    if merit > t.FOUND_MERIT[search] and offset:
        t.FOUND[search], t.FOUND_MERIT[search] = node, merit


@inline
def _grow(search: int, parent: int, move: int) -> int:
    """Play a move from the present state, and give its node."""
    world = t.WORLD[search]
    score = r.SCORE[world]
    world = tree.step(search, move)
    node = tree.add_node(search, parent, move)
    change = real_difference(r.SCORE[world], score)
    t.GAINS[node] += (change > 0) - (change < 0)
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
        if not is_over(world) and tree.is_new(search, fingerprint.take(search, world), 1):
            features.look(search, world)
            _enqueue(search, world, node)
        else:
            t.NEXT_NODE[search] = node
    return 0


@inline
def _roll_out(search: int, node: int) -> int:
    kept, move = t.NEXT_NODE[search], t.MOVE[node]
    fickleness = 64 << (_random(search) & 3)
    for played in range(ROLLOUT):
        if not played or (_random(search) & 511) < fickleness:
            move = U16[t.MOVES[search] + 2 * ((_random(search) * t.MOVE_COUNT[search]) >> 32)]
        node = _grow(search, node, move)
        world = t.WORLD[search]
        if tree.is_won(world, t.WINNERS[search]):
            return node
        if is_over(world):
            break
        features.look(search, world)
        cell = mix(t.SITUATION[search] + t.LAYOUT[search]) + t.PLACE[search]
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
        queue = _queue(search, t.TURN[search] % t.QUEUE_COUNT[search])
        node = entry = 0
        # Every queue holds every node, so once one is empty all have been expanded.
        while not node:
            if not t.LENGTH[queue]:
                return t.EXHAUSTED
            entry = _pop(queue)
            node = t.NODES[search] + (entry & _NODE_MASK)
            if not t.ROLLS_OUT[search] and t.SAVED[node] and t.STEPS[search]:
                node = 0
        if not (tree.has_room(search, max(ROLLOUT, t.MOVE_COUNT[search])) and tree.visit(search, node)):
            return t.FULL
        if t.ROLLS_OUT[search]:
            _push(queue, (entry >> 32) - _RANK_LIMIT + _REVISIT, entry & _NODE_MASK)
        winner = _roll_out(search, node) if t.ROLLS_OUT[search] else _try_all(search, node)
        if winner:
            t.FOUND[search] = winner
            return t.WON
    return t.RUNNING
