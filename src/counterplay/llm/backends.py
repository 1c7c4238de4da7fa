"""From a model's name on the command line to its back end."""

from counterplay.llm.interface import DEFAULT_TIMEOUT, LanguageModel, ModelError
from counterplay.llm.managed import ManagedModel

NAMES = "openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND"


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    timeout: float | None = None,
    attempts: int = 5,
    backoff: float = 1.0,
    concurrency: int = 4,
    max_tokens: int | None = None,
    reasoning: str | None = None,
) -> ManagedModel:
    """Open `openai:MODEL`, `local:MODEL`, `codex:MODEL` or `cmd:COMMAND`.

    An `openai:` server is at `base_url`, else `OPENAI_BASE_URL`; its key is `OPENAI_API_KEY`.
    A call may take `timeout` seconds (300, or any time for `local:`) and is tried `attempts` times, first
    `backoff` seconds apart. `max_tokens` caps every reply, and `reasoning` is an effort such as "low".
    """
    positive = (timeout, attempts, concurrency, max_tokens)
    if backoff < 0 or not all(value is None or value > 0 for value in positive):
        raise ModelError(
            "timeout, attempts, concurrency and max_tokens must be positive, and backoff not negative"
        )
    backend = _backend(name, base_url, timeout)
    return ManagedModel(
        backend,
        attempts=attempts,
        backoff=backoff,
        concurrency=concurrency,
        max_tokens=max_tokens,
        reasoning=reasoning and reasoning.strip().lower(),
    )


def _backend(name: str, base_url: str | None, timeout: float | None) -> LanguageModel:
    kind, _, model = name.partition(":")
    if model.strip():
        if kind == "openai":
            from counterplay.llm.openai import OpenAIModel

            return OpenAIModel(model, base_url, timeout or DEFAULT_TIMEOUT)
        if kind == "local":
            from counterplay.llm.local import LocalModel

            return LocalModel(model, timeout)
        if kind == "codex":
            from counterplay.llm.codex import CodexModel

            return CodexModel(model, timeout or DEFAULT_TIMEOUT)
        if kind == "cmd":
            from counterplay.llm.command import CommandModel

            return CommandModel(model, timeout or DEFAULT_TIMEOUT)
    raise ModelError(f"{name!r} is not a model: write {NAMES}")
