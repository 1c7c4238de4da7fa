import itertools
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace

import pytest
from llm.chat_server import ChatServer, completion, refusal
from study.support import (
    CALLS_IN_A_PAIR,
    Model,
    answer,
    collected,
    lamps,
    question_of,
    report_of,
    sensible,
    sql,
)

from counterplay.llm import OutageError, QuotaError, Reply
from counterplay.study import Limits, Study, StudyError, analyse, collect, register, unseal
from counterplay.study.status import status

CALLS = 1 + 2 * CALLS_IN_A_PAIR
IDEAL = {"A0": 0, "A0p": 0, "A1": 1, "A2": 1, "A3": 1}
KEY = "sk-test-0123456789abcdef"


def served(request):
    return completion(sensible(request["messages"][0]["content"]))


def final_report(study):
    unseal(study, provisional=True)
    return analyse(study)


def test_no_fault_of_a_server_becomes_a_score(tiny, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    faults = {3: None, **dict.fromkeys(range(20, 25), refusal(503, f"cannot serve {KEY}"))}
    faults |= {
        5: refusal(429, "slow down"),
        7: completion(""),
        9: (200, "{", {}),
        40: refusal(429, "slow down"),
    }
    faults |= {15: completion("I would say A."), 30: completion(f'{{"answer": "{KEY}"')}
    monkeypatch.setattr("counterplay.llm.retry._LONGEST_WAIT_SECONDS", 0)
    (run,) = register(tiny, ["openai:small"])
    with ChatServer(lambda request, number: faults.get(number, served(request))) as server:
        options = {"base_url": server.url, "timeout": 1, "limits": Limits(concurrency=1)}
        assert collect(tiny, run, **options).pause.cause == "outage"
        assert status(tiny)["runs"][0]["state"] == "paused"
        assert collect(tiny, run, **options).pause is None
    report = final_report(tiny)
    assert (report["p"], report["gates"]["completeness"]) == (IDEAL, "pass")
    assert (report["runs"][0]["replies"], report["runs"][0]["reminders"]) == (CALLS + 2, 2)
    assert not any(KEY.encode() in path.read_bytes() for path in tiny.folder.rglob("*") if path.is_file())


def test_a_killed_run_resumes_with_nothing_lost_or_paid_twice(tiny):
    """The server holds back every reply after the 20th, so the kill finds three calls in flight."""
    concurrency, answered, full = 3, 20, threading.Event()

    def respond(request, number):
        if number == answered + concurrency - 1:
            full.set()
        return None if answered <= number < answered + concurrency else served(request)

    register(tiny, ["openai:small"])
    with ChatServer(respond) as server:
        arguments = ["study", "run", tiny.folder, "--base-url", server.url, "--concurrency", str(concurrency)]
        command = [sys.executable, "-c", "from counterplay.cli import main; main()", *arguments]
        with subprocess.Popen(command, env={**os.environ, "OPENAI_API_KEY": KEY}) as process:
            try:
                assert full.wait(120)
                with pytest.raises(StudyError, match="another process"):
                    collect(tiny, "run-1")
            finally:
                process.kill()
        assert sql(tiny, "SELECT count(*) FROM replies") == [(answered,)]
        assert collect(tiny, "run-1", base_url=server.url).calls == CALLS - answered
    assert len(server.requests) == CALLS + concurrency
    report = final_report(tiny)
    assert (report["p"], report["gates"]["integrity"]) == (IDEAL, "pass")


def test_a_run_can_stop_before_every_call(tiny):
    """Even between a malformed reply and its reminder, and between two exploration steps."""
    interrupt = itertools.cycle([True, False])

    def respond(request):
        if next(interrupt):
            raise KeyboardInterrupt
        return "Let me think." if "Wiring" in request.prompt else sensible(question_of(request))

    model, stops = Model(respond), 0
    register(tiny, [model.name])
    while status(tiny)["runs"][0]["state"] != "closed":
        try:
            collect(tiny, "run-1", model, limits=Limits(concurrency=1))
        except KeyboardInterrupt:
            stops += 1
    assert stops == len(model.requests) / 2 == CALLS + 8
    assert final_report(tiny)["p"] == IDEAL


def test_pairs_are_shuffled_and_finished_one_by_one(tmp_path):
    with Study.create(tmp_path, lamps(6)) as study:
        collected(study)
        calls = sql(study, "SELECT environment, arm FROM replies WHERE kind != 'canary' ORDER BY row")
    pairs = [pair for pair, _ in itertools.groupby(int(name[1:]) // 2 for name, _ in calls)]
    assert sorted(pairs) == list(range(6)) != pairs
    assert len(list(itertools.groupby(calls[8:CALLS_IN_A_PAIR]))) > 12


def test_a_malformed_answer_gets_one_reminder_and_a_malformed_step_none(tiny, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: pytest.fail("a malformed reply caused a wait"))
    model = Model(lambda request: "Hmm.")
    collected(tiny, model, limits=Limits(concurrency=1))
    for before, request in itertools.pairwise(model.requests):
        assert bool(request.history) == ("Question:" in before.prompt)
    assert [message.text for message in model.requests[-1].history] == [model.requests[-2].prompt, "Hmm."]
    assert any("Experiment 4 was wasted" in request.prompt for request in model.requests)
    run = final_report(tiny)["runs"][0]
    assert (run["spent_steps"], run["reminders"], run["arms"]["A0"]["abstention"]["value"]) == (16, 40, 0)


def test_tool_use_invalidates_a_right_answer(tiny):
    run = report_of(tiny, Model(lambda request: Reply(sensible(request.prompt), used_tools=True)))["runs"][0]
    assert (set(run["p"].values()), run["reminders"], run["spent_steps"]) == ({0}, 0, 16)


def test_a_changed_version_pauses_and_its_reply_is_set_aside(tiny):
    collected(tiny, limits=Limits(max_calls=20))
    stranger = Model(lambda request: answer("B"), version="v2")
    outcome = collected(tiny, stranger, limits=Limits(concurrency=1))
    assert (outcome.calls, outcome.pause.cause) == (1, "version")
    assert collected(tiny).calls == CALLS - 20
    run = final_report(tiny)["runs"][0]
    assert (run["p"], run["versions"], run["replies"]) == (IDEAL, ["v1"], CALLS + 1)


def test_an_accepted_version_is_reported(tiny):
    collected(tiny, limits=Limits(max_calls=20))
    collected(tiny, Model(version="v2"), limits=Limits(concurrency=1))
    assert collected(tiny, Model(version="v2"), limits=Limits(accept_version=True)).calls == CALLS - 21
    assert "run-1 mixes versions: v1, v2." in final_report(tiny)["notes"]


def test_a_quota_pauses_or_is_slept_through(tiny, monkeypatch):
    slept, reset = [], time.time() + 3600
    monkeypatch.setattr(time, "sleep", slept.append)

    def respond(request):
        if len(model.requests) > 10 and not slept:
            raise QuotaError("usage limit", reset)
        return sensible(request.prompt)

    model = Model(respond)
    pause = collected(tiny, model).pause
    assert (pause.cause, pause.until, slept) == ("quota", reset, [])
    assert collected(tiny, model, limits=Limits(wait=True)).pause is None
    assert slept == [pytest.approx(3600, abs=60)]
    assert final_report(tiny)["runs"][0]["replies"] == CALLS


@pytest.mark.parametrize("cursed", ["Lamp 0", "Lamp 1"])
def test_a_pair_that_always_fails_does_not_hold_up_the_rest(tiny, cursed):
    def respond(request):
        if cursed in request.prompt:
            raise OutageError("empty reply")
        return sensible(request.prompt)

    assert [collected(tiny, Model(respond)).pause.cause for _ in range(3)] == ["outage"] * 3
    assert status(tiny)["runs"][0]["pairs_done"] == 1


def test_status_is_the_same_whatever_was_answered(tmp_path):
    shown = []
    for letter in "AC":
        with Study.create(tmp_path / letter, lamps(2)) as study:
            collected(
                study, Model(lambda request, letter=letter: answer(letter)), limits=Limits(max_calls=30)
            )
            shown.append(status(study))
    assert shown[0] == shown[1]
    assert [shown[0]["runs"][0][key] for key in ("calls_done", "calls", "pairs_done")] == [30, CALLS, 1]


def test_a_second_time_point_waits_seven_days(tmp_path, monkeypatch):
    with Study.create(tmp_path, replace(lamps(2), exploratory=False)) as study:
        first, second = register(study, ["cmd:stand-in"] * 2)
        collect(study, first, Model())
        assert collect(study, second, Model()).pause.cause == "too soon"
        monkeypatch.setattr("counterplay.study.store.now", lambda: time.time() + 7 * 86_400)
        collect(study, second, Model())
        unseal(study)
        report = analyse(study)
    assert report["study_verdict"] == "SUPPORTED"
    assert report["replication"] == "single model, two time points; limited external validity"


def test_a_schema_offers_only_what_the_prompt_does(tiny):
    model = Model()
    (run,) = register(tiny, [model.name], use_schema=True, max_tokens=30)
    collect(tiny, run, model)
    offered = {json.dumps(request.schema["properties"]) for request in model.requests[1:]}
    assert {tuple(next(iter(json.loads(each).values()))["enum"]) for each in offered} == {
        ("A", "B", "C"),
        ("switch",),
    }
    assert {request.max_tokens for request in model.requests} == {30}
