"""A name is shown as it was given, and compared by its key, so that a fact cannot be half replaced."""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence

from counterplay.errors import LimitError
from counterplay.memory.records import MemoryUseError, Triplet

LONGEST_NAME = 500
ALIAS = "is also called"

_SYNONYMS = {
    **dict.fromkeys(("in", "are in", "is inside", "located in", "is located in"), "is in"),
    **dict.fromkeys(("on", "are on", "lies on", "is located on"), "is on"),
    **dict.fromkeys(("also called", "also known as", "is also known as", "aka", "is nicknamed"), ALIAS),
    "are": "is",
}
_INVERSES = {"contains": "is in", "contain": "is in", "has in it": "is in", "has on it": "is on"}
# A capital A or An is likely part of the name, as in "A negative" and "An Nguyen".
_ARTICLES = re.compile(r"^(?:(?i:the) |an? )+(?=\S)")
_QUANTITY = re.compile(r"\d[\d.,]* ?[mMpP][A-Z]\w?|\d[\d.,]* ?[kMGT][bB]\b.*")


def as_given(text: str) -> str:
    """`text` on one line, without the bar that separates the parts of a fact."""
    return storable(re.sub(r"[\s\x00-\x1f\x7f|]+", " ", text).strip())


@functools.lru_cache(maxsize=4096)
def clean_name(text: str) -> str:
    """The key of a name: in lower case, without an article, quotation marks or a final stop."""
    name = _ARTICLES.sub("", as_given(unicodedata.normalize("NFKC", text)).strip(' "').rstrip(' .,;"'))
    # 5 mW is not 5 MW.
    return name if _QUANTITY.fullmatch(name) else name.lower()


def key_of(triplet: Sequence[str]) -> Triplet:
    return Triplet(*map(clean_name, triplet))


def clean_triplets(triplets: Iterable[Sequence[str]]) -> list[Triplet]:
    """The keys of the distinct facts among `triplets`."""
    return list(spellings(triplets))


def spellings(triplets: Iterable[Sequence[str]]) -> dict[Triplet, Triplet]:
    """The distinct facts among `triplets`, by their keys, each as it was first given."""
    found: dict[Triplet, Triplet] = {}
    for triplet in map(_checked, triplets):
        found.setdefault(key_of(triplet), triplet)
    return found


def _checked(triplet: Sequence[str]) -> Triplet:
    shaped = isinstance(triplet, list | tuple) and len(triplet) == 3
    if not (shaped and all(isinstance(part, str) and clean_name(part) for part in triplet)):
        raise MemoryUseError(f"a fact is three texts (subject, relation, object), not {triplet!r}")
    subject, relation, target = map(as_given, triplet)
    if max(len(subject), len(relation), len(target)) > LONGEST_NAME:
        raise LimitError(f"a part of a fact is longer than the limit of {LONGEST_NAME} characters")
    if inverse := _INVERSES.get(clean_name(relation)):
        return Triplet(target, inverse, subject)
    return Triplet(subject, _SYNONYMS.get(clean_name(relation), relation), target)


def storable(text: str) -> str:
    """`text` with any lone surrogate, which JSON can hold but UTF-8 cannot, as a question mark."""
    return text.encode(errors="replace").decode()


def words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFKC", text).lower())
