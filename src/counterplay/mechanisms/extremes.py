"""Which games can carry a sprite to the end of the 32-bit range of pixels.

A box that gets there changes its size, and distances stop fitting in an int. Only such games pay for that.
"""

from collections.abc import Iterable

from counterplay.mechanisms.kinds import Kind
from counterplay.vgdl.game import Game

TICKS_ASSUMED = 2_000
_PIXELS_A_TICK = 2**31 / TICKS_ASSUMED
_LARGEST_DEFAULT_CELL = 800
_IN_CELLS = ("speed", "value", "offset", "wMult", "hMult")
_FORCES = ("gravity", "jump_strength", "ground_speedup_factor", "max_speed")
_DIVISORS = ("mass", "air_slowdown_factor")
_MOST_FORCE, _MODEST = 1_000, 4


def may_overflow_in(game: Game) -> bool:
    """Whether one of its values can do it alone."""
    return any(is_extreme(game, name, value) for name, value in _reals(game))


def is_confined(game: Game, kinds: Iterable[Kind]) -> bool:
    """Whether nothing but an intervention can do it: no sprite gathers speed, and every value is modest."""
    effects = {each for rule in game.rules for each in (rule.effect, rule.parameters.get("ftype"))}
    return (
        (game.square_size or 0) <= _LARGEST_DEFAULT_CELL
        and "increaseSpeedToAll" not in effects
        and all(kind.on_grid for kind in kinds)
        and all(_is_modest(name, value) for name, value in _reals(game))
    )


def _reals(game: Game) -> list[tuple[str, float]]:
    written = [each.parameters for each in game.types.values()] + [each.parameters for each in game.rules]
    return [(name, value) for line in written for name, value in line.items() if isinstance(value, float)]


def _is_modest(name: str, value: float) -> bool:
    if name in _DIVISORS:
        return abs(value) * _MODEST >= 1
    # A negative value makes decreaseSpeedToAll add.
    return name not in (*_IN_CELLS, *_FORCES) or 0 <= value <= _MODEST


def is_extreme(game: Game, name: str, value: float) -> bool:
    if name in _IN_CELLS:
        return abs(value) * (game.square_size or _LARGEST_DEFAULT_CELL) >= _PIXELS_A_TICK
    if name in _FORCES:
        return abs(value) >= _MOST_FORCE
    if name in _DIVISORS:
        return abs(value) * _MOST_FORCE <= 1
    # Such a friction multiplies the speed in every tick.
    return name == "friction" and abs(1 - value) > 1
