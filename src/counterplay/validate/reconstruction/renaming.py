"""Giving a game's sprite types other names, without changing how it plays."""

from collections.abc import Mapping
from dataclasses import replace

from counterplay.vgdl import Game, Parameter, Rule, SpriteType, Termination
from counterplay.vgdl.game import Parameters
from counterplay.vgdl.parameters import NAME_KINDS

Statement = SpriteType | Rule | Termination


def declared(statement: Statement) -> Mapping[str, Parameter]:
    """The parameters that a line's class, effect or termination accepts."""
    return statement.signature.parameters if statement.signature else {}


def named_types(statement: Statement) -> dict[str, list[str]]:
    """By parameter, the sprite types that it names."""
    accepted = declared(statement)
    return {
        key: str(value).rstrip(",").split(",")
        for key, value in statement.parameters.items()
        if key in accepted and accepted[key].kind in NAME_KINDS
    }


def renamed(game: Game, pairs: Mapping[str, str]) -> Game:
    """`pairs` gives new names by old. A type whose own name is taken gets another."""
    names = {old: new for old, new in pairs.items() if old != new}
    if not names:
        return game
    taken = {*game.types, *names.values()}
    for name in game.types:
        if name not in names and name in names.values():
            other = name
            while other in taken:
                other += "_"
            names[name] = other
            taken.add(other)

    def one(name: str) -> str:
        return names.get(name, name)

    def several(listed: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(map(one, listed))

    def parameters(statement: Statement) -> Parameters:
        changed = {key: ",".join(map(one, listed)) for key, listed in named_types(statement).items()}
        return {**statement.parameters, **changed}

    return replace(
        game,
        # Machine code is cached by the text, so the new names must show in it.
        text=f"{game.text}\n# renamed: {sorted(names.items())!r}\n",
        types={
            one(name): replace(
                each,
                name=one(name),
                parameters=parameters(each),
                ancestors=several(each.ancestors),
                family=several(each.family),
            )
            for name, each in game.types.items()
        },
        type_order=several(game.type_order),
        rules=tuple(
            replace(
                each,
                parameters=parameters(each),
                first=each.first and one(each.first),
                seconds=several(each.seconds),
                partners=several(each.partners),
            )
            for each in game.rules
        ),
        terminations=tuple(replace(each, parameters=parameters(each)) for each in game.terminations),
        mappings={key: replace(each, types=several(each.types)) for key, each in game.mappings.items()},
        obstacles=game.obstacles and several(game.obstacles),
    )
