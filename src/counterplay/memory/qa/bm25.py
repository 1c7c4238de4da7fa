"""Okapi BM25, with Lucene's inverse document frequency and its usual constants."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.memory.names import words
from counterplay.memory.terms import STOP_WORDS

_K1 = 1.2
_B = 0.75


def bm25_terms(query: str, texts: Sequence[str]) -> NDArray[np.float64]:
    """What each word of `query` (columns) adds to the score of each text (rows)."""
    terms = [word for word in dict.fromkeys(words(query)) if word not in STOP_WORDS]
    bags = [Counter(words(text)) for text in texts]
    counts = np.array([[bag[term] for term in terms] for bag in bags], float)
    lengths = np.array([[bag.total()] for bag in bags])
    holding = (counts > 0).sum(axis=0)
    rarity = np.log1p((len(texts) - holding + 0.5) / (holding + 0.5))
    return rarity * counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths / (lengths.mean() or 1)))
