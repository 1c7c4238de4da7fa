"""Normalising Arabic and English text, and scoring a reply against references."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

_TATWEEL = "\u0640"
_MARKS = re.compile(f"[\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed{_TATWEEL}\u200b-\u200f\u061c\ufeff]")
_ALEFS = str.maketrans("أإآٱٲٳ", "اااااا")
_DIGITS = str.maketrans("٠١٢٣٤٥٦٧٨٩۰۱۲۳۴۵۶۷۸۹٫٬٪", "01234567890123456789.,%")
_CHRF_ORDER = 6
_CHRF_BETA = 2


def normalise(text: str) -> str:
    """NFKC and lower case, with no diacritics or tatweel, one alef, Western digits and single spaces."""
    folded = _MARKS.sub("", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(folded.translate(_ALEFS).translate(_DIGITS).split())


def words(text: str) -> list[str]:
    return re.findall(r"\w+", normalise(text))


def exact_match(reply: str, reference: str) -> float:
    return float(words(reply) == words(reference))


def token_f1(reply: str, reference: str) -> float:
    given, wanted = Counter(words(reply)), Counter(words(reference))
    return 2 * (given & wanted).total() / (given.total() + wanted.total()) if given else 0.0


def chrf(reply: str, reference: str) -> float:
    """Popović's character F-score from 0 to 1: n-grams up to six, no spaces, recall counted double."""
    given, wanted = (normalise(text).replace(" ", "") for text in (reply, reference))
    orders = range(1, min(_CHRF_ORDER, len(given), len(wanted)) + 1)
    shared = [(ngrams(given, order) & ngrams(wanted, order)).total() for order in orders]
    if not any(shared):
        return 0.0
    precision, recall = (
        sum(count / (len(text) - order + 1) for order, count in zip(orders, shared, strict=True))
        / len(orders)
        for text in (given, wanted)
    )
    return (1 + _CHRF_BETA**2) * precision * recall / (_CHRF_BETA**2 * precision + recall)


def ngrams(items: Sequence[Any], length: int) -> Counter[tuple[Any, ...]]:
    return Counter(zip(*(items[start:] for start in range(length)), strict=False))
