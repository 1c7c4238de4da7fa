"""Reply limits, retries, bounded concurrency and token totals around any back end."""

import functools
import threading
from dataclasses import replace
from typing import Any

from counterplay.llm.interface import (
    RUNAWAY_FACTOR,
    LanguageModel,
    ModelError,
    Reply,
    Request,
    Usage,
    estimate_tokens,
)
from counterplay.llm.retry import persist
from counterplay.llm.secrets import redact

_ROOM_FOR_REASONING = 4096
_GROWTH = 4
_LONGEST_REPLY = 65_536


class ManagedModel:
    """A model that finds room for its replies, retries outages, limits its calls and counts its tokens.

    `max_tokens` and `reasoning` apply to each request that does not set its own.
    """

    def __init__(
        self,
        backend: LanguageModel,
        *,
        attempts: int = 5,
        backoff: float = 1.0,
        concurrency: int = 4,
        max_tokens: int | None = None,
        reasoning: str | None = None,
    ) -> None:
        self._backend = backend
        self._attempts = attempts
        self._backoff = backoff
        self._max_tokens = max_tokens
        self._reasoning = reasoning
        self._room = _ROOM_FOR_REASONING
        self._slots = threading.BoundedSemaphore(concurrency)
        self._counting = threading.Lock()
        self.calls = 0
        self.usage = Usage()

    @property
    def name(self) -> str:
        """The back end's."""
        return self._backend.name

    @property
    def base_url(self) -> str | None:
        """The server that the user named, if the back end has one."""
        return getattr(self._backend, "base_url", None)

    @property
    def writes_json(self) -> bool:
        """False for a sequence-to-sequence model, which takes no schema."""
        return getattr(self._backend, "writes_json", True)

    @property
    def settings(self) -> dict[str, Any]:
        """All but the name that shapes its replies and is known before a call, for a log to hold it to."""
        return {
            "server": self.base_url and redact(self.base_url).rstrip("/"),
            "model_version": getattr(self._backend, "version", None),
            "max_tokens": self._max_tokens,
            "reasoning": self._reasoning,
        }

    def complete(self, request: Request) -> Reply:
        """The back end's reply, or its error once the attempts are spent."""
        asked = replace(request, reasoning=request.reasoning or self._reasoning)
        with self._slots:
            if limit := request.max_tokens or self._max_tokens:
                reply = self._call(replace(asked, max_tokens=limit, expected_tokens=None))
            else:
                reply = self._call_with_room(asked)
        with self._counting:
            self.calls += 1
        # A caller that set the limit itself may want just the start.
        if request.max_tokens is None:
            require_answer(self.name, reply)
        return reply

    def _call(self, request: Request) -> Reply:
        reply = persist(functools.partial(self._backend.complete, request), self._attempts, self._backoff)
        with self._counting:
            self.usage += reply.usage
        return reply

    def _call_with_room(self, request: Request) -> Reply:
        limit = request.expected_tokens and min(request.expected_tokens + self._room, _LONGEST_REPLY)
        reply = self._call(replace(request, max_tokens=limit))
        while _needs_more_room(request, limit, reply):
            limit = min(max(_GROWTH * (limit or reply.usage.reply_tokens), self._room), _LONGEST_REPLY)
            longer = self._call(
                replace(request, max_tokens=limit, expected_tokens=request.expected_tokens or limit)
            )
            reply = replace(longer, usage=reply.usage + longer.usage)
            if not reply.cut_off:
                # Later calls start with the room that this one needed, and are paid for once.
                self._room = max(self._room, limit - (request.expected_tokens or 0))
        return reply


def _needs_more_room(request: Request, limit: int | None, reply: Reply) -> bool:
    if not reply.cut_off:
        return False
    if limit is None:
        return reply.sent.max_tokens is None or not reply.answer
    if limit == _LONGEST_REPLY or reply.sent.max_tokens != limit:
        return False
    # Under a schema the text is all answer, and one far past its size is a model repeating itself.
    longest = RUNAWAY_FACTOR * (request.expected_tokens or limit)
    return not (reply.sent.schema == "enforced" and estimate_tokens(reply.answer) > max(longest, limit // 2))


def require_answer(name: str, reply: Reply) -> None:
    """Refuse a reply that was cut off before its answer began, so that it is never taken for a wrong one."""
    if reply.cut_off and not reply.answer:
        limit = f"the limit of {reply.sent.max_tokens:,} tokens" if reply.sent.max_tokens else "its own limit"
        raise ModelError(
            f"{name} was cut off at {limit} before it began to answer: "
            "raise --max-tokens, or lower --reasoning"
        )
