"""The commands against servers and scripts that behave as real models do."""

import json
import sys

import pytest
from llm.chat_server import ChatServer, completion

from counterplay.agent import open_brain
from counterplay.llm import Request

REPLY = {"facts": [], "lookups": [], "plan": ["go"], "explore": False, "reason": "", "action": "up"}
SCRIPT = f"print({json.dumps(REPLY)!r})"


def reasoning(model="small-1"):
    """Plays as `rules` does, after 3,000 tokens of hidden reasoning."""
    rules = open_brain("rules")

    def respond(request, number):
        schema = request["response_format"]["json_schema"]["schema"]
        status, body, headers = completion(
            rules.complete(Request(request["messages"][-1]["content"], schema=schema)).text
        )
        if request["max_tokens"] <= 3000:
            body["choices"][0] |= {"finish_reason": "length", "message": {"content": ""}}
        return status, body | {"model": model}, headers

    return respond


def served(server):
    return "--brain", "openai:small", "--base-url", server.url, "--embedder", "hashing"


def test_a_model_that_reasons_plays_with_no_failed_call(cli):
    with ChatServer(reasoning()) as server:
        played = json.loads(cli("agent", "play", "heist", *served(server), "--steps", 10, "--json").out)
        stopped = cli("agent", "play", "heist", *served(server), "--max-tokens", 500)
    assert (played["failed_calls"], played["steps"], played["mechanics"]["found"] > 1) == (0, 10, True)
    assert (stopped.status, stopped.out, "--max-tokens" in stopped.err) == (1, "", True)


@pytest.mark.parametrize("command", [("play", "heist"), ("compare", "heist", "--runs", 1, "--agent", "rag")])
def test_useless_replies_give_no_score_unless_allowed_and_are_then_shown(cli, command):
    with ChatServer(lambda *_: completion("I would rather not.")) as server:
        stopped = cli("agent", *command, *served(server), "--steps", 1)
        allowed = cli("agent", *command, *served(server), "--steps", 1, "--max-failures", 9, "--json")
    assert (stopped.status, stopped.out, "no usable reply to 'plan'" in stopped.err) == (1, "", True)
    document = json.loads(allowed.out)
    assert document.get("standings", [document])[0]["failed_calls"] == 2
    assert "went on after 2 failed calls" in allowed.err


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("--base-url", "http://127.0.0.1:9/v1"), "server"),
        (("--reasoning", "low"), "reasoning"),
        (("--max-tokens", 9000), "max_tokens"),
        (("--episodes", 2), "game"),
    ],
)
def test_a_run_is_not_resumed_under_other_settings(cli, tmp_path, change, cause):
    with ChatServer(reasoning()) as server:
        command = ("agent", "play", "heist", *served(server), "--log", tmp_path)
        assert cli(*command, "--steps", 1).status == 0
        refused = cli(*command, "--steps", 2, *change)
        assert (refused.status, f"whose {cause} is" in refused.err) == (1, True)
        assert cli(*command, "--steps", 2, "--timeout", 99).status == 0


def test_a_run_is_not_resumed_when_the_server_has_another_model(cli, tmp_path):
    models = [reasoning()]
    with ChatServer(lambda *call: models[-1](*call)) as server:
        command = ("agent", "play", "heist", *served(server), "--log", tmp_path)
        cli(*command, "--steps", 1)
        models.append(reasoning("small-2"))
        assert "played by 'small-1'" in cli(*command, "--steps", 2).err


def test_a_run_is_not_resumed_with_an_edited_script_unless_it_never_began(cli, tmp_path):
    script = tmp_path / "brain.py"
    brain = ("--brain", f'cmd:"{sys.executable}" "{script}"', "--embedder", "hashing")
    command = ("agent", "play", "heist", *brain, "--log", tmp_path / "run")
    script.write_text("print('?')")
    assert cli(*command, "--steps", 1).status == 1
    script.write_text(SCRIPT)
    assert cli(*command, "--steps", 1).status == 0
    script.write_text(SCRIPT.replace('"up"', '"down"'))
    assert "whose model_version is" in cli(*command, "--steps", 2).err
