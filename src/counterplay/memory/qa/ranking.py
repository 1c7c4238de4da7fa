"""One question's paragraphs, ranked by each method for that question or for a part of it."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.llm import Embedder
from counterplay.llm.embedding import embed_queries
from counterplay.memory.qa.bm25 import bm25_terms
from counterplay.memory.qa.chains import rank_by_chains
from counterplay.memory.qa.questions import Paragraph

_EPISODIC_WEIGHT = 0.5

_Scores = NDArray[np.float64]


class Ranker:
    """Each method gives the indices of the paragraphs, best first."""

    def __init__(self, embedder: Embedder, paragraphs: Sequence[Paragraph]) -> None:
        self.texts = [str(paragraph) if str(paragraph).strip() else "(empty)" for paragraph in paragraphs]
        self._titles = [paragraph.title for paragraph in paragraphs]
        self._embedder = embedder
        self._vectors = embedder.embed(self.texts)
        self._known_cosines: dict[str, _Scores] = {}

    def by_words(self, question: str) -> list[int]:
        return _best_first(bm25_terms(question, self.texts).sum(axis=1))

    def by_meaning(self, question: str) -> list[int]:
        return _best_first(self._cosines(question))

    def by_chains(
        self, question: str, stated: Sequence[Sequence[Sequence[str]]], episodic: _Scores | None = None
    ) -> list[int]:
        """`stated` holds each paragraph's facts, and `episodic` its score in AriGraph's recall."""
        relevance = _scaled(self._cosines(question))
        if episodic is not None:
            relevance += _EPISODIC_WEIGHT * _scaled(episodic)
        return rank_by_chains(question, self._titles, stated, relevance, bm25_terms(question, self.texts))

    def _cosines(self, question: str) -> _Scores:
        if question not in self._known_cosines:
            self._known_cosines[question] = (
                self._vectors @ embed_queries(self._embedder, [question])[0]
            ).astype(float)
        return self._known_cosines[question]


def _best_first(scores: _Scores) -> list[int]:
    return np.argsort(-scores, kind="stable").tolist()


def _scaled(scores: _Scores) -> _Scores:
    return (scores - scores.min()) / (np.ptp(scores) or 1)
