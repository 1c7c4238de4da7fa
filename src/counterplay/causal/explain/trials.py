"""Putting a question to counterfactual worlds."""

from collections.abc import Sequence

from counterplay.causal.explain.answers import Cause
from counterplay.causal.explain.history import History
from counterplay.causal.explain.questions import Question
from counterplay.causal.explain.wording import fact
from counterplay.errors import InterventionError, PlayError
from counterplay.ir import nodes as ir


class Trials:
    """Each world has the episode's luck and actions, and runs up to the tick in question."""

    def __init__(self, history: History, question: Question) -> None:
        self.history, self.question = history, question
        self._values: dict[tuple[str, ...], ir.Value] = {(): history.value(question.variable, question.tick)}

    def world(self, do: Sequence[str]) -> History | None:
        """None if the interventions are refused, or lead to a fault."""
        try:
            return History(self.history.episode.counterfactual(do, ticks=self.question.tick))
        except (InterventionError, PlayError):
            return None

    def value(self, do: Sequence[str]) -> ir.Value:
        if (key := tuple(do)) not in self._values:
            world = self.world(do) or self.history
            self._values[key] = world.value(self.question.variable, self.question.tick)
        return self._values[key]

    def changes(self, do: Sequence[str]) -> bool:
        return repr(self.value(do)) != repr(self.value(()))

    def cause(
        self, text: str, subject: str, role: str, do: Sequence[str], given: Sequence[str] = ()
    ) -> Cause:
        result = fact(self.history, self.question.variable, self.value((*do, *given)))
        return Cause(text, subject, role, tuple(do), tuple(given), self.question.tick, result)
