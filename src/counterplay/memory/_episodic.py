"""Episodic search: the observations that best cover a set of facts."""

import math
from collections import Counter
from collections.abc import Iterable

from counterplay.memory._records import Episode
from counterplay.memory._store import Store


def relevance(retrieved: int, stated: int) -> float:
    """The paper's score for an episode with `stated` facts, `retrieved` of which semantic search found."""
    return retrieved / max(stated, 1) * math.log2(max(stated, 1))


def best_episodes(store: Store, facts: Iterable[int], count: int, *, now: int, until: int) -> list[Episode]:
    """The `count` most relevant episodes up to step `until`. Of equals, or of equal texts, the newest."""
    if not count:
        return []
    retrieved = Counter(step for fact in facts for step in store.steps_stating(fact) if step <= until)
    scores = {step: relevance(retrieved[step], n) for step, n in store.fact_counts(retrieved).items()}
    chosen: dict[str, Episode] = {}
    for step in sorted(scores, key=lambda step: (-scores[step], -step)):
        episode = store.episode(step, now=now, score=scores[step])
        chosen.setdefault(episode.text, episode)
        if len(chosen) == count:
            break
    return list(chosen.values())
