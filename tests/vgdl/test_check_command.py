import json
import re
from pathlib import Path

import pytest

from counterplay.vgdl import Code


@pytest.fixture
def files(tmp_path, monkeypatch, game_text, level_text):
    monkeypatch.chdir(tmp_path)
    Path("game.txt").write_text(game_text)
    Path("game_lvl0.txt").write_text(level_text)
    Path("typo.txt").write_text(game_text.replace("stepBack", "stepback"))
    Path("unmapped.txt").write_text(game_text.replace("e > enemy", "e > ghost"))
    Path("empty.txt").write_text("")
    Path("latin.txt").write_bytes(b"# caf\xe9")


def test_a_sound_game(cli, files):
    finished = cli("check", "game.txt", "0")
    assert (finished.status, finished.err) == (0, "")
    assert "game.txt: no errors, no warnings" in finished.out
    (level,) = json.loads(cli("check", "game.txt", "game_lvl0.txt", "--json").out)["levels"]
    assert (level["ok"], level["width"], level["height"]) == (True, 5, 3)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["missing.txt"], "unreadable-file"),
        (["."], "unreadable-file"),
        (["latin.txt"], "unreadable-file"),
        (["empty.txt", "game_lvl0.txt"], "empty-file"),
        (["game.txt", "empty.txt"], "empty-file"),
        (["game.txt", "7"], "unreadable-file"),
        (["game_lvl0.txt", "game.txt"], "wrong-file"),
        (["typo.txt"], "unknown-effect"),
        (["unmapped.txt", "game_lvl0.txt", "game_lvl0.txt"], "undefined-type"),
        (["game.txt", "--set", "N=1"], "bad-setting"),
    ],
)
def test_a_fault_gives_one_message_and_still_a_document(cli, files, arguments, code):
    finished = cli("check", *arguments)
    assert finished.status == 1
    assert finished.err.count(": error: ") == 1
    as_json = cli("check", *arguments, "--json")
    assert as_json.status == 1
    assert [(d["severity"], d["code"]) for d in json.loads(as_json.out)["diagnostics"]] == [("error", code)]


def test_lenient_turns_an_abandoned_parse_into_a_warning(cli, files):
    finished = cli("check", "typo.txt", "--lenient")
    assert finished.status == 0
    assert (
        "typo.txt:7:23: warning: unknown effect `stepback`; the rest of the file is skipped" in finished.err
    )


def test_a_malformed_setting_is_a_usage_error(cli, files):
    assert cli("check", "game.txt", "--set", "N").status == 2


def test_the_manual_explains_every_code():
    page = (Path(__file__).parents[2] / "docs/diagnostics.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `([a-z-]+)` \|", page, re.MULTILINE)) == set(Code)
