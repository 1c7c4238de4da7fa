"""What every back end takes and gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, runtime_checkable

import numpy as np

from counterplay.errors import CounterplayError

DEFAULT_TIMEOUT = 300.0
# An answer this many times its expected length is a model repeating itself.
RUNAWAY_FACTOR = 4


class ModelError(CounterplayError):
    """A language model could not be opened or gave no reply. Trying again will not help."""


class OutageError(ModelError):
    """A time-out, an empty reply or a server fault. Trying again may help."""


class QuotaError(OutageError):
    """A rate limit or quota was reached. `resets_at` is a Unix time, if the service gave one."""

    def __init__(self, message: str, resets_at: float | None = None) -> None:
        super().__init__(message)
        self.resets_at = resets_at


class CreditError(QuotaError):
    """The account has no credit left, which no wait will change."""


@dataclass(frozen=True)
class Message:
    """An earlier turn of a conversation."""

    role: Literal["user", "assistant"]
    text: str


@dataclass(frozen=True)
class Request:
    """One stateless call: `system`, then `history`, then `prompt`.

    `schema` is a JSON schema. A back end that cannot enforce it states it in the prompt, so
    callers still validate the reply. `max_tokens`, `temperature`, `logprobs` and `reasoning` apply where
    offered. `max_tokens` is a hard limit, which reasoning counts against. `expected_tokens` is the
    length of the answer alone: room for reasoning is added to it, and grows if the reply is cut off.
    """

    prompt: str
    system: str | None = None
    history: tuple[Message, ...] = ()
    schema: Mapping[str, Any] | None = None
    max_tokens: int | None = None
    temperature: float = 0.0
    logprobs: bool = False
    reasoning: str | None = None
    expected_tokens: int | None = None


@dataclass(frozen=True)
class Sent:
    """What really reached the model. None means that it was not sent, so the service's default held.

    `schema` is "enforced" by the back end, or only "stated" in the prompt.
    """

    schema: Literal["enforced", "stated"] | None = None
    temperature: float | None = None
    max_tokens: int | None = None
    reasoning: str | None = None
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
    cut_off: bool = False
    sent: Sent = field(default_factory=Sent)

    @property
    def answer(self) -> str:
        """The text without the reasoning that some models put between `<think>` tags."""
        text = self.text.rpartition("</think>")[2].strip()
        return "" if text.startswith("<think>") else text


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


def sum_by_spelling(alternatives: Iterable[tuple[str, float]]) -> dict[str, float]:
    """Log-probabilities by text. Different tokens can spell alike, and their chances add up."""
    summed: dict[str, float] = {}
    for text, logprob in alternatives:
        summed[text] = float(np.logaddexp(summed[text], logprob)) if text in summed else logprob
    return summed


def estimate_tokens(text: str) -> int:
    """A rough count for back ends that give none: four bytes of UTF-8 to a token."""
    return -(-len(text.encode(errors="replace")) // 4)
