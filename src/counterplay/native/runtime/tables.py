"""The memory that describes a batch. Its arrays have an entry for each world, or world and player."""

from counterplay.native.lowlevel import Struct

NEVER, SAME_STEP, NEXT_STEP = range(3)

BATCH = Struct()
WORLDS, STAGES, SIZE, PLAYERS, STEP_LIMIT, TEAM, STEP = (BATCH.add() for _ in range(7))
"""STEP is the job that plays a tick."""
RESETS, LEVELS, LEVEL_COUNT = (BATCH.add() for _ in range(3))
"""When a world starts its next episode, and the stages from which that is drawn."""
GENERATORS, SEED, USES_STREAM, EPISODES = (BATCH.add() for _ in range(4))
"""Each world's NumPy bit generator. Without those, a seed follows from SEED and the count of EPISODES."""
ACTIONS, CHOICES, MENUS, MENU_SIZES = BATCH.add(), BATCH.add(), BATCH.add(), BATCH.add(count=2)
"""ACTIONS index the MENUS. CHOICES has a byte for each, so that a worker has few cache lines to fetch."""
REWARDS, DONE, FINAL, LATEST = (BATCH.add() for _ in range(4))
"""FINAL is the report written as an episode ends, and LATEST that written after every detailed step."""
WIN_COST = BATCH.add()
"""The bits of a real that is taken from the reward of a player who has just won."""
SCRIPTS, SCRIPT_SIZE = BATCH.add(), BATCH.add()
"""If given, they receive the codes played, after any intervention, by tick."""
FIRED, FIRED_SIZE, MASKS, MASK_SIZE, MASK_MEMO = (BATCH.add() for _ in range(5))
"""If given, FIRED receives the bits of the rules that fired, and MASKS, an array object, their mask."""
BRANCHES, BRANCHING_PLAYER, KEEPS_WORLDS, FRESH_NOISE = (BATCH.add() for _ in range(4))
"""BRANCHES is the batch in which copies are played. Unless it keeps them, it has one world for each shard."""
PLAN, PLAN_TICKS, HORIZON = (BATCH.add() for _ in range(3))
"""A rollout plays its PLAN_TICKS rows of choices, and then at random up to HORIZON ticks."""
ACTIONS_OBJECT, NEW_REWARDS, NEW_DONE, LOCK, UNLOCK = (BATCH.add() for _ in range(5))
"""Python objects: the array of ACTIONS, functions that give arrays like REWARDS and DONE, and a lock's."""

MENU_ROW, AS_CODE = 256, 128
"""A choice with the bit AS_CODE is no index, but an action's code."""

# A stage: a level under some interventions.
STAGE = Struct()
LEVEL, CONTEXTS = STAGE.add(), STAGE.add()
"""There is a context for each shard."""

REPORT = Struct()
SCORES, OUTCOMES, TICKS, LEVEL_INDICES, FAULTS = (REPORT.add() for _ in range(5))
PLAYING, TERMINATED, TRUNCATED, CROWDED = (REPORT.add() for _ in range(4))
VIEWS, OBSERVATIONS = REPORT.add(), REPORT.add()
"""The view of each level, and the array object that they write, if there is one."""
