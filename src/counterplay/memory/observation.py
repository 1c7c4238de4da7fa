"""Reading one text, part by part, into the facts to store and the facts to close. It writes nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from counterplay._support.progress import Progress
from counterplay.llm.splitting import split_text
from counterplay.memory.extraction import BYTES_PER_CALL, Context, ModelReader, Reader, extract, find_outdated
from counterplay.memory.index import FactIndex
from counterplay.memory.names import clean_triplets, key_of, spellings
from counterplay.memory.passages import spoken
from counterplay.memory.records import Dropped, Triplet
from counterplay.memory.replacement import candidates, related_facts, wording_in_use
from counterplay.memory.store import Store
from counterplay.memory.terms import fold

_TURNS_BEFORE = 4
_CHARACTERS_BEFORE = 1200
_MOST_EARLIER_FACTS = 20


@dataclass
class Reading:
    """`stated` holds spellings by their keys. `outdated` holds keys, some perhaps of facts just stated."""

    stated: dict[Triplet, Triplet] = field(default_factory=dict)
    outdated: set[Triplet] = field(default_factory=set)
    dropped: list[Dropped] = field(default_factory=list)


@dataclass
class Observation:
    """With an `index`, a text is read beside the turns before it and all related facts; else by itself."""

    store: Store
    reader: Reader
    index: FactIndex | None
    text: str
    speaker: str | None
    time: str | None

    def read(
        self,
        given: dict[Triplet, Triplet] | None,
        known: Sequence[Triplet],
        progress: Progress | None,
        *,
        replacing: bool,
    ) -> Reading:
        """`given` are the facts, if the reader is not to be asked for them."""
        remembered = self._remembered() if given is None else None
        given = remembered or given
        reading = Reading(dict(given or {}))
        parts = list(self._parts())
        for done, (part, context) in enumerate(parts, 1):
            stated = self._extract(part, known, context, reading) if given is None else given
            if replacing:
                old = self._candidates(part, context, stated, reading, is_repeat=bool(remembered))
                self._judge(part, context, stated, old, reading)
            reading.stated |= {key: each for key, each in stated.items() if key not in reading.stated}
            if progress:
                progress(done, len(parts))
        return reading

    def _remembered(self) -> dict[Triplet, Triplet] | None:
        """The facts of the same text when it was last seen, unless they hung on what came before it."""
        step = self.store.last_step_with(self.text, self.speaker, self.time)
        facts = spellings(fact.triplet for fact in self.store.stated_at(step or 0, pinned_too=False).values())
        said = fold(spoken(self.text, self.speaker))
        stands_alone = all(fold(key.subject) in said and fold(key.object) in said for key in facts)
        return facts if facts and (self.index is None or stands_alone) else None

    def _parts(self) -> Iterator[tuple[str, Context | None]]:
        turns = map(self.store.said, self.store.steps(_TURNS_BEFORE) if self.index else ())
        before = "\n".join(spoken(text[-_CHARACTERS_BEFORE:], speaker) for text, speaker, _ in turns)
        for part in split_text(self.text, BYTES_PER_CALL):
            has_context = self.index or self.speaker or self.time
            yield (
                part,
                Context(self.speaker, self.time, before[-_CHARACTERS_BEFORE:]) if has_context else None,
            )
            before = part

    def _extract(
        self, part: str, known: Sequence[Triplet], context: Context | None, reading: Reading
    ) -> dict[Triplet, Triplet]:
        if self.index and not known and isinstance(self.reader, ModelReader):
            known = wording_in_use(self.index, part)
        facts, dropped = extract(self.reader, part, known, context)
        reading.dropped += dropped
        return spellings(facts)

    def _new(self, stated: dict[Triplet, Triplet]) -> dict[Triplet, Triplet]:
        return {key: spelling for key, spelling in stated.items() if not self.store.believed([key])}

    def _candidates(
        self,
        part: str,
        context: Context | None,
        stated: dict[Triplet, Triplet],
        reading: Reading,
        *,
        is_repeat: bool,
    ) -> list[Triplet]:
        new = self._new(stated)
        related = []
        if self.index and context and (new or not is_repeat):
            related = related_facts(self.index, part, context, new.values())
        # A long text may take back what it said itself.
        subjects, said = {key.subject for key in stated}, fold(part)
        earlier = [
            spelling
            for key, spelling in reading.stated.items()
            if key not in stated
            and key not in reading.outdated
            and (key.subject in subjects or fold(key.subject) in said)
        ]
        old = candidates(self.store, list(stated), list(new), related) + earlier[-_MOST_EARLIER_FACTS:]
        return list(spellings(old).values())

    def _judge(
        self,
        part: str,
        context: Context | None,
        stated: dict[Triplet, Triplet],
        old: list[Triplet],
        reading: Reading,
    ) -> None:
        reading.outdated -= set(stated)
        if old:
            named = find_outdated(self.reader, part, list(self._new(stated).values()), old, context)
            reading.outdated |= set(clean_triplets(named)) & set(map(key_of, old))
