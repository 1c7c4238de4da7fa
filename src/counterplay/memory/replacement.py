"""Which stored facts an observation may have made outdated."""

import itertools
from collections.abc import Collection, Sequence

import numpy as np

from counterplay.memory.extraction import Context
from counterplay.memory.grounding import NAMES_FOR_I
from counterplay.memory.index import FactIndex, Rows, best_rows
from counterplay.memory.names import clean_name, key_of
from counterplay.memory.records import Fact, Triplet
from counterplay.memory.scoring import by_meaning, by_words, fused
from counterplay.memory.store import Store
from counterplay.memory.terms import STOP_WORDS, search_terms

# Bounds keep the prompt the same however large the memory grows.
_MOST_CANDIDATES = 60
_MOST_PER_NAME = 12
_MOST_RELATED = 20
_NEAREST_PER_FACT = 4
_FOR_BOTH_ENDS_NAMED = 3.0


def candidates(
    store: Store, stated: Sequence[Triplet], new: Sequence[Triplet], related: Sequence[Fact] = ()
) -> list[Triplet]:
    """Believed facts that the text did not repeat, the likeliest conflicts first. It is given keys."""
    aliases = store.aliases(store.last_step())
    wordings = [wording for fact in new for wording in aliases.wordings(fact)]
    same_aspect = [
        store.replaceable(_MOST_PER_NAME, subject=fact.subject, **other_part).values()
        for fact in wordings
        for other_part in ({"relation": fact.relation}, {"object": fact.object})
    ]
    # The new facts take turns, so that the last is not crowded out.
    found = [fact for turn in itertools.zip_longest(*same_aspect, related) for fact in turn if fact]
    found += _gone_missing(store, stated)
    for column in ("subject", "object"):
        for name in dict.fromkeys(fact.subject for fact in wordings):
            found += store.replaceable(_MOST_PER_NAME, **{column: name}).values()
    for name in dict.fromkeys(fact.object for fact in wordings):
        found += store.replaceable(_MOST_PER_NAME, subject=name).values()
    repeated = set(stated)
    old = (
        triplet
        for triplet in dict.fromkeys(fact.triplet for fact in found)
        if key_of(triplet) not in repeated
    )
    return list(itertools.islice(old, max(_MOST_CANDIDATES, 3 * len(new))))


def _gone_missing(store: Store, stated: Sequence[Triplet]) -> list[Fact]:
    """What was last said along with the repeated facts. A thing that is gone gives no new fact."""
    steps = dict.fromkeys(step for fact in store.believed(stated) for step in store.steps_stating(fact, 1))
    along = (fact for step in steps for fact in store.stated_at(step, pinned_too=False).values())
    return [fact for fact in along if fact.closed is None]


def related_facts(index: FactIndex, text: str, context: Context, new: Collection[Triplet]) -> list[Fact]:
    """The facts, however old, about whatever the text may speak of, those nearest to what it says first.

    A denial gives no new fact, and a change may be told in other words or under another name.
    """
    believed, aliases = index.current(index.step), index.store.aliases(index.step)
    named = {alias for name in index.names_in(text) for alias in aliases.of(name)}
    implied = [clean_name(context.speaker or ""), *NAMES_FOR_I, *index.names_in(context.before)]
    implied += [clean_name(end) for fact in new for end in (fact.subject, fact.object)]
    subjects = {alias for name in implied for alias in aliases.of(name)}
    alike = [_sharing_a_word(index, subject) for subject in {fact.subject for fact in new}]
    rows = np.unique(np.concatenate([*index.about([*named, *subjects], believed), *alike]))
    if not len(rows := rows[believed[rows]]):
        return []
    vectors = index.embedding.of_queries([text, *(" ".join(fact) for fact in new)])
    scores = fused(by_words(index, text, believed), by_meaning(index, vectors[0]), believed)
    scores[
        np.intersect1d(index.about([*named, *subjects], believed)[0], index.about([*named], believed)[1])
    ] += _FOR_BOTH_ENDS_NAMED
    rankings = [best_rows(rows, scores[rows], _MOST_RELATED)]
    rankings += [
        best_rows(rows, cosines, _NEAREST_PER_FACT) for cosines in vectors[1:] @ index.matrix[rows].T
    ]
    best = [row for turn in itertools.zip_longest(*rankings) for row in turn if row is not None]
    return list(index.store.by_id(index.ids(best), pinned_too=False).values())


def _sharing_a_word(index: FactIndex, name: str) -> Rows:
    """Such as Robert Smith's facts for Bob Smith. Whether they are one person is for the reader to say."""
    terms = [term for term in search_terms(name) if term not in STOP_WORDS]
    found = [index.holding(term) for term in terms]
    return np.concatenate([np.zeros(0, np.intp), *found])


def wording_in_use(index: FactIndex, text: str, count: int = 8) -> list[Triplet]:
    """The facts that share most words with `text`, from which a reader learns the names that are known."""
    believed = index.current(index.step)
    if not believed.any():
        return []
    scores = by_words(index, text, believed)
    rows = np.flatnonzero(scores)
    return [
        fact.triplet for fact in index.store.by_id(index.ids(best_rows(rows, scores[rows], count))).values()
    ]
