"""The report says what was really done, and shows as evidence only what could have failed."""

import json
import re
from collections import Counter
from dataclasses import replace

import pytest
from llm.chat_server import ChatServer, completion, refusal
from study.support import Model, collected, lamps, question_of, report_of, sensible

from counterplay.llm import Reply
from counterplay.study import Limits, Study, analyse, collect, generate, register, unseal
from counterplay.study.gates import blind_judge, equivalence
from counterplay.study.report import tables
from counterplay.study.report.page import study_page
from counterplay.study.runs import Run, Transcript
from counterplay.study.statistics import two_sample_fit
from counterplay.study.thresholds import Thresholds


def served(request, number=0):
    return completion(sensible(request["messages"][0]["content"]))


def statuses(report):
    return {title: status for title, status, _ in tables.gates(report["runs"][0]).rows}


def through(server, study, **settings):
    (run,) = register(study, ["openai:small"], **settings)
    assert collect(study, run, base_url=server.url).pause is None
    unseal(study, provisional=True)
    return analyse(study)


def test_a_refused_schema_or_temperature_is_reported(tiny):
    def respond(request, number):
        for option in {"response_format", "temperature"} & set(request):
            return refusal(400, f"{option} is not supported")
        return served(request)

    with ChatServer(respond) as server:
        report = through(server, tiny, use_schema=True)
    assert report["notes"] == [
        "run-1 asked for a JSON schema, which was not enforced in 56 of 56 replies.",
        "run-1 had the model's default temperature, since 0 could not be set, in 56 of 56 replies.",
    ]
    assert {(each["schema"], each["temperature"]) for each in report["runs"][0]["sent"]} == {("stated", None)}


def test_a_model_that_reasons_for_3000_tokens_is_heard(tiny):
    def respond(request, number):
        status, body, headers = served(request)
        if request.get("max_tokens", 3100) < 3100:
            body["choices"][0] |= {"finish_reason": "length", "message": {"content": ""}}
        return status, body, headers

    with ChatServer(respond) as server:
        report = through(server, tiny, use_schema=True)
    assert (report["p"]["A1"], report["runs"][0]["reminders"], report["runs"][0]["cut_off"]) == (1, 0, 0)
    assert "held to a JSON schema in 56 of 56 replies" in report["notes"][0]


def test_replies_that_were_cut_off_are_counted(tiny):
    model = Model(lambda request: Reply(sensible(request.prompt), cut_off="Wiring" in request.prompt))
    register(tiny, [model.name], max_tokens=30)
    assert (
        "run-1 had 8 replies cut off. The registered limit is 30 tokens." in report_of(tiny, model)["notes"]
    )


def test_another_server_pauses_before_any_call_and_is_reported(tiny):
    (run,) = register(tiny, ["openai:small"])
    with ChatServer(served) as first, ChatServer(served) as second:
        collect(tiny, run, base_url=first.url, limits=Limits(max_calls=9))
        pause = collect(tiny, run, base_url=second.url).pause
        assert (pause.cause, second.requests, first.url in pause.message) == ("version", [], True)
        assert collect(tiny, run, base_url=second.url, limits=Limits(accept_version=True)).pause is None
    unseal(tiny, provisional=True)
    assert "run-1 mixes servers" in analyse(tiny)["notes"][0]


def test_checks_that_cannot_fail_say_so(tmp_path):
    with Study.create(tmp_path, lamps(50, families=5)) as study:
        register(study, ["scripted:abstain"])
        collect(study, "run-1")
        unseal(study, provisional=True)
        report = analyse(study)
    shown, page = statuses(report), study_page(report)
    assert (shown["3. Blind judge"], shown["4. Ceiling"]) == ("by construction",) * 2
    assert (shown["6. Contamination: canary"], shown["6. Contamination: ngrams"]) == ("pass", "not run")
    assert "no two-sample test was run" in page
    assert "p = 1" not in page
    assert page.index("Scripted, and no evidence") < page.index("Verdict:")
    assert 'class="verdict scripted"' in page


def test_no_interval_is_shown_past_1(tiny):
    def respond(request):
        return sensible(question_of(request).replace("Trials: Lamp 0 lights", ""))

    report = report_of(tiny, Model(respond))
    assert report["runs"][0]["contrasts"]["A2"]["p"]["high"] > 1
    ends = re.findall(r"\[([-+]?[\d.]+), ([-+]?[\d.]+)\]", study_page(report))
    assert max(abs(float(end)) for pair in ends for end in pair) == 1


def test_a_paused_pilot_shows_what_it_has(dataset, tmp_path, cli):
    Study.create(tmp_path, dataset).close()
    command = ("study", "pilot", tmp_path, "--subject", "scripted:abstain", "--max-calls", 60)
    result = json.loads(cli(*command, "--json").out)
    assert (result["pairs"], sum(arm["answered"] for arm in result["arms"].values())) == (0, 52)
    assert {arm["abstention"] for arm in result["arms"].values()} == {1}
    assert "The pilot is unfinished" in cli(*command).out


def test_the_distance_that_sampling_alone_gives():
    # Of the six ways to deal out two a's and two b's, two are at distance 1 and four at 0.
    distance, by_chance, _ = two_sample_fit(Counter("aa"), Counter("bb"))
    assert (distance, by_chance) == pytest.approx((1, 1 / 3))


def test_records_drawn_apart_are_really_tested(tmp_path):
    apart = generate(seed=1, independent_records=True)
    with Study.create(tmp_path, apart) as study:
        pairs = [group for group in study._groups().values() if len(group) == 2]
        prompts, proofs = study._prompts("neutral"), {entry.group: entry for entry in study._equivalence()}
    assert all(one.texts["neutral"].passive != other.texts["neutral"].passive for one, other in pairs)
    silent = Transcript(None, Run(name="run-1", role="confirmatory", subject="cmd:none"))
    gate = equivalence(pairs, proofs, prompts, silent, Thresholds())
    assert (gate["status"], gate["sample_distance"]) == (
        "pass",
        pytest.approx(gate["chance_distance"], abs=0.02),
    )
    assert gate["sample_distance"] > 0.1
    unlike = proofs[pairs[0][0].group].model_copy(update={"sample_p": 1e-5})
    assert (
        equivalence(pairs, proofs | {unlike.group: unlike}, prompts, silent, Thresholds())["status"] == "fail"
    )
    judge = blind_judge(pairs, apart.truths, prompts, Thresholds(), apart=True)
    assert (judge["status"], "by_construction" in judge) == ("pass", False)


@pytest.mark.parametrize(("mark", "status"), [("", "pass"), (" Or so it seemed.", "fail")])
def test_the_judge_catches_a_leak_in_records_drawn_apart(tmp_path, mark, status):
    source = lamps(6, mark=mark)
    compared = {"shared_records": False, "sample_distance": 0.2, "chance_distance": 0.2, "sample_p": 0.5}
    proofs = [entry.model_copy(update=compared) for entry in source.equivalence]
    with Study.create(tmp_path, replace(source, equivalence=proofs)) as study:
        collected(study)
        report = report_of(study)
    assert (report["gates"]["equivalence"], report["gates"]["blind_judge"]) == ("pass", status)
    assert "one distribution" in report["only_leakage"]
