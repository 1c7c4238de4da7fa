"""The two judgements that a memory delegates: what a text states, and what that makes outdated."""

import functools
from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from counterplay.llm import LanguageModel
from counterplay.memory._asking import TEXT, Call, listing, record
from counterplay.memory._records import Triplet
from counterplay.memory._wording import LONGEST_NAME, clean_name, words

_CHARACTERS_PER_CALL = 2500
_CHARACTERS_PER_FACT = 20
_TOKENS_PER_FACT = 30
_STEM_LENGTH = 4
_NAMES_FOR_I = "user speaker author writer narrator"

EXTRACT = "facts"
REPLACE = Call(
    "outdated",
    "Which old facts does the text make untrue? Name one only if a new fact conflicts with it on the same "
    "aspect of the same thing, or if the text fully describes a place and the thing is gone. If in doubt, "
    'keep it. Reply in JSON with their numbers: {"outdated": []}',
    record(outdated={"type": "array", "items": {"type": "integer"}}),
    expected_tokens=200,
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


class ModelReader:
    """A reader that asks a language model. `guidance` says what is worth remembering, and in which words."""

    def __init__(self, model: LanguageModel, guidance: str = "") -> None:
        self._model = model
        self._guidance = guidance

    def extract(self, text: str, known: Sequence[Triplet]) -> list[Sequence[str]]:
        """Ask the model for the facts that the text states."""
        wording = "\n".join(map(str, known))
        replies = [
            _extraction(len(part) // _CHARACTERS_PER_FACT + 4).ask(
                self._model, {"guidance": self._guidance, "known": wording, "text": part}
            )
            for part in _parts(text)
        ]
        in_text = _stems(text)
        allowed = in_text | _stems(f"{self._guidance} {wording} {_NAMES_FOR_I}")
        return [fact for reply in replies for fact in reply["facts"] if _grounded(fact, in_text, allowed)]

    def outdated(self, text: str, new: Sequence[Triplet], old: Sequence[Triplet]) -> list[Triplet]:
        """Ask the model which of the `old` facts the text makes untrue."""
        numbered = dict(enumerate(old, 1))
        reply = REPLACE.ask(
            self._model,
            {
                "text": text[:_CHARACTERS_PER_CALL],
                "new": "\n".join(map(str, new)),
                "old": "\n".join(f"{number}. {fact}" for number, fact in numbered.items()),
            },
            objection=lambda reply: (
                None if set(reply["outdated"]) <= set(numbered) else f"the numbers run from 1 to {len(old)}"
            ),
        )
        return [numbered[number] for number in reply["outdated"]]


@functools.cache
def _extraction(most: int) -> Call:
    """A small model repeats itself until the schema stops it, so the limit follows the text's length."""
    return Call(
        EXTRACT,
        "List what the text states as short [subject, relation, object] facts, one thing to a subject or "
        "object. Copy names in full. Mark a guess with 'may'. Reuse the wording of known facts. Reply in "
        'JSON: {"facts": [["tin cup", "is on", "desk"]]}',
        record(facts=listing({**listing(TEXT, 3), "minItems": 3}, most)),
        expected_tokens=_TOKENS_PER_FACT * most,
    )


def _parts(text: str) -> Iterable[str]:
    """Pieces short enough for all their facts to fit in one reply, cut between sentences where possible."""
    while len(text) > _CHARACTERS_PER_CALL:
        head = text[:_CHARACTERS_PER_CALL]
        cut = max(head.rfind("\n"), head.rfind(". ")) + 1
        cut = cut if cut > len(head) // 2 else len(head)
        yield text[:cut]
        text = text[cut:]
    if text.strip():
        yield text


def _stems(text: str) -> set[str]:
    # Scripts written without spaces are compared character by character.
    split = (word if word >= "\u2e80" else [word.removesuffix("s")[:_STEM_LENGTH]] for word in words(text))
    return {stem for stems in split for stem in stems}


def _grounded(fact: Sequence[str], in_text: set[str], allowed: set[str]) -> bool:
    """Small models copy facts from the examples: the subject and one end must be found in the input."""
    names = [clean_name(part) for part in fact]
    if not all(0 < len(name) <= LONGEST_NAME for name in names):
        return False
    subject, target = _stems(names[0]), _stems(names[2])
    return subject <= allowed and (subject <= in_text or target <= in_text)
