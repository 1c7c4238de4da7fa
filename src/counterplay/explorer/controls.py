"""What the served page lets a user set without typing: parameters, rules' switches and a level's cells."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from counterplay.engine.grammar import spell
from counterplay.engine.parameters import settable_on
from counterplay.ir.roles import Role
from counterplay.mechanisms.parameters import entries
from counterplay.model import Model
from counterplay.vgdl import Game, Rule, SpriteType, Termination

_OF_WHAT_MOVES = ("speed", "cooldown")


def controls(model: Model) -> list[dict[str, Any]]:
    """For each line that has any: the parameters that it writes, its sprite's pace, or its rule's switch."""
    game, groups = model.game, []

    def add(
        owner: str, line: SpriteType | Rule | Termination, title: str, also: Collection[str] = ()
    ) -> None:
        switch = [{"target": owner, "name": "in force", "value": True}] if isinstance(line, Rule) else []
        if found := [*switch, *_parameters(game, owner, line, also)]:
            groups.append({"line": line.location.line, "title": title, "controls": found})

    for name, kind in game.types.items():
        moves = name in model.machine.layout.mobile
        add(name, kind, name, _OF_WHAT_MOVES if moves else ())
    for rule in game.rules:
        add(Role.SWITCH.of(rule.location.line), rule, _opening(rule.location.text))
    for index, ending in enumerate(game.terminations):
        subject = ending.parameters.get("stype", "")
        add(Role.TERMINAL.of(index), ending, f"{ending.name} {subject}".strip())
    return sorted(groups, key=lambda each: each["line"])


def _opening(line: str) -> str:
    return " ".join(word for word in line.partition("#")[0].split() if "=" not in word)


def _parameters(
    game: Game, owner: str, line: SpriteType | Rule | Termination, also: Collection[str]
) -> Iterator[dict[str, Any]]:
    written = re.findall(r"(\w+)=", line.location.text.partition("#")[0])
    for name, declared in settable_on(line).items():
        if name in written or name in also:
            values = entries(declared, line.parameters.get(name, declared.default), game)
            if None not in values:
                value = values[0] if len(values) == 1 else spell(values)
                yield {
                    "target": f"{owner}.{name}",
                    "name": name,
                    "value": value,
                    "isWhole": type(value) is int,
                }


def palette(model: Model) -> list[dict[str, Any]]:
    types = model.game.types
    return [
        {
            "character": character,
            "types": mapping.types,
            "avatars": [name for name in mapping.types if name in types and types[name].is_avatar],
        }
        for character, mapping in model.game.mappings.items()
    ]
