"""Reply limits, against a model that reasons unseen."""

import json
from pathlib import Path

import pytest
import typer
from llm.chat_server import ChatServer, completion, reasoner, refusal

from counterplay.cli import build_app
from counterplay.llm import ModelError, Reply, Request, open_model

QUESTIONS = Path(__file__).parents[1] / "memory" / "samples" / "hotpot.json"
SHORT = Request("hello", expected_tokens=30)


def model_of(server, **options):
    return open_model("openai:m", base_url=server.url, backoff=0, **options)


def limits(server):
    accepted = (request for request in server.requests if "temperature" not in request)
    return [request["max_completion_tokens"] for request in accepted if "max_completion_tokens" in request]


def test_a_limit_grows_when_a_reply_is_cut_off_and_stays_grown():
    with ChatServer(reasoner(10_000, "heard")) as server:
        model = model_of(server)
        first, second = model.complete(SHORT), model.complete(SHORT)
    assert limits(server) == [4126, 16_504, 16_504]
    assert (first.text, first.cut_off, first.sent.max_tokens) == ("heard", False, 16_504)
    assert first.usage == second.usage + second.usage


def test_the_servers_own_limit_grows_too():
    def respond(request, number):
        return completion("heard") if "max_tokens" in request else completion("Let me", finish="length")

    with ChatServer(respond) as server:
        assert model_of(server).complete(Request("hello")).text == "heard"


@pytest.mark.parametrize(("options", "tried"), [({}, [4126, 16_504, 65_536]), ({"max_tokens": 500}, [500])])
def test_a_model_that_never_reaches_its_answer_is_an_error(options, tried):
    with ChatServer(reasoner(10**6, "unheard")) as server, pytest.raises(ModelError, match="--max-tokens"):
        model_of(server, **options).complete(SHORT)
    assert limits(server) == tried


def test_a_requests_own_limit_is_hard():
    with ChatServer(reasoner(100, "unheard")) as server:
        reply = model_of(server).complete(Request("hello", max_tokens=8))
    assert (reply.text, reply.cut_off, limits(server)) == ("", True, [8])


def test_a_limit_past_the_models_own_gives_way_unless_the_user_set_it():
    def respond(request, number):
        too_large = refusal(400, "'max_tokens' or 'max_completion_tokens' is too large: 4126")
        return too_large if "max_tokens" in request else completion("fine")

    with ChatServer(respond) as server:
        assert model_of(server).complete(SHORT).sent.max_tokens is None
        with pytest.raises(ModelError, match="too large"):
            model_of(server, max_tokens=4126).complete(SHORT)


def test_a_model_that_repeats_itself_gets_no_more_room():
    with ChatServer(lambda *_: completion('{"a": "' + "again " * 4000, finish="length")) as server:
        assert model_of(server).complete(Request("hello", schema={}, expected_tokens=30)).cut_off
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("text", "answer"), [("<think>a</think> b", "b"), ("a</think>b", "b"), ("<think>a", "")]
)
def test_the_answer_is_what_follows_the_thinking(text, answer):
    assert Reply(text).answer == answer


def test_every_command_that_names_a_model_has_the_shared_options():
    def commands(group):
        for command in group.commands.values():
            yield from commands(command) if hasattr(command, "commands") else [command]

    flags = [
        {flag for each in c.params for flag in each.opts}
        for c in commands(typer.main.get_command(build_app()))
    ]
    calling = [each for each in flags if each & {"--brain", "--subject", "--reader"}]
    assert len(calling) >= 8
    assert all({"--max-tokens", "--reasoning", "--timeout", "--base-url"} <= each for each in calling)


@pytest.mark.parametrize("command", [("qa", QUESTIONS), ("agent", "play", "heist", "0", "--steps", "2")])
def test_a_command_hears_a_reasoning_model_or_stops(cli, command):
    with ChatServer(reasoner(3000)) as server:
        arguments = (
            *command,
            "--brain",
            "openai:m",
            "--base-url",
            server.url,
            "--embedder",
            "hashing",
            "--json",
        )
        assert json.loads(cli(*arguments, "--reasoning", "high").out)["failed_calls"] == 0
        assert {request["reasoning_effort"] for request in server.requests} == {"high"}
        stopped = cli(*arguments, "--max-tokens", "1000")
    assert (stopped.status, stopped.out) == (1, "")
    assert "cut off at the limit of 1,000 tokens" in stopped.err


def test_a_study_hears_a_reasoning_model_or_pauses(cli, tmp_path):
    cli("study", "generate", tmp_path / "study", "--seed", "1", "--key", tmp_path / "key")
    with ChatServer(reasoner(3000, '{"answer": "A", "confidence": 60}')) as server:
        pilot = ("study", "pilot", tmp_path / "study", "--subject", "openai:m", "--base-url", server.url)
        heard = cli(*pilot, "--pairs", "1", "--reasoning", "low", "--json")
        assert {request["reasoning_effort"] for request in server.requests} == {"low"}
        paused = cli(*pilot, "--pairs", "1", "--max-tokens", "1000")
    assert {arm["invalid"] for arm in json.loads(heard.out)["arms"].values()} == {0}
    assert paused.status
    assert "cut off at the limit of 1,000 tokens" in paused.err
