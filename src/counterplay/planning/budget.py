"""How much work a level may take."""

import math
import time
from dataclasses import dataclass

from counterplay.errors import LimitError

DEFAULT_SECONDS = 5.0


@dataclass(frozen=True)
class Budget:
    """Processor time, simulated ticks, or whichever ends first. Ticks alone give repeatable results."""

    seconds: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        for name, amount in (("seconds", self.seconds), ("steps", self.steps)):
            if amount is not None and not 0 < amount < math.inf:
                raise LimitError(f"a budget's {name} must be a number above 0, not {amount}")
        if self.seconds is None and self.steps is None:
            object.__setattr__(self, "seconds", DEFAULT_SECONDS)


class Meter:
    """Counts the calling thread's own processor time, so that a busy machine changes no verdict."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.steps = budget, 0
        self._started = time.thread_time()
        self.excused = 0.0
        """Seconds that went on other work than the search."""

    @property
    def seconds(self) -> float:
        return time.thread_time() - self._started

    def allowance(self, steps: int) -> int:
        return steps if self.budget.steps is None else min(steps, self.budget.steps - self.steps)

    @property
    def spent(self) -> str | None:
        """The budget that has run out, in words."""
        if self.budget.steps is not None and self.steps >= self.budget.steps:
            return f"{self.budget.steps:,} steps"
        if self.budget.seconds is not None and self.seconds - self.excused >= self.budget.seconds:
            return f"{self.budget.seconds:g} seconds"
        return None
