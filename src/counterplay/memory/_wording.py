"""One spelling for each fact, so that it cannot be half replaced."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

from counterplay.errors import LimitError
from counterplay.memory._records import MemoryUseError, Triplet

LONGEST_NAME = 500

_SYNONYMS = {
    "in": "is in",
    "are in": "is in",
    "is inside": "is in",
    "located in": "is in",
    "is located in": "is in",
    "on": "is on",
    "are on": "is on",
    "lies on": "is on",
    "is located on": "is on",
    "are": "is",
}
_INVERSES = {"contains": "is in", "contain": "is in", "has in it": "is in", "has on it": "is on"}


@functools.lru_cache(maxsize=4096)
def clean_name(text: str) -> str:
    """`text` in lower case, without an article, stray spacing, control characters or a final stop."""
    name = re.sub(r"[\s\x00-\x1f\x7f|]+", " ", unicodedata.normalize("NFKC", text).lower())
    name = name.strip(' "').rstrip(' .,;"')
    return re.sub(r"^(?:the |an? )+(?=\S)", "", name)


def clean_triplets(triplets: Iterable[Sequence[str]]) -> list[Triplet]:
    """The distinct facts among `triplets`, each in its one spelling."""
    return list(dict.fromkeys(map(_clean, triplets)))


def _clean(triplet: Sequence[str]) -> Triplet:
    shaped = isinstance(triplet, list | tuple) and len(triplet) == 3
    if not (shaped and all(isinstance(part, str) and clean_name(part) for part in triplet)):
        raise MemoryUseError(f"a fact is three texts (subject, relation, object), not {triplet!r}")
    subject, relation, target = (storable(clean_name(part)) for part in triplet)
    if max(len(subject), len(relation), len(target)) > LONGEST_NAME:
        raise LimitError(f"a part of a fact is longer than the limit of {LONGEST_NAME} characters")
    if relation in _INVERSES:
        return Triplet(target, _INVERSES[relation], subject)
    return Triplet(subject, _SYNONYMS.get(relation, relation), target)


def storable(text: str) -> str:
    """`text` with any lone surrogate, which JSON can hold but UTF-8 cannot, as a question mark."""
    return text.encode(errors="replace").decode()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower())
