import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from counterplay.llm import Message, ModelError, OutageError, QuotaError, Request, open_model


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def opened(source, **options):
        Path("model.sh").write_text(source)
        return open_model("cmd:sh model.sh", attempts=1, **options)

    return opened


def test_the_prompt_goes_in_and_the_reply_comes_out():
    reply = open_model("cmd:cat").complete(Request("مرحبا $(date)"))
    assert reply.text == "مرحبا $(date)"
    assert reply.usage.estimated
    assert reply.usage.prompt_tokens == 5


def test_turns_and_schema_are_spelled_out():
    request = Request(
        "again", history=(Message("user", "q"), Message("assistant", "a")), schema={"type": "object"}
    )
    text = open_model("cmd:cat").complete(request).text
    assert text.startswith("[user]\nq\n\n[assistant]\na\n\n[user]\nagain")
    assert text.endswith('{"type": "object"}')


def test_no_shell_reads_the_command():
    assert open_model("cmd:echo $HOME ; ls *").complete(Request("")).text == "$HOME ; ls *"


def test_each_call_starts_in_an_empty_directory(script):
    model = script('echo "[$(ls -A)]"; touch history')
    assert [model.complete(Request("")).text for _ in range(2)] == ["[]", "[]"]


def test_an_edited_script_is_a_new_version(script):
    model = script("echo one")
    before = model.complete(Request("")).version
    assert model.complete(Request("")).version == before
    Path("model.sh").write_text("echo another")
    assert model.complete(Request("")).version != before


@pytest.mark.parametrize(
    ("source", "kind", "cause"),
    [
        ("true", OutageError, "printed nothing"),
        ("echo broken >&2; exit 3", OutageError, "status 3: broken"),
        ("echo not logged in; exit 1", OutageError, "status 1: not logged in"),
        ("echo quota exceeded >&2; exit 1", QuotaError, "quota exceeded"),
        ("echo $SERVICE_KEY >&2; exit 1", OutageError, r"status 1: \$SERVICE_KEY"),
    ],
)
def test_failures_are_told_apart(script, monkeypatch, source, kind, cause):
    monkeypatch.setenv("SERVICE_KEY", "0123456789abcdef")
    with pytest.raises(kind, match=cause):
        script(source).complete(Request("hello"))


def test_a_distant_reset_is_kept_and_not_waited_for(tmp_path):
    source = f"echo call >> {tmp_path}/calls; echo usage limit reached, try again in 4 days >&2; exit 1"
    with pytest.raises(QuotaError) as caught:
        open_model(f"cmd:sh -c '{source}'").complete(Request("hello"))
    assert caught.value.resets_at == pytest.approx(time.time() + 4 * 86400, abs=60)
    assert (tmp_path / "calls").read_text() == "call\n"


def test_the_command_is_told_the_limit_and_the_effort(script):
    model = script("echo $COUNTERPLAY_MAX_TOKENS $COUNTERPLAY_REASONING", max_tokens=7, reasoning="low")
    assert model.complete(Request("")).text == "7 low"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_command_and_its_children_end_with_the_caller(tmp_path, ending):
    os.mkfifo(pipe := tmp_path / "alive")
    (tmp_path / "model.sh").write_text(f"cat >/dev/null; sleep 30 >{pipe}; echo >{tmp_path}/outlived")
    program = "import sys; from counterplay.llm import *; open_model(sys.argv[1]).complete(Request('q'))"
    arguments = [sys.executable, "-c", program, f"cmd:sh {tmp_path}/model.sh"]
    with subprocess.Popen(arguments) as caller, pipe.open() as alive:
        caller.send_signal(ending)
        assert select.select([alive], [], [], 20)[0], "the command's child still holds the pipe open"
    assert not (tmp_path / "outlived").exists()


def test_a_slow_command_is_stopped(script):
    with pytest.raises(OutageError, match="no reply in"):
        script("sleep 600; echo late", timeout=0.1).complete(Request("hello"))


@pytest.mark.parametrize(
    ("name", "cause"), [("cmd:no-such-model", "no program"), ("cmd:echo 'a", "quotation")]
)
def test_a_bad_command_is_refused(name, cause):
    with pytest.raises(ModelError, match=cause):
        open_model(name)


def test_a_windows_path_keeps_its_backslashes():
    from counterplay.llm.command import _words

    assert _words(r'C:\tools\ask.exe "C:\my files\a#1.py"', "\\") == [
        r"C:\tools\ask.exe",
        r"C:\my files\a#1.py",
    ]
    assert _words(r"ask my\ file", "/") == ["ask", "my file"]
