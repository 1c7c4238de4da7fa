"""The memory that users hold."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.errors import FileError, LimitError
from counterplay.llm import Embedder, LanguageModel, open_model
from counterplay.memory import erasure
from counterplay.memory.arigraph import best_episodes, semantic_search
from counterplay.memory.database import Database
from counterplay.memory.embedding import Embedding
from counterplay.memory.extraction import ModelReader, Reader
from counterplay.memory.index import FactIndex, PassageIndex
from counterplay.memory.names import (
    ALIAS,
    LONGEST_NAME,
    as_given,
    clean_name,
    clean_triplets,
    spellings,
    storable,
)
from counterplay.memory.observation import Observation, Reading
from counterplay.memory.passages import passage_spans, spoken
from counterplay.memory.recall import Search, within_budget
from counterplay.memory.records import (
    Dropped,
    Episode,
    Fact,
    Forgotten,
    MemoryUseError,
    Recall,
    Triplet,
    Update,
)
from counterplay.memory.store import Store
from counterplay.memory.terms import name_form

if TYPE_CHECKING:
    import networkx as nx

LONGEST_OBSERVATION = 1_000_000
_LONGEST_QUERY = 100_000
_DEEPEST_SEARCH = 5
_WIDEST_SEARCH = 100
_DEFAULT_EPISODES = {"hybrid": 10, "arigraph": 2}
_DEFAULT_BUDGET = {"hybrid": 4000, "arigraph": None}


class Memory:
    """Facts, and the observations that they came from, in one namespace of a SQLite file.

    Without a `path` nothing is saved. `reader` finds the facts in a text: a language model, its name,
    or a `Reader`. `embedder` defaults to the one that the namespace was made with, else all-MiniLM.
    `base_url` and `timeout` are for a reader or an embedder that is named. With the `method` "arigraph",
    each text is read by itself and recall follows the AriGraph paper.
    """

    def __init__(
        self,
        path: StrPath | None = None,
        reader: Reader | LanguageModel | str | None = None,
        *,
        namespace: str = "default",
        embedder: Embedder | str | None = None,
        method: Literal["hybrid", "arigraph"] = "hybrid",
        base_url: str | None = None,
        timeout: float | None = None,
    ) -> None:
        if method not in _DEFAULT_EPISODES:
            raise MemoryUseError(f"the method is hybrid or arigraph, not {method!r}")
        if isinstance(reader, str):
            reader = open_model(reader, base_url=base_url, timeout=timeout)
        self._reader = reader if reader is None or isinstance(reader, Reader) else ModelReader(reader)
        self._method = method
        self._lock = threading.RLock()
        self._database = Database(None if path is None else Path(path))
        self._store = Store(self._database, namespace)
        try:
            base_url = base_url or getattr(self._reader, "base_url", None)
            self._embedding = Embedding(self._store, embedder, base_url, timeout)
            self._drop_indexes()
        except BaseException:
            self._database.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the file. Leaving a `with` block does so too."""
        with self._lock:
            self._database.close()

    @property
    def step(self) -> int:
        """The number of observations so far. The first is step 1."""
        with self._lock:
            return self._store.last_step()

    def namespaces(self) -> list[str]:
        """The namespaces of this file that have been written to."""
        with self._lock:
            return sorted(self._store.namespaces())

    def observe(
        self,
        text: str,
        *,
        speaker: str | None = None,
        time: date | str | None = None,
        facts: Iterable[Sequence[str]] | None = None,
        outdated: Iterable[Sequence[str]] | None = None,
        pinned: Iterable[Sequence[str]] = (),
        known: Iterable[Sequence[str]] = (),
        progress: Progress | None = None,
    ) -> Update:
        """Store `text` and its facts, and close what they replace: all of it or, on any error, none.

        The reader, if there is one, is asked for `facts` and `outdated` unless they are given. It is shown
        `known` as a guide to wording. `pinned` facts are stored too, and the reader can never close them.
        `progress` gets the parts of the text that were read.
        """
        text = _checked(text, "an observation", LONGEST_OBSERVATION)
        speaker = _label(speaker, "a speaker")
        time = _label(time.isoformat() if isinstance(time, date) else time, "a time")
        given, certain = None if facts is None else spellings(facts), spellings(pinned)
        with self._lock:
            reading = Reading(given or {})
            if self._reader is not None and (facts is None or outdated is None):
                index = self._fact_index() if self._method == "hybrid" else None
                observation = Observation(self._store, self._reader, index, text, speaker, time)
                guide = list(spellings(known).values())
                reading = observation.read(given, guide, progress, replacing=outdated is None)
            if outdated is not None:
                aliases = self._store.aliases(self.step)
                named = {fact: set(aliases.wordings(key)) for key, fact in spellings(outdated).items()}
                reading.outdated = set().union(*named.values()) - set(reading.stated)
                reading.dropped += [
                    Dropped(fact, "it was given as outdated, but is not among the believed facts")
                    for fact, wordings in named.items()
                    if not self._store.believed(list(wordings))
                ]
            return self._write(text, speaker, time, reading, certain)

    def _write(
        self,
        text: str,
        speaker: str | None,
        time: str | None,
        reading: Reading,
        pinned: dict[Triplet, Triplet],
    ) -> Update:
        store, every = self._store, reading.stated | pinned
        new = [key for key in every if not store.believed([key])]
        vectors = dict(zip(new, self._embedding.of_texts([" ".join(every[key]) for key in new]), strict=True))
        # AriGraph's recall needs no passages. A vector that is missing is computed when it is needed.
        spans = passage_spans(text) if self._method == "hybrid" else []
        passages = self._embedding.of_texts([spoken(text[at : at + length], speaker) for at, length in spans])
        with self._database.transaction(writing=True):
            store.claim(self._embedding.name, self._embedding.server)
            step, passage_ids = store.add_episode(text, speaker, time)
            store.save_vectors("passages", dict(zip(passage_ids, passages, strict=False)))
            opened = store.state(step, pinned, pinned=True) | store.state(step, reading.stated, pinned=False)
            store.save_vectors("facts", {row: vectors[key] for key, row in opened.items() if key in vectors})
            closed = store.close_facts(step, reading.outdated - set(pinned))
            stated = tuple(store.stated_at(step).values())
        added = tuple(fact for fact in stated if fact.opened == step)
        return Update(step, stated, added, tuple(closed.values()), tuple(reading.dropped))

    def merge(self, name: str, alias: str) -> Update:
        """Declare that two names are of one thing. It is stored as an observation and a fact."""
        return self.observe(f"{name} {ALIAS} {alias}.", facts=[(name, ALIAS, alias)], outdated=())

    def unmerge(self, name: str, alias: str) -> Update:
        """Undo a merger, yours or the reader's. Each name has its own facts again."""
        with self._lock:
            (merger,) = clean_triplets([(name, ALIAS, alias)])
            if not self._store.believed(self._store.aliases(self.step).wordings(merger)):
                raise MemoryUseError(f"no fact says that {name} {ALIAS} {alias}")
            return self.observe(f"{name} is not {alias}.", facts=(), outdated=[merger])

    def recall(
        self,
        query: str | Iterable[str] | Mapping[str, int],
        *,
        depth: int = 2,
        width: int = 6,
        episodes: int | None = None,
        threshold: float = 0.5,
        at: int | None = None,
        skip_recent: int = 0,
        budget: int | None = None,
    ) -> Recall:
        """The facts that bear on `query`, as believed at step `at`, and the best episodes.

        `query` is a text, several, or a mapping from each to its own depth. Each hop keeps `width` facts.
        A fact that is only like a name must reach a cosine of `threshold`. The last `skip_recent` episodes
        are passed over. By default there are 10 `episodes`, and all fits a `budget` of 4,000 tokens; the
        "arigraph" method gives 2, with no budget.
        """
        if not isinstance(query, Mapping):
            query = dict.fromkeys([query] if isinstance(query, str) else query, depth)
        depths = {_checked(text, "a query", _LONGEST_QUERY): hops for text, hops in query.items()}
        episodes = _DEFAULT_EPISODES[self._method] if episodes is None else episodes
        budget = _DEFAULT_BUDGET[self._method] if budget is None else budget
        if min(depth, width, *depths.values()) < 1 or min(episodes, skip_recent, budget or 0) < 0:
            raise MemoryUseError(
                "depth and width must be positive, and episodes, skip_recent and budget not negative"
            )
        if max(depths.values(), default=0) > _DEEPEST_SEARCH or width > _WIDEST_SEARCH:
            raise LimitError(f"a search is limited to depth {_DEEPEST_SEARCH} and width {_WIDEST_SEARCH}")
        with self._searching():
            now = self._resolve(at)
            until = now - skip_recent
            if self._method == "hybrid":
                self._passages.catch_up()
                search = Search(
                    self._facts, self._passages, width=width, threshold=threshold, now=now, until=until
                )
                recall = search.run(depths, episodes)
            else:
                names = {clean_name(text) or text: hops for text, hops in depths.items()}
                ids = semantic_search(self._facts, names, width=width, threshold=threshold, now=now)
                best = best_episodes(self._store, ids, episodes, now=now, until=until)
                recall = Recall(tuple(self._store.by_id(ids).values()), tuple(best))
        return recall if budget is None else within_budget(recall, budget)

    def _drop_indexes(self) -> None:
        self._erasures = self._store.erasures()
        self._facts = FactIndex(self._store, self._embedding)
        self._passages = PassageIndex(self._store, self._embedding)

    def _fact_index(self) -> FactIndex:
        with self._searching():
            return self._facts

    @contextmanager
    def _searching(self) -> Iterator[None]:
        """One view of the file, with the index of facts up to date."""
        with self._lock:
            with self._database.transaction():
                if self._store.erasures() != self._erasures:
                    self._drop_indexes()
                self._facts.catch_up()
                yield
            for index in (self._facts, self._passages):
                unsaved, index.unsaved = index.unsaved, {}
                if unsaved:
                    # A file that cannot be written can do without them.
                    with suppress(FileError), self._database.transaction(writing=True):
                        if self._store.erasures() == self._erasures:
                            self._store.save_vectors(index.table, unsaved)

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
            return list(self._store.history().values())

    def episode(self, step: int) -> Episode:
        """The observation of `step`. A fact came from `episode(fact.opened)`."""
        if step == 0:
            raise MemoryUseError("there is no step 0: observations are numbered from 1")
        with self._lock, self._database.transaction():
            return self._store.episode(self._resolve(step), now=self._store.last_step())

    def episodes(self, newest: int | None = None) -> list[Episode]:
        """The observations that were not forgotten, in order: all, or only so many of the `newest`."""
        with self._lock, self._database.transaction():
            now = self._store.last_step()
            return [
                self._store.episode(step, now=now)
                for step in self._store.steps(-1 if newest is None else newest)
            ]

    def rewind(self, step: int) -> None:
        """Erase the observations after `step` from the file, and believe again what they closed."""
        with self._lock:
            if self._resolve(step) < self.step:
                self._erase(lambda: erasure.rewind(self._store, step))

    def forget(
        self,
        *,
        episode: int | None = None,
        name: str | None = None,
        namespace: str | None = None,
        dry_run: bool = False,
    ) -> Forgotten:
        """Erase one of these from the file, for good. With `dry_run`, only say what would go.

        An `episode` takes the facts that no other states. A `name` takes every episode that mentions it or
        an alias of it. A `namespace` may be any in the file.
        """
        if [episode, name, namespace].count(None) != 2:
            raise MemoryUseError("say what to forget: one of an episode, a name and a namespace")

        def delete() -> Forgotten:
            if namespace is not None:
                return erasure.forget_namespace(Store(self._database, namespace))
            steps = [episode] if episode else erasure.steps_naming(self._store, name or "")
            return erasure.forget_episodes(self._store, steps)

        with self._lock:
            if episode is not None:
                self.episode(episode)
            if name is not None and not name_form(_checked(name, "a name", LONGEST_NAME)):
                raise MemoryUseError(f"a name needs a letter or a digit, and {name!r} has none")
            if namespace is not None and namespace not in self.namespaces():
                raise MemoryUseError(f"there is no namespace {namespace!r}: the file has {self.namespaces()}")
            if not dry_run:
                return self._erase(delete)
            with self._database.transaction(writing=True, committing=False):
                return delete()

    def _erase(self, delete: Callable[[], Forgotten]) -> Forgotten:
        with self._database.transaction(writing=True):
            forgotten = delete()
            self._database.after_deleting()
        self._drop_indexes()
        self._database.compact()
        return forgotten

    def to_networkx(self, at: int | None = None) -> "nx.MultiDiGraph":
        """Names as nodes, and one edge for each fact, keyed by its relation."""
        from counterplay.memory.export import fact_graph

        return fact_graph(self.facts(at))

    def to_svg(self, path: StrPath, at: int | None = None) -> None:
        """Draw the facts that are believed now, or were at a step."""
        from counterplay.memory.export import write_svg

        write_svg(path, self.facts(at))


def _checked(text: str, what: str, longest: int) -> str:
    if not isinstance(text, str) or not text.strip():
        raise MemoryUseError(f"{what} must be a text that is not empty, not {text!r}")
    if len(text) > longest:
        raise LimitError(f"{what} is limited to {longest:,} characters")
    return storable(text)


def _label(text: str | None, what: str) -> str | None:
    return None if text is None or text == "" else as_given(_checked(text, what, LONGEST_NAME))
