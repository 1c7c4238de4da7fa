import math
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import pytest
from llm.chat_server import ChatServer, completion, refusal

from counterplay.llm import (
    CreditError,
    ManagedModel,
    Message,
    ModelError,
    OutageError,
    QuotaError,
    Reply,
    Request,
    Sent,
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
    tokens = (Token("A", {"A": -0.1, "B": -2.0}),)
    assert reply == Reply("A", Usage(11, 3), "stand-in-1", tokens, sent=Sent("enforced", 0, 9, None, True))


def test_a_reply_says_which_options_the_server_refused():
    def respond(request, number):
        if "max_tokens" in request:
            return refusal(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        refused = [name for name in ("temperature", "logprobs", "response_format") if name in request]
        return refusal(400, f"Unsupported parameter: '{refused[0]}'") if refused else completion("fine")

    with ChatServer(respond) as server:
        reply = model_of(server).complete(Request("hello", schema=SCHEMA, max_tokens=9, logprobs=True))
    assert reply.sent == Sent(schema="stated", temperature=None, max_tokens=9, logprobs=False)
    assert server.requests[-1]["max_completion_tokens"] == 9
    assert '"additionalProperties": false' in server.requests[-1]["messages"][0]["content"]


def test_the_server_of_llama_cpp_python_gets_a_schema_in_its_own_form():
    def respond(request, number):
        if request["response_format"]["type"] == "json_object":
            return completion("{}")
        detail = {
            "loc": ("body", "response_format", "type"),
            "msg": "Input should be 'text' or 'json_object'",
        }
        return refusal(500, f"1 validation error:\n  {detail}")

    with ChatServer(respond) as server:
        model = model_of(server)
        replies = [model.complete(Request("hello", schema=SCHEMA)) for _ in range(2)]
    assert [each.sent.schema for each in replies] == ["enforced"] * 2
    assert [each["response_format"].get("schema") for each in server.requests] == [None, SCHEMA, SCHEMA]


def test_no_refusal_drops_an_option_for_good():
    refused = {**SCHEMA, "title": "refused"}
    refusing = True

    def respond(request, number):
        is_bad = refusing and "refused" in str(request.get("response_format"))
        return refusal(400, "Invalid schema for response_format") if is_bad else completion("{}")

    with ChatServer(respond) as server:
        model = model_of(server)

        def sent(schema, times):
            return [model.complete(Request("q", schema=schema)).sent.schema for _ in range(times)]

        assert sent(refused, 10) == ["stated"] * 10
        assert len(server.requests) == 13
        assert sent(SCHEMA, 1) == ["enforced"]
        refusing = False
        assert sent(refused, 12)[-2:] == ["enforced"] * 2


def test_a_refused_reasoning_effort_is_not_dropped():
    with ChatServer(lambda *_: refusal(400, "Unsupported parameter: 'reasoning_effort'")) as server:
        with pytest.raises(ModelError, match="Unsupported parameter"):
            model_of(server, reasoning="Low").complete(Request("q"))
        assert [request["reasoning_effort"] for request in server.requests] == ["low"]


def test_tokens_that_spell_alike_add_up():
    status, body, headers = completion("A", logprobs=[("A", {})])
    chances = [("A", 0.6), ("A", 0.3), ("B", 0.1)]
    listed = [{"token": text, "logprob": math.log(chance)} for text, chance in chances]
    body["choices"][0]["logprobs"]["content"][0]["top_logprobs"] = listed
    with ChatServer(lambda *_: (status, body, headers)) as server:
        (token,) = model_of(server).complete(Request("q", logprobs=True)).tokens
    assert token.alternatives == pytest.approx({"A": math.log(0.9), "B": math.log(0.1)})


def test_thinking_parts_are_left_out_and_no_empty_turn_is_sent():
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]},
        {"type": "text", "text": "hi"},
    ]
    history = (Message("user", "q"), Message("assistant", ""))
    with ChatServer(lambda *_: completion(parts)) as server:
        assert model_of(server).complete(Request("again", history=history)).text == "hi"
    assert all(message["content"] for message in server.requests[0]["messages"])


@pytest.mark.parametrize(
    ("response", "kind", "words"),
    [
        ((429, {"error": {"message": "Pay up.", "code": "insufficient_quota"}}, {}), CreditError, "Pay up"),
        (refusal(402, "Add credits"), CreditError, "Add credits"),
        ((200, {"error": {"code": 400, "message": "too long by far"}}, {}), ModelError, "too long by far"),
        ((200, {"choices": [{"error": {"code": 403, "message": "flagged"}}]}, {}), ModelError, "flagged"),
        ((429, [{"error": {"message": "Please retry in 2h3m4.5s."}}], {}), QuotaError, "429: Please retry"),
        ((422, {"detail": "no such field"}, {}), ModelError, "422: no such field"),
    ],
)
def test_what_no_retry_can_mend_stops_at_once_with_the_servers_words(response, kind, words):
    with ChatServer(lambda *_: response) as server, pytest.raises(kind, match=words):
        model_of(server).complete(Request("hello"))
    assert len(server.requests) == 1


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
    monkeypatch.setattr("counterplay.llm.retry.time.sleep", waits.append)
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
