"""What a memory holds and returns."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from counterplay.errors import CounterplayError


class MemoryUseError(CounterplayError):
    """A memory was given something that it cannot store or look up."""


class _Record:
    def to_json(self: Any) -> dict[str, Any]:
        """Its fields, as plain data."""
        return asdict(self)


class Triplet(NamedTuple):
    """A statement: `Triplet("key", "is in", "drawer")`."""

    subject: str
    relation: str
    object: str

    def __str__(self) -> str:
        return " | ".join(self)


@dataclass(frozen=True)
class Fact(_Record):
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
class Episode(_Record):
    """One observation and its facts. `outdated` are those of them that are no longer believed.

    A recall quotes a long observation by the passage, and then sets `is_excerpt`.
    """

    step: int
    text: str
    facts: tuple[Fact, ...]
    outdated: tuple[Fact, ...] = ()
    score: float = 0.0
    speaker: str | None = None
    time: str | None = None
    is_excerpt: bool = False

    @property
    def stale(self) -> bool:
        """Whether any of its facts is outdated."""
        return bool(self.outdated)

    def __str__(self) -> str:
        warning = f"\nNo longer true: {'; '.join(map(str, self.outdated))}" if self.stale else ""
        notes = [note for note in (self.time, "excerpt" if self.is_excerpt else None) if note]
        heading = f"Step {self.step} ({', '.join(notes)})" if notes else f"Step {self.step}"
        return ": ".join(filter(None, (heading, self.speaker, self.text))) + warning


@dataclass(frozen=True)
class Dropped:
    """What was given as a fact, and why it was not stored or closed."""

    fact: tuple[str, ...]
    reason: str

    def __str__(self) -> str:
        return f"{' | '.join(self.fact)} ({self.reason})"


@dataclass(frozen=True)
class Update(_Record):
    """What one observation did: the facts that it `stated`, the new ones among them, and those it closed.

    `dropped` is all that the model gave and the memory rejected.
    """

    step: int
    stated: tuple[Fact, ...]
    added: tuple[Fact, ...]
    closed: tuple[Fact, ...]
    dropped: tuple[Dropped, ...] = ()


@dataclass(frozen=True)
class Forgotten(_Record):
    """The steps of the episodes that were erased, and the number of facts that went with them."""

    episodes: tuple[int, ...]
    facts: int


@dataclass(frozen=True)
class Recall(_Record):
    """Facts and episodes, best first. As a string, it is ready for a prompt."""

    facts: tuple[Fact, ...]
    episodes: tuple[Episode, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, (*self.facts, *self.episodes)))
