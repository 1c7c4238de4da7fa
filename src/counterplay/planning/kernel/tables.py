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
HEADER, GROUPS, GROUPS_END, PERIOD, AVATAR_IDS, ERA = (SEARCH.add() for _ in range(6))
GOALS, GOALS_END, LEADS, LEADS_END, ENDURES = (SEARCH.add() for _ in range(5))
LOW, HIGH = SEARCH.add(), SEARCH.add()
"""The halves of the present state's fingerprint."""
PLACE, STANDING, SITUATION, LAYOUT, STOCK, REMAINING, DISTANCE, HERO = (SEARCH.add() for _ in range(8))

NODE = Struct()
SAVED, PARENT, MOVE, GAINS = NODE.add(), NODE.add(U32), NODE.add(U16), NODE.add(Word(0, 2, signed=True))
"""PARENT counts bytes from the root. GAINS is how often the score has risen, less how often it fell."""

# One kind of sprite, or the world's header.
GROUP = Struct()
POOL, ROLE, WORDS, IDLE_WORDS, CLOCKS, STOCKS, FACING, ROWS_END = (GROUP.add() for _ in range(8))
"""Each sort of row ends where the next starts. IDLE_WORDS are left out for an avatar that acts."""
IS_AVATAR, IS_LANDMARK, IS_PUSHED = 1, 2, 4

ROW = Struct()
OFFSET, MASK = ROW.add(), ROW.add()
"""For a clock, MASK is its cap."""

GOAL = Struct()
LIMIT, ABOVE, BELOW, POOLS, POOLS_END = (GOAL.add() for _ in range(5))
"""ABOVE and BELOW say whether a count on that side of the limit falls short."""

LEAD = Struct()
STAGE, MOVER, TARGET, IS_DIRECT = (LEAD.add() for _ in range(4))

QUEUE = Struct()
ENTRIES, LENGTH = QUEUE.add(), QUEUE.add()

# The choices of chance in one tick, which `exhaust` counts through like an odometer.
TAPE = Struct()
READ, WRITTEN, RELEVANT = (TAPE.add() for _ in range(3))
TAPE_ROOM = 64
CHOICES = TAPE.size
CHOICE, OPTIONS = I32, Word(4, 4)
TAPE.size += TAPE_ROOM * I64.size
