import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm.chat_server import ChatServer, completion, refusal

from counterplay.llm import (
    ManagedModel,
    Message,
    ModelError,
    OutageError,
    QuotaError,
    Reply,
    Request,
    Token,
    Usage,
    open_model,
)

KEY = "sk-test-0123456789abcdef"
SCHEMA = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}


def model_of(server, **options):
    return open_model("openai:small", base_url=server.url, **{"backoff": 0, **options})


def test_a_request_reaches_the_server_whole(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    history = (Message("user", "one"), Message("assistant", "two"))
    request = Request("ثلاثة", system="be brief", history=history, schema=SCHEMA, max_tokens=9, logprobs=True)
    with ChatServer(lambda *_: completion("A", logprobs=[("A", {"A": -0.1, "B": -2.0})])) as server:
        reply = model_of(server).complete(request)
    (sent,) = server.requests
    assert [(each["role"], each["content"]) for each in sent["messages"]] == [
        ("system", "be brief"),
        ("user", "one"),
        ("assistant", "two"),
        ("user", "ثلاثة"),
    ]
    assert (sent["temperature"], sent["max_tokens"], sent["top_logprobs"]) == (0, 9, 20)
    assert sent["response_format"]["json_schema"]["schema"] == SCHEMA
    assert server.keys == [f"Bearer {KEY}"]
    assert reply == Reply("A", Usage(11, 3), "stand-in-1", (Token("A", {"A": -0.1, "B": -2.0}),))


def test_options_that_a_server_refuses_are_dropped_for_good():
    def respond(request, number):
        if "max_tokens" in request:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        refused = [name for name in ("temperature", "logprobs", "response_format") if name in request]
        return refusal(400, f"Unsupported parameter: '{refused[0]}'") if refused else completion("fine")

    request = Request("hello", schema=SCHEMA, max_tokens=9, logprobs=True)
    with ChatServer(respond) as server:
        model = model_of(server)
        assert [model.complete(request).text for _ in range(2)] == ["fine", "fine"]
    assert len(server.requests) == 6
    assert server.requests[-1]["max_completion_tokens"] == 9
    assert '"additionalProperties": false' in server.requests[-1]["messages"][0]["content"]


@pytest.mark.parametrize(
    "fault",
    [refusal(429, "slow down"), refusal(503, "busy"), completion(" "), (200, "<html>", {}), (200, {}, {})],
    ids=["429", "503", "empty", "not JSON", "no choices"],
)
def test_an_outage_gets_five_attempts(fault):
    with ChatServer(lambda _, number: completion("at last") if number == 4 else fault) as server:
        model = model_of(server)
        assert model.complete(Request("hello")).text == "at last"
        with pytest.raises(OutageError):
            model.complete(Request("hello"))
    assert len(server.requests) == 10
    assert (model.calls, model.usage) == (1, Usage(11, 3))


def test_a_silent_server_times_out():
    with ChatServer(lambda *_: None) as server, pytest.raises(OutageError, match="timed out"):
        model_of(server, timeout=0.05, attempts=1).complete(Request("hello"))


def test_running_out_of_tokens_is_a_reply():
    with ChatServer(lambda *_: completion(None, finish="length")) as server:
        assert model_of(server).complete(Request("hello")).text == ""


@pytest.mark.parametrize(
    "headers",
    [{"retry_after": "3600"}, {"x_ratelimit_remaining_tokens": "0", "x_ratelimit_reset_tokens": "59m60s"}],
)
def test_a_distant_reset_is_reported_at_once(headers):
    with (
        ChatServer(lambda *_: refusal(429, "quota", **headers)) as server,
        pytest.raises(QuotaError) as caught,
    ):
        model_of(server).complete(Request("hello"))
    assert len(server.requests) == 1
    assert caught.value.resets_at == pytest.approx(time.time() + 3600, abs=60)


@pytest.mark.parametrize("status", [401, 404])
def test_a_hopeless_request_is_not_repeated_and_shows_no_key(monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with (
        ChatServer(lambda *_: refusal(status, f"wrong: {KEY}")) as server,
        pytest.raises(ModelError) as caught,
    ):
        model_of(server).complete(Request("hello"))
    assert len(server.requests) == 1
    assert str(status) in str(caught.value)
    assert KEY not in "".join(traceback.format_exception(caught.value))


def test_waits_double(monkeypatch):
    class Down:
        name = "down"

        def complete(self, request):
            raise OutageError("down")

    waits = []
    monkeypatch.setattr("counterplay.llm._retry.time.sleep", waits.append)
    with pytest.raises(OutageError):
        ManagedModel(Down()).complete(Request("hello"))
    assert waits == pytest.approx([1, 2, 4, 8], rel=0.25)


def test_concurrency_is_bounded():
    class Counting:
        name = "counting"

        def __init__(self):
            self.inside, self.most, self.pair = [], 0, threading.Barrier(2, timeout=30)

        def complete(self, request):
            self.inside.append(request)
            self.pair.wait()
            time.sleep(0.005)
            self.most = max(self.most, len(self.inside))
            self.inside.pop()
            return Reply("done", Usage(1, 1))

    backend = Counting()
    model = ManagedModel(backend, concurrency=2)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(model.complete, [Request("hello")] * 8))
    assert (backend.most, model.usage) == (2, Usage(8, 8))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("gpt", "is not a model"), ("openai:", "is not a model"), ("openai:gpt", "needs OPENAI_API_KEY")],
)
def test_a_model_that_cannot_be_opened_says_why(monkeypatch, name, cause):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ModelError, match=cause):
        open_model(name)
