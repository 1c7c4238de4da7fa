"""Which sprite types can come into being during play."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from counterplay.vgdl.game import Game, Rule, SpriteType
from counterplay.vgdl.source import Location
from counterplay.vgdl.values import list_entries


def created_types(game: Game, placed: Iterable[str]) -> dict[str, Location]:
    """The types that the placed ones lead to, each with a line that creates it."""
    rules_on: defaultdict[str | None, list[Rule]] = defaultdict(list)
    for rule in game.rules:
        rules_on[rule.first].append(rule)
    present = [name for name in placed if name in game.types]
    created: dict[str, Location] = {}
    for name in present:
        sprite = game.types[name]
        rules = [rule for member in (None, *sprite.family) for rule in rules_on.pop(member, ())]
        made = [(other, sprite.location) for other in _made_by(sprite)]
        made += [(other, rule.location) for rule in rules for other in _made_by(rule)]
        for other, location in made:
            if other in game.types and other not in present:
                present.append(other)
                created[other] = location
    return created


def _made_by(line: SpriteType | Rule) -> Iterator[str]:
    for key, parameter in line.signature.parameters.items() if line.signature else ():
        if parameter.creates and key in line.parameters:
            yield from list_entries(str(line.parameters[key]))
