"""The memory that the runtime shares with generated code.

A world is one block, whose links are offsets, so a copy of its bytes is a whole world. In order it has:

- its *own part*: a header, a pool for each kind, the game's globals, and all that rules write;
- a reserve for the sprites that play creates, into which the own part grows;
- the *scenery*: the sprites, cell grids and ground map that no rule writes;
- any sprites for which the reserve was too small.

Until an intervention touches the scenery it is read from the level's first state, the *template*. So a
world in memory may stop after its own part.
"""

from counterplay.native.lowlevel import I32, U8, U16, U32, Struct, Word

MAX_SPRITES = 100_000
MAX_WORK, MAX_WORK_IN_A_TICK = 4_000_000_000, 500_000_000
MAX_WORLD_BYTES = 2**30

# A world's header. Its capacity lies before it, and so is never copied.
PREAMBLE = 64
CAPACITY, IN_SLAB, SHARED_FROM = Word(-8, 8), Word(-16, 8), Word(-24, 8)
"""A world in a slab is not freed on its own. SHARED_FROM is the template that has the rest of a world
that stops after its own part, and 0 for one that is whole."""
WORLD = Struct()
TIME, ACTION, SECOND_ACTION, BLOCK = (WORLD.add(I32) for _ in range(4))
SCORE, SECOND_SCORE, SEED_KEY, STIRRED = (WORLD.add() for _ in range(4))
"""STIRRED has a bit for each collision loop that may find something: one is clear only while the loop
found nothing when it last ran, and none of its kinds has moved or been born since."""
FAULT = WORLD.add(I32)
"""One more than the index of the first fault met, or one of the negative codes below."""
DOOMED = WORLD.add(U32)
"""The first of the sprites that the next sweep drops."""
ENDED, TRUNCATED, USES_STREAM, HOLDING, EDITED, DISTURBED, STALE = (WORLD.add(U8) for _ in range(7))
"""EDITED: an edit has touched the scenery. DISTURBED: one has set something of a sprite's other than its
position. STALE: the occupancies may be wrong."""
INTERVENED = WORLD.add(U8)
"""An edit has been applied, so a value may be held or a rule switched off."""
PER_PIXEL = WORLD.add()
"""Cells in a pixel, times 2^32."""
COLUMNS, ROWS, SCREEN_WIDTH, SCREEN_HEIGHT, OUTCOME, SECOND_OUTCOME = (WORLD.add(I32) for _ in range(6))
USED, SPRITES, SPARE = (WORLD.add(U32) for _ in range(3))
"""The block's extent; the records in use; the record given out past the limit."""
FREE, FREE_TRACKED = WORLD.add(U32), WORLD.add(U32)
"""The first free records. Tracked kinds reuse their own, which lie among those that are fetched ahead."""
OWN_END = WORLD.add(U32)
"""Where the own part ends, and what is left of the reserve starts."""
SEED, STREAM, STREAM_STEPS, WORLD_LOCKS = (WORLD.add() for _ in range(4))
REQUEST_LINEAGE = WORLD.add()
REQUEST_KIND, REQUEST_X, REQUEST_Y = (WORLD.add(I32) for _ in range(3))

WOKEN, TOUCHED = WORLD.add(U8), WORLD.add(U8)
"""A dormant grid has come into use. An edit has been applied to sprites."""
WORK = WORLD.add(U32)
"""The sprites that loops within loops have visited in this episode."""
WORK_TICK, EARLIER_WORK = WORLD.add(U16), WORLD.add(U16)
"""The low 16 bits of the latest tick that added to WORK, and the high 16 of WORK before that tick."""
GROUND, LOCKED_KINDS = WORLD.add(U32), WORLD.add(U32)
"""LOCKED_KINDS has a bit, modulo 32, for each kind of which a sprite may be held."""

TOO_MANY_SPRITES, OUT_OF_BOUNDS, OUT_OF_MEMORY, TOO_MUCH_WORK, TOO_LARGE = -1, -2, -3, -4, -5

# A pool: the sprites of one kind, as a list in order of creation.
POOLS = 192
assert WORLD.size <= POOLS
POOL = Struct()
POOL_OCCUPANCY, GROUND_BIT, IS_TRACKED, INDEX_FROM = POOL.add(), POOL.add(U16), POOL.add(U8), POOL.add(U8)
"""A kind of fixture has a GROUND_BIT. The sprites of a tracked kind have occupancies."""
HEAD, COUNT, GRID, TAIL, GRID_SPACE = (POOL.add(U32) for _ in range(5))
"""GRID is 0 until the pool has INDEX_FROM sprites, and then GRID_SPACE."""
SPAN_X, SPAN_Y = POOL.add(U16), POOL.add(U16)
"""The most cells that a sprite reaches past the one that it is filed under."""
LAST_TILE = POOL.add(I32)
"""Positive while each sprite exactly fills a cell, later in reading order than those before it."""
NOT_TILED = -1
POOL_SIZE = POOL.size

# A sprite. The first cache line leaves room for the fields that its game uses most.
SPRITE = Struct()
NEXT, X, Y, ALIVE, PLACE = SPRITE.add(U32), SPRITE.add(I32), SPRITE.add(I32), SPRITE.add(U8), SPRITE.add(U8)
"""PLACE is where the sprite last stood in a roster."""
_GAP = range(SPRITE.size, 16)
OCCUPANCY, LINEAGE = SPRITE.add(), SPRITE.add()
HOT_ROOM = (*_GAP, *range(SPRITE.size, 64))
SPRITE.size = 64
ID, WIDTH, HEIGHT = (SPRITE.add(I32) for _ in range(3))
LOCKS, CELL, NEXT_IN_CELL, LINK_IN_CELL, PREVIOUS, NEXT_DOOMED = (SPRITE.add(U32) for _ in range(6))
"""LINK_IN_CELL is where the offset of this sprite is kept, in its cell or in its neighbour there."""
KIND, IS_DOOMED = SPRITE.add(U16), SPRITE.add(U8)

# A growing list of words.
BUFFER = Struct()
DATA, LENGTH, ROOM = (BUFFER.add() for _ in range(3))

# A context: what one thread needs to run worlds of one level.
CONTEXT = Struct()
OPTIMISED_TICK, HOLDING_TICK, BASELINE_TICK = (CONTEXT.add() for _ in range(3))
RUN_PLACE, RUN_START, RUN_KILL, RUN_DERIVE, ROSTERS = (CONTEXT.add() for _ in range(5))
HITS, FIRSTS, JOURNALING, FORCED_COUNT, EDIT_COUNT = (CONTEXT.add() for _ in range(5))
OFFERS, JOURNAL = (CONTEXT.add(count=BUFFER.size // 8) for _ in range(2))
OFFER_TALLIES = CONTEXT.add(count=4)
RUNS = CONTEXT.add()
"""A word for each procedure: how often the baseline tick has run it."""
FIRED = CONTEXT.add()
"""Where a tick sets a bit for each rule that fires, in the order of `Layout.rule_lines`."""
FORCED, EDITS, SITES, ROUTES, NEWEST = (CONTEXT.add() for _ in range(5))
KINDS, PLAYERS, STRIDE, EXTENT, NEWBORNS, KIND_KEYS = (CONTEXT.add() for _ in range(6))
"""NEWBORNS holds a starting record for each kind, STRIDE apart. A sprite's may be as short as EXTENT."""
CHANGING_KINDS = CONTEXT.add()
"""A byte for each kind: whether a rule can write it."""
TEMPLATE, SCENERY_FROM, SCENERY_TO, RESTLESS_FROM = (CONTEXT.add() for _ in range(4))
"""The level's first state; the range of its scenery; and where the restless sprites start."""
DORMANT_FROM, DORMANT_TO = CONTEXT.add(), CONTEXT.add()
"""The grids that the first state does not use. Each is cleared on first use."""
TABLE_ACROSS, TABLE_DOWN, MARKS_ACROSS, MARKS_DOWN = (CONTEXT.add() for _ in range(4))
HEADER_SIZE, FETCH_STEP = CONTEXT.add(), CONTEXT.add()
"""What a tick is likely to touch: the header, and a cache line in each step of sprites."""
MENU, MENU_SIZES = CONTEXT.add(), CONTEXT.add(count=2)
"""The codes of each player's actions, MENU_ROW to a player."""
MENU_ROW = 8
EFFORT = CONTEXT.add()
"""The sprites gone through since Python last had control. Past STRETCH, it is given control again."""
STRETCH = 200_000
