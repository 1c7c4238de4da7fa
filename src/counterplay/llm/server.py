"""A server that speaks OpenAI's API: its address, its key, and what its failures mean."""

import os
import re
from collections.abc import Mapping
from typing import Any

from counterplay._support.extras import require
from counterplay.llm.interface import CreditError, ModelError, OutageError, QuotaError
from counterplay.llm.quota import quota_error, reset_in_headers, reset_in_words
from counterplay.llm.secrets import redact

_LONGEST_QUOTED_MESSAGE = 500
_TOO_LARGE = re.compile(
    r"too (large|long|many)|context (length|size|window)|at most|exceed|must be (less|<)|valid range|maximum",
    re.IGNORECASE,
)


class RefusalError(ModelError):
    """The server will not take a request as it stands. `said` is all that it said."""

    def __init__(self, message: str, said: str) -> None:
        super().__init__(message)
        self.said = said

    @property
    def is_about_size(self) -> bool:
        return bool(_TOO_LARGE.search(self.said))


def chosen_url(base_url: str | None) -> str | None:
    """The server that the user named. None is OpenAI's own."""
    return base_url or os.environ.get("OPENAI_BASE_URL") or None


class Server:
    def __init__(self, name: str, base_url: str | None, timeout: float) -> None:
        self._name = name
        self._openai = require("openai", "llm")
        self.base_url = base_url = chosen_url(base_url)
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if base_url is None and not key:
            raise ModelError(
                f"{name} needs OPENAI_API_KEY, or for your own server --base-url or OPENAI_BASE_URL"
            )
        if base_url is not None and not base_url.startswith(("http://", "https://")):
            raise ModelError(f"the base URL {redact(base_url)!r} must start with http:// or https://")
        if not (key.isascii() and key.isprintable()):
            raise ModelError("OPENAI_API_KEY holds a character that cannot be sent in a header")
        # The client insists on a key, though a local server needs none.
        self._client = self._openai.OpenAI(
            api_key=key or "none", base_url=base_url, timeout=timeout, max_retries=0
        )

    def post(self, path: str, body: Mapping[str, Any]) -> Any:
        """The answer as plain JSON, since compatible servers stray from the client's types."""
        openai = self._openai
        try:
            answer = self._client.post(path, body=body, cast_to=object)
        except openai.APIStatusError as error:
            raise self._failure(error.status_code, error.body, error.response.headers) from None
        except openai.APITimeoutError:
            raise OutageError(f"{self._name} timed out: allow it longer with --timeout") from None
        except openai.APIConnectionError:
            raise OutageError(redact(f"cannot reach {self._client.base_url} for {self._name}")) from None
        except (openai.APIError, ValueError):
            raise OutageError(f"the server of {self._name} sent no JSON") from None
        match answer:
            # OpenRouter has sent its status by the time that a provider fails.
            case {"error": fault} | {"choices": [{"error": fault}, *_]} if fault:
                code = str(fault.get("code")) if isinstance(fault, dict) else ""
                raise self._failure(int(code) if code.isdecimal() else 502, fault, {})
        return answer

    def _failure(self, status: int, body: object, headers: Mapping[str, str]) -> ModelError:
        said = str(body)
        words = " ".join(redact(_message_in(body)).split())[:_LONGEST_QUOTED_MESSAGE]
        message = f"{self._name} answered HTTP {status}: {words}"
        if status == 402 or isinstance(quota_error(message, said), CreditError):
            return CreditError(message)
        if status == 429:
            return QuotaError(message, reset_in_headers(headers) or reset_in_words(said))
        # llama-cpp-python's server gives a request that it cannot parse the status 500.
        if status in (400, 403, 413, 422) or (status == 500 and "validation error" in said):
            return RefusalError(message, said)
        if status in (408, 409) or status >= 500:
            return OutageError(message)
        return ModelError(f"{message} (check OPENAI_API_KEY)" if status == 401 else message)


def _message_in(body: object) -> str:
    match body:
        case [inner, *_] | {"error": dict() | str() as inner}:  # Gemini wraps its error in a list
            return _message_in(inner)
        case {"message": message, "metadata": {"raw": raw}}:  # OpenRouter quotes the provider
            return f"{message}: {raw}"
        case {"message": message} | {"detail": message}:
            return str(message)
    return str(body or "no message")
