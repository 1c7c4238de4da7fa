"""The default recall: episodes and facts are searched together, and then the graph is walked."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from counterplay.llm.interface import estimate_tokens
from counterplay.llm.splitting import split_text
from counterplay.memory.index import FactIndex, PassageIndex, Scores, best_rows
from counterplay.memory.names import clean_name
from counterplay.memory.records import Episode, Fact, Recall
from counterplay.memory.scoring import by_meaning, by_words, fused
from counterplay.memory.terms import fold, name_form, phrases

# A turn often answers, or goes on from, one near it that has the question's words.
_NEIGHBOURS = 2
_FROM_A_NEIGHBOUR = 0.5
_FROM_AN_UNRELATED_NEIGHBOUR = 0.25
_FOR_THE_NAMED_SPEAKER = 2.0
_BETWEEN_FACT_AND_EPISODE = 0.5
_EPISODES_PER_FACT = 3
_MOST_NAMES_IN_A_QUERY = 4
_MOST_NAMES_IN_A_HOP = 24
_SHARE_FOR_FACTS = 0.3

_Item = TypeVar("_Item", Fact, Episode)


class Search:
    """One recall, of what was believed at step `now`, and of the episodes up to step `until`."""

    def __init__(
        self, facts: FactIndex, passages: PassageIndex, *, width: int, threshold: float, now: int, until: int
    ) -> None:
        self._facts = facts
        self._passages = passages
        self._store = facts.store
        self._width = width
        self._threshold = threshold
        self._now = now
        self._believed = facts.current(now)
        self._readable = passages.current(until)
        self._aliases = self._store.aliases(now)

    def run(self, depths: Mapping[str, int], episodes: int) -> Recall:
        walks, best = [], np.full(len(self._readable), -np.inf, np.float32)
        for query, depth in depths.items():
            passages = self._score_passages(query)
            rows, scores = self._search_facts(query, depth, passages)
            walks.append(rows)
            best = np.maximum(best, self._in_context(query, passages) + self._support(rows, scores, passages))
        # Several queries take turns, so that a budget cuts them alike.
        rows = [row for turn in itertools.zip_longest(*walks) for row in turn if row is not None]
        facts = self._store.by_id(self._facts.ids(list(dict.fromkeys(rows))))
        found = itertools.islice(self._episodes(best), episodes if depths else 0)
        return Recall(tuple(facts.values()), tuple(found))

    def _score_passages(self, query: str) -> Scores:
        index, readable = self._passages, self._readable
        if not readable.any():
            return np.zeros(len(readable), np.float32)
        vector = index.embedding.of_queries([query])[0]
        return fused(by_words(index, query, readable), by_meaning(index, vector), readable)

    def _in_context(self, query: str, scores: Scores) -> Scores:
        steps = self._passages.records["opened"]
        said = {name_form(alias) for phrase in phrases(query) for alias in self._aliases.of(phrase)}
        is_turn, is_named = np.zeros((2, len(scores)), bool)
        for speaker, rows in self._passages.by_speaker.items():
            name = name_form(speaker)
            is_turn[rows] = True
            is_named[rows] = name in said or name.partition(" ")[0] in said
        lift = np.zeros_like(scores)
        for distance in range(1, min(_NEIGHBOURS + 1, len(scores))):
            early, late = slice(None, -distance), slice(distance, None)
            related = (is_turn[early] & is_turn[late]) | (steps[early] == steps[late])
            share = np.where(related, _FROM_A_NEIGHBOUR, _FROM_AN_UNRELATED_NEIGHBOUR)
            lift[early] = np.maximum(lift[early], share * scores[late])
            lift[late] = np.maximum(lift[late], share * scores[early])
        return scores + lift + np.float32(_FOR_THE_NAMED_SPEAKER) * is_named

    def _search_facts(self, query: str, depth: int, passages: Scores) -> tuple[list[int], Scores]:
        """The rows that a walk from the best facts reaches, and every fact's own score."""
        index, believed = self._facts, self._believed
        if not believed.any():
            return [], np.zeros(0, np.float32)
        words, cosines = (
            by_words(index, query, believed),
            by_meaning(index, index.embedding.of_queries([query])[0]),
        )
        own = fused(words, cosines, believed)
        of_step = np.zeros(index.step + 1, np.float32)
        np.maximum.at(of_step, self._passages.records["opened"], passages)
        scores = own + _BETWEEN_FACT_AND_EPISODE * of_step[index.records["opened"]]
        # A question gets the nearest facts, however far they are. A known name asks for no guesses.
        is_name = index.knows(clean_name(query))
        names = [clean_name(query)] if is_name else index.names_in(query)[:_MOST_NAMES_IN_A_QUERY]
        named = self._hop(names, scores, set())
        rows = np.flatnonzero(believed & ((words > 0) | (cosines >= (self._threshold if is_name else 0))))
        nearest = best_rows(rows, scores[rows], self._width)
        if is_name:
            found = list(dict.fromkeys(named + nearest))[: self._width]
        else:
            found = sorted({*named, *nearest}, key=lambda row: (-scores[row], row))
        reached = found
        for _ in range(depth - 1):
            ends = dict.fromkeys(end for row in reached for end in index.ends[row])
            reached = self._hop(
                [end for end in ends if end not in names][:_MOST_NAMES_IN_A_HOP], scores, set(found)
            )
            names, found = [*names, *ends], found + reached
        return found, own

    def _hop(self, names: Sequence[str], scores: Scores, seen: set[int]) -> list[int]:
        """The best facts about each name, under any of its aliases, that are not among those `seen`."""
        unseen = self._believed.copy()
        unseen[list(seen)] = False
        found: set[int] = set()
        for name in names:
            rows = np.union1d(*self._facts.about(self._aliases.of(name), unseen))
            found.update(best_rows(rows, scores[rows], self._width))
        return sorted(found, key=lambda row: (-scores[row], row))

    def _support(self, rows: Sequence[int], scores: Scores, passages: Scores) -> Scores:
        """What the facts that were found add to the best passage of each episode that stated them."""
        support = np.zeros(len(passages), np.float32)
        steps = self._passages.records["opened"]
        for row, fact in zip(rows, self._facts.ids(rows), strict=True):
            for step in self._store.steps_stating(fact, _EPISODES_PER_FACT):
                first, end = np.searchsorted(steps, [step, step + 1])
                best = first + passages[first:end].argmax()
                support[best] = max(support[best], _BETWEEN_FACT_AND_EPISODE * scores[row])
        return support

    def _episodes(self, scores: Scores) -> Iterator[Episode]:
        """Best first. Of equals the newest comes first, and a repeated text comes once."""
        rows = np.flatnonzero(self._readable)[::-1]
        seen = set()
        for row in rows[np.argsort(-scores[rows], kind="stable")]:
            records, start = self._passages.records, self._passages.starts[row]
            episode = self._store.episode(
                int(records["opened"][row]), now=self._now, score=float(scores[row])
            )
            episode = _excerpt(episode, episode.text[start : start + records["length"][row]])
            if (identity := (episode.text, episode.speaker, episode.time)) not in seen:
                seen.add(identity)
                yield episode


def _excerpt(episode: Episode, passage: str) -> Episode:
    if passage.strip() == episode.text.strip():
        return episode
    folded = fold(passage)

    def mentioned(facts: Sequence[Fact]) -> tuple[Fact, ...]:
        ends = ((fact, clean_name(fact.subject), clean_name(fact.object)) for fact in facts)
        return tuple(
            fact for fact, subject, target in ends if fold(subject) in folded or fold(target) in folded
        )

    facts, outdated = mentioned(episode.facts), mentioned(episode.outdated)
    return replace(episode, text=passage.strip(), facts=facts, outdated=outdated, is_excerpt=True)


def within_budget(recall: Recall, budget: int) -> Recall:
    """The best of `recall` whose text fits in `budget` tokens. Facts get a share, and what episodes leave."""
    facts = _fitting(recall.facts, int(budget * _SHARE_FOR_FACTS))
    room = budget - _cost(facts)
    episodes = _fitting(recall.episodes, room)
    if recall.episodes and not episodes:
        episodes = _fitting([_shortened(recall.episodes[0], room)], room)
    return Recall(_fitting(recall.facts, budget - _cost(episodes)), episodes)


def _shortened(episode: Episode, room: int) -> Episode:
    spare = room - _cost([replace(episode, text="", is_excerpt=True)])
    return _excerpt(episode, split_text(episode.text, 4 * spare)[0]) if spare > 0 else episode


def _cost(items: Sequence[Fact | Episode]) -> int:
    return sum(estimate_tokens(f"{item}\n") for item in items)


def _fitting(items: Sequence[_Item], budget: int) -> tuple[_Item, ...]:
    totals = itertools.accumulate(_cost([item]) for item in items)
    return tuple(item for item, total in zip(items, totals, strict=True) if total <= budget)
