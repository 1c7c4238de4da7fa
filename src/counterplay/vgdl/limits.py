"""The most that a game or level may hold. Every limit is far above what real games need."""

MAX_GAME_SIZE = 1_000_000
"""Bytes of a game file, or characters of its text."""
MAX_LEVEL_SIZE = 4_000_000
MAX_ACTION_FILE_SIZE = 1_000_000

MAX_LINES = 20_000
"""In a file of any kind."""
MAX_WORDS_IN_LINE = 200
MAX_LIST_ENTRIES = 100
MAX_NESTING = 20
MAX_TYPES = 500
MAX_RULES = 2_000
"""One for each second name of an interaction, times its `repeat`."""
MAX_REPEAT = 100
MAX_TERMINATIONS = 100
MAX_COUNTERS = 100
MAX_SQUARE_SIZE = 10_000

MAX_LEVEL_SIDE = 10_000
MAX_LEVEL_CELLS = 1_000_000
MAX_LEVEL_SPRITES = 200_000

MAX_DIAGNOSTICS = 200
"""Of each severity, for one file. Later ones are counted in a last message."""
