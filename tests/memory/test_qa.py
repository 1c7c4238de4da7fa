import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from memory.scripts import CountingEmbedder, ScriptedModel

from counterplay.errors import FileError
from counterplay.llm import OutageError
from counterplay.memory.qa import evaluate, read_questions, summarise
from counterplay.memory.qa._lexical import bm25_terms
from counterplay.memory.qa._metrics import exact_match, f1

SAMPLES = Path(__file__).with_name("samples")
(QUESTION,) = read_questions(SAMPLES / "musique.jsonl")


def test_every_format_and_way_of_saving_gives_the_same_question(tmp_path):
    (record,) = json.loads((SAMPLES / "hotpot.json").read_text())
    titles, sentences = zip(*record["context"], strict=True)
    columns = record | {
        "context": {"title": titles, "sentences": sentences},
        "supporting_facts": {"title": [title for title, _ in record["supporting_facts"]]},
    }
    saved = tmp_path / "saved.jsonl"
    saved.write_bytes(f"\ufeff{json.dumps(record)}\r\n\r\n{json.dumps(columns)}".encode())
    assert read_questions(saved) == [QUESTION, QUESTION]
    assert read_questions(SAMPLES / "hotpot.json") == [QUESTION]
    assert QUESTION.supporting == {0, 3}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no questions"),
        ('{"question": ', "not JSON"),
        ('[{"question": "Who?"}]', "record 1 .* no 'context'"),
        ('{"question": "Who?", "paragraphs": []}', "at least one paragraph"),
        ("[1]", "not an object"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(FileError, match=message):
        read_questions(tmp_path / "bad.json")


@pytest.mark.parametrize(
    ("answer", "accepted", "em", "overlap"),
    [
        ("The  Beatles!", ["beatles"], 1, 1),
        ("New York", ["Boston", "New York City"], 0, 0.8),
        ("yes it is", ["yes"], 0, 0),
        ("", ["Paris"], 0, 0),
    ],
)
def test_em_and_f1_are_the_standard_ones(answer, accepted, em, overlap):
    assert (exact_match(answer, accepted), f1(answer, accepted)) == (em, pytest.approx(overlap))


def test_bm25_against_a_worked_example():
    scores = bm25_terms("the fox", ["fox fox den", "hen"])
    assert scores[:, 0] == pytest.approx([math.log(2) * 2 * 2.2 / (2 + 1.2 * (0.25 + 0.75 * 1.5)), 0])


def test_a_shared_name_finds_the_second_hop_without_the_labels():
    labelled, blind = (
        evaluate([question], embedder="hashing")[0]
        for question in (QUESTION, replace(QUESTION, answers=(), supporting=frozenset()))
    )
    assert labelled.rankings == blind.rankings
    assert labelled.rankings["mentions"].index(3) < labelled.rankings["bm25"].index(3)
    assert summarise([blind])["recall_at_5"] == {}


@pytest.mark.parametrize(
    ("file", "count"), [("hotpot_dev_distractor_100.json", 12), ("musique_ans_dev_100.jsonl", 8)]
)
def test_mentions_beat_both_baselines_on_real_questions(shared, minilm, file, count):
    recall = summarise(evaluate(read_questions(shared / "qa" / file)[-count:], embedder=minilm))[
        "recall_at_5"
    ]
    assert recall["mentions"] >= max(recall["bm25"], recall["dense"]) + 0.05


def scripted(answer):
    facts = [
        ["The Salt Orchard", "is by", "Mirela Vantongeren"],
        ["Mirela Vantongeren", "is from", "Quillhaven"],
    ]
    lookups = [{"name": "The Salt Orchard", "depth": 2}]
    return ScriptedModel(facts=[{"facts": facts}], lookups=[{"lookups": lookups}], answer=answer)


def test_a_model_answers_from_the_graph_and_an_outage_loses_no_answer(tmp_path):
    questions = [QUESTION, replace(QUESTION, id="q2", text="And where else?")]
    model = scripted([{"reasoning": "", "answer": "quillhaven"}, OutageError("down")])
    with pytest.raises(OutageError):
        evaluate(questions, model, embedder="hashing", log=tmp_path / "log.jsonl")
    assert "mirela vantongeren | is from | quillhaven" in model.asked("answer")[0].prompt
    model = scripted(["mumble"])
    summary = summarise(evaluate(questions, model, embedder="hashing", log=tmp_path / "log.jsonl"))
    assert all("And where else?" in request.history[0].text for request in model.asked("answer")[1:])
    assert (summary["em"], summary["f1"], summary["failed_calls"]) == (0.5, 0.5, 1)
    assert list(summary["recall_at_5"]) == ["bm25", "dense", "arigraph"]


def test_log_format_1_is_reused(tmp_path):
    embedder = CountingEmbedder()
    (result,) = evaluate(
        [QUESTION], embedder=embedder, log=shutil.copy(SAMPLES / "qa-log-v1.jsonl", tmp_path)
    )
    assert (result.rankings["mentions"][0], embedder.texts) == (0, [])


def test_the_command(cli):
    arguments = ("qa", SAMPLES / "hotpot.json", "--embedder", "hashing")
    document = json.loads(cli(*arguments, "--retrieval-only", "--json").out)
    assert list(document["recall_at_5"]) == ["bm25", "dense", "mentions"]
    assert "mentions" in cli(*arguments, "--retrieval-only").out
    assert cli(*arguments).status == 2
    assert "not a model" in cli(*arguments, "--brain", "rules").err
