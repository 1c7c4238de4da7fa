"""What the graph and the rules say may vary: bystanders, types that are alike, and parameters of causes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from counterplay.engine.interventions import Intervention
from counterplay.engine.parameters import parameter_of, settable_on, under
from counterplay.model import Model
from counterplay.rl.aids import reward_ancestors

_MOST_SCRAMBLED, _MOST_COVERED = 32, 0.25
"""Beyond so many sprites or such a share of the cells, a type is a backdrop, and moves with its cells."""
SPREAD = 1.5
"""A parameter is scaled by up to this factor, either way."""


class Dial(NamedTuple):
    """A parameter of a type, with the value that the text gives it."""

    kind: str
    name: str
    written: int | float

    def scaled(self, factor: float) -> Intervention:
        value = self.written * factor
        value = round(value) if isinstance(self.written, int) else round(value, 4)
        return Intervention(f"{self.kind}.{self.name}", value, 0, hold=True)


def bystanders(level: Model) -> list[str]:
    """The types in the level whose place can bear on neither the score nor the end."""
    causes, kinds = reward_ancestors(level), level.compiled.book.kinds
    most = min(_MOST_SCRAMBLED, _MOST_COVERED * level.arena.plan.columns * level.arena.plan.rows)
    counts = Counter(each.kind for each in level.placements if not kinds[each.kind].is_avatar)
    return [kind for kind, count in counts.items() if f"{kind}.position" not in causes and count <= most]


def twins(level: Model) -> dict[str, list[str]]:
    """By character, those whose types differ from its own only in parameters: no line tells them apart."""
    game = level.game
    lines: list[Any] = [*game.types.values(), *game.rules, *game.terminations]
    named = {word for line in lines for value in line.parameters.values() for word in str(value).split(",")}
    named |= {name for rule in game.rules for name in (rule.first, *rule.seconds) if name}

    def likeness(name: str) -> object:
        each = game.types.get(name)
        if not each or name in named or each.is_avatar or not each.ancestors:
            return name
        return each.ancestors, each.class_name, each.parameters.get("stype")

    groups: dict[tuple[object, ...], list[str]] = {}
    for character, mapping in game.mappings.items():
        groups.setdefault(tuple(map(likeness, mapping.types)), []).append(character)
    alike = (group for group in groups.values() if len({game.mappings[each].types for each in group}) > 1)
    return {character: group for group in alike for character in group}


def dials(level: Model) -> list[Dial]:
    """The numbers that the text gives to sprites other than avatars, and that are causes of reward."""
    found = [each for each in _written_numbers(level) if _can_vary(level, each)]
    causes = reward_ancestors(under(level, [each.scaled(1) for each in found]))
    return [each for each in found if f"{each.kind}.{each.name}" in causes]


def _written_numbers(level: Model) -> Iterator[Dial]:
    for kind in level.compiled.book.sprite_kinds:
        line = level.game.types[kind.name]
        for name in () if kind.is_avatar or line.family[-1] != kind.name else settable_on(line):
            value = line.parameters.get(name)
            if (type(value) is int and value > 1) or (type(value) is float and value > 0):
                yield Dial(kind.name, name, value)


def _can_vary(level: Model, dial: Dial) -> bool:
    """To hold a variable that the rules write, such as a speed that grows, would change the rules."""
    found, structure = parameter_of(level, f"{dial.kind}.{dial.name}"), level.structure
    if found is None:
        variable = structure.slots.get((dial.kind, dial.name))
        return variable is not None and variable not in structure.writers
    return not (found.shapes or found.shapes_the_start or found.is_variable)
