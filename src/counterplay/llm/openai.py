"""Any server that speaks OpenAI's chat completions API."""

import json
import re
import threading
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from counterplay.llm.interface import (
    OutageError,
    Reply,
    Request,
    Sent,
    Token,
    Usage,
    estimate_tokens,
    sum_by_spelling,
)
from counterplay.llm.server import RefusalError, Server
from counterplay.llm.transcript import chat_messages

# Options that only some servers offer, with the words by which a refusal names them.
_OPTIONS = {
    "response_format": re.compile(r"response.format|json.schema", re.IGNORECASE),
    "logprobs": re.compile(r"logprobs|log.probabilit", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
}
_WANTS_BARE_SCHEMA = re.compile(r"should be .{1,3}text.{1,3} or .{1,3}json_object")
"""llama-cpp-python's server enforces a schema too, but takes it in a form of its own."""
_MOST_ALTERNATIVES = 20
_REFUSALS_BEFORE_SKIPPING = 3
_CALLS_BETWEEN_OFFERS = 20


class OpenAIModel:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._server = Server(self.name, base_url, timeout)
        self.base_url = self._server.base_url
        self._refusals = _Refusals()
        # Compatible servers know the old name; OpenAI's reasoning models only the new one.
        self._limit_name = "max_tokens"
        self._sends_bare_schema = False

    def complete(self, request: Request) -> Reply:
        wanted = self._body(request, ())
        left_out = self._refusals.to_skip(wanted)
        while True:
            body = self._body(request, left_out)
            try:
                answer = self._server.post("/chat/completions", body)
                break
            except RefusalError as refusal:
                left_out |= self._give_way(refusal, request, body)
        self._refusals.note(wanted, left_out)
        try:
            return self._reply(answer, body, _sent(request, body))
        except (ValueError, TypeError, AttributeError, LookupError):
            raise OutageError(f"the server of {self.name} sent no chat completion") from None

    def _body(self, request: Request, left_out: Collection[str]) -> dict[str, Any]:
        body: dict[str, Any] = {
            "model": self._model,
            "messages": chat_messages(request, state_schema="response_format" in left_out),
        }
        if "temperature" not in left_out:
            body["temperature"] = request.temperature
        if request.max_tokens is not None and "limit" not in left_out:
            body[self._limit_name] = request.max_tokens
        if request.reasoning is not None:
            body["reasoning_effort"] = request.reasoning
        if request.logprobs and "logprobs" not in left_out:
            body |= {"logprobs": True, "top_logprobs": _MOST_ALTERNATIVES}
        if request.schema is not None and "response_format" not in left_out:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
            if self._sends_bare_schema:
                body["response_format"] = {"type": "json_object", "schema": request.schema}
        return body

    def _give_way(self, refusal: RefusalError, request: Request, body: Mapping[str, Any]) -> set[str]:
        """What else to leave out of the next attempt. Raises the refusal if nothing can help."""
        if "json_schema" in body.get("response_format", ()) and _WANTS_BARE_SCHEMA.search(refusal.said):
            self._sends_bare_schema = True
            return set()
        for name, words in _OPTIONS.items():
            if name in body and words.search(refusal.said):
                return {name}
        if refusal.is_about_size:
            # A limit that the user did not set may pass the model's own, which then applies.
            if request.expected_tokens is not None and _limit_in(body) is not None:
                return {"limit"}
        elif "max_tokens" in body and "max_completion_tokens" in refusal.said:
            self._limit_name = "max_completion_tokens"
            return set()
        raise refusal

    def _reply(self, answer: Any, body: Mapping[str, Any], sent: Sent) -> Reply:
        choice = answer["choices"][0]
        message, ending = choice["message"], choice.get("finish_reason")
        text = _text(message.get("content") or message.get("refusal") or "")
        used_tools = bool(message.get("tool_calls"))
        cut_off = ending in ("length", "model_length")
        # Running out of tokens or being filtered is the model's doing; other silence is the server's.
        if ending == "error" or not (text.strip() or used_tools or cut_off or ending == "content_filter"):
            raise OutageError(f"the server of {self.name} sent an empty or broken reply")
        match answer.get("usage"):
            case {"prompt_tokens": int(read), "completion_tokens": int(written)} as counts:
                # Gemini counts reasoning in the total alone.
                usage = Usage(read, max(written, (counts.get("total_tokens") or 0) - read))
            case _:
                prompt = "\n".join(turn["content"] for turn in body["messages"])
                usage = Usage(estimate_tokens(prompt), estimate_tokens(text), estimated=True)
        tokens = tuple(map(_token, (choice.get("logprobs") or {}).get("content") or ()))
        # Not system_fingerprint: it names the serving machines, and may change from call to call.
        return Reply(text, usage, answer.get("model") or "", tokens, used_tools, cut_off, sent)


class _Refusals:
    """Spares the server the values that it keeps refusing, but offers each again now and then."""

    def __init__(self) -> None:
        self._calls_without: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def to_skip(self, body: Mapping[str, Any]) -> set[str]:
        with self._lock:
            counts = {name: self._calls_without[name, value] for name, value in _options_in(body)}
        return {
            name
            for name, count in counts.items()
            if count >= _REFUSALS_BEFORE_SKIPPING and count % _CALLS_BETWEEN_OFFERS
        }

    def note(self, body: Mapping[str, Any], left_out: Collection[str]) -> None:
        with self._lock:
            for name, value in _options_in(body):
                if name in left_out:
                    self._calls_without[name, value] += 1
                else:
                    del self._calls_without[name, value]


def _options_in(body: Mapping[str, Any]) -> list[tuple[str, str]]:
    return [(name, json.dumps(body[name])) for name in _OPTIONS if name in body]


def _limit_in(body: Mapping[str, Any]) -> int | None:
    return body.get("max_tokens", body.get("max_completion_tokens"))


def _sent(request: Request, body: Mapping[str, Any]) -> Sent:
    return Sent(
        schema=None if request.schema is None else "enforced" if "response_format" in body else "stated",
        temperature=body.get("temperature"),
        max_tokens=_limit_in(body),
        reasoning=request.reasoning,
        logprobs="logprobs" in body,
    )


def _text(content: Any) -> str:
    """Mistral's reasoning models send a list of parts, the thinking among them."""
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content if part.get("type") == "text")


def _token(place: Mapping[str, Any]) -> Token:
    others = place.get("top_logprobs") or ()
    return Token(place["token"], sum_by_spelling((other["token"], other["logprob"]) for other in others))
