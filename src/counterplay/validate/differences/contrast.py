"""How two states of different games differ, in words. Ids, names and hidden variables do not count."""

import math
from collections import Counter
from collections.abc import Iterator

from counterplay._support.words import OUTCOMES
from counterplay.engine.grammar import spell
from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.ir.roles import Role

_Look = tuple[tuple[str, object], ...]


def contrast(first: State, second: State) -> list[str]:
    return [*_apart("", _of_world(first), _of_world(second)), *_sprites_apart(first, second)]


def _of_world(state: State) -> _Look:
    outcomes = ",".join(OUTCOMES[each] for each in state.outcomes)
    counters = ((Role.COUNTER.of(index), value) for index, value in enumerate(state.counters))
    return ("outcome", outcomes), ("ended", state.ended), ("score", state.scores), *counters


def _of_sprite(sprite: Sprite, block: int, by_direction: bool) -> _Look:
    length = (by_direction and math.hypot(*sprite.orientation)) or 1.0
    return (
        ("type", sprite.type),
        ("position", sprite.position),
        ("size", tuple(side / block for side in sprite.size)),
        ("orientation", (sprite.orientation[0] / length, sprite.orientation[1] / length)),
        ("speed", sprite.speed),
        ("health", sprite.health),
        *((Role.RESOURCE.of(name), amount) for name, amount in sorted(sprite.resources.items())),
    )


def _sprites_apart(first: State, second: State) -> Iterator[str]:
    # Some dialects measure an avatar's orientation in pixels, so between two only its direction counts.
    avatars = {kind.name for kind in first.simulator.compiled.book.avatars}
    scaled = avatars if first.simulator.dialect != second.simulator.dialect else set()
    ours, theirs = (
        {
            each.name: _of_sprite(each, state.simulator.arena.plan.block, each.type in scaled)
            for each in state.sprites
        }
        for state in (first, second)
    )
    if Counter(ours.values()) == Counter(theirs.values()):
        return
    for name in ours | theirs:
        if name in ours and name in theirs:
            yield from _apart(f"{name}.", ours[name], theirs[name])
        else:
            side, look = ("first", ours[name]) if name in ours else ("second", theirs[name])
            yield f"{name} is alive only in the {side}, at {_shown(dict(look)['position'])}"


def _apart(owner: str, first: _Look, second: _Look) -> Iterator[str]:
    ours, theirs = dict(first), dict(second)
    for name in ours | theirs:
        one, other = ours.get(name, 0), theirs.get(name, 0)
        if one != other:
            yield f"{owner}{name} is {_shown(one)} in the first, {_shown(other)} in the second"


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_shown, value))
    return f"{value + 0.0:.10g}" if isinstance(value, float) else spell(value)
