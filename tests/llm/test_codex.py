"""The Codex back end, against a stand-in that prints the events documented for `codex exec --json`."""

import json
import os
import time
from datetime import datetime

import pytest

from counterplay.llm import ModelError, OutageError, QuotaError, Request, Usage, open_model

STAND_IN = """#!/bin/sh
here=$(dirname "$0")
if [ "$1" = --version ]; then echo codex-cli 1.2.3; exit; fi
printf '%s\\n' "$@" > "$here/arguments"
while [ $# -gt 0 ]; do
    if [ "$1" = --output-schema ]; then cp "$2" "$here/schema"; fi
    shift
done
cat > "$here/prompt"
cat "$here/events"
"""
DONE = {"type": "turn.completed", "usage": {"input_tokens": 40, "cached_input_tokens": 0, "output_tokens": 7}}


def item(kind, event="item.completed", **fields):
    return {"type": event, "item": {"id": "item_0", "type": kind, **fields}}


def failed(message):
    return {"type": "turn.failed", "error": {"message": message}}


@pytest.fixture
def codex(tmp_path, monkeypatch):
    (tmp_path / "codex").write_text(STAND_IN)
    (tmp_path / "codex").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    def ask(*events, schema=None):
        lines = [{"type": "thread.started", "thread_id": "t"}, {"type": "turn.started"}, *events]
        (tmp_path / "events").write_text("a warning\n" + "\n".join(map(json.dumps, lines)))
        return open_model("codex:big", attempts=1, reasoning="low").complete(Request("hello", schema=schema))

    return ask


def test_the_last_message_is_the_reply(codex, tmp_path):
    events = [
        item("reasoning", text="hmm"),
        item("agent_message", text="wait"),
        item("agent_message", text="A"),
    ]
    reply = codex(
        {"type": "error", "message": "Reconnecting... 1/5"}, *events, DONE, schema={"type": "object"}
    )
    assert (reply.text, reply.usage, reply.used_tools) == ("A", Usage(40, 7), False)
    assert reply.version == "big (codex-cli 1.2.3)"
    arguments = set((tmp_path / "arguments").read_text().splitlines())
    assert {
        "exec",
        "--json",
        "--ephemeral",
        "--model=big",
        "read-only",
        'model_reasoning_effort="low"',
        "features.shell_tool=false",
    } <= arguments
    assert (tmp_path / "prompt").read_text() == "hello"
    assert json.loads((tmp_path / "schema").read_text()) == {"type": "object"}


@pytest.mark.parametrize("tool", ["command_execution", "mcp_tool_call", "web_search", "a_future_tool"])
def test_any_tool_use_is_noticed(codex, tool):
    assert codex(item(tool, "item.started"), item("agent_message", text="A"), DONE).used_tools


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("or try again in 2 hours 13 minutes.", lambda: time.time() + 7980),
        ("Try again at Feb 23rd, 2031 9:01 PM.", lambda: datetime(2031, 2, 23, 21, 2).timestamp()),
        ("Try again at 3:05 PM.", lambda: datetime.now().replace(hour=15, minute=6, second=0).timestamp()),
        ("Try again later.", lambda: None),
    ],
)
def test_a_usage_limit_gives_its_reset(codex, ending, expected):
    with pytest.raises(QuotaError) as caught:
        codex(failed(f"You've hit your usage limit. {ending}"))
    assert caught.value.resets_at == pytest.approx(expected(), abs=30)


@pytest.mark.parametrize(
    ("events", "kind"),
    [
        ([failed("stream disconnected")], OutageError),
        ([item("agent_message", text="cut short")], OutageError),
        ([DONE], OutageError),
        ([failed("unexpected status 401 Unauthorized")], ModelError),
    ],
)
def test_an_unfinished_turn_is_no_reply(codex, events, kind):
    with pytest.raises(ModelError) as caught:
        codex(*events)
    assert caught.type is kind
