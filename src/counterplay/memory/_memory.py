"""The memory that users hold."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from counterplay._files import StrPath
from counterplay.errors import FileError, LimitError
from counterplay.llm import LanguageModel, open_model
from counterplay.llm._embedding import Embedder
from counterplay.memory._episodic import best_episodes
from counterplay.memory._reader import ModelReader, Reader
from counterplay.memory._records import Episode, Fact, MemoryUseError, Recall, Triplet, Update
from counterplay.memory._replacement import candidates
from counterplay.memory._semantic import SemanticIndex
from counterplay.memory._store import Store
from counterplay.memory._vectors import VectorCache
from counterplay.memory._wording import clean_name, clean_triplets, storable

if TYPE_CHECKING:
    import networkx as nx

_LONGEST_OBSERVATION = 100_000
_DEEPEST_SEARCH = 5
_WIDEST_SEARCH = 100


class Memory:
    """Facts, and the observations that they came from, in one namespace of a SQLite file.

    Without a `path` nothing is saved. `reader` finds the facts in a text: a language model, its name,
    or a `Reader`. `embedder` defaults to the one that the namespace was made with, else all-MiniLM.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        reader: Reader | LanguageModel | str | None = None,
        *,
        namespace: str = "default",
        embedder: Embedder | str | None = None,
    ) -> None:
        if isinstance(reader, str):
            reader = open_model(reader)
        self._reader = reader if reader is None or isinstance(reader, Reader) else ModelReader(reader)
        self._lock = threading.RLock()
        self._store = Store(None if path is None else Path(path), namespace)
        try:
            self._vectors = VectorCache(self._store, embedder)
        except MemoryUseError:
            self._store.close()
            raise
        self._index = SemanticIndex(self._store, self._vectors)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. Leaving a `with` block does so too."""
        with self._lock:
            if self._vectors.unsaved:
                # Only queries' vectors are waiting, and a read-only file can do without them.
                with suppress(FileError), self._store.transaction(writing=True):
                    self._vectors.save()
            self._store.close()

    @property
    def step(self) -> int:
        """The number of observations so far. The first is step 1."""
        with self._lock:
            return self._store.last_step()

    def namespaces(self) -> list[str]:
        """The namespaces of this file that have been written to."""
        with self._lock:
            return list(self._store.namespaces())

    def observe(
        self,
        text: str,
        *,
        facts: Iterable[Sequence[str]] | None = None,
        outdated: Iterable[Sequence[str]] | None = None,
        pinned: Iterable[Sequence[str]] = (),
        known: Iterable[Sequence[str]] = (),
    ) -> Update:
        """Store `text` and its facts, and close what they replace: all of it or, on any error, none.

        The reader is asked for `facts` and `outdated` unless they are given. It is shown `known` as a guide
        to wording. `pinned` facts are stored too, and the reader can never close them.
        """
        text = _checked(text, "an observation")
        certain = clean_triplets(pinned)
        with self._lock:
            stated = self._extract(text, known) if facts is None else clean_triplets(facts)
            replaced = self._outdated(text, stated) if outdated is None else clean_triplets(outdated)
            self._vectors.embed([" ".join(triplet) for triplet in (*stated, *certain)])
            with self._store.transaction(writing=True):
                self._vectors.save()
                step = self._store.add_episode(text, self._vectors.name)
                closed = self._store.close_facts(step, set(replaced) - {*stated, *certain})
                self._store.state(step, certain, pinned=True)
                self._store.state(step, stated, pinned=False)
                stored = tuple(self._store.stated_at(step).values())
        return Update(step, stored, tuple(f for f in stored if f.opened == step), tuple(closed.values()))

    def _extract(self, text: str, known: Iterable[Sequence[str]]) -> list[Triplet]:
        if self._reader is None:
            raise MemoryUseError("this memory has no reader: open it with a model, or pass facts=[...]")
        earlier = self._store.last_step_with(text)
        if earlier and (facts := self._store.stated_at(earlier, pinned_too=False)):
            return [fact.triplet for fact in facts.values()]
        return clean_triplets(self._reader.extract(text, clean_triplets(known)))

    def _outdated(self, text: str, stated: Sequence[Triplet]) -> list[Triplet]:
        if self._reader is None:
            return []
        believed = {fact.triplet for fact in self._store.believed(stated).values()}
        new = [triplet for triplet in stated if triplet not in believed]
        old = candidates(self._store, stated, new)
        return [t for t in clean_triplets(self._reader.outdated(text, new, old)) if t in old] if old else []

    def recall(
        self,
        query: str | Iterable[str] | Mapping[str, int],
        *,
        depth: int = 2,
        width: int = 6,
        episodes: int = 2,
        threshold: float = 0.5,
        at: int | None = None,
        skip_recent: int = 0,
    ) -> Recall:
        """The facts near `query`, as believed at step `at`, and the episodes that cover them best.

        `query` is a text, several, or a mapping from each to its own depth. Each hop keeps `width` facts:
        those that name it exactly, then those whose cosine reaches `threshold`. The last `skip_recent`
        episodes are passed over.
        """
        if not isinstance(query, Mapping):
            query = dict.fromkeys([query] if isinstance(query, str) else query, depth)
        depths = {clean_name(_checked(text, "a query")) or text: hops for text, hops in query.items()}
        if min(depth, width, *depths.values()) < 1 or min(episodes, skip_recent) < 0:
            raise MemoryUseError(
                "depth and width must be positive, and episodes and skip_recent not negative"
            )
        if max(depths.values(), default=0) > _DEEPEST_SEARCH or width > _WIDEST_SEARCH:
            raise LimitError(f"a search is limited to depth {_DEEPEST_SEARCH} and width {_WIDEST_SEARCH}")
        with self._lock, self._store.transaction():
            now = self._resolve(at)
            ids = self._index.search(depths, width=width, threshold=threshold, now=now)
            facts = self._store.by_id(ids)
            best = best_episodes(self._store, ids, episodes, now=now, until=now - skip_recent)
        return Recall(tuple(facts[key] for key in ids), tuple(best))

    def _resolve(self, step: int | None) -> int:
        last = self._store.last_step()
        if step is not None and not 0 <= step <= last:
            raise MemoryUseError(f"there is no step {step}: the last is {last}")
        return last if step is None else step

    def facts(self, at: int | None = None) -> list[Fact]:
        """What is believed now, or was just after step `at`."""
        with self._lock:
            return list(self._store.believed_at(self._resolve(at)).values())

    def history(self) -> list[Fact]:
        """Every fact ever believed, closed ones included."""
        with self._lock:
            return list(self._store.opened_after(0).values())

    def episode(self, step: int) -> Episode:
        """The observation of `step`. A fact came from `episode(fact.opened)`."""
        if step == 0:
            raise MemoryUseError("there is no step 0: observations are numbered from 1")
        with self._lock, self._store.transaction():
            return self._store.episode(self._resolve(step), now=self._store.last_step())

    def rewind(self, step: int) -> None:
        """Erase the observations after `step`, and believe again what they closed."""
        with self._lock, self._store.transaction(writing=True):
            self._store.rewind(self._resolve(step))

    def to_networkx(self, at: int | None = None) -> "nx.MultiDiGraph":
        """Names as nodes, and one edge for each fact, keyed by its relation."""
        from counterplay.memory._export import fact_graph

        return fact_graph(self.facts(at))

    def to_svg(self, path: StrPath, at: int | None = None) -> None:
        """Draw the facts that are believed now, or were at a step."""
        from counterplay.memory._export import write_svg

        write_svg(path, self.facts(at))


def _checked(text: str, what: str) -> str:
    if not isinstance(text, str) or not text.strip():
        raise MemoryUseError(f"{what} must be a text that is not empty, not {text!r}")
    if len(text) > _LONGEST_OBSERVATION:
        raise LimitError(f"{what} is limited to {_LONGEST_OBSERVATION:,} characters: split it")
    return storable(text)
