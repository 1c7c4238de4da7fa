"""Parameters that interventions set. An *open* one is a field that the rules read, and no constant."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from counterplay.ir import nodes as ir
from counterplay.ir.language import field, operate
from counterplay.ir.roles import Role, role_of
from counterplay.mechanisms.declarations import (
    OF_THE_TYPE,
    PER_COUNTER,
    PER_PLAYER,
    SHAPING,
    WON_BY,
    Declared,
)
from counterplay.mechanisms.rules import entry, is_true
from counterplay.vgdl import game as vgdl
from counterplay.vgdl.limits import MAX_REPEAT
from counterplay.vgdl.vocabulary import Kind as Holds

_TYPES = {Holds.BOOL: bool, Holds.INT: int, Holds.REAL: float, Holds.WHOLE_REAL: float}
_OF_A_LINE = "a parameter of that line."
_REPEATS = (8, 16, 32, 64, MAX_REPEAT)
"""A rule whose `repeat` is open is laid out the first of these numbers of times that is enough."""


class Place(NamedTuple):
    """Where a parameter is written: on a type, on `rule.LINE` or on `terminal.K`."""

    owner: str
    name: str

    def __str__(self) -> str:
        return f"{self.owner}.{self.name}"


def holds(declared: Declared) -> type | None:
    """What each of its entries is, if that is a number or a truth value."""
    if PER_PLAYER in declared.marks or PER_COUNTER in declared.marks:
        return int
    return bool if WON_BY in declared.marks else _TYPES.get(declared.kind)


def is_listed(declared: Declared) -> bool:
    return declared.kind is Holds.TEXT


def shapes_the_game(declared: Declared) -> bool:
    return SHAPING in declared.marks


def is_of_the_type(declared: Declared) -> bool:
    return OF_THE_TYPE in declared.marks


def entries(declared: Declared, value: Any, game: vgdl.Game) -> list[Any]:
    """One for each player or counter if it is a list, and else one. None stands for a bad entry."""
    if not is_listed(declared):
        return [_TYPES[declared.kind](value)]
    count = game.counters if PER_COUNTER in declared.marks else game.players
    return [(is_true if WON_BY in declared.marks else entry)(value, index) for index in range(count)]


def world_fields(place: Place, starts: list[Any]) -> list[ir.Field]:
    """Those of a rule's or a termination's parameter."""
    names = [f"{place}.{index}" for index in range(len(starts))] if len(starts) > 1 else [str(place)]
    return [
        field(name, start, observed=True, role=Role.PARAMETER, is_parameter=True, description=_OF_A_LINE)
        for name, start in zip(names, starts, strict=False)
    ]


def type_field(place: Place, start: Any) -> ir.Field:
    """The world's field for a parameter that the sprites of a type share."""
    return world_fields(Place(Role.PARAMETER.of(place.owner), place.name), [start])[0]


def sharing_sites(game: vgdl.Game) -> set[int]:
    """The lines that have the types and the effect of another, or name one partner twice."""
    lines = defaultdict(list)
    for rule in game.rules:
        partners = (*rule.seconds, *["EOS"] * bool(rule.edges), *["TIME"] * rule.timed)
        for second in partners:
            lines[rule.first, second, rule.effect].append(rule.location.line)
        if "ftype" in rule.parameters:
            lines[None, "delay", str(rule.parameters["ftype"])].append(rule.location.line)
    return {line for each in lines.values() if len(each) > 1 for line in each}


def renumbers_sites(game: vgdl.Game, line: int, name: str) -> bool:
    """Whether writing this parameter in the text would give another line other luck."""
    return name in ("enabled", "repeat") and line in sharing_sites(game)


def is_repeat(place: Place) -> bool:
    return place.name == "repeat" and role_of(str(place)) is Role.PARAMETER


def room_to_repeat(place: Place, times: float) -> list[Place]:
    """What else to open, for a rule to be laid out so many times. More room includes less."""
    return [Place(place.owner, f"repeat up to {more}") for less, more in pairwise(_REPEATS) if less < times]


def most_repeats(place: Place, written: int, opened: Collection[Place]) -> int:
    """The greatest value that an open `repeat` can have."""
    return max(written, _REPEATS[sum(each in opened for each in room_to_repeat(place, MAX_REPEAT))])


def sprite_field(declared: Declared) -> ir.Field:
    return field(
        declared.name, _TYPES[declared.kind](), is_parameter=True, description="a parameter of the sprite."
    )


class Opened:
    """A sprite's traits, with the open ones read from the sprite."""

    def __init__(self, traits: object, loads: Mapping[str, ir.Load]) -> None:
        vars(self).update(vars(traits), **loads)
        if "cooldown" in loads:
            self.cooldown = operate("max", loads["cooldown"], 1)


def edited(game: vgdl.Game, values: Mapping[Place, vgdl.Value]) -> vgdl.Game:
    """The game as if its text had these values."""

    def written(owner: str, line: Any) -> Any:
        changed = {place.name: value for place, value in values.items() if place.owner == owner}
        line = replace(line, parameters={**line.parameters, **changed})
        return replace(line, singleton=changed["singleton"]) if "singleton" in changed else line

    return replace(
        game,
        types={name: written(name, each) for name, each in game.types.items()},
        rules=tuple(written(Role.SWITCH.of(each.location.line), each) for each in game.rules),
    )
