"""An episode as the page plays it: for each state, what differs from the state before."""

from typing import TYPE_CHECKING, Any

from counterplay._support.embedding import data_uri
from counterplay._support.words import OUTCOMES
from counterplay.engine.rendering import looks, stamp_of
from counterplay.errors import LimitError
from counterplay.explain.wording import number

if TYPE_CHECKING:
    from counterplay.engine.actions import Action
    from counterplay.engine.sprites import Sprite
    from counterplay.engine.state import State
    from counterplay.model import Episode, Model

MAX_CHANGES = 1_000_000
_STAMP_SIDE = 40


class Stamps:
    """The pictures of one model's sprites, numbered as they are first needed."""

    def __init__(self, model: "Model") -> None:
        self.looks = looks(model)
        self.pictures: list[str] = []
        self._numbers: dict[bytes, int] = {}

    def number(self, kind: str, orientation: tuple[float, float] = (0.0, 0.0)) -> int:
        """-1 for an invisible sprite."""
        if not self.looks[kind].shape:
            return -1
        picture = stamp_of(self.looks[kind], (_STAMP_SIDE, _STAMP_SIDE), orientation)
        if (pixels := picture.tobytes()) not in self._numbers:
            self._numbers[pixels] = len(self.pictures)
            self.pictures.append(data_uri(picture))
        return self._numbers[pixels]


def film(episode: "Episode", stamps: Stamps, since: int = 0) -> dict[str, Any]:
    """The frames from state `since` on. A sprite is a row that starts with its number in `names`."""
    states, actions = episode.states, episode.actions
    since = min(since, len(states))
    names: dict[str, int] = {}
    details: dict[str, int] = {}
    before = {each.name: each for each in states[since - 1].sprites} if since else {}
    frames, changes = [], 0
    for state in (states[tick] for tick in range(since, len(states))):
        now = {each.name: each for each in state.sprites}
        changed = [
            each for name, each in now.items() if before.get(name) is not each and before.get(name) != each
        ]
        if (changes := changes + len(changed)) > MAX_CHANGES:
            raise LimitError(
                f"by tick {state.tick} there are more than the {MAX_CHANGES:,} changes of sprites that "
                "a page can hold: play fewer ticks"
            )
        rows = [
            [
                names.setdefault(each.name, len(names)),
                details.setdefault(each.type, len(details)),
                details.setdefault(_details(each), len(details)),
                stamps.number(each.type, each.orientation),
                each.x,
                each.y,
                *each.size,
            ]
            for each in changed
        ]
        gone = [names.setdefault(name, len(names)) for name in before if name not in now]
        frames.append([_status(state, actions[state.tick - 1] if state.tick else None), rows, gone])
        before = now
    return {"since": since, "names": list(names), "texts": list(details), "frames": frames}


def _details(sprite: "Sprite") -> str:
    values = {"orientation": sprite.orientation, "speed": sprite.speed, "health": sprite.health}
    held = {f"resource.{name}": amount for name, amount in sprite.resources.items()}
    return ", ".join(
        f"{name} {number(value)}" for name, value in (values | held).items() if value not in (0, (0, 0))
    )


def _status(state: "State", action: "Action | None") -> str:
    parts = [f"score {' / '.join(map(number, state.scores))}"]
    if action:
        parts.append(f"after {action if isinstance(action, str) else '+'.join(action)}")
    if state.ended:
        parts.append(f"{' / '.join(OUTCOMES[each] for each in state.outcomes)} at tick {state.tick}")
    return " · ".join(parts)
