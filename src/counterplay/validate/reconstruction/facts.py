"""What a game's lines say, spelt one way: by concrete type, without defaults or looks."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from counterplay.mechanisms.rules import entry
from counterplay.validate.reconstruction.renaming import Statement, declared, named_types
from counterplay.vgdl import Game, Rule, Termination

_LOOKS = frozenset(
    {
        *("color", "img", "orientedImg", "shrinkfactor", "autotiling", "randomtiling", "frameRate"),
        *("draw_arrow", "hidden", "invisible", "is_avatar", "is_from_avatar", "is_npc", "is_stochastic"),
        *("portal", "sequential", "is_kill_effect"),
    }
)
_AMOUNTS = ("scoreChange", "scoreChangeIfKilled", "counter", "counterElse")

Members = Mapping[str, tuple[str, ...]]
"""By type, the concrete types that it covers."""


@dataclass(frozen=True)
class Facts:
    sprites: Counter[str]
    rules: Counter[str]
    terminations: Counter[str]


def used_types(game: Game) -> list[str]:
    """Leaves out a built-in `wall` or `avatar` that no line mentions."""
    statements: list[Statement] = [*game.types.values(), *game.rules, *game.terminations]
    mentioned = {
        *(name for rule in game.rules for name in (rule.first, *rule.seconds)),
        *(name for each in game.mappings.values() if each.location.line for name in each.types),
        *(name for each in statements for listed in named_types(each).values() for name in listed),
    }
    return [name for name, each in game.types.items() if each.location.line or name in mentioned]


def members_of(game: Game) -> dict[str, tuple[str, ...]]:
    mapped = {name for each in game.mappings.values() if each.location.line for name in each.types}
    inner = {name for each in game.types.values() for name in each.ancestors} - mapped
    used = used_types(game)
    return {
        name: tuple(
            other for other in used if other not in inner and name in (other, *game.types[other].ancestors)
        )
        for name in used
    }


def facts_of(game: Game, truth: Members | None = None) -> Facts:
    """With `truth`, a concrete type that is a whole family there is read as that family."""
    own = members_of(game)
    members = {
        name: tuple(dict.fromkeys(each for leaf in leaves for each in _widened(leaf, own, truth or {})))
        for name, leaves in own.items()
    }
    walks = any(each.is_avatar and each.signature and each.signature.walks for each in game.types.values())
    sprites: Counter[str] = Counter()
    for name in (name for name, leaves in own.items() if name in leaves):
        sprite = game.types[name]
        values = settings(sprite, game.players)
        if not walks:
            values.pop("solid", None)
        for each in _widened(name, own, truth or {}):
            sprites[_spelt(f"{each} > {sprite.class_name or '?'}", values)] += 1
    return Facts(
        sprites,
        Counter(fact for rule in game.rules for fact in _rule_facts(rule, members, game.players)),
        Counter(_termination_fact(each, members, game.players) for each in game.terminations),
    )


def _widened(name: str, own: Members, truth: Members) -> tuple[str, ...]:
    return tuple(each for each in truth.get(name, ()) if each == name or each not in own) or (name,)


def settings(statement: Statement, players: int) -> dict[str, str]:
    """The parameters that can affect play and differ from their defaults."""
    accepted, values = declared(statement), {}
    for key, value in statement.parameters.items():
        default = accepted[key].default if key in accepted else None
        if key == "win":
            flags = [*str(value).lower().split(","), "", ""][:players]
            value, default = ",".join(str(flag == "true") for flag in flags), ",".join(["False"] * players)
        elif key in _AMOUNTS and players == 1 and entry(str(value), 0) is not None and "," not in str(value):
            value = str(entry(str(value), 0))
        if key not in _LOOKS and value != default:
            values[key] = f"{value:g}" if isinstance(value, float) and value.is_integer() else str(value)
    return values


def _spelt(head: str, values: Mapping[str, str]) -> str:
    return " ".join([head, *(f"{key}={values[key]}" for key in sorted(values))])


def _rule_facts(rule: Rule, members: Members, players: int) -> Iterator[str]:
    if rule.parameters.get("enabled") is False:
        return
    effect = _spelt(rule.effect, settings(rule, players))
    seconds = [each for name in rule.seconds for each in members.get(name, (name,))]
    seconds += ["EOS"] * rule.edges + ["TIME"] * rule.timed + ["ANY"] * rule.partners.count("ANY")
    for first in members.get(rule.first, (rule.first,)) if rule.first else ("TIME",):
        for second in seconds:
            yield f"{first} {second} > {effect}"


def _termination_fact(termination: Termination, members: Members, players: int) -> str:
    values, counted = settings(termination, players), []
    for key, names in named_types(termination).items():
        del values[key]
        counted += [each for name in names for each in members.get(name, (name,))]
    if counted:
        values["stype"] = "+".join(sorted(counted))
    return _spelt(termination.name, values)
