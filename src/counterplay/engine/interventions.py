"""Interventions, and their one text form: `TARGET=VALUE@WHEN`. `resolution` binds them to a model."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from counterplay.engine.grammar import SETTERS, Value, parse, parse_value, spell
from counterplay.errors import InterventionError
from counterplay.mechanisms.dialect import MOST_TICKS

_FORM = "write TARGET=VALUE@WHEN, such as enemy#0.alive=false@0 or enemy.speed=0.5@10.."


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
    relation: str
    """`=`; or `+=`, `-=` or `*=` for a relative value; or `~` for one that is drawn from the law `value`."""

    def __init__(
        self,
        target: str,
        value: Value,
        first: int,
        last: int | None = None,
        *,
        hold: bool = False,
        relation: str = "=",
    ) -> None:
        if relation not in SETTERS:
            raise InterventionError(f"{target}: the relation is one of {' '.join(SETTERS)}, not {relation!r}")
        last = first if last is None and not hold else last
        for tick in (first, first if last is None else last):
            if not isinstance(tick, Integral) or not 0 <= int(tick) <= MOST_TICKS:
                raise InterventionError(f"{target}: a tick is from 0 to {MOST_TICKS:,}, not {tick!r}")
        if last is not None and last < first:
            raise InterventionError(f"{target}: the range {first}..{last} runs backwards")
        self.__dict__.update(
            target=unicodedata.normalize("NFC", target),
            value=parse_value(spell(value)),
            first=int(first),
            last=None if last is None else int(last),
            relation=relation,
        )

    @classmethod
    def parse(cls, text: str) -> "Intervention":
        """Read the text form, `TARGET=VALUE@WHEN`."""
        return _read(text, None)

    @property
    def is_held(self) -> bool:
        """Whether it lasts for more than one state."""
        return self.last != self.first

    @property
    def keeps(self) -> bool:
        """Whether the value is `hold`, which stands for the one that is there."""
        return (self.relation, self.value) == ("=", "hold")

    @property
    def is_plain(self) -> bool:
        """Whether the value is simply given."""
        return self.relation == "=" and not self.keeps

    def __str__(self) -> str:
        until = f"..{'' if self.last is None else self.last}" if self.is_held else ""
        return f"{self.target}{self.relation}{spell(self.value)}@{self.first}{until}"

    def __repr__(self) -> str:
        return f"Intervention.parse({str(self)!r})"


Do = str | Intervention | Iterable[str | Intervention]


def _read(text: str, now: int | None) -> Intervention:
    phrase = parse(text)
    first = now if phrase.first is None else phrase.first
    if not phrase.name or phrase.relation not in SETTERS or phrase.value is None or first is None:
        raise InterventionError(f"{text!r} is not an intervention: {_FORM}")
    return Intervention(
        phrase.name, phrase.value, first, phrase.last, hold=phrase.is_range, relation=phrase.relation
    )


def affine(given: Intervention) -> tuple[float, Any]:
    """For a relative value: the factor, and the number or pair that is then added."""
    value = given.value
    if isinstance(value, bool | str) or (given.relation == "*=" and isinstance(value, tuple)):
        raise InterventionError(f"{given.relation} takes a number, not {spell(value)!r}")
    if isinstance(value, tuple):
        return 1, value if given.relation == "+=" else (-value[0], -value[1])
    return (value, 0) if given.relation == "*=" else (1, value if given.relation == "+=" else -value)


def as_interventions(do: Do | None, now: int | None = None) -> tuple[Intervention, ...]:
    """Given the present tick, a text with no WHEN is for it, and `@..` holds from it."""
    given = [do] if isinstance(do, str | Intervention) else list(do or ())
    for each in given:
        if not isinstance(each, str | Intervention):
            raise InterventionError(f"{each!r} is not an intervention: {_FORM}")
    return tuple(_read(each, now) if isinstance(each, str) else each for each in given)
