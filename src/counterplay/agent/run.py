"""The record of a run."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Step:
    """One observation and the choice made on it. `score` is the total after the action.

    `action` is None if the brain named no valid one. `faults` are the calls that got no usable reply,
    `note` is what a baseline wrote for itself, and `measures` is what the caller measured of the graph.
    `then` are the further moves that the agent is committed to, `exits` those that it read in the
    observation, and `dropped` the extracted facts that the memory rejected.
    """

    number: int
    observation: str
    plan: str
    explore: bool
    reason: str
    action: str | None
    score: float
    calls: int
    prompt_tokens: int
    reply_tokens: int
    faults: list[str] = field(default_factory=list)
    note: Any = None
    measures: dict[str, Any] = field(default_factory=dict)
    then: list[str] = field(default_factory=list)
    exits: list[str] | None = None
    dropped: list[str] = field(default_factory=list)
    versions: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """A finished run. `history` is its last attempt; calls, tokens and `faults` cover all `attempts`."""

    agent: str
    brain: str
    score: float
    max_score: float
    history: tuple[Step, ...]
    calls: int
    prompt_tokens: int
    reply_tokens: int
    steps_played: int
    attempts: int = 1
    measures: dict[str, Any] = field(default_factory=dict)
    faults: tuple[str, ...] = ()

    @property
    def steps(self) -> int:
        """The length of the last attempt."""
        return len(self.history)

    @property
    def normalised_score(self) -> float:
        """The score as a share of `max_score`."""
        return self.score / self.max_score if self.max_score else 0.0

    @property
    def prompt_tokens_per_step(self) -> float:
        """The mean over the steps of all attempts."""
        return self.prompt_tokens / max(self.steps_played, 1)
