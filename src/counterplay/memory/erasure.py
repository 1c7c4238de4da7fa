"""Deleting episodes and facts. Each function runs in a transaction, and says what it deleted."""

import json
import re
from collections.abc import Callable, Collection

from counterplay.memory.names import as_given, clean_name
from counterplay.memory.records import Forgotten
from counterplay.memory.store import Store
from counterplay.memory.terms import STOP_WORDS, fold, mention_of

_AMONG = "namespace = :namespace AND step IN (SELECT value FROM json_each(:steps))"
_COLOUR_CODE = re.compile(r"\x1b\[[\d;]*m")
# Names that are everyday words too. Only with their capital are they taken for the name.
_HOMONYMS = "art bill can drew frank grace hope june march mark may me pat ray rob rose sue us will"
_EVERYDAY_WORDS = STOP_WORDS | frozenset(_HOMONYMS.split())


def steps_naming(store: Store, name: str) -> list[int]:
    """The episodes that hold a name or any alias of it: in their text, as their speaker, or in a fact."""
    keys, history = store.aliases(store.last_step()).of(clean_name(name)), store.history()
    ends = {end for fact in history.values() for end in (fact.subject, fact.object)}
    aliases = (end for end in ends if clean_name(end) in keys and clean_name(end) != clean_name(name))
    tests = [_test_for(spelling) for spelling in {as_given(name), *aliases}]

    def holds(*parts: str | None) -> bool:
        text = _COLOUR_CODE.sub("", "\0".join(part or "" for part in parts))
        return any(test(text) for test in tests)

    episodes = store.rows("SELECT step, speaker, text, time FROM episodes WHERE namespace = :namespace")
    steps = {
        step
        for step, speaker, *rest in episodes
        if holds(speaker, *rest) or clean_name(speaker or "") in keys
    }
    for row, fact in history.items():
        if holds(*fact.triplet) or clean_name(fact.subject) in keys or clean_name(fact.object) in keys:
            steps.update(store.steps_stating(row))
    return sorted(steps)


def _test_for(name: str) -> Callable[[str], object]:
    key = clean_name(name)
    if key in _EVERYDAY_WORDS and not name.islower():
        *article, word = name.split()
        return re.compile(rf"\b(?i:{re.escape(' '.join([*article, '']))}){re.escape(word)}\b").search
    pattern = mention_of(key)
    return lambda text: pattern.search(fold(text))


def forget_episodes(store: Store, steps: Collection[int]) -> Forgotten:
    """Their facts go too, but for those that another episode states. What they closed stays closed."""
    among = json.dumps(list(steps))
    facts = json.dumps(
        [row for (row,) in store.rows(f"SELECT fact FROM statements WHERE {_AMONG}", steps=among)]
    )
    store.rows(f"DELETE FROM statements WHERE {_AMONG}", steps=among)
    store.rows(f"DELETE FROM passages WHERE {_AMONG}", steps=among)
    store.rows(
        f"UPDATE episodes SET text = '', checksum = 0, speaker = NULL, time = NULL WHERE {_AMONG}",
        steps=among,
    )
    theirs = "id IN (SELECT value FROM json_each(:facts))"
    store.rows(
        f"DELETE FROM facts WHERE {theirs} AND NOT EXISTS (SELECT 1 FROM statements WHERE fact = id)",
        facts=facts,
    )
    deleted = _changes(store)
    store.rows(
        f"UPDATE facts SET opened = (SELECT min(step) FROM statements WHERE fact = id) WHERE {theirs}",
        facts=facts,
    )
    return Forgotten(tuple(steps), deleted)


def rewind(store: Store, step: int) -> Forgotten:
    steps = tuple(later for later in store.steps() if later > step)
    for table in ("statements", "passages", "episodes"):
        store.rows(f"DELETE FROM {table} WHERE namespace = :namespace AND step > :step", step=step)
    store.rows("DELETE FROM facts WHERE namespace = :namespace AND opened > :step", step=step)
    deleted = _changes(store)
    store.rows("UPDATE facts SET closed = NULL WHERE namespace = :namespace AND closed > :step", step=step)
    return Forgotten(steps, deleted)


def forget_namespace(store: Store) -> Forgotten:
    store.rows("DELETE FROM namespaces WHERE name = :namespace")
    return rewind(store, 0)


def _changes(store: Store) -> int:
    return store.rows("SELECT changes()")[0][0]
