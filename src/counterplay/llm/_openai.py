"""Any server that speaks OpenAI's chat completions API."""

import email.utils
import os
import re
import time
from collections.abc import Mapping
from typing import Any

from counterplay._extras import require
from counterplay.llm._interface import (
    ModelError,
    OutageError,
    QuotaError,
    Reply,
    Request,
    Token,
    Usage,
    estimate_tokens,
)
from counterplay.llm._secrets import redact
from counterplay.llm._transcript import chat_messages

# Options that only some servers offer, with the words by which a refusal names them.
_OPTIONS = {
    "logprobs": re.compile(r"logprobs|log.probabilit", re.IGNORECASE),
    "response_format": re.compile(r"response_format|json_schema", re.IGNORECASE),
    "temperature": re.compile(r"temperature", re.IGNORECASE),
    "max_tokens": re.compile(r"max_completion_tokens", re.IGNORECASE),
}
_MOST_ALTERNATIVES = 20
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


class OpenAIModel:
    def __init__(self, model: str, base_url: str | None, timeout: float) -> None:
        self.name = f"openai:{model}"
        self._model = model
        self._openai = require("openai", "llm")
        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or None
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if base_url is None and not key:
            raise ModelError(f"{self.name} needs OPENAI_API_KEY, or OPENAI_BASE_URL for your own server")
        if base_url is not None and not base_url.startswith(("http://", "https://")):
            raise ModelError(f"the base URL {redact(base_url)!r} must start with http:// or https://")
        if not (key.isascii() and key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds a character that cannot be sent in a header")
        # The client insists on a key, though a local server needs none.
        self._client = self._openai.OpenAI(
            api_key=key or "none", base_url=base_url, timeout=timeout, max_retries=0
        )
        self._refused: frozenset[str] = frozenset()

    def complete(self, request: Request) -> Reply:
        openai = self._openai
        arguments = self._arguments(request)
        try:
            return _reply(self._client.chat.completions.create(**arguments), request)
        except openai.APIStatusError as error:
            if not self._drop_refused_option(error, arguments):
                raise self._failure(error) from None
        except openai.APITimeoutError:
            raise OutageError(f"{self.name} timed out") from None
        except openai.APIConnectionError:
            raise OutageError(redact(f"cannot reach {self._client.base_url} for {self.name}")) from None
        except (openai.APIError, ValueError, TypeError, AttributeError, LookupError):
            # The client does not validate bodies, so a broken one surfaces as any of these.
            raise OutageError(f"the server of {self.name} sent no chat completion") from None
        return self.complete(request)

    def _arguments(self, request: Request) -> dict[str, Any]:
        refused = self._refused
        arguments: dict[str, Any] = {
            "model": self._model,
            "messages": chat_messages(request, state_schema="response_format" in refused),
        }
        if "temperature" not in refused:
            arguments["temperature"] = request.temperature
        if request.max_tokens is not None:
            # Compatible servers know the old name; OpenAI's reasoning models only the new one.
            limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
            arguments[limit] = request.max_tokens
        if request.logprobs and "logprobs" not in refused:
            arguments |= {"logprobs": True, "top_logprobs": _MOST_ALTERNATIVES}
        if request.schema is not None and "response_format" not in refused:
            schema = {"name": "reply", "schema": request.schema, "strict": True}
            arguments["response_format"] = {"type": "json_schema", "json_schema": schema}
        return arguments

    def _drop_refused_option(self, error: Any, arguments: Mapping[str, Any]) -> bool:
        if error.status_code not in (400, 403, 422):
            return False
        named = {name for name, words in _OPTIONS.items() if name in arguments and words.search(str(error))}
        self._refused |= named
        return bool(named)

    def _failure(self, error: Any) -> ModelError:
        status = error.status_code
        cause = error.body.get("message") if isinstance(error.body, dict) else None
        detail = "check OPENAI_API_KEY" if status == 401 else redact(str(cause or error.message))[:300]
        message = f"{self.name} answered HTTP {status}: {detail}"
        if status in (402, 429):
            return QuotaError(message, _reset_time(error.response.headers))
        return OutageError(message) if status in (408, 409) or status >= 500 else ModelError(message)


def _reply(completion: Any, request: Request) -> Reply:
    choice = completion.choices[0]
    text = choice.message.content or choice.message.refusal or ""
    used_tools = bool(choice.message.tool_calls)
    # Running out of tokens or being filtered is the model's doing; other silence is the server's.
    if not text.strip() and not used_tools and choice.finish_reason not in ("length", "content_filter"):
        raise OutageError("the server sent an empty reply")
    counted = completion.usage
    if counted and counted.prompt_tokens is not None and counted.completion_tokens is not None:
        usage = Usage(counted.prompt_tokens, counted.completion_tokens)
    else:
        usage = Usage(estimate_tokens(request.prompt), estimate_tokens(text), estimated=True)
    tokens = tuple(
        Token(place.token, {other.token: other.logprob for other in place.top_logprobs or ()})
        for place in (choice.logprobs.content or () if choice.logprobs else ())
    )
    # Not system_fingerprint: it names the serving machines, and may change from call to call.
    return Reply(text, usage, completion.model or "", tokens, used_tools)


def _reset_time(headers: Mapping[str, str]) -> float | None:
    after = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return time.time() + float(after)
    if date := email.utils.parsedate_tz(after):
        return float(email.utils.mktime_tz(date))
    waits = [
        sum(
            float(amount) * _SECONDS_IN[unit]
            for amount, unit in re.findall(
                r"(\d+(?:\.\d+)?)(ms|s|m|h)", headers[f"x-ratelimit-reset-{limit}"]
            )
        )
        for limit in ("requests", "tokens")
        if f"x-ratelimit-reset-{limit}" in headers and headers.get(f"x-ratelimit-remaining-{limit}") == "0"
    ]
    return time.time() + max(waits) if waits else None
