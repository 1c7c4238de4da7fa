"""Ranking paragraphs for a multi-hop question, by following the names that their facts share."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from counterplay.memory.names import words
from counterplay.memory.qa.mentions import names_it, plain

# Chosen on the first 50 questions of each of two samples; docs/measurements.md reports the other halves.
_UNCOVERED_WORDS = 1.5
_TITLE_IN_QUESTION = 0.75
_LINK_TO_TITLE = 1.5
_LINK_NAMED_IN_QUESTION = 0.25
_LINK_DECAY = 0.8

_Scores = NDArray[np.float64]
_Facts = Sequence[Sequence[str]]


def rank_by_chains(
    question: str, titles: Sequence[str], stated: Sequence[_Facts], relevance: _Scores, terms: _Scores
) -> list[int]:
    """Indices of the paragraphs with these `titles`, which `stated` these facts, best first.

    Each pick favours what the picks so far link to, and the question's words that they leave uncovered.
    `relevance` is each paragraph's likeness to the question, and `terms` its BM25 score for each word.
    """
    asked = " ".join(words(question))
    titles = [plain(title) for title in titles]
    links = _links(asked, stated, titles)
    named = [title for title in titles if names_it(asked, title)]
    outright = {
        title for title in named if not any(title != other and names_it(other, title) for other in named)
    }
    terms = terms / (terms.sum(axis=1).max() or 1)
    covered, pull = np.zeros(terms.shape[1]), np.zeros(len(titles))
    ranking: list[int] = []
    for place in range(len(titles)):
        # Each name in the question gets a paragraph before any gets a second.
        wanted = outright - {titles[index] for index in ranking} or outright
        bonus = _TITLE_IN_QUESTION * np.array([title in wanted for title in titles])
        scores = relevance + bonus + pull + _UNCOVERED_WORDS * np.maximum(terms - covered, 0).sum(axis=1)
        scores[ranking] = -np.inf
        ranking.append(best := int(scores.argmax()))
        covered = np.maximum(covered, terms[best])
        pull = np.maximum(pull, links[best] * _LINK_DECAY**place)
    return ranking


def _links(asked: str, stated: Sequence[_Facts], titles: Sequence[str]) -> _Scores:
    """How strongly each paragraph (rows) leads to each other: the more, the rarer a name they share."""
    holders = defaultdict(list)
    for index, facts in enumerate(stated):
        ends = {plain(end) for subject, _, target in facts for end in (subject, target)}
        for name in (ends | {titles[index]}) - {""}:
            holders[name].append(index)
    titled = Counter(titles)
    links = np.zeros((len(titles), len(titles)))
    for name, sharing in holders.items():
        if len(sharing) < 2:
            continue
        is_about = np.array([titles[index] == name for index in sharing])
        strength = np.full((len(sharing), len(sharing)), (len(sharing) - 1) ** -0.5)
        strength[np.ix_(~is_about, is_about)] = _LINK_TO_TITLE * max(titled[name], 1) ** -0.5
        # The next hop is by a name that the question does not give.
        strength *= _LINK_NAMED_IN_QUESTION if names_it(asked, name) else 1
        block = np.ix_(sharing, sharing)
        links[block] = np.maximum(links[block], strength)
    return links
