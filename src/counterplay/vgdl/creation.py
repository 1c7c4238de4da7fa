"""Which sprite types can come into being during play."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from counterplay.vgdl.game import Game, Parameters, Rule, SpriteType
from counterplay.vgdl.source import Location
from counterplay.vgdl.values import list_entries

SPAWNERS = ("SpawnPoint", "Bomber", "RandomBomber")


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
        made = [(other, sprite.location) for other in _made_by_sprite(sprite)]
        made += [(other, rule.location) for rule in rules for other in _made_by_rule(rule)]
        for other, location in made:
            if other in game.types and other not in present:
                present.append(other)
                created[other] = location
    return created


def _made_by_sprite(sprite: SpriteType) -> Iterator[str]:
    makes_stype = sprite.is_avatar or sprite.class_name in (*SPAWNERS, "Spreader")
    keys = ("stypes", "stypeMissile", "spawnBehind", *(["stype"] if makes_stype else []))
    return _names(sprite.parameters, keys)


def _made_by_rule(rule: Rule) -> Iterator[str]:
    effect = str(rule.parameters.get("ftype")) if rule.effect == "addTimer" else rule.effect
    makes_stype = effect.startswith(("spawn", "transform", "updateSpawnType")) and effect not in (
        "transformToAll",
        "transformToRandomChild",
    )
    return _names(rule.parameters, ("stypeTo", "stype_other", "estype", *(["stype"] if makes_stype else [])))


def _names(parameters: Parameters, keys: Iterable[str]) -> Iterator[str]:
    return (name for key in keys if key in parameters for name in list_entries(str(parameters[key])))
