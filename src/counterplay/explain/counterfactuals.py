"""Putting a question to counterfactual worlds."""

from collections.abc import Sequence

from counterplay.engine.playing import counterfactual
from counterplay.errors import InterventionError, PlayError
from counterplay.explain.answers import Cause
from counterplay.explain.history import History
from counterplay.explain.questions import Question
from counterplay.explain.wording import fact
from counterplay.ir import nodes as ir

_MORE_FIRINGS = 2_000


class Counterfactuals:
    """Each world has the episode's luck and actions, and runs up to the tick in question."""

    def __init__(self, history: History, question: Question) -> None:
        self.history, self.question = history, question
        self._results: dict[tuple[str, ...], tuple[ir.Value, int]] = {(): self._result(history)}

    def _result(self, world: History) -> tuple[ir.Value, int]:
        """The value, and the state that has it: a game can end before the one in question."""
        tick = min(self.question.tick, world.last)
        return world.value(self.question.variable, tick), tick

    def world(self, do: Sequence[str]) -> History | None:
        """None if the interventions are refused, or lead to a fault."""
        try:
            return History(
                counterfactual(self.history.timeline, do, ticks=self.question.tick), short_names=True
            )
        except (InterventionError, PlayError):
            return None

    def world_to_search(self, do: Sequence[str]) -> History | None:
        """As `world`, but None too if sprites multiply there, since tracing them would take too long."""
        world, most = self.world(do), _MORE_FIRINGS + 4 * self.history.firing_count
        return world if world and world.firing_count <= most else None

    def value(self, do: Sequence[str]) -> ir.Value:
        if (key := tuple(do)) not in self._results:
            self._results[key] = self._result(self.world(do) or self.history)
        return self._results[key][0]

    def changes(self, do: Sequence[str]) -> bool:
        return repr(self.value(do)) != repr(self.value(()))

    def cause(
        self, text: str, subject: str, role: str, do: Sequence[str], given: Sequence[str] = ()
    ) -> Cause:
        result = fact(self.history, self.question.variable, self.value((*do, *given)))
        value, shown = self._results[*do, *given]
        # Where that world is over sooner, the factual one may not have parted from it yet.
        has_parted = repr(self.history.value(self.question.variable, shown)) != repr(value)
        tick = shown if has_parted and not given else self.question.tick
        ends = shown if shown < self.question.tick else None
        return Cause(text, subject, role, tuple(do), tuple(given), tick, result, ends)
