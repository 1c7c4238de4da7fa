"""The tree of states. A state is kept as the words in which it differs from the root, or replayed."""

from counterplay.native.lowlevel import (
    I64,
    U8,
    U16,
    U32,
    Intrinsic,
    copy,
    inline,
    lowest_bit,
    native,
    real_difference,
)
from counterplay.native.runtime import records as r
from counterplay.native.runtime.play import advance_with_effort
from counterplay.planning.kernel import tables as t

_LINE = 64
_unequal_words = Intrinsic(
    "{r}.p = inttoptr i64 {0} to ptr\n{r}.q = inttoptr i64 {1} to ptr\n"
    "{r}.a = load <8 x i64>, ptr {r}.p, align 1\n{r}.b = load <8 x i64>, ptr {r}.q, align 1\n"
    "{r}.c = icmp ne <8 x i64> {r}.a, {r}.b\n{r}.m = bitcast <8 x i1> {r}.c to i8\n{r} = zext i8 {r}.m to i64"
)
"""A bit for each word in which two cache lines differ."""


@inline
def _save_lines(world: int, root: int, start: int, end: int, known: int, store: int) -> int:
    """From `known` on, `load` does not copy the root."""
    for line in range(start, end, _LINE):
        words = _unequal_words(world + line, root + line) if line < known else 255
        if words:
            U32[store] = (line << 2) | words
            store += 4
            while words:
                I64[store] = I64[world + line + 8 * lowest_bit(words)]
                store += 8
                words &= words - 1
    return store


@native
def save(search: int, node: int) -> int:
    """Keep the present world as the node's state. False if there is no room."""
    world, root, kept, store = t.WORLD[search], t.ROOT[search], t.KEPT_FROM[search], t.STORE[search]
    if store + 3 * r.USED[world] > t.STORE_END[search]:
        return False
    t.SAVED[node] = store
    store = _save_lines(world, root, 0, r.OWN_END[world], r.OWN_END[root], store)
    store = _save_lines(world, root, kept, r.USED[world], r.USED[root], store)
    U32[store] = 0
    t.STORE[search] = store + 4
    return True


@native
def load(search: int, node: int) -> None:
    """The world's block never shrinks, so it has room for any state that was saved from it."""
    world, root, kept, store = t.WORLD[search], t.ROOT[search], t.KEPT_FROM[search], t.SAVED[node]
    copy(world, root, r.OWN_END[root])
    copy(world + kept, root + kept, r.USED[root] - kept)
    while U32[store]:
        line, words = world + (U32[store] >> 8) * _LINE, U32[store] & 255
        store += 4
        while words:
            I64[line + 8 * lowest_bit(words)] = I64[store]
            store += 8
            words &= words - 1


@inline
def step(search: int, move: int) -> int:
    world = t.WORLD[search]
    r.ACTION[world], r.SECOND_ACTION[world] = move & 255, move >> 8
    world = t.WORLD[search] = advance_with_effort(t.CONTEXT[search], world)
    t.STEPS[search] += 1
    t.FAULTS[search] = t.FAULTS[search] or r.FAULT[world]
    return world


@inline
def scoring_step(search: int, move: int) -> int:
    """As `step`. Gives the sign of the change in the score of the player who is to win."""
    score = r.SCORE.offset + 8 * (t.WINNERS[search] == 2)
    before = I64[t.WORLD[search] + score]
    change = real_difference(I64[step(search, move) + score], before)
    return (change > 0) - (change < 0)


@inline
def must_pause(search: int) -> int:
    return r.EFFORT[t.CONTEXT[search]] >= r.STRETCH


@native
def visit(search: int, node: int) -> int:
    """Bring the world to a node's state, and save it if it had to be replayed. False if there is no room."""
    trail, ancestor = t.TRAIL[search], node
    while not t.SAVED[ancestor]:
        U16[trail] = t.MOVE[ancestor]
        trail += 2
        ancestor = t.NODES[search] + t.PARENT[ancestor]
    load(search, ancestor)
    while trail > t.TRAIL[search]:
        trail -= 2
        step(search, U16[trail])
    return ancestor == node or save(search, node)


@inline
def has_room(search: int, nodes: int) -> int:
    return t.NEXT_NODE[search] + nodes * t.NODE.size <= t.NODES_END[search]


@inline
def add_node(search: int, parent: int, move: int) -> int:
    node = t.NEXT_NODE[search]
    t.NEXT_NODE[search] = node + t.NODE.size
    t.SAVED[node], t.PARENT[node], t.MOVE[node] = 0, parent - t.NODES[search], move
    t.GAINS[node] = t.GAINS[parent]
    return node


@inline
def is_won(world: int, winners: int) -> int:
    """`winners` has a bit for each player whose win counts."""
    return not r.FAULT[world] and ((r.OUTCOME[world] == 1) + 2 * (r.SECOND_OUTCOME[world] == 1)) & winners


@inline
def _exact_cell(world: int, sprite: int) -> int:
    """-1 for a sprite whose corner is outside the level."""
    column, row = r.X[sprite] // r.BLOCK[world], r.Y[sprite] // r.BLOCK[world]
    is_inside = r.X[sprite] >= 0 and r.Y[sprite] >= 0 and column < r.COLUMNS[world] and row < r.ROWS[world]
    return row * r.COLUMNS[world] + column if is_inside else -1


@native
def _has_trapped(search: int, world: int) -> int:
    place, cells = -1, r.COLUMNS[world] * r.ROWS[world]
    for pool in range(t.AVATAR_POOLS[search], t.AVATAR_POOLS_END[search], 8):
        avatar = r.HEAD[world + I64[pool]]
        place = _exact_cell(world, world + avatar) if avatar else place
    for trap in range(t.TRAPS[search], t.TRAPS_END[search], t.TRAP.size):
        trapped, offset = 0, r.HEAD[world + t.TRAPPED[trap]]
        while offset and place >= 0:
            cell = _exact_cell(world, world + offset)
            trapped += cell >= 0 and U8[t.PLACES[trap] + cell * cells + place]
            offset = r.NEXT[world + offset]
        if trapped >= t.FATAL[trap]:
            return True
    return False


@inline
def is_trapped(search: int, world: int) -> int:
    """Whether the state is a dead end."""
    return t.TRAPS[search] != t.TRAPS_END[search] and _has_trapped(search, world)


@inline
def _entry_for(search: int, low: int, high: int) -> int:
    """Where a fingerprint is, or would go. The table has more slots than the tree has nodes."""
    slot = low >> 20
    while True:
        entry = t.SEEN[search] + 16 * (slot & t.SEEN_MASK[search])
        if not I64[entry + 8] or (I64[entry] == low and I64[entry + 8] == high):
            return entry
        slot += 1


@inline
def is_seen(search: int, low: int) -> int:
    return I64[_entry_for(search, low, 1) + 8]


@native
def is_new(search: int, low: int, high: int) -> int:
    """Add a fingerprint to those seen."""
    entry = _entry_for(search, low, high | 1)
    was_empty = not I64[entry + 8]
    I64[entry], I64[entry + 8] = low, high | 1
    return was_empty


@native
def trace(search: int, node: int) -> int:
    """Write the moves that lead to a node on the trail, last first, and give their number."""
    length = 0
    while node != t.NODES[search]:
        U16[t.TRAIL[search] + 2 * length] = t.MOVE[node]
        length += 1
        node = t.NODES[search] + t.PARENT[node]
    return length
