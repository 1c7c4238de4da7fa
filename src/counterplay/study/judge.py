"""The blind judge: can character n-grams of the A0 prompts tell twin a from twin b?"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

_LENGTHS = (1, 2, 3, 4, 5)
_BUCKETS = 65_521


def correct_guesses(texts: Sequence[str], is_b: Sequence[bool], families: Sequence[str]) -> int:
    """Naive Bayes on which n-grams are present, trained leaving one family out. A tie guesses a."""
    present = np.stack([_ngrams(text) for text in texts])
    present = present[:, present.any(axis=0)]
    labels, groups = np.array(is_b), np.array(families)
    correct = 0
    for family in np.unique(groups):
        tested = groups == family
        in_a, in_b = (present[~tested & (labels == twin)].sum(axis=0) for twin in (False, True))
        weights = np.log(in_b + 1) - np.log(in_a + 1)
        correct += int(((present[tested] @ weights > 0) == labels[tested]).sum())
    return correct


def _ngrams(text: str) -> NDArray[np.bool_]:
    characters = np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).astype(np.int64)
    present = np.zeros(_BUCKETS, dtype=bool)
    hashes = np.ones(len(characters) + 1, dtype=np.int64)
    for length in _LENGTHS:
        hashes = (hashes[:-1] * 257 + characters[length - 1 :]) % _BUCKETS
        present[hashes] = True
    return present
