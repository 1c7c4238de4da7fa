"""The memory that one search works in. A span is a pair of words: where its rows start and end."""

from counterplay.native.lowlevel import I32, I64, U16, U32, Struct, Word

RUNNING, WON, EXHAUSTED, FULL, TOO_RANDOM, PAUSED = range(6)
"""A search pauses after each stretch, so that it can be interrupted. That changes nothing that it finds."""

SEARCH = Struct()
CONTEXT, WORLD, ROOT, STEPS, LUCK, ROLLS_OUT, WINNERS = (SEARCH.add() for _ in range(7))
KEPT_FROM, PASSES_WINS = SEARCH.add(), SEARCH.add()
"""Where a saved state goes on after the world's own part, and whether a win is just one more ending."""
MOVES, MOVE_COUNT = SEARCH.add(), SEARCH.add()
"""A move is 16 bits: an action's code for each player."""
NODES, NODES_END, NEXT_NODE, CURSOR, TRAIL = (SEARCH.add() for _ in range(5))
NEXT_MOVE, OUTCOMES = SEARCH.add(), SEARCH.add()
"""How far the expansion of the node at CURSOR has got: in its moves, and in that move's luck."""
STORE, STORE_END = SEARCH.add(), SEARCH.add()
SEEN, SEEN_MASK, TALLIES, TALLY_MASK = (SEARCH.add() for _ in range(4))
QUEUES, QUEUE_COUNT, TURN = (SEARCH.add() for _ in range(3))
FOUND, FOUND_MERIT, FAULTS = (SEARCH.add() for _ in range(3))
"""FOUND is the winning node or, until there is one, the most promising."""
HEADER, GROUPS, GROUPS_END, PERIOD, STEADY_FROM, AVATAR_IDS, ERA = (SEARCH.add() for _ in range(7))
GOALS, GOALS_END, AIMS, AIMS_END, SUBGOAL_COUNT, MEMO, ENDURES, DISTANCE_CACHE = (
    SEARCH.add() for _ in range(8)
)
THREATS, THREATS_END, HAZARDS, HAZARDS_END, ASSETS, ASSETS_END = (SEARCH.add() for _ in range(6))
"""A threat is a ROW of two pools, and a hazard is one pool."""
TRAPS, TRAPS_END, AVATAR_POOLS, AVATAR_POOLS_END = (SEARCH.add() for _ in range(4))
LOW, HIGH, IGNORES_ORDER = (SEARCH.add() for _ in range(3))
"""The halves of the present state's fingerprint; and whether pushed sprites may trade places in it."""
PLACE, STANDING, SITUATION, LAYOUT, STOCK, REMAINING, STAGES, DISTANCE, SHOTS = (
    SEARCH.add() for _ in range(9)
)
AVATAR, AVATAR_GROUP, AVATAR_TERRAIN = (SEARCH.add() for _ in range(3))
"""The avatar of the player who is to win; and the hash of what is in its way, once that is needed."""
PER_REMAINING, PER_STAGE, PER_GAIN, PER_STOCK, PER_DANGER, FEAR, IS_WARY = (SEARCH.add() for _ in range(7))
"""The weights in a state's cost."""

# What only a beam has.
WIDTH, STRIDE, HORIZON, PATIENCE, BARRED = (SEARCH.add() for _ in range(5))
"""A move is held for STRIDE ticks. BARRED has a bit for each move that may not come first."""
PER_NEIGHBOUR, PER_VISIT, PER_FAMILIARITY, JITTER = (SEARCH.add() for _ in range(4))
MEMBERS, MEMBERS_END, CHILDREN, NEXT_CHILD, STORE_START, HALF_STORE = (SEARCH.add() for _ in range(6))
DEPTH, LEAST_COST, IMPROVED_AT = (SEARCH.add() for _ in range(3))

NODE = Struct()
SAVED, PARENT, MOVE, GAINS = NODE.add(), NODE.add(U32), NODE.add(U16), NODE.add(Word(0, 2, signed=True))
"""PARENT counts bytes from the root. GAINS is how often the score has risen, less how often it fell."""

# One kind of sprite, or the world's header.
GROUP = Struct()
POOL, ROLE, TERRAIN, WARY_TERRAIN = (GROUP.add() for _ in range(4))
"""For a wary avatar, hazards that move are in the way too."""
WORDS, IDLE_WORDS, CLOCKS, STOCKS, FACING, ROWS_END = (GROUP.add() for _ in range(6))
"""Each sort of row ends where the next starts. IDLE_WORDS are left out for an avatar that acts."""
IS_AVATAR, IS_LANDMARK, IS_PUSHED, IS_SHOT, IS_BUILT = 1, 2, 4, 8, 16

ROW = Struct()
OFFSET, MASK = ROW.add(), ROW.add()
"""For a clock, MASK is its cap."""

GOAL = Struct()
LIMIT, ABOVE, BELOW, POOLS, POOLS_END = (GOAL.add() for _ in range(5))
"""ABOVE and BELOW say whether a count on that side of the limit falls short."""

# A kind or a resource that some achiever needs; or an aim, which is to remove a kind or else always stands.
SUBGOAL = Struct()
IS_KIND, WANTED, ENOUGH, NUMBER, ACHIEVERS, ACHIEVERS_END = (SUBGOAL.add() for _ in range(6))
"""WANTED is a pool, or the offset of a resource. If ENOUGH is 0, there must be none."""

ACHIEVER = Struct()
MOVER, TARGET, NEED, MANNER, ROUTE, MOVES_ALL = (ACHIEVER.add() for _ in range(6))
"""The first three are subgoals, and ROUTE is a terrain."""

ASSET = Struct()
ASSET_POOL, WORTH, HEALTH, HEALTH_WORTH = (ASSET.add() for _ in range(4))

# A terrain: what is in the way of some kind.
OBSTACLES = Struct()
PRICES, PRICES_END, TERRAIN_NUMBER = (OBSTACLES.add() for _ in range(3))
PRICE = Struct()
PRICED, AMOUNT, CAN_CHANGE = (PRICE.add() for _ in range(3))

# A cache of distances: the fields that it holds, and room to work out another.
CACHE = Struct()
FIELDS, FIELD_MASK, FIELD_SIZE, CELL_PRICES, LINKS, BUCKETS, SIDES, WALLS, WALLS_END = (
    CACHE.add() for _ in range(9)
)
"""SIDES has a bit for each neighbour that a cell has: left, right, above and below."""
SHELVES = 5

TRAP = Struct()
TRAPPED, FATAL, PLACES = (TRAP.add() for _ in range(3))
"""PLACES has a byte for each cell of a sprite of the pool TRAPPED and, within that, each of the avatar."""

QUEUE = Struct()
ENTRIES, LENGTH = QUEUE.add(), QUEUE.add()

# The choices of chance in one tick, which `exhaust` counts through like an odometer.
TAPE = Struct()
READ, WRITTEN, RELEVANT = (TAPE.add() for _ in range(3))
TAPE_ROOM = 64
CHOICES = TAPE.size
CHOICE, OPTIONS = I32, Word(4, 4)
TAPE.size += TAPE_ROOM * I64.size
