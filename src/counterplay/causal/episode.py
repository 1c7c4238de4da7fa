"""One play of a level."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from counterplay.causal.actions import Action, decode_actions
from counterplay.causal.state import State
from counterplay.causal.timeline import Timeline

if TYPE_CHECKING:
    from counterplay.causal.model import Model


class Episode:
    """`states[0]` is the start, and `actions[t]` leads to `states[t + 1]`."""

    def __init__(self, model: "Model", timeline: Timeline) -> None:
        self.model, self._timeline = model, timeline

    @property
    def seed(self) -> int:
        return self._timeline.setting.seed

    @property
    def states(self) -> Sequence[State]:
        return self._timeline

    @property
    def actions(self) -> tuple[Action, ...]:
        return decode_actions(self._timeline.script, self.model.players)

    def __repr__(self) -> str:
        last = self.states[-1]
        return f"Episode(ticks={last.tick}, scores={last.scores}, outcomes={last.outcomes}, seed={self.seed})"
