"""The one text form of interventions, measures and questions: `NAME`, perhaps `=VALUE`, perhaps `@WHEN`.

`targets` says what a name means.
"""

import operator
import re
import unicodedata
from collections.abc import Callable
from typing import Any, NamedTuple

from counterplay.errors import InterventionError

Value = bool | int | float | str | tuple[float, float]

LARGEST = 10**9
"""Of a number that is set. Sums of two such numbers, and of pixels, still fit in 32 bits."""

TESTS: dict[str, Callable[[Any, Any], bool]] = {
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_RESULTS = {"win": "won", "won": "won", "lose": "lost", "loss": "lost", "lost": "lost"}
_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}

SETTERS = ("=", "+=", "-=", "*=", "~")
_EQUATING = re.compile(r"(==(?=\s*\S)|[-+*!<>]?=)")
# A name can hold any of these signs too, so they count only before a number or a law.
_OTHER_RELATION = re.compile(r"([<>](?=[^#<>]*$)(?=\s*[-+.(0-9])|~(?=\s*[A-Za-z]+\s*(?:\(.*\)\s*)?$))")
_WHEN = re.compile(r"(?P<first>[0-9]{1,18})?\s*(?:(?P<range>\.\.)\s*(?P<last>[0-9]{1,18})?)?")
_WHOLE = re.compile(r"[+-]?[0-9]{1,18}")
_REAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


class Phrase(NamedTuple):
    """The parts that a text has. `value` is None unless there is a `relation`."""

    name: str
    relation: str = ""
    value: Value | None = None
    first: int | None = None
    is_range: bool = False
    last: int | None = None


def parse(text: str, player: int = 0) -> Phrase:
    """`win` and `lose`, in any of their forms, are short for an outcome of `player`."""
    rest, at, when = unicodedata.normalize("NFC", text).rpartition("@")
    span = _WHEN.fullmatch(when.strip() if at else "")
    if not span or (at and not when.strip()):
        raise InterventionError(f"{text}: after @ comes one tick, as in @3, or a range, as in @3..9 or @3..")
    first, last = (int(span[part]) if span[part] else None for part in ("first", "last"))
    rest = rest if at else when
    name, *stated = (_EQUATING if "=" in rest else _OTHER_RELATION).split(rest, maxsplit=1)
    name = "".join(name.split())
    if not stated and name in _RESULTS:
        name, stated = f"outcome.{player}" if player else "outcome", ["=", _RESULTS[name]]
    relation, value = (stated[0].replace("==", "="), parse_value(stated[1])) if stated else ("", None)
    return Phrase(name, relation, value, first, bool(span["range"]), last)


def parse_test(text: str, player: int = 0) -> Phrase:
    """As `parse`, for what is looked at and not set."""
    phrase = parse(text, player)
    if phrase.relation and phrase.relation not in TESTS:
        raise InterventionError(f"{text}: {phrase.relation} only sets; compare with one of {' '.join(TESTS)}")
    return phrase


def spell(value: object) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(spell, value))
    return str(value).lower() if isinstance(value, bool) else str(value)


def parse_value(text: str) -> Value:
    """A truth value, a number or a pair of numbers, if the text spells one; or else the text."""
    text = text.strip()
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    parts = [part.strip() for part in text.removeprefix("(").removesuffix(")").split(",")]
    if len(parts) > 2 or not all(map(_REAL.fullmatch, parts)):
        return text
    numbers = [int(part) if _WHOLE.fullmatch(part) else float(part) for part in parts]
    return numbers[0] if len(numbers) == 1 else (numbers[0], numbers[1])


def truth(value: Value, words: str = "true or false") -> bool:
    if spell(value).lower() not in _TRUTHS:
        raise InterventionError(f"the value is {words}, not {spell(value)!r}")
    return _TRUTHS[spell(value).lower()]
