"""The value that a parameter's text stands for. Its kind comes from its spelling alone."""

import re

from counterplay.vgdl.game import Direction, Value
from counterplay.vgdl.vocabulary import Kind

_PLAIN_DIRECTIONS: dict[str, Direction] = {
    "UP": (0.0, -1.0),
    "DOWN": (0.0, 1.0),
    "LEFT": (-1.0, 0.0),
    "RIGHT": (1.0, 0.0),
    "NONE": (0.0, 0.0),
    "NIL": (-1.0, -1.0),
}
DIRECTIONS = _PLAIN_DIRECTIONS | {f"D{name}": pair for name, pair in _PLAIN_DIRECTIONS.items()}
CONSTANTS = {"GRID": 0, "CONT": 1, "PHYSICS_NONE": -1}
COLOURS = (
    *("BLACK", "BLUE", "BROWN", "GOLD", "GRAY", "GREEN", "ORANGE", "PINK", "RED", "WHITE", "YELLOW"),
    *(f"LIGHT{name}" for name in ("BLUE", "GRAY", "GREEN", "ORANGE", "RED", "YELLOW")),
    *(f"DARK{name}" for name in ("BLUE", "GRAY", "GREEN")),
    "RANDOM",
)
SCORE_KEYS = ("scoreChange", "scoreChangeIfKilled")
PER_PLAYER_FLAGS = ("win", "hidden", "invisible")

_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,10})")
_REAL = re.compile(
    r"([+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)[fFdD]?|([+-]?(?:NaN|Infinity))"
)
_NUMBERS = (Kind.REAL, Kind.WHOLE_REAL)
_NOT_TEXT = (Kind.INT, *_NUMBERS, Kind.BOOL, Kind.DIRECTION, Kind.COLOUR)


def parse_int(text: str) -> int | None:
    """A signed 32-bit integer."""
    match = _INTEGER.fullmatch(text)
    return number if match and -(2**31) <= (number := int(match[1] + match[2])) < 2**31 else None


def parse_real(text: str) -> float | None:
    match = _REAL.fullmatch(text)
    return float(match[1] or match[2]) if match else None


def parse_bool(text: str) -> bool | None:
    return {"true": True, "false": False}.get(text.lower())


def spelling(key: str, text: str) -> tuple[Kind, Value]:
    if text in DIRECTIONS:
        return Kind.DIRECTION, DIRECTIONS[text]
    if text in CONSTANTS:
        return Kind.INT, CONSTANTS[text]
    if text in COLOURS:
        return Kind.COLOUR, text
    if key not in SCORE_KEYS and (whole := parse_int(text)) is not None:
        return Kind.INT, whole
    if key not in SCORE_KEYS and (real := parse_real(text)) is not None:
        return Kind.REAL, real
    if key not in (*SCORE_KEYS, *PER_PLAYER_FLAGS) and (flag := parse_bool(text)) is not None:
        return Kind.BOOL, flag
    return Kind.TEXT, text


def stored_value(key: str, text: str, wanted: Kind) -> Value | None:
    """What a parameter of kind `wanted` holds when given `text`; None if the reference ignores it."""
    kind, value = spelling(key, text)
    if wanted in _NUMBERS and kind is Kind.INT and isinstance(value, int):
        return float(value)
    return value if kind is (wanted if wanted in _NOT_TEXT else Kind.TEXT) else None


def list_entries(text: str) -> list[str]:
    """A comma list, split as Java does: empty entries at the end do not count."""
    return text.rstrip(",").split(",")
