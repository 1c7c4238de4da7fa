"""The default recall."""

import json
from datetime import datetime
from statistics import fmean

import pytest
from memory.scripts import opened, triplets

from counterplay.llm.interface import estimate_tokens

EVERYDAY = [
    ("is allergic to", "shellfish", "What must I never eat?"),
    ("works at", "a bakery", "What is my job?"),
    ("has cat named", "Pepper", "Do I have any pets?"),
    ("rides", "a Vespa", "How do I get around town?"),
    ("plays", "trumpet", "Am I musical?"),
    ("takes", "insulin", "Which medicines do I need?"),
    ("speaks", "Swahili", "Which languages do I know?"),
    ("has son named", "Theo", "Tell me about my children"),
    ("fears", "spiders", "What scares me?"),
    ("visited", "Peru", "Where have I been on holiday?"),
]
OTHER_SCRIPTS = [
    ("张伟住在北京。", "张伟住在哪里？"),
    ("王芳对花生过敏。", "谁不能吃花生？"),
    ("سافرتُ وأحمدُ بقي بالرياض.", "من في الرياض؟"),
    ("تعمل فاطمة في أرامكو.", "اين تعمل فاطمه"),
    ("Я отдал книгу Анне.", "У кого книга?"),
    ("มาลีทำงานที่เชียงใหม่", "ใครอยู่เชียงใหม่"),
    ("철수는 서울에 산다.", "서울에는 누가 있나요?"),
    ("José painted the café.", "Who does painting at the cafe?"),
]


class Meaningless:
    name = "meaningless"

    def embed(self, texts):
        return [[1.0, 0.0]] * len(texts)


def test_everyday_questions_find_facts_and_episodes_that_share_no_word_with_them(minilm):
    with opened(embedder=minilm) as memory:
        for relation, thing, _ in EVERYDAY:
            memory.observe(f"The user {relation} {thing}.", facts=[("user", relation, thing)])
        recalls = [memory.recall(question) for *_, question in EVERYDAY]
    facts = [
        things[1] in [fact.object for fact in each.facts[:3]]
        for things, each in zip(EVERYDAY, recalls, strict=True)
    ]
    episodes = [
        step in [episode.step for episode in each.episodes[:3]] for step, each in enumerate(recalls, 1)
    ]
    assert min(sum(facts), sum(episodes)) >= 9


def test_words_alone_find_an_episode_with_no_facts_in_any_script():
    with opened(embedder=Meaningless()) as memory:
        for text, _ in OTHER_SCRIPTS:
            memory.observe(text)
        found = [memory.recall(question).episodes[0].text for _, question in OTHER_SCRIPTS]
    assert found == [text for text, _ in OTHER_SCRIPTS]


@pytest.mark.parametrize("query", ['"', "NOT OR AND", "a* ^b (c", "terms:x", "\0", "🙂", "ー"])
def test_a_query_is_only_ever_text(query):
    with opened() as memory:
        memory.observe("Something.", facts=[("a", "b", "c")])
        assert [episode.step for episode in memory.recall(query).episodes] == [1]


def test_the_answering_turn_the_named_speaker_and_the_date_count():
    with opened(embedder=Meaningless()) as memory:
        memory.observe("Which instrument did you learn?", speaker="Ben")
        memory.observe("The oboe.", speaker="Ana")
        for day in range(1, 21):
            memory.observe(f"Remark {day + 100}.", speaker="Cy", time=datetime(2024, 5, day, 9))
        assert {each.step for each in memory.recall("What instrument?", episodes=3).episodes} >= {1, 2}
        assert memory.recall("What does Ana like?").episodes[0].text == "The oboe."
        assert (
            str(memory.recall("And on 17 May?").episodes[0])
            == "Step 19 (2024-05-17T09:00:00): Cy: Remark 117."
        )


def test_the_walk_reaches_a_fact_and_its_episode_that_match_nothing():
    chain = [("Ada", "owns", "boat"), ("boat", "lies at", "quay"), ("quay", "faces", "mill")]
    with opened() as memory:
        memory.observe("A harbour.", facts=chain + [("zoo", "keeps", f"beast {n}") for n in range(9)])
        for depth in (1, 2, 3):
            assert triplets(memory.recall("Ada", depth=depth).facts) == chain[:depth]
        assert chain[1] in triplets(memory.recall("Whatever became of Ada's belongings?").facts)


@pytest.mark.parametrize("budget", [30, 400, 4000])
def test_a_long_text_is_quoted_by_the_passage_within_the_budget(budget):
    filler = " ".join(f"Filler sentence {n} says nothing." for n in range(1500))
    with opened() as memory:
        memory.observe(f"{filler}\n\nThe vault code is 4471.\n\n{filler}")
        recall = memory.recall("What is the vault code?", budget=budget)
    assert recall.episodes[0].is_excerpt
    assert estimate_tokens(str(recall)) <= budget
    assert budget == 30 or "4471" in recall.episodes[0].text


def test_most_of_the_evidence_in_a_real_conversation_is_found(shared, minilm):
    conversation = json.loads((shared / "qa" / "locomo_3.jsonl").read_text(encoding="utf-8").splitlines()[1])
    turns, shares = conversation["turns"], []
    with opened(embedder=minilm) as memory:
        for turn in turns:
            memory.observe(turn["text"], speaker=turn["speaker"], time=turn["time"])
        for question in conversation["questions"]:
            found = {turns[each.step - 1]["id"] for each in memory.recall(question["question"]).episodes}
            shares.append(fmean(turn in found for turn in question["evidence"]))
    assert fmean(shares) >= 0.70
