"""What an agent needs from a world."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from counterplay.llm import LanguageModel
from counterplay.memory import Reader


@dataclass(frozen=True)
class Exit:
    """A way out, open or not: `Exit("north", "go north", back="south")`. One-way if `back` is empty."""

    name: str
    action: str
    back: str = ""


@dataclass(frozen=True)
class Task:
    """`goal` is the briefing. `guidance` tells the extractor what to remember, and in which words.

    `facts` are triplets that the graph starts with and never loses. `allowance` is added to the token
    budget, for a world whose briefing and views would fill it by themselves. With `directions`, the agent
    reads in each place's text which of them lead out of it. It may commit to `most_moves` actions at once.
    `reader` makes the extractor from the brain, if triplets will not do. `fingerprint` is any text that
    changes when the world does, so that a run is never resumed in another.
    """

    goal: str
    max_score: float = 1.0
    step_limit: int = 150
    guidance: str = ""
    facts: tuple[tuple[str, str, str], ...] = ()
    allowance: int = 0
    directions: tuple[Exit, ...] = ()
    most_moves: int = 1
    reader: Callable[[LanguageModel], Reader] | None = None
    fingerprint: str = ""


@dataclass(frozen=True)
class View:
    """One moment. The agent is shown all of it but `score`, the points so far.

    A world without places leaves `place` and `exits` out, and gets no go-to and no list of exits.
    `interrupts` says that something happened to the player, which ends the moves that it committed to.
    """

    text: str
    actions: tuple[str, ...]
    score: float = 0.0
    done: bool = False
    inventory: str = ""
    place: str = ""
    exits: tuple[Exit, ...] = ()
    interrupts: bool = False


class Environment(Protocol):
    """A world told in text. To resume a run, the same actions must give the same views after `reset`."""

    @property
    def task(self) -> Task:
        """What the agent is told, and how it is scored."""
        ...

    def reset(self) -> View:
        """Start the game again, and show its first state."""
        ...

    def step(self, action: str) -> View:
        """Play `action`, which is always one of the last view's actions."""
        ...
