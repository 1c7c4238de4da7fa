import json
import math
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from llm.chat_server import ChatServer, completion
from memory.scripts import CountingEmbedder, ScriptedModel

from counterplay.errors import FileError
from counterplay.llm import OutageError, Reply, open_model
from counterplay.memory import ReplyError
from counterplay.memory.qa import evaluate, read_questions, summarise
from counterplay.memory.qa.bm25 import bm25_terms
from counterplay.memory.qa.chains import rank_by_chains
from counterplay.memory.qa.metrics import exact_match, f1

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
    assert (exact_match(answer, accepted), f1(answer, accepted, "hotpotqa")) == (em, pytest.approx(overlap))


@pytest.mark.parametrize(("file", "overlap"), [("hotpot.json", 0), ("musique.jsonl", 2 / 3)])
def test_each_data_set_has_its_own_rule_for_a_no(file, overlap):
    question = replace(read_questions(SAMPLES / file)[0], answers=("No Doubt",))
    results = evaluate(
        [question], ScriptedModel(answer=[{"answer": "no"}]), embedder="hashing", extract="mentions"
    )
    assert summarise(results)["f1"] == pytest.approx(overlap)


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


def test_each_name_in_the_question_gets_a_paragraph_before_any_gets_a_second():
    titles = ["Kora (singer)", "Kora (band)", "Tilda"]
    relevance, terms = np.array([1, 0.9, 0.5]), np.zeros((3, 1))
    assert rank_by_chains("Are Kora and Tilda singers?", titles, [[]] * 3, relevance, terms) == [0, 2, 1]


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
    assert "Mirela Vantongeren | is from | Quillhaven" in model.asked("answer")[0].prompt
    model = scripted(["mumble"])
    summary = summarise(evaluate(questions, model, embedder="hashing", log=tmp_path / "log.jsonl"))
    assert all("And where else?" in request.history[0].text for request in model.asked("answer")[1:])
    assert (summary["f1"], summary["questions_scored"], summary["failed_questions"]) == (1, 1, 1)
    assert list(summary["recall_at_5"]) == ["bm25", "dense", "arigraph"]
    model = scripted([{"reasoning": "", "answer": 1994}])
    results = evaluate(questions, model, embedder="hashing", log=tmp_path / "log.jsonl")
    assert ([result.answer for result in results], len(model.asked("answer"))) == (["quillhaven", "1994"], 1)


def test_a_run_whose_calls_keep_failing_stops():
    questions = [replace(QUESTION, text=f"Question {number}?") for number in range(9)]
    model = ScriptedModel(answer=["mumble"])
    with pytest.raises(ReplyError, match="3 questions in a row failed: scripted gave no usable reply"):
        evaluate(questions, model, embedder="hashing", extract="mentions")
    assert len(model.requests) == 9


@pytest.mark.parametrize(("baseline", "method"), [(None, "mentions"), ("bm25", "bm25")])
def test_mentions_leave_the_model_one_call_on_the_best_paragraphs(baseline, method):
    model = ScriptedModel(answer=[{"answer": "x"}])
    (result,) = evaluate(
        [QUESTION], model, embedder="hashing", extract="mentions", baseline=baseline, paragraphs=3
    )
    (request,) = model.requests
    shown = {index for index, each in enumerate(QUESTION.paragraphs) if each.text in request.prompt}
    assert shown == set(result.rankings[method][:3])


def test_a_model_that_writes_no_json_is_asked_in_plain_words():
    class Plain:
        name, writes_json = "plain", False

        def complete(self, request):
            assert request.schema is None
            return Reply("Quillhaven" if QUESTION.text in request.prompt else "")

    assert summarise(evaluate([QUESTION], Plain(), embedder="hashing", extract="mentions"))["em"] == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("--extract", "model"), "extract"),
        (("--baseline", "dense"), "baseline"),
        (("--paragraphs", "2"), "paragraphs"),
        (("--reasoning", "high"), "reasoning"),
        (("--max-tokens", "99"), "max_tokens"),
        ((), "model_version"),
    ],
)
def test_a_log_is_not_resumed_once_anything_that_decides_it_has_changed(cli, tmp_path, change, cause):
    (script := tmp_path / "model.sh").write_text("""echo '{"answer": "Quillhaven"}'""")
    arguments = ("qa", SAMPLES / "hotpot.json", "--embedder", "hashing", "--extract", "mentions")
    arguments += ("--brain", f"cmd:sh {script}", "--log", tmp_path / "log.jsonl")
    assert [cli(*arguments).status for _ in range(2)] == [0, 0]
    if not change:
        script.write_text("echo another")
    assert f"whose {cause} is" in cli(*arguments, *change).err


def test_a_log_is_not_resumed_by_another_server_or_version(tmp_path):
    def run(server, *questions):
        model = open_model("openai:m", base_url=server.url)
        return evaluate(questions, model, embedder="hashing", extract="mentions", log=tmp_path / "log.jsonl")

    def respond(request, number):
        return completion('{"answer": "x"}', model=f"m-{number}")

    with ChatServer(respond) as server, ChatServer(respond) as other:
        run(server, QUESTION)
        with pytest.raises(FileError, match="whose server is"):
            run(other, QUESTION)
        with pytest.raises(FileError, match="by m-0, but m-1 answers now"):
            run(server, QUESTION, replace(QUESTION, text="Another?"))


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
    failed = cli(*arguments, "--brain", "cmd:echo mumble", "--json")
    assert (failed.status, json.loads(failed.out)["f1"]) == (1, None)
    assert "no complete JSON object" in failed.err
    assert "not a model" in cli(*arguments, "--brain", "rules").err
