"""The AriGraph paper's own retrieval."""

import math

import pytest
from memory.scripts import opened, triplets


def test_depth_follows_a_chain_and_width_bounds_each_hop():
    chain = [("ada", "owns", "boat"), ("boat", "lies at", "quay"), ("quay", "faces", "mill")]
    with opened(method="arigraph") as memory:
        memory.observe("A harbour.", facts=chain + [("zoo", "keeps", f"beast {n}") for n in range(9)])
        for depth in (1, 2, 3):
            assert triplets(memory.recall("Ada", depth=depth).facts) == chain[:depth]
        assert triplets(memory.recall("Whatever became of Ada's belongings?").facts) == chain[:2]
        assert len(memory.recall("zoo", depth=1, width=4).facts) == 4
        assert len(memory.recall({"ada": 1, "quay": 1}).facts) == 3


def test_a_name_is_searched_again_when_reached_with_more_depth_left():
    chain = [("ada", "owns", "boat"), ("boat", "lies at", "quay"), ("quay", "faces", "mill")]
    with opened(method="arigraph") as memory:
        memory.observe("A harbour.", facts=chain)
        assert set(triplets(memory.recall({"boat": 1, "ada": 3}).facts)) == set(chain)


def test_meaning_reaches_a_fact_with_no_shared_word_and_exact_names_come_first(minilm):
    with opened(embedder=minilm, method="arigraph") as memory:
        keys = [(f"key {n}", "unlocks", f"locker {n + 20}") for n in range(12)]
        memory.observe("A house.", facts=[("sofa", "is", "soft"), ("tax", "is due in", "april"), *keys])
        assert triplets(memory.recall("couch", depth=1).facts) == [("sofa", "is", "soft")]
        assert triplets(memory.recall("Key 7", depth=1, width=1).facts) == [keys[7]]


def test_episodes_get_the_papers_score():
    with opened(method="arigraph") as memory:
        memory.observe("one", facts=[("ada", "is", "tall")])
        memory.observe("four", facts=[("ada", "likes", "tea"), *(("bob", "has", x) for x in "xyz")])
        memory.observe("three", facts=[("ada", "likes", "tea"), ("ada", "is", "tall"), ("cy", "is", "ill")])
        recalled = memory.recall("ada", depth=1, episodes=3).episodes
        assert [(episode.text, episode.score) for episode in recalled] == [
            ("three", pytest.approx(2 / 3 * math.log2(3))),
            ("four", 0.5),
            ("one", 0),
        ]
        assert [e.text for e in memory.recall("ada", depth=1, skip_recent=1).episodes] == ["four", "one"]
