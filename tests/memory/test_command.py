"""`counterplay memory`, and its server through the protocol's own client."""

import asyncio
import json
import os
import sys

import pytest

TURNS = [
    {"speaker": "Ben", "time": "8 May", "text": "Where do you live now?"},
    {"speaker": "Ana", "time": "8 May", "text": "I moved to Tromsø."},
    {"speaker": "Ben", "text": "My bicycle was stolen."},
]


@pytest.fixture
def run(cli, tmp_path):
    def command(verb, *arguments):
        embedder = ("--embedder", "hashing") if verb == "add" else ()
        return cli("memory", verb, tmp_path / "m.db", *arguments, *embedder)

    return command


def test_adding_asking_showing_and_forgetting(run, tmp_path):
    run("add", "I live in Oslo.", "--speaker", "Ana", "--fact", "Ana | lives in | Oslo")
    moved = run("add", "Now Rome.", "--fact", "Ana|lives in|Rome", "--outdated", "ana | lives in | oslo")
    assert moved.out == "Added: Ana | lives in | Rome\nClosed: Ana | lives in | Oslo\nStored step 2\n"
    assert run("ask", "Where does Ana live?").out.startswith("Ana | lives in | Rome\n")
    assert json.loads(run("ask", "Ana", "--at", 1, "--json").out)["facts"][0]["object"] == "Oslo"
    assert "Step 1: Ana: I live in Oslo." in run("show", "-o", tmp_path / "graph.svg").out
    assert "Rome" in (tmp_path / "graph.svg").read_text()
    assert run("forget", "--name", "Oslo", "--dry-run").out == "Would erase facts: 1; steps: 1\n"
    assert len(json.loads(run("show", "--history", "--json").out)["facts"]) == 2
    assert json.loads(run("forget", "--all", "--json").out)["episodes"] == [1, 2]
    assert json.loads(run("show", "--json").out)["namespaces"] == []


def test_a_brain_extracts_and_answers(run):
    reply = json.dumps({"facts": [["Ana", "lives in", "Oslo"], ["Zed", "owns", "Mars"]]})
    added = run("add", "Ana lives in Oslo.", "--brain", f"cmd:echo '{reply}'").out
    assert added.startswith("Added: Ana | lives in | Oslo\nDropped: Zed | owns | Mars (")
    assert run("ask", "Where is Ana?", "--brain", "cmd:grep -o -m1 Oslo").out == "Oslo\n"


def test_an_import_goes_on_where_it_stopped_however_the_file_is_saved(run, tmp_path):
    (tmp_path / "start.jsonl").write_text(
        "\ufeff" + "\r\n".join(map(json.dumps, TURNS[:2])), encoding="utf-8"
    )
    (tmp_path / "whole.json").write_text(json.dumps({"turns": TURNS}))
    for name in ("start.jsonl", "whole.json", "whole.json"):
        assert run("add", "--file", tmp_path / name).status == 0
    episodes = json.loads(run("show", "--json").out)["episodes"]
    assert [{key: each[key] for key in turn} for each, turn in zip(episodes, TURNS, strict=True)] == TURNS


def test_a_chat_services_log_gives_its_texts(run, tmp_path):
    parts = [{"type": "text", "text": "Look."}, {"type": "image_url"}, {"type": "text", "text": "My cat."}]
    messages = [{"role": "user", "content": parts}, {"role": "assistant", "content": None, "tool_calls": []}]
    (tmp_path / "log.json").write_text(json.dumps({"messages": messages}))
    run("add", "--file", tmp_path / "log.json")
    episodes = json.loads(run("show", "--json").out)["episodes"]
    assert [(each["speaker"], each["text"]) for each in episodes] == [("user", "Look.\nMy cat.")]


def test_an_outdated_fact_that_closes_nothing_is_reported(run):
    run("add", "Oslo.", "--fact", "Ana | lives in | Oslo")
    assert "Dropped: Ana | lives at | Oslo" in run("add", "Left.", "--outdated", "Ana | lives at | Oslo").out
    assert "Dropped" not in run("add", "Left.", "--outdated", "ana | lives in | oslo").out


def test_a_slip_is_named_and_makes_no_file(run, tmp_path):
    (tmp_path / "talk.jsonl").write_text('{"text": "Hi."}\n{"words": "Hello."}')
    for arguments, cause in [
        (("ask", "Who?"), "there is no memory"),
        (("forget", "--all"), "there is no memory"),
        (("add", tmp_path / "talk.jsonl"), "write --file"),
        (("add", "--file", tmp_path / "talk.jsonl"), "turn 2 of"),
        (("add", "Hi.", "--fact", "Ana lives in Oslo"), "SUBJECT | RELATION | OBJECT"),
    ]:
        assert cause in " ".join(run(*arguments).err.split())
    assert not (tmp_path / "m.db").exists()
    run("add", "Hi.", "--namespace", "ana")
    assert "give --namespace ana" in run("ask", "Who?").err


def test_the_server_remembers_recalls_and_forgets(run, tmp_path):
    mcp = pytest.importorskip("mcp")
    entry = json.loads(run("serve", "--embedder", "hashing", "--json").out)
    program = ["-c", "from counterplay.cli import main; main()", *entry["args"]]
    server = mcp.StdioServerParameters(command=sys.executable, args=program, env=dict(os.environ))

    async def talk():
        async with mcp.Client(mcp.stdio_client(server, errlog=sys.__stderr__)) as client:
            assert [tool.name for tool in (await client.list_tools()).tools] == [
                "remember",
                "recall",
                "forget",
            ]
            stored = await client.call_tool("remember", TURNS[1] | {"facts": [["Ana", "lives in", "Tromsø"]]})
            assert stored.structured_content["step"] == 1
            recalled = await client.call_tool("recall", {"query": "Where does Ana live?"})
            assert (
                recalled.content[0].text == "Ana | lives in | Tromsø\nStep 1 (8 May): Ana: I moved to Tromsø."
            )
            refused = await client.call_tool("forget", {"episode": 7})
            assert refused.is_error
            assert "there is no step 7" in refused.content[0].text
            assert (await client.call_tool("forget", {"name": "Ana"})).structured_content["episodes"] == [1]

    asyncio.run(talk())
    assert b"Troms" not in (tmp_path / "m.db").read_bytes()
