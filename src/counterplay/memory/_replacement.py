"""Which stored facts an observation may have made outdated."""

from collections.abc import Sequence

from counterplay.memory._records import Fact, Triplet
from counterplay.memory._store import Store

# Bounds keep the prompt, and the cost of an observation, the same however large the memory grows.
_MOST_CANDIDATES = 60
_MOST_PER_NAME = 12


def candidates(store: Store, stated: Sequence[Triplet], new: Sequence[Triplet]) -> list[Triplet]:
    """Believed facts that the text did not repeat, the likeliest conflicts first."""
    found: dict[int, Fact] = {}
    for fact in new:
        found |= store.replaceable(_MOST_PER_NAME, subject=fact.subject, relation=fact.relation)
    found |= _gone_missing(store, stated)
    for column in ("subject", "object"):
        for name in dict.fromkeys(fact.subject for fact in new):
            found |= store.replaceable(_MOST_PER_NAME, **{column: name})
    for name in dict.fromkeys(fact.object for fact in new):
        found |= store.replaceable(_MOST_PER_NAME, subject=name)
    repeated = set(stated)
    return [fact.triplet for fact in found.values() if fact.triplet not in repeated][:_MOST_CANDIDATES]


def _gone_missing(store: Store, stated: Sequence[Triplet]) -> dict[int, Fact]:
    """What was last said along with the repeated facts. A thing that is gone gives no new fact."""
    steps = dict.fromkeys(step for fact in store.believed(stated) for step in store.steps_stating(fact, 1))
    return {
        key: fact
        for step in steps
        for key, fact in store.stated_at(step, pinned_too=False).items()
        if fact.closed is None
    }
