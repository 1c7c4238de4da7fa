"""What a memory holds and returns."""

from dataclasses import dataclass
from typing import NamedTuple

from counterplay.errors import CounterplayError


class MemoryUseError(CounterplayError):
    """A memory was given something that it cannot store or look up."""


class Triplet(NamedTuple):
    """A statement: `Triplet("key", "is in", "drawer")`."""

    subject: str
    relation: str
    object: str

    def __str__(self) -> str:
        return " | ".join(self)


@dataclass(frozen=True)
class Fact:
    """A triplet believed from step `opened` until, if ever, step `closed` replaced it."""

    subject: str
    relation: str
    object: str
    opened: int
    closed: int | None = None

    @property
    def triplet(self) -> Triplet:
        """The fact without its steps."""
        return Triplet(self.subject, self.relation, self.object)

    def __str__(self) -> str:
        return str(self.triplet)


@dataclass(frozen=True)
class Episode:
    """One observation and its facts. `outdated` are those of them that are no longer believed."""

    step: int
    text: str
    facts: tuple[Fact, ...]
    outdated: tuple[Fact, ...] = ()
    score: float = 0.0

    @property
    def stale(self) -> bool:
        """Whether any of its facts is outdated."""
        return bool(self.outdated)

    def __str__(self) -> str:
        warning = f"\nNo longer true: {'; '.join(map(str, self.outdated))}" if self.stale else ""
        return f"Step {self.step}: {self.text}{warning}"


@dataclass(frozen=True)
class Update:
    """What one observation did: the facts that it `stated`, the new ones among them, and those it closed."""

    step: int
    stated: tuple[Fact, ...]
    added: tuple[Fact, ...]
    closed: tuple[Fact, ...]


@dataclass(frozen=True)
class Recall:
    """Facts and episodes, best first. As a string, it is ready for a prompt."""

    facts: tuple[Fact, ...]
    episodes: tuple[Episode, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, (*self.facts, *self.episodes)))
