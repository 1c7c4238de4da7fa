"""What every back end takes and gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

from counterplay.errors import CounterplayError


class ModelError(CounterplayError):
    """A language model could not be opened or gave no reply. Trying again will not help."""


class OutageError(ModelError):
    """A time-out, an empty reply or a server fault. Trying again may help."""


class QuotaError(OutageError):
    """A rate limit or quota was reached. `resets_at` is a Unix time, if the service gave one."""

    def __init__(self, message: str, resets_at: float | None = None) -> None:
        super().__init__(message)
        self.resets_at = resets_at


@dataclass(frozen=True)
class Message:
    """An earlier turn of a conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Request:
    """One stateless call: `system`, then `history`, then `prompt`.

    `schema` is a JSON schema. A back end that cannot enforce it states it in the prompt, so
    callers still validate the reply. `max_tokens`, `temperature` and `logprobs` apply where offered.
    """

    prompt: str
    system: str | None = None
    history: tuple[Message, ...] = ()
    schema: Mapping[str, Any] | None = None
    max_tokens: int | None = None
    temperature: float = 0.0
    logprobs: bool = False


@dataclass(frozen=True)
class Usage:
    """Token counts, which add up with `+`. `estimated` says that some were guessed from lengths."""

    prompt_tokens: int = 0
    reply_tokens: int = 0
    estimated: bool = False

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.prompt_tokens + other.prompt_tokens,
            self.reply_tokens + other.reply_tokens,
            self.estimated or other.estimated,
        )


@dataclass(frozen=True)
class Token:
    """A generated token, with the log-probabilities of the likeliest tokens in its place."""

    text: str
    alternatives: Mapping[str, float]


@dataclass(frozen=True)
class Reply:
    """A model's answer. `version` names what produced it, as exactly as the back end can tell."""

    text: str
    usage: Usage = field(default_factory=Usage)
    version: str = ""
    tokens: tuple[Token, ...] = ()
    used_tools: bool = False


@runtime_checkable
class LanguageModel(Protocol):
    """Anything that answers requests. `complete` may be called from several threads."""

    @property
    def name(self) -> str:
        """What results and logs call the model."""
        ...

    def complete(self, request: Request) -> Reply:
        """The reply to `request`, or a `ModelError`."""
        ...


def estimate_tokens(text: str) -> int:
    """A rough count for back ends that give none: four bytes of UTF-8 to a token."""
    return -(-len(text.encode(errors="replace")) // 4)
