"""One play of a level."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from counterplay._files import StrPath
from counterplay._progress import Progress
from counterplay.causal import playing
from counterplay.causal.actions import Action, decode_actions
from counterplay.causal.conditioning import keyed_setting
from counterplay.causal.display import Displayed
from counterplay.causal.draws import Noise
from counterplay.causal.interventions import Do, Intervention
from counterplay.causal.policies import AnyPolicy
from counterplay.causal.state import State
from counterplay.causal.timeline import Setting, Timeline

if TYPE_CHECKING:
    import networkx

    from counterplay.causal.explain.answers import Divergence, Explanation
    from counterplay.causal.explain.history import History
    from counterplay.causal.explain.masks import Masks
    from counterplay.causal.model import Model


class Episode(Displayed):
    """`states[0]` is the start, and `actions[t]` leads to `states[t + 1]`."""

    def __init__(self, model: "Model", timeline: Timeline) -> None:
        self.model, self._timeline = model, timeline

    @property
    def seed(self) -> int:
        """The seed of its noise."""
        return self._timeline.setting.seed

    @property
    def states(self) -> Sequence[State]:
        """One more than there are actions. Each is replayed when it is asked for."""
        return self._timeline

    @property
    def actions(self) -> tuple[Action, ...]:
        """Those that were played, by name."""
        return decode_actions(self._timeline.script, self.model.players)

    @property
    def interventions(self) -> tuple[Intervention, ...]:
        """All that were made, those of the episode that it came from included."""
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

    def save(self, path: StrPath) -> None:
        """Write an episode file, which holds the game and the level too. `load_episode` reads it."""
        from counterplay.causal.episode_file import save_episode

        save_episode(self, path)

    def why(self, question: str = "outcome", tick: int | None = None) -> "Explanation":
        """How a variable came by its value in a state, by default the last, and what made a difference."""
        from counterplay.causal.explain.why import why

        return why(self._history(), question, tick)

    def why_not(self, question: str = "win", tick: int | None = None) -> "Explanation":
        """What kept a variable from a value, as in `goal#0.alive=false`, and what would have brought it."""
        from counterplay.causal.explain.why import why_not

        return why_not(self._history(), question, tick)

    def divergence(self, other: "Episode", variable: str | None = None) -> "Divergence":
        """The first state in which `other` differs, and the variables that carried the difference.

        The chain ends in `variable` or, by default, in the outcome, the score or whatever else differs last.
        """
        from counterplay.causal.explain.divergence import divergence

        return divergence(self._history(), other._history(), variable)

    def graph(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        possible: bool = False,
        progress: Progress | None = None,
    ) -> "networkx.DiGraph":
        """The instance-level graph of states `start` to `stop`, with nodes such as `enemy#0.position@3`.

        `possible` adds the edges of collisions that did not happen, so that it holds under any intervention.
        """
        from counterplay.causal.explain.instances import instance_graph

        history = self._history()
        return instance_graph(history, history.span(start, stop), possible=possible, progress=progress)

    def masks(
        self,
        start: int = 0,
        stop: int | None = None,
        *,
        by: str = "type",
        exact: bool = True,
        progress: Progress | None = None,
    ) -> "Masks":
        """For each transition from state `start` to `stop`, what acted on what, by type, sprite or variable.

        `exact=False` goes by the rules that fired, and is far quicker.
        """
        from counterplay.causal.explain.masks import masks

        history = self._history()
        return masks(history, history.span(start, stop), by, exact, progress)

    def _history(self) -> "History":
        from counterplay.causal.explain.history import History

        return History(self)

    @cached_property
    def _keyed_setting(self) -> Setting:
        """Gives this episode on keyed noise, whatever its own noise was."""
        return keyed_setting(self.model, self._timeline)

    def __repr__(self) -> str:
        last = self.states[-1]
        return f"Episode(ticks={last.tick}, scores={last.scores}, outcomes={last.outcomes}, seed={self.seed})"
