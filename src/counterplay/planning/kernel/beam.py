"""Beam search under one seed: all its states are of one tick, and only the best few go on to the next.

So it wastes no time, which a deadline or a spreading danger would punish, and a line of play that is
doomed dies out by itself. To keep the beam varied, a state pays for others at its place in the same tick,
for earlier visits there, and for an arrangement of sprites that has often been seen.
"""

from counterplay.native.lowlevel import U16, Struct, inline, native
from counterplay.native.runtime import records as r
from counterplay.native.runtime.chance import mix
from counterplay.native.runtime.play import is_over
from counterplay.planning.kernel import estimate, features, fingerprint, queues, tree
from counterplay.planning.kernel import tables as t

MEMBER = Struct()
NODE, TOTAL = MEMBER.add(), MEMBER.add()
"""TOTAL is the sum of the costs on the way, by which sooner progress is better than later."""
CHILD = Struct()
_PARENT, _MOVE, _GAINS, _TOTAL, _RANK, _PRINT, _NEIGHBOURHOOD, _VISIT, _ARRANGEMENT = (
    CHILD.add() for _ in range(9)
)

_MOST_VISITS = 64
_OFFSET = 1 << 24
"""Keeps a cost above 0, since division is unsigned."""


@inline
def _add_child(search: int, world: int, member: int, move: int, gains: int) -> None:
    imprint = fingerprint.take(search, world)
    if tree.is_seen(search, imprint):
        return
    features.look(search, world)
    child, cost = t.NEXT_CHILD[search], estimate.cost(search, world) - t.PER_GAIN[search] * gains + _OFFSET
    t.NEXT_CHILD[search] = child + CHILD.size
    _PARENT[child], _MOVE[child], _GAINS[child], _PRINT[child] = NODE[member], move, gains, imprint
    _TOTAL[child] = TOTAL[member] + cost
    _RANK[child] = (
        cost + (_TOTAL[child] // (t.DEPTH[search] + 1) >> 1) + (queues.random(search) & t.JITTER[search])
    )
    _NEIGHBOURHOOD[child] = mix(mix(t.DEPTH[search]) + t.SHOTS[search]) + t.PLACE[search]
    _VISIT[child] = mix(t.STANDING[search] + t.STAGES[search]) + t.PLACE[search]
    _ARRANGEMENT[child] = t.SITUATION[search] + t.LAYOUT[search]
    queues.push(t.QUEUES[search], _RANK[child] + _toll(search, child), child - t.CHILDREN[search])
    if cost < t.LEAST_COST[search]:
        t.LEAST_COST[search], t.IMPROVED_AT[search] = cost, t.DEPTH[search]


@native
def _toll(search: int, child: int) -> int:
    toll = t.PER_NEIGHBOUR[search] * U16[queues.counter(search, 0, _NEIGHBOURHOOD[child])]
    toll += t.PER_VISIT[search] * min(U16[queues.counter(search, 1, _VISIT[child])], _MOST_VISITS)
    seen = U16[queues.counter(search, 2, _ARRANGEMENT[child])]
    while seen:
        toll, seen = toll + t.PER_FAMILIARITY[search], seen >> 1
    return toll


@inline
def _extend(search: int, node: int, move: int, ticks: int) -> int:
    for _ in range(ticks):
        node = tree.add_node(search, node, move)
    return node


@inline
def _expand(search: int, member: int) -> int:
    """Try each move for a stride. Gives the node of a win, or 0."""
    node = NODE[member]
    for index in range(t.MOVE_COUNT[search]):
        if not t.DEPTH[search] and (t.BARRED[search] >> index) & 1:
            continue
        tree.load(search, node)
        world, move, gains, played = t.WORLD[search], U16[t.MOVES[search] + 2 * index], t.GAINS[node], 0
        while played < t.STRIDE[search] and not is_over(world):
            gains += tree.scoring_step(search, move)
            world, played = t.WORLD[search], played + 1
        if tree.is_won(world, t.WINNERS[search]):
            return _extend(search, node, move, played)
        if not is_over(world) and not tree.is_trapped(search, world):
            _add_child(search, world, member, move, gains)
    return 0


@inline
def _select(search: int) -> None:
    """Make the next beam of the best children. A toll rises as others are chosen, so it is asked again."""
    heap, member, least = t.QUEUES[search], t.MEMBERS[search], 1 << 62
    while t.LENGTH[heap] and member < t.MEMBERS[search] + t.WIDTH[search] * MEMBER.size:
        entry = queues.pop(heap)
        child = t.CHILDREN[search] + (entry & queues.ITEM_MASK)
        rank = _RANK[child] + _toll(search, child)
        if rank > queues.rank_of(entry):
            queues.push(heap, rank, entry & queues.ITEM_MASK)
        elif tree.is_new(search, _PRINT[child], 1):
            queues.tally(search, 0, _NEIGHBOURHOOD[child])
            queues.tally(search, 1, _VISIT[child])
            queues.tally(search, 2, _ARRANGEMENT[child])
            node = NODE[member] = _extend(search, _PARENT[child], _MOVE[child], t.STRIDE[search])
            t.GAINS[node], TOTAL[member] = _GAINS[child], _TOTAL[child]
            member += MEMBER.size
            if _RANK[child] < least:
                t.FOUND[search], least = node, _RANK[child]
    t.LENGTH[heap], t.NEXT_CHILD[search] = 0, t.CHILDREN[search]
    t.CURSOR[search], t.MEMBERS_END[search] = t.MEMBERS[search], member
    t.DEPTH[search] += 1
    # Only the states of this beam and of the last are kept, each in one half of the store.
    t.STORE[search] = t.STORE_START[search] + (t.DEPTH[search] & 1) * t.HALF_STORE[search]
    t.STORE_END[search] = t.STORE[search] + t.HALF_STORE[search]


@native
def run(search: int, until: int) -> int:
    """Search on until STEPS reaches `until`. EXHAUSTED says only that this beam has come to its end."""
    r.EFFORT[t.CONTEXT[search]] = 0
    while t.STEPS[search] < until:
        if tree.must_pause(search):
            return t.PAUSED
        if not tree.has_room(search, (t.WIDTH[search] + 1) * t.STRIDE[search]):
            return t.FULL
        if t.CURSOR[search] == t.MEMBERS_END[search]:
            _select(search)
            is_stale = t.DEPTH[search] - t.IMPROVED_AT[search] > t.PATIENCE[search]
            if (
                t.CURSOR[search] == t.MEMBERS_END[search]
                or is_stale
                or t.DEPTH[search] * t.STRIDE[search] >= t.HORIZON[search]
            ):
                return t.EXHAUSTED
        member = t.CURSOR[search]
        t.CURSOR[search] = member + MEMBER.size
        if not tree.visit(search, NODE[member]):
            return t.FULL
        winner = _expand(search, member)
        if winner:
            t.FOUND[search] = winner
            return t.WON
    return t.RUNNING


@native
def survey(search: int, script: int, ticks: int, rows: int) -> int:
    """Play moves from the root, and write each state's cost and place, the root's first. Gives the ticks."""
    tree.load(search, t.NODES[search])
    for tick in range(ticks + 1):
        world = t.WORLD[search]
        if is_over(world):
            return tick
        features.look(search, world)
        row = rows + tick * t.ROW.size
        t.OFFSET[row], t.MASK[row] = estimate.cost(search, world), t.PLACE[search]
        if tick < ticks:
            tree.step(search, U16[script + 2 * tick])
    return ticks + 1
