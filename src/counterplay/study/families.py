"""Families of twins: the twenty of the protocol, and a user's own."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from pydantic import Field

from counterplay._support.files import StrPath, read_text
from counterplay.errors import LimitError
from counterplay.study.documents import Record, parse
from counterplay.study.errors import FamilyError
from counterplay.study.finite_model import FiniteModel

FLIP = 0.1
SMALLEST_GAP = Fraction(1, 5)

_BUILT_IN = Path(__file__).with_name("families.json")
_MOST_FAMILIES = 100
# One more is the distractor.
_MOST_VARIABLES = 6
_MOST_HIDDEN_BITS = 6

Query = tuple[str, int, str, int]


class Definition(Record):
    id: str = Field(min_length=1)
    name: str = ""
    held_out: bool = False
    a: str
    b: str
    state_target: str
    queries: tuple[Query, ...] = Field(min_length=6, max_length=6)
    check: tuple[tuple[float, float], ...] | None = Field(None, min_length=6, max_length=6)


class _File(Record):
    version: Literal[1] = 1
    format: str = ""
    flip: float = FLIP
    settings: tuple[dict[str, float], ...] | None = Field(None, min_length=3, max_length=3)
    families: tuple[Definition, ...] = Field(min_length=1, max_length=_MOST_FAMILIES)


@dataclass(frozen=True)
class Family:
    definition: Definition
    settings: tuple[dict[str, float], ...]

    def twins(self, setting: int) -> tuple[FiniteModel, FiniteModel]:
        hidden = self.settings[setting]
        return FiniteModel(self.definition.a, hidden), FiniteModel(self.definition.b, hidden)


def answer(model: FiniteModel, query: Query) -> Fraction:
    cause, setting, effect, value = query
    return model.probability(effect, value, do={cause: setting}, flip=FLIP)


def load_families(added: Iterable[StrPath] = ()) -> list[Family]:
    """The built-in families and those of the `added` files, each proved to be twins."""
    families: dict[str, Family] = {}
    default_settings: tuple[dict[str, float], ...] = ()
    for path in (_BUILT_IN, *added):
        file = parse(_File, read_text(path, max_bytes=1_000_000), path)
        if file.flip != FLIP:
            raise FamilyError(f"{path}: flip is {file.flip}, but the protocol fixes it at {FLIP}")
        default_settings = default_settings or file.settings or ()
        for definition in file.families:
            family = Family(definition, file.settings or default_settings)
            if families.setdefault(definition.id, family) != family:
                raise FamilyError(f"{path}: there is already a different family {definition.id}")
            try:
                _check(family)
            except (FamilyError, LimitError) as error:
                raise type(error)(f"{path}: family {definition.id}: {error}") from None
    return list(families.values())


def _check(family: Family) -> None:
    definition = family.definition
    if len(set(definition.queries)) < len(definition.queries):
        raise FamilyError("a query appears twice")
    for number, setting in enumerate(family.settings):
        a, b = family.twins(number)
        if max(len(a.variables), len(b.variables)) > _MOST_VARIABLES or len(setting) > _MOST_HIDDEN_BITS:
            raise LimitError(f"the limit is {_MOST_VARIABLES} variables and {_MOST_HIDDEN_BITS} hidden bits")
        if a.variables != b.variables:
            raise FamilyError("not twins: a and b have different variables")
        if definition.state_target not in a.variables:
            raise FamilyError(f"the state target {definition.state_target} is not one of its variables")
        if a.joint() != b.joint():
            raise FamilyError(f"not twins: observation tells a from b under the setting {setting}")
        for index, query in enumerate(definition.queries):
            first, second = answer(a, query), answer(b, query)
            answers = f"{float(first):g} and {float(second):g}"
            if abs(first - second) < SMALLEST_GAP:
                raise FamilyError(
                    f"not twins: query {list(query)} gives {answers} under the setting {setting}, "
                    f"less than {float(SMALLEST_GAP)} apart"
                )
            stated = definition.check[index] if definition.check and number == 0 else None
            if stated and max(abs(first - stated[0]), abs(second - stated[1])) > 0.005:
                raise FamilyError(f"query {list(query)} gives {answers}, but its check says {list(stated)}")
