"""Interventions, and their one text form: `TARGET=VALUE@WHEN`. `resolution` binds them to a model."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from counterplay.errors import InterventionError
from counterplay.mechanisms.gvgai import GVGAI

Value = bool | int | float | str | tuple[float, float]

LAST_STATE = GVGAI.limits.last_tick + 1
"""No episode has a later state."""

_FORM = "write TARGET=VALUE@WHEN, such as enemy#0.alive=false@0 or enemy.speed=0.5@10.."
_TRUTHS = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}
_WHEN = re.compile(r"([0-9]{1,18})(?:\s*(\.\.)\s*([0-9]{1,18})?)?")
_WHOLE = re.compile(r"[+-]?[0-9]{1,18}")
_REAL = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


@dataclass(frozen=True, init=False)
class Intervention:
    """Gives `target` a value in `states[first]`, and holds it there up to `states[last]`.

    `Intervention("enemy.speed", 0.5, 10, hold=True)` is `enemy.speed=0.5@10..`, which `str` gives back.
    """

    target: str
    value: Value
    first: int
    last: int | None
    """None holds the value to the end."""

    def __init__(
        self, target: str, value: Value, first: int, last: int | None = None, *, hold: bool = False
    ) -> None:
        last = first if last is None and not hold else last
        for tick in (first, first if last is None else last):
            if not isinstance(tick, Integral) or not 0 <= int(tick) <= LAST_STATE:
                raise InterventionError(f"{target}: a tick is from 0 to {LAST_STATE}, not {tick!r}")
        if last is not None and last < first:
            raise InterventionError(f"{target}: the range {first}..{last} runs backwards")
        self.__dict__.update(
            target=unicodedata.normalize("NFC", target),
            value=parse_value(spell(value)),
            first=int(first),
            last=None if last is None else int(last),
        )

    @classmethod
    def parse(cls, text: str) -> "Intervention":
        """Read the text form, `TARGET=VALUE@WHEN`."""
        setting, at, when = text.rpartition("@")
        target, equals, value = setting.partition("=")
        if not (at and equals and target.strip()):
            raise InterventionError(f"{text!r} is not an intervention: {_FORM}")
        span = _WHEN.fullmatch(when.strip())
        if not span:
            raise InterventionError(
                f"{text}: WHEN is a tick from 0 to {LAST_STATE}, as in @3, or a range, as in @3..9 or @3.."
            )
        last = int(span[3]) if span[3] else None
        return cls("".join(target.split()), value, int(span[1]), last, hold=bool(span[2]))

    @property
    def is_held(self) -> bool:
        """Whether it lasts for more than one state."""
        return self.last != self.first

    def __str__(self) -> str:
        until = f"..{'' if self.last is None else self.last}" if self.is_held else ""
        return f"{self.target}={spell(self.value)}@{self.first}{until}"

    def __repr__(self) -> str:
        return f"Intervention.parse({str(self)!r})"


Do = str | Intervention | Iterable[str | Intervention]


def as_interventions(do: Do | None) -> tuple[Intervention, ...]:
    given = [do] if isinstance(do, str | Intervention) else list(do or ())
    for each in given:
        if not isinstance(each, str | Intervention):
            raise InterventionError(f"{each!r} is not an intervention: {_FORM}")
    return tuple(Intervention.parse(each) if isinstance(each, str) else each for each in given)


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
