"""The AriGraph paper's retrieval: a walk by similarity among the facts, then the episodes that cover them."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from counterplay.memory.index import FactIndex, Mask, best_rows
from counterplay.memory.records import Episode
from counterplay.memory.store import Store

_QUERIES_PER_PRODUCT = 64
_MOST_NAMES_IN_A_QUERY = 4


def semantic_search(
    index: FactIndex, depths: Mapping[str, int], *, width: int, threshold: float, now: int
) -> list[int]:
    """Ids of facts believed at step `now`, those most directly about a query first."""
    believed = index.current(now)
    if not believed.any():
        return []
    aliases = index.store.aliases(now)
    ranks: dict[int, tuple[int, int, int]] = {}
    searched: dict[str, int] = {}
    frontier: dict[str, tuple[int, int]] = {}
    for query, depth in depths.items():
        # A sentence's own vector may be close to no single fact.
        named = [] if index.knows(query) else index.names_in(query)[:_MOST_NAMES_IN_A_QUERY]
        for name in (alias for each in (*named, query) for alias in aliases.of(each)):
            frontier[name] = max(frontier.get(name, (0, 0)), (0, depth))
    level = 0
    while frontier := {name: way for name, way in frontier.items() if way[1] > searched.get(name, 0)}:
        searched.update((name, left) for name, (_, left) in frontier.items())
        further: dict[str, tuple[int, int]] = {}
        nearest = _nearest(index, list(frontier), believed, width, threshold)
        for order, (name, rows) in enumerate(nearest.items()):
            detours, left = frontier[name]
            for row in rows:
                ends = index.ends[row]
                cost = detours + (ends.index(name) if name in ends else 2)
                rank = cost, level, order
                ranks[row] = min(ranks.get(row, rank), rank)
                for end in ends:
                    best_cost, most_left = further.get(end, (cost, 0))
                    further[end] = min(cost, best_cost), max(left - 1, most_left)
        frontier, level = further, level + 1
    return index.ids(sorted(ranks, key=ranks.__getitem__))


def _nearest(
    index: FactIndex, names: Sequence[str], believed: Mask, width: int, threshold: float
) -> dict[str, list[int]]:
    """The best rows for each name. "key 1" and "key 2" embed alike, so exact names go first."""
    queries = dict(zip(names, index.embedding.of_queries(names), strict=True))
    best: dict[str, list[int]] = {}
    for name, query in queries.items():
        exact: list[int] = []
        for rows in index.about([name], believed):
            exact += best_rows(rows, index.matrix[rows] @ query, width) if len(exact) < width else []
        best[name] = list(dict.fromkeys(exact))[:width]
    short = [name for name in names if len(best[name]) < width]
    # One product for many names reads the matrix once.
    for start in range(0, len(short), _QUERIES_PER_PRODUCT):
        batch = short[start : start + _QUERIES_PER_PRODUCT]
        cosines = index.cosines(np.array([queries[name] for name in batch]))
        for name, scores in zip(batch, cosines, strict=True):
            similar = believed & (scores >= threshold)
            similar[best[name]] = False
            rows = np.flatnonzero(similar)
            best[name] += best_rows(rows, scores[rows], width - len(best[name]))
    return best


def relevance(retrieved: int, stated: int) -> float:
    """The AriGraph paper's score for an episode of `stated` facts, of which search `retrieved` some."""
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
