import json
from dataclasses import replace

import pytest
from llm.chat_server import ChatServer, completion
from study.support import Model, answer, lamps, report_of

from counterplay.errors import FileError
from counterplay.study import Study, analyse, collect, register, unseal
from counterplay.study.arabic_set import EXAMPLE, load_items, score_items
from counterplay.study.text_scores import chrf, exact_match, normalise, token_f1

ITEM = {"id": 1, "task": "intent", "prompt": "صنف", "references": ["إلغاء"]}


def written(tmp_path, *records):
    path = tmp_path / "items.jsonl"
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    path.write_text("\n".join([*lines, "", ""]), encoding="utf-8-sig", newline="\r\n")
    return path


def test_normalisation():
    assert normalise("إِلْغَـــاءُ  ﻷمر ٣۴ OK") == "الغاء لامر 34 ok"


def test_the_three_scorers():
    assert (exact_match("«الغاء».", "إلغاء"), exact_match("لا إلغاء", "إلغاء")) == (1, 0)
    assert token_f1("المبلغ 600 ريال", "٦٠٠ ريال") == pytest.approx(0.8)
    # Precision is 1 at both orders; recall is 2/3 and 1/2.
    assert chrf("a b", "abc") == pytest.approx(5 * (7 / 12) / (4 + 7 / 12))
    assert (chrf("", "abc"), chrf("abc", "ABC"), token_f1("", "abc")) == (0, 1, 0)


def test_the_examples_are_marked_and_score_their_own_references():
    assert {json.loads(line)["origin"] for line in EXAMPLE.read_text("utf-8").splitlines()} == {
        "model-written"
    }
    with pytest.warns(UserWarning, match="6 items, and the protocol's set has 41"):
        items = load_items(EXAMPLE)
    result = score_items(items, {item.id: item.references[-1] for item in items[1:]})
    assert [task["score"] for task in result["tasks"].values()] == [1, 1, 1]
    assert result["missing"] == 1


@pytest.mark.filterwarnings("error")
def test_forty_one_items_with_other_field_names(tmp_path):
    records = [{"id": n, "task": "Question_Answering", "q": "كم؟", "gold": n} for n in range(41)]
    items = load_items(written(tmp_path, *records), {"prompt": "q", "references": "gold"})
    assert (len(items), items[0].task, items[0].references) == (41, "qa", ("0",))


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (ITEM | {"id": "1"}, "line 2: the id '1' appears twice"),
        (ITEM | {"id": 2, "task": "poetry"}, "line 2: the task 'poetry'"),
        (ITEM | {"id": 2, "references": []}, "line 2: the references"),
        ({"id": 2, "task": "qa"}, "--field prompt=NAME"),
        ([ITEM], "line 2: not a JSON object"),
    ],
)
def test_a_bad_item_is_located(tmp_path, second, cause):
    with pytest.raises(FileError, match=cause):
        load_items(written(tmp_path, ITEM, second))


def test_the_set_is_asked_once_and_joins_the_report(tiny, tmp_path, cli):
    register(tiny, [])
    items = written(tmp_path, ITEM, ITEM | {"id": 2, "references": ["استرداد"]})
    with ChatServer(lambda *_: completion("الغاء")) as server:
        arguments = ("study", "arabic", tiny.folder, "--items", items, "--subject", "openai:small")
        outputs = [cli(*arguments, "--base-url", server.url, "--json").out for _ in range(2)]
    assert (len(server.requests), outputs[0]) == (2, outputs[1])
    report = report_of(tiny)
    assert report["arabic_set"][0]["tasks"] == {"intent": {"metric": "exact match", "n": 2, "score": 0.5}}
    assert report["runs"][0]["gates"]["contamination"]["checks"]["ngrams"]["status"] == "pass"


@pytest.mark.parametrize(("hint", "warning"), [("", False), (" سر", True)])
def test_doing_better_in_arabic_is_a_warning(tmp_path, hint, warning):
    dataset = lamps(3)
    environments = []
    for each in dataset.environments:
        text = each.texts["neutral"]
        arabic = text.model_copy(
            update={"passive": text.passive + hint * (dataset.truths[each.id].twin == "b")}
        )
        environments.append(each.model_copy(update={"texts": {"neutral": text, "arabic": arabic}}))
    model = Model(lambda request: answer("B" if ". سر" in request.prompt else "A"))
    with Study.create(tmp_path, replace(dataset, environments=environments)) as study:
        for run in register(study, [model.name], arabic=True):
            collect(study, run, model)
        unseal(study, provisional=True)
        report = analyse(study)
    assert "السؤال" in model.requests[-1].prompt
    assert report["provisional"]
    assert [check["warning"] for check in report["wording_checks"]] == [warning]
