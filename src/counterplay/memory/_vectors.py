"""Embeddings, each computed once and kept in the memory's file."""

import functools
from collections.abc import Sequence

import numpy as np

from counterplay.llm._embedding import DEFAULT_EMBEDDER, Embedder, Vectors, open_embedder
from counterplay.memory._records import MemoryUseError
from counterplay.memory._store import Store


class VectorCache:
    """New vectors wait for the next write, so that a recall never locks the file."""

    def __init__(self, store: Store, embedder: Embedder | str | None) -> None:
        self._store = store
        self._given = embedder
        self.unsaved: dict[str, Vectors] = {}
        asked = embedder if embedder is None or isinstance(embedder, str) else embedder.name
        stored = store.namespaces().get(store.namespace)
        if asked and stored and asked != stored:
            raise MemoryUseError(
                f"namespace {store.namespace!r} was embedded with {stored}, not {asked}: "
                "leave the embedder out, or use another namespace"
            )
        self.name = asked or stored or DEFAULT_EMBEDDER

    @functools.cached_property
    def _embedder(self) -> Embedder:
        return self._given if isinstance(self._given, Embedder) else open_embedder(self.name)

    def embed(self, texts: Sequence[str]) -> Vectors:
        found = {
            text: self.unsaved[text] if text in self.unsaved else self._store.vector(self.name, text)
            for text in texts
        }
        if missing := [text for text, vector in found.items() if vector is None]:
            fresh = dict(zip(missing, self._embedder.embed(missing), strict=True))
            self.unsaved.update(fresh)
            found.update(fresh)
        return np.array([found[text] for text in texts], np.float32)

    def save(self) -> None:
        """Call inside a transaction."""
        self._store.save_vectors(self.name, self.unsaved)
        self.unsaved = {}
