"""Whether a fact that a model gave rests on what it read. Small models copy examples and make names up."""

import re
from enum import IntEnum

from counterplay.memory.names import ALIAS, clean_name
from counterplay.memory.records import Triplet
from counterplay.memory.terms import STOP_WORDS, fold, folded_words, is_latin

EXAMPLE = Triplet("tin cup", "is on", "desk")
# What models call the one who says "I".
NAMES_FOR_I = frozenset(
    {"i", "user", "speaker", "author", "writer", "narrator"}
    | {
        "我",
        "用户",
        "ユーザー",
        "사용자",
        "المستخدم",
        "المتحدث",
        "пользователь",
        "usuario",
        "utilisateur",
        "nutzer",
    }
)
_EMPTY_WORDS = STOP_WORDS | NAMES_FOR_I | {"s"}
_SHORTEST_STEM = 3
_LONGEST_ENDING = 2


class _Support(IntEnum):
    NONE = 0
    PARTIAL = 1
    WHOLE = 2


class Source:
    """A text, in which to look for names. It knows no language: an inflected word keeps its beginning."""

    def __init__(self, text: str) -> None:
        self._folded = fold(text)
        self._words = set(folded_words(text))
        self._beginnings = {word[:length] for word in self._words for length in range(_SHORTEST_STEM, 20)}

    def support(self, name: str) -> _Support:
        words = folded_words(name)
        found = [self._has(word) for word in [word for word in words if word not in _EMPTY_WORDS] or words]
        if not found:
            return _Support.WHOLE if fold(name) in self._folded else _Support.NONE
        if min(found) == _Support.WHOLE or (len(words) > 1 and self._has_initials(words)):
            return _Support.WHOLE
        return _Support.PARTIAL if 2 * sum(map(bool, found)) >= len(found) else _Support.NONE

    def _has(self, word: str) -> _Support:
        # Outside the Latin script, words run together or take prefixes.
        if word in self._words or word in self._beginnings or (not is_latin(word) and word in self._folded):
            return _Support.WHOLE
        stem = word[: max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM)]
        return _Support.PARTIAL if stem in self._beginnings else _Support.NONE

    def _has_initials(self, words: list[str]) -> bool:
        initials = [word[0] for word in words if word not in STOP_WORDS]
        is_short_form = len(initials) > 1 and "".join(initials) not in STOP_WORDS
        return is_short_form and ("".join(initials) in self._words or ".".join(initials) in self._folded)


class Grounds:
    """A `text`, the turns `before` it and its `speaker`, and the `known` facts that the model also saw."""

    def __init__(self, text: str, before: str, speaker: str | None, known: str) -> None:
        self._text = text
        self._in_text = Source(text)
        self._in_talk = Source(f"{before}\n{speaker or ''}\n{text}")
        self._in_prompt = Source(f"{known}\n{before}\n{speaker or ''}\n{text}")

    def objection(self, fact: Triplet) -> str | None:
        """Why `fact` cannot be from the text, if it cannot."""
        ends = fact.subject, fact.object
        speaks = any(clean_name(end) in NAMES_FOR_I for end in ends)
        if fact.subject == EXAMPLE.subject and self._in_prompt.support(fact.subject) < _Support.WHOLE:
            return "it is the prompt's example"
        if fact.relation == ALIAS and (unseen := self._unseen_names(*ends)):
            return f"it merges {unseen[0]}, which was never mentioned"
        if self._unseen_names(fact.object) and self._names_another(fact):
            return f"the text names another than {fact.object}"
        subject, target = self._in_talk.support(fact.subject), self._in_text.support(fact.object)
        if speaks or _Support.WHOLE in (subject, target):
            return None
        if _Support.PARTIAL in (subject, target) and not self._unseen_names(*ends):
            return None
        return "the text has neither its subject nor its object"

    def _unseen_names(self, *names: str) -> list[str]:
        proper = (name for name in names if name[0].isupper() and clean_name(name) not in NAMES_FOR_I)
        return [name for name in proper if not self._in_prompt.support(name)]

    def _names_another(self, fact: Triplet) -> bool:
        """Whether the text makes this very statement, but of another proper name."""
        statement = re.search(rf"{re.escape(f'{fact.subject} {fact.relation}')} (\w)", self._text)
        return statement is not None and statement[1].isupper()
