"""An episode as the page plays it: for each state, what differs from the state before."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from counterplay._support.embedding import data_uri
from counterplay._support.words import OUTCOMES
from counterplay.engine.actions import Action
from counterplay.engine.rendering import BACKGROUND, Look, heading_of, looks, rotations_of, turned_stamp
from counterplay.engine.simulator import Simulator
from counterplay.engine.sprites import Sprite
from counterplay.engine.state import State
from counterplay.engine.timeline import Timeline
from counterplay.errors import LimitError
from counterplay.explain.wording import number

MAX_CHANGES = 1_000_000
_STAMP_SIDE = 48

_Seen = tuple[Sprite, float | None]
"""With the angle at which it points, if it has one besides its orientation."""


def board_of(simulator: Simulator) -> dict[str, Any]:
    plan = simulator.arena.plan
    types = [
        (kind, {"picture": _picture(look, None), "layer": look.layer, "isGround": look.shape == "ground"})
        for kind, look in looks(simulator).items()
    ]
    return {
        "columns": plan.columns,
        "rows": plan.rows,
        "block": plan.block,
        "colour": BACKGROUND,
        "types": types,
    }


@lru_cache(maxsize=1024)
def _picture(look: Look, heading: int | None) -> str:
    """Empty for an invisible sprite."""
    return data_uri(turned_stamp(look, (_STAMP_SIDE, _STAMP_SIDE), heading)) if look.shape else ""


def film(episode: Timeline, since: int = 0) -> dict[str, Any]:
    """The frames from state `since` on."""
    since = min(since, len(episode))
    before = _sprites(episode[since - 1]) if since else {}
    frames = _frames(episode.simulator, _captioned(episode, since), before)
    return {"since": since, "isOver": episode[-1].ended, **frames}


def reel(episodes: Sequence[Timeline]) -> dict[str, Any]:
    """One film of several episodes of a level, end to end."""
    shots = chain.from_iterable(_captioned(each, 0) for each in episodes)
    return {"since": 0, "isOver": True, **_frames(episodes[0].simulator, shots, {})}


def _captioned(episode: Timeline, since: int) -> Iterator[tuple[State, str]]:
    actions = episode.actions
    for state in episode[since:] if since else episode:
        yield state, _status(state, actions[state.tick - 1] if state.tick else None)


def _frames(
    simulator: Simulator, shots: Iterable[tuple[State, str]], before: dict[str, _Seen]
) -> dict[str, Any]:
    """A sprite is a row whose first four numbers are places in `texts`."""
    by_type = looks(simulator)
    texts: dict[str, int] = {}

    def place(text: str) -> int:
        return texts.setdefault(text, len(texts))

    def row(sprite: Sprite, rotation: float | None) -> list[float]:
        look = by_type[sprite.type]
        is_turned = rotation is not None and look.turns
        picture = _picture(look, 0 if is_turned else heading_of(sprite.orientation))
        described = map(place, (sprite.name, sprite.type, _details(sprite, rotation), picture))
        return [*described, sprite.x, sprite.y, *sprite.size, round(rotation or 0, 3) if is_turned else 0]

    frames, changes = [], 0
    for state, status in shots:
        now = _sprites(state)
        changed = [each for name, each in now.items() if before.get(name) != each]
        if (changes := changes + len(changed)) > MAX_CHANGES:
            raise LimitError(
                f"by tick {state.tick} there are more than the {MAX_CHANGES:,} changes of sprites that "
                "a page can hold: play fewer ticks"
            )
        frames.append([status, [row(*each) for each in changed], [place(n) for n in before if n not in now]])
        before = now
    return {"texts": list(texts), "frames": frames}


def _sprites(state: State) -> dict[str, _Seen]:
    rotations = rotations_of(state)
    return {each.name: (each, rotations.get(each.id)) for each in state.sprites}


def _details(sprite: Sprite, rotation: float | None) -> str:
    values = {
        "orientation": sprite.orientation,
        "rotation": rotation or 0,
        "speed": sprite.speed,
        "health": sprite.health,
        **{f"resource.{name}": amount for name, amount in sprite.resources.items()},
    }
    return ", ".join(f"{name} {number(value)}" for name, value in values.items() if value not in (0, (0, 0)))


def _status(state: State, action: Action | None) -> str:
    parts = [f"score {' / '.join(map(number, state.scores))}"]
    outcomes = " / ".join(OUTCOMES[each] for each in state.outcomes)
    if state.ended:
        parts.insert(0, f"{outcomes} at tick {state.tick}")
    elif set(state.outcomes) != {-1}:
        parts.insert(0, f"{outcomes}, but not over")
    if action:
        parts.append(f"after {action if isinstance(action, str) else '+'.join(action)}")
    return " · ".join(parts)
