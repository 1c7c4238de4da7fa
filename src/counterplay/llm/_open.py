"""From a model's name on the command line to its back end."""

from counterplay.llm._interface import LanguageModel, ModelError
from counterplay.llm._retry import ManagedModel

NAMES = "openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND"


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    timeout: float = 300.0,
    attempts: int = 5,
    backoff: float = 1.0,
    concurrency: int = 4,
) -> ManagedModel:
    """Open `openai:MODEL`, `local:MODEL`, `codex:MODEL` or `cmd:COMMAND`.

    An `openai:` server is at `base_url`, else `OPENAI_BASE_URL`; its key is `OPENAI_API_KEY`.
    A call may take `timeout` seconds and is tried `attempts` times, first `backoff` seconds apart.
    """
    if timeout <= 0 or attempts < 1 or backoff < 0 or concurrency < 1:
        raise ModelError("timeout, attempts and concurrency must be positive, and backoff not negative")
    backend = _backend(name, base_url, timeout)
    return ManagedModel(backend, attempts=attempts, backoff=backoff, concurrency=concurrency)


def _backend(name: str, base_url: str | None, timeout: float) -> LanguageModel:
    kind, _, model = name.partition(":")
    if model.strip():
        if kind == "openai":
            from counterplay.llm._openai import OpenAIModel

            return OpenAIModel(model, base_url, timeout)
        if kind == "local":
            from counterplay.llm._local import LocalModel

            return LocalModel(model)
        if kind == "codex":
            from counterplay.llm._codex import CodexModel

            return CodexModel(model, timeout)
        if kind == "cmd":
            from counterplay.llm._command import CommandModel

            return CommandModel(model, timeout)
    raise ModelError(f"{name!r} is not a model: write {NAMES}")
