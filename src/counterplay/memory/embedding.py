"""A namespace's embedder, opened when it is first needed. The vectors of queries never reach the file."""

import functools
from collections.abc import Sequence

import numpy as np

from counterplay.llm import redact
from counterplay.llm.embedding import DEFAULT_EMBEDDER, Embedder, embed_queries, open_embedder
from counterplay.llm.server import chosen_url
from counterplay.llm.vectors import Vectors
from counterplay.memory.records import MemoryUseError
from counterplay.memory.store import Store, require_same_embedder

_REMEMBERED_QUERIES = 4096


class Embedding:
    def __init__(
        self, store: Store, embedder: Embedder | str | None, base_url: str | None, timeout: float | None
    ) -> None:
        self._given = embedder
        self._base_url = base_url
        self._timeout = timeout
        self._queries: dict[str, Vectors] = {}
        asked = embedder if embedder is None or isinstance(embedder, str) else embedder.name
        default = asked or DEFAULT_EMBEDDER, None
        self.name, self._stored_server = store.namespaces().get(store.namespace, default)
        require_same_embedder(store.namespace, self.name, asked or self.name)

    @property
    def server(self) -> str | None:
        """The user's own server that the texts go to, if any."""
        if isinstance(self._given, Embedder):
            url = getattr(self._given, "base_url", None)
        else:
            url = chosen_url(self._base_url) if self.name.startswith("openai:") else None
        return url and redact(url)

    @functools.cached_property
    def _embedder(self) -> Embedder:
        if isinstance(self._given, Embedder):
            return self._given
        # A file must not choose where texts and keys go, but nor may they drift to OpenAI unasked.
        if self._stored_server and not self.server:
            raise MemoryUseError(
                f"this memory was embedded at {self._stored_server}: name it with --base-url"
            )
        return open_embedder(self.name, base_url=self._base_url, timeout=self._timeout)

    def of_texts(self, texts: Sequence[str]) -> list[Vectors]:
        return list(np.asarray(self._embedder.embed(texts), np.float32)) if texts else []

    def of_queries(self, texts: Sequence[str]) -> Vectors:
        if len(self._queries) > _REMEMBERED_QUERIES:
            self._queries.clear()
        if missing := [text for text in dict.fromkeys(texts) if text not in self._queries]:
            self._queries.update(zip(missing, embed_queries(self._embedder, missing), strict=True))
        return np.array([self._queries[text] for text in texts], np.float32)
