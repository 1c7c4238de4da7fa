"""One play of a level."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from counterplay.causal import playing
from counterplay.causal.actions import Action, decode_actions
from counterplay.causal.conditioning import keyed_setting
from counterplay.causal.draws import Noise
from counterplay.causal.interventions import Do, Intervention
from counterplay.causal.policies import AnyPolicy
from counterplay.causal.state import State
from counterplay.causal.timeline import Setting, Timeline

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

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        return self._timeline.setting.interventions

    @cached_property
    def noise(self) -> Noise:
        """The draws by `(name, tick)`. Each can be set: `f"{name}={value}@{tick}"` is an intervention."""
        return Noise(self.model, self._timeline)

    def counterfactual(
        self,
        do: Do = (),
        *,
        policy: AnyPolicy | None = None,
        ticks: int | None = None,
        actions: Iterable[Action] | None = None,
    ) -> "Episode":
        """The episode with the same luck, had these interventions been made as well.

        The recorded actions, or `actions`, are replayed, and then NIL up to `ticks`. A `policy` takes over
        in the first state that differs, and plays to the end if this episode did.
        """
        return Episode(self.model, playing.counterfactual(self, do, actions, policy, ticks))

    @cached_property
    def _keyed_setting(self) -> Setting:
        """Gives this episode on keyed noise, whatever its own noise was."""
        return keyed_setting(self.model, self._timeline)

    def __repr__(self) -> str:
        last = self.states[-1]
        return f"Episode(ticks={last.tick}, scores={last.scores}, outcomes={last.outcomes}, seed={self.seed})"
