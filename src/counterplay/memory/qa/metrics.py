"""The data sets' own measures."""

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_VERDICTS = (["yes"], ["no"], ["noanswer"])


def _tokens(answer: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", answer.lower().translate(_NO_PUNCTUATION)).split()


def exact_match(answer: str, accepted: Sequence[str]) -> float:
    return float(_tokens(answer) in map(_tokens, accepted))


def f1(answer: str, accepted: Sequence[str], dataset: str) -> float:
    """Overlap of words with the closest accepted answer."""
    return max(_f1(_tokens(answer), _tokens(other), dataset) for other in accepted)


def _f1(given: list[str], right: list[str], dataset: str) -> float:
    if not (given and right):
        return float(given == right and dataset == "musique")
    # HotpotQA gives no part marks for a yes or a no.
    if dataset == "hotpotqa" and (given in _VERDICTS or right in _VERDICTS):
        return float(given == right)
    return 2 * (Counter(given) & Counter(right)).total() / (len(given) + len(right))


def recall_at(count: int, ranking: Sequence[int], supporting: Collection[int]) -> float:
    return len(set(ranking[:count]) & set(supporting)) / len(supporting)
