"""Each gate fails when its fault is planted. The leaker in test_reference fails gates 4 and 5."""

import math
from dataclasses import replace

import pytest
from study.support import CALLS_IN_A_PAIR, Model, answer, collected, lamps, question_of, report_of, sensible

from counterplay.llm import Reply, Token
from counterplay.llm.embedding import open_embedder
from counterplay.study import Limits, Listener, Study, StudyError, analyse, collect, register, unseal
from counterplay.study.contamination import check_corpus, read_corpus
from counterplay.study.gates import blind_judge
from counterplay.study.registration import close_run
from counterplay.study.thresholds import Thresholds


def failed(report):
    return {name for name, status in report["gates"].items() if status == "fail"}


def when(sign, text):
    return Model(lambda request: text if sign in question_of(request) else sensible(question_of(request)))


def test_another_source_goes_through_the_same_study_as_exploratory(tiny):
    report = report_of(tiny)
    assert report["p"] == {"A0": 0, "A0p": 0, "A1": 1, "A2": 1, "A3": 1}
    assert (report["run_result"], report["study_verdict"], report["exploratory"]) == (
        "SUPPORTED",
        "INSUFFICIENT",
        True,
    )
    assert not failed(report)
    assert report["not_run"] == [
        "blind judge",
        "contamination (embeddings)",
        "contamination (ngrams)",
        "random labels",
    ]


@pytest.mark.parametrize("fault", [{"mark": " "}, {"equal": False}])
def test_equivalence(tmp_path, fault):
    with Study.create(tmp_path, lamps(2, **fault)) as study:
        report = report_of(study)
    assert (failed(report), report["run_result"]) == ({"equivalence"}, "INSUFFICIENT")


def test_placebo(tiny):
    assert failed(report_of(tiny, when("green shade", answer("A")))) == {"placebo"}


def test_blind_judge(dataset, tmp_path):
    def marked(environment):
        text = environment.texts["neutral"]
        passive = (
            text.passive.replace("values each.", "values each .")
            if dataset.truths[environment.id].twin == "b"
            else text.passive
        )
        return environment.model_copy(
            update={"texts": {"neutral": text.model_copy(update={"passive": passive})}}
        )

    with Study.create(
        tmp_path, replace(dataset, environments=list(map(marked, dataset.environments)))
    ) as study:
        pairs = [group for group in study._groups().values() if len(group) == 2]
        gate = blind_judge(pairs, dataset.truths, study._prompts("neutral"), Thresholds())
    assert (gate["status"], gate["correct"]) == ("fail", 120)


def test_ceiling(tiny):
    (run,) = register(tiny, ["scripted:leaker"])
    collect(tiny, run)
    unseal(tiny, provisional=True)
    report = analyse(tiny)
    assert failed(report) == {"ceiling"}
    assert report["runs"][0]["registered_rule"]["run_result"] == "REFUTED"


@pytest.mark.parametrize(
    ("corpus", "statuses"),
    [
        ("An unrelated remark on tides.", ("pass", "pass", "pass")),
        (
            "Seen: " + ", ".join(f"LAMP1 {n}" for n in range(7)) + " and some quite other words" * 9,
            ("fail", "fail", "pass"),
        ),
        (" ".join(f"lamp1-{n}" for n in reversed(range(10))), ("fail", "pass", "fail")),
    ],
    ids=["clean", "copied", "reordered"],
)
def test_contamination_by_a_corpus(tiny, tmp_path, corpus, statuses):
    (tmp_path / "corpus.txt").write_text(corpus, encoding="utf-8-sig")
    register(tiny, [])
    check_corpus(
        tiny, "corpus.txt", read_corpus(tmp_path / "corpus.txt"), open_embedder("hashing"), Listener()
    )
    gate = report_of(tiny)["runs"][0]["gates"]["contamination"]
    assert (
        gate["status"],
        gate["checks"]["ngrams"]["status"],
        gate["checks"]["embeddings"]["status"],
    ) == statuses


def test_contamination_by_the_canary(tiny):
    model = when("canary", f"It is {tiny._manifest.canary.upper()}.")
    assert failed(report_of(tiny, model)) == {"contamination"}
    assert tiny._manifest.canary[16:] not in model.requests[0].prompt


def test_completeness_with_invalid_answers(tiny):
    report = report_of(tiny, when("Wiring: Lamp 0 lights", "Hard to say."))
    arm = report["runs"][0]["arms"]["A1"]
    assert failed(report) == {"completeness"}
    assert (arm["p"]["value"], arm["q"]["value"], arm["abstention"]["value"]) == (0.75, 0.875, 0)


@pytest.mark.parametrize(
    ("families", "finished", "faults"),
    [(2, 5, set()), (2, 4, {"completeness"}), (8, 7, {"completeness"}), (2, 0, {"completeness"})],
    ids=["three dropped", "four dropped", "a lost family", "nothing left"],
)
def test_completeness_with_missing_calls(tmp_path, families, finished, faults):
    with Study.create(tmp_path, lamps(8, families=families)) as study:
        # One call short of the next pair.
        collected(study, limits=Limits(max_calls=(finished + 1) * CALLS_IN_A_PAIR, concurrency=1))
        close_run(study, "run-1")
        unseal(study, provisional=True)
        report = analyse(study)
    run = report["runs"][0]
    assert (failed(report), run["dropped_pairs"]) == (faults, 8 - finished)
    assert {arm["p"]["n"] if arm["p"] else 0 for arm in run["arms"].values()} == {2 * finished}


@pytest.mark.parametrize(
    ("missing_for", "source", "brier"), [("?!", "log-probabilities", 0.25), ("Trials", "verbal", 0.04)]
)
def test_one_missing_log_probability_makes_the_run_verbal(tiny, missing_for, source, brier):
    def respond(request):
        text = sensible(request.prompt)
        even = {} if missing_for in request.prompt else {"A": math.log(0.4), "B": math.log(0.4)}
        return Reply(text, tokens=(Token(text[:12], {}), Token(text[12], even), Token(text[13:], {})))

    run = report_of(tiny, Model(respond))["runs"][0]
    assert (run["confidence"], run["arms"]["A1"]["calibration"]["brier"]) == (source, pytest.approx(brier))


def test_a_script_that_needs_the_protocols_prompts_says_so(tiny):
    (run,) = register(tiny, ["scripted:correlation"])
    with pytest.raises(StudyError, match="only the protocol's own environments"):
        collect(tiny, run)
