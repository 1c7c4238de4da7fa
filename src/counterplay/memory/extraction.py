"""The two judgements that a memory delegates: what a text states, and what that makes outdated."""

import functools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

from counterplay.errors import CounterplayError
from counterplay.llm import LanguageModel
from counterplay.llm.splitting import split_text
from counterplay.memory.asking import TEXT, Call, listing, record
from counterplay.memory.grounding import EXAMPLE, Grounds
from counterplay.memory.names import ALIAS, clean_name, spellings
from counterplay.memory.records import Dropped, Triplet

BYTES_PER_CALL = 2500
_BYTES_PER_FACT = 20
_TOKENS_PER_FACT = 30

EXTRACT = "facts"
REPLACE = Call(
    "outdated",
    "Which old facts does the text make untrue? Name one only if the text denies it or conflicts with it on "
    "one aspect of one thing, or fully describes a place and the thing is gone. If in doubt, "
    'keep it. Reply in JSON with their numbers: {"outdated": []}',
    record(outdated={"type": "array", "items": {"type": "integer"}}),
    expected_tokens=200,
)
_IN_CONTEXT = (
    "Keep the text's language. Write names for pronouns, the speaker's for I, and dates for words such as "
    "yesterday. What came before only explains the text: take no fact from it. If the text shows that two "
    f"names are of one thing, add [name, '{ALIAS}', other name]. "
)


@runtime_checkable
class Reader(Protocol):
    """Turns text into facts. Implement it to fill a memory without a language model."""

    def extract(self, text: str, known: Sequence[Triplet]) -> Iterable[Sequence[str]]:
        """The triplets that `text` states. `known` shows the wording in use."""
        ...

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> Iterable[Triplet]:
        """Those of `old` that `text`, with its `new` facts, makes untrue."""
        ...


@dataclass(frozen=True)
class Context:
    """Who said a text, when, and after what."""

    speaker: str | None = None
    time: str | None = None
    before: str = ""

    def sections(self) -> dict[str, str]:
        return {"before": self.before, "speaker": self.speaker or "", "time": self.time or ""}


class ModelReader:
    """A reader that asks a language model. `guidance` says what is worth remembering, and in which words."""

    def __init__(self, model: LanguageModel, guidance: str = "") -> None:
        self._model = model
        self._guidance = guidance
        self.base_url: str | None = getattr(model, "base_url", None)

    def extract(self, text: str, known: Sequence[Triplet]) -> list[Sequence[str]]:
        """Ask the model for the facts that the text states."""
        return [fact for part in split_text(text, BYTES_PER_CALL) for fact in self._extract(part, known)[0]]

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> list[Triplet]:
        """Ask the model which of the `old` facts the text makes untrue."""
        return [fact for part in split_text(text, BYTES_PER_CALL) for fact in self._outdated(part, new, old)]

    def _extract(
        self, text: str, known: Sequence[Triplet], context: Context | None = None
    ) -> tuple[list[Triplet], list[Dropped]]:
        call = _extraction(len(text.encode()) // _BYTES_PER_FACT + 4, in_context=context is not None)
        context, wording = context or Context(), "\n".join(map(str, known))
        sections = {"guidance": self._guidance, "known": wording, **context.sections(), "text": text}
        reply = call.ask(self._model, sections, objection=_all_malformed)
        grounds = Grounds(text, context.before, context.speaker, f"{self._guidance}\n{wording}")
        facts, dropped = [], []
        for item in reply[EXTRACT]:
            fact = _triplet(item, context.speaker)
            if isinstance(fact, Dropped):
                dropped.append(fact)
            elif objection := grounds.objection(fact):
                dropped.append(Dropped(fact, objection))
            else:
                facts.append(fact)
        return facts, dropped

    def _outdated(
        self, text: str, new: Sequence[Triplet], old: Sequence[Triplet], context: Context | None = None
    ) -> list[Triplet]:
        numbered = dict(enumerate(old, 1))
        reply = REPLACE.ask(
            self._model,
            {
                **(context or Context()).sections(),
                "text": text,
                "new": "\n".join(map(str, new)),
                "old": "\n".join(f"{number}. {fact}" for number, fact in numbered.items()),
            },
            objection=lambda reply: (
                None if set(reply["outdated"]) <= set(numbered) else f"the numbers run from 1 to {len(old)}"
            ),
        )
        return [numbered[number] for number in reply["outdated"]]


def extract(
    reader: Reader, text: str, known: Sequence[Triplet], context: Context | None
) -> tuple[list[Sequence[str]], list[Dropped]]:
    """The facts that any reader finds, and those that were rejected. Only a model is shown the context."""
    if type(reader).extract is ModelReader.extract and isinstance(reader, ModelReader):
        facts, dropped = reader._extract(text, known, context)
        return [*facts], dropped
    return list(reader.extract(text, known)), []


def find_outdated(
    reader: Reader, text: str, new: Sequence[Triplet], old: Sequence[Triplet], context: Context | None
) -> list[Triplet]:
    if type(reader).outdated is ModelReader.outdated and isinstance(reader, ModelReader):
        return reader._outdated(text, new, old, context)
    return list(reader.outdated(text, new, old))


@functools.cache
def _extraction(most: int, *, in_context: bool) -> Call:
    """A small model repeats itself until the schema stops it, so the limit follows the text's length."""
    return Call(
        EXTRACT,
        "List what the text states as short [subject, relation, object] facts, one thing to a subject or "
        "object. Copy names in full. Mark a guess with 'may'. Reuse the wording of known facts. "
        f"{_IN_CONTEXT if in_context else ''}Reply in JSON: {json.dumps({EXTRACT: [EXAMPLE]})}",
        record(facts=listing({**listing(TEXT, 3), "minItems": 3}, most)),
        expected_tokens=_TOKENS_PER_FACT * most,
        # Each fact is judged by itself, so that one bad one loses no other.
        accepted=record(facts={"type": "array"}),
    )


def _all_malformed(reply: Any) -> str | None:
    items = [_triplet(item, None) for item in reply[EXTRACT]]
    if items and all(isinstance(item, Dropped) for item in items):
        return "each fact must be a list of three texts, none of them empty"
    return None


def _triplet(item: object, speaker: str | None) -> Triplet | Dropped:
    match item:
        case {"subject": subject, "object": target} if isinstance(item, dict):
            item = [subject, item.get("relation", item.get("predicate")), target]
    given = item if isinstance(item, list) else [item]
    parts = tuple(part if isinstance(part, str) else json.dumps(part, ensure_ascii=False) for part in given)
    if any(part is None or isinstance(part, list | dict) for part in given):
        return Dropped(parts, "a fact is three texts (subject, relation, object)")
    try:
        (fact,) = spellings([parts]).values()
    except CounterplayError as error:
        return Dropped(parts, str(error).partition(", not ")[0])
    return (
        fact._replace(subject=speaker) if speaker and clean_name(fact.subject) in ("i", "speaker") else fact
    )
