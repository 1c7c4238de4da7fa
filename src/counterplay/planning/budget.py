"""How much work a level may take."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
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

    def scaled(self, factor: float) -> "Budget":
        return Budget(self.seconds and self.seconds * factor, self.steps and math.ceil(self.steps * factor))


class Meter:
    """Counts the calling thread's own processor time, so that a busy machine changes no verdict."""

    def __init__(self, budget: Budget) -> None:
        self.budget, self.steps = budget, 0
        self._started = time.thread_time()
        self._excused = 0.0

    @contextmanager
    def excusing(self) -> Iterator[None]:
        """For other work than the search, whose time is not charged."""
        before = self.seconds
        try:
            yield
        finally:
            self._excused += self.seconds - before

    @property
    def progress(self) -> tuple[int, int]:
        """In hundredths of the budget."""
        used = ((self.steps, self.budget.steps), (self.seconds - self._excused, self.budget.seconds))
        return min(int(100 * max(amount / limit for amount, limit in used if limit)), 100), 100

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
        if self.budget.seconds is not None and self.seconds - self._excused >= self.budget.seconds:
            return f"{self.budget.seconds:g} seconds"
        return None
