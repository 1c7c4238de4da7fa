"""The options of every command that calls a language model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

if TYPE_CHECKING:
    from counterplay.llm import Embedder

MODEL_NAMES = "openai:MODEL, local:MODEL, codex:MODEL or cmd:COMMAND."

EmbedderOption = Annotated[
    str | None, Option(help="Another model than all-MiniLM; `hashing` needs no download.")
]


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    max_tokens: Annotated[
        int | None, Option(min=1, help="The longest reply, reasoning included. [default: grows as needed]")
    ] = None
    reasoning: Annotated[
        str | None,
        Option(
            metavar="EFFORT",
            help="How hard the model reasons: none, low, medium, high, or a level of its own.",
        ),
    ] = None
    timeout: Annotated[
        float | None, Option(min=0.01, help="Seconds to wait for one reply. [default: 300; none for local:]")
    ] = None
    base_url: Annotated[
        str | None, Option(help="The server of openai: models and embedders. [default: OPENAI_BASE_URL]")
    ] = None

    def model_keywords(self) -> dict[str, Any]:
        """Those of `open_model`."""
        return {
            "max_tokens": self.max_tokens,
            "reasoning": self.reasoning,
            "timeout": self.timeout,
            "base_url": self.base_url,
        }

    def open_embedder(self, name: str | None) -> "Embedder":
        from counterplay.llm.embedding import DEFAULT_EMBEDDER, open_embedder

        return open_embedder(name or DEFAULT_EMBEDDER, base_url=self.base_url, timeout=self.timeout)
