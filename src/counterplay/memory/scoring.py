"""How well each fact or passage answers a query, by its words and by its meaning."""

import numpy as np

from counterplay.llm.vectors import Vectors
from counterplay.memory.index import Index, Mask, Scores
from counterplay.memory.terms import STOP_WORDS, search_terms

_K1 = 1.2
_B = 0.3
_MOST_TERMS = 64
# A point of BM25 against a standard deviation of the cosines. Neither depends on the embedder's scale.
_WORDS_WEIGHT = 0.4


def by_words(index: Index, query: str, current: Mask) -> Scores:
    """BM25 in which a term counts once, with the statistics of the `current` rows alone."""
    terms = search_terms(query)
    terms = [term for term in terms if term not in STOP_WORDS] or terms
    scores, total = np.zeros(len(current), np.float32), current.sum()
    for term in sorted(terms, key=len, reverse=True)[:_MOST_TERMS]:
        rows = index.holding(term)
        rows = rows[current[rows]]
        scores[rows] += np.log1p((total - len(rows) + 0.5) / (len(rows) + 0.5))
    lengths = index.records["length"]
    return scores * (_K1 + 1) / (1 + _K1 * (1 - _B + _B * lengths / lengths[current].mean()))


def by_meaning(index: Index, vector: Vectors) -> Scores:
    return index.cosines(vector[None])[0]


def fused(words: Scores, cosines: Scores, current: Mask) -> Scores:
    """0 is the typical row's score, and that of any row that is not current."""
    # Among a few rows, a small spread is chance, and must not be blown up.
    spread = max(float(cosines[current].std()), 0.05)
    scores = (cosines - cosines[current].mean()) / spread + _WORDS_WEIGHT * (words - words[current].mean())
    return np.where(current, scores, 0).astype(np.float32)
