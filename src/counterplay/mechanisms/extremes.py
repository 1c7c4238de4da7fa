"""Which games can carry a sprite to the end of the 32-bit range of pixels.

A box that gets there changes its size, and distances stop fitting in an int. Only such games pay for that.
"""

from counterplay.vgdl.game import Game, Value

_PIXELS_A_TICK = 2**31 / 2_000
_LARGEST_DEFAULT_CELL = 800
_IN_CELLS = ("speed", "value", "offset", "wMult", "hMult")
_FORCES = ("gravity", "jump_strength", "ground_speedup_factor", "max_speed")
_DIVISORS = ("mass", "air_slowdown_factor")
_MOST_FORCE = 1_000


def may_overflow_in(game: Game) -> bool:
    cell = game.square_size or _LARGEST_DEFAULT_CELL
    written = [each.parameters for each in game.types.values()] + [each.parameters for each in game.rules]
    return any(_is_extreme(name, value, cell) for line in written for name, value in line.items())


def _is_extreme(name: str, value: Value, cell: int) -> bool:
    if not isinstance(value, float):
        return False
    if name in _IN_CELLS:
        return abs(value) * cell >= _PIXELS_A_TICK
    if name in _FORCES:
        return abs(value) >= _MOST_FORCE
    if name in _DIVISORS:
        return abs(value) * _MOST_FORCE <= 1
    # Such a friction multiplies the speed in every tick.
    return name == "friction" and abs(1 - value) > 1
