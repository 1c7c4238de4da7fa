"""Text to unit vectors.

embedder = open_embedder()
vectors = embedder.embed(["a red key", "a locked door"])
"""

import re
import zlib
from collections.abc import Callable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from counterplay.llm.embedding_config import DEFAULT_EMBEDDER, family_config
from counterplay.llm.encoder import Encoder, open_tokenizer
from counterplay.llm.interface import DEFAULT_TIMEOUT, LanguageModel, OutageError
from counterplay.llm.retry import persist
from counterplay.llm.server import RefusalError, Server
from counterplay.llm.splitting import split_text
from counterplay.llm.vectors import Vectors, combine, unit

_TEXTS_PER_REQUEST = 100  # Gemini's limit
# Some servers cut a long text without a word, the smallest models at 512 tokens.
_BYTES_PER_TEXT = 1500
_SHORTEST_HALVED_TEXT = 100
_HASHED_DIMENSIONS = 384


@runtime_checkable
class Embedder(Protocol):
    """Anything that turns texts into rows of unit length. One name means one vector space.

    One that treats queries differently also has `embed_queries(texts)`.
    """

    @property
    def name(self) -> str:
        """A memory stores it, to keep vectors of different spaces apart."""
        ...

    def embed(self, texts: Sequence[str]) -> Vectors:
        """A row for each text."""
        ...


def open_embedder(
    name: str = DEFAULT_EMBEDDER,
    *,
    threads: int = 1,
    base_url: str | None = None,
    timeout: float | None = None,
) -> Embedder:
    """Open a Hugging Face repository or folder, `openai:MODEL`, or `hashing`.

    An `openai:` server is found as by `open_model`. `hashing` compares spelling, and needs no download.
    """
    if name == "hashing":
        return _HashingEmbedder()
    if name.startswith("openai:"):
        return _ServerEmbedder(name, Server(name, base_url, timeout or DEFAULT_TIMEOUT))
    return Encoder(name, threads)


def embedder_beside(model: LanguageModel | None, embedder: Embedder | str) -> Embedder:
    """`embedder`, opened if it is a name. An `openai:` one is on the same server as `model`."""
    if isinstance(embedder, str):
        return open_embedder(embedder, base_url=getattr(model, "base_url", None))
    return embedder


def embed_queries(embedder: Embedder, texts: Sequence[str]) -> Vectors:
    """The vectors of texts that are searched for, not among."""
    return getattr(embedder, "embed_queries", embedder.embed)(texts)


def token_counter(name: str) -> Callable[[str], int]:
    """Count tokens as the tokenizer of a Hugging Face repository or folder does."""
    encode = open_tokenizer(name)
    return lambda text: len(encode(text))


class _ServerEmbedder:
    def __init__(self, name: str, server: Server) -> None:
        self.name = name
        self.base_url = server.base_url
        self._server = server
        self._config = family_config(name)

    def embed(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._config.text_prefix)

    def embed_queries(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self._config.query_prefix)

    def _embed(self, texts: Sequence[str], prefix: str) -> Vectors:
        # OpenAI refuses an empty text.
        pieces = [split_text(text, _BYTES_PER_TEXT) or [" "] for text in texts]
        flat = [piece for each in pieces for piece in each]
        rows: list[Vectors] = []
        for start in range(0, len(flat), _TEXTS_PER_REQUEST):
            rows += self._rows(flat[start : start + _TEXTS_PER_REQUEST], prefix)
        return combine(rows, pieces)

    def _rows(self, texts: Sequence[str], prefix: str) -> list[Vectors]:
        """Halves a batch, or a text, that the server finds too large."""
        try:
            return list(persist(lambda: self._request([prefix + text for text in texts])))
        except RefusalError as refusal:
            if not refusal.is_about_size or (len(texts) == 1 and len(texts[0]) < _SHORTEST_HALVED_TEXT):
                raise
        if middle := len(texts) // 2:
            return self._rows(texts[:middle], prefix) + self._rows(texts[middle:], prefix)
        halves = split_text(texts[0], len(texts[0].encode()) * 2 // 3)
        return list(combine(self._rows(halves, prefix), [halves]))

    def _request(self, texts: list[str]) -> Vectors:
        body = {"model": self.name.removeprefix("openai:"), "input": texts, "encoding_format": "float"}
        answer = self._server.post("/embeddings", body)
        try:
            # Gemini leaves out an index of 0.
            items = sorted(answer["data"], key=lambda item: item.get("index") or 0)
            rows = np.array([item["embedding"] for item in items], np.float64)
        except (ValueError, TypeError, AttributeError, LookupError):
            rows = np.zeros(0)
        if rows.ndim != 2 or len(rows) != len(texts) or not np.isfinite(rows).all():
            raise OutageError(f"the server of {self.name} did not send a vector for each text")
        return unit(rows)


class _HashingEmbedder:
    name = "hashing"

    def embed(self, texts: Sequence[str]) -> Vectors:
        rows = np.zeros((len(texts), _HASHED_DIMENSIONS))
        for row, text in zip(rows, texts, strict=True):
            for word in re.findall(r"\w+", text.casefold()):
                padded = f" {word} "
                for start in range(len(word)):
                    code = zlib.crc32(padded[start : start + 3].encode())
                    row[code % _HASHED_DIMENSIONS] += 1 if code >> 31 else -1
        return unit(rows)
