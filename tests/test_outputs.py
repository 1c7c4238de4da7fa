"""No output destroys an input, and writing keeps what a file was."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest
import typer

import counterplay as cp
from counterplay._support.files import read_text, write_text
from counterplay.cli.guarded import guard_commands
from counterplay.vgdl import resolve_game

SAMPLES = Path(__file__).parent


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = resolve_game("paper")
    shutil.copy(game, "g.txt")
    shutil.copy(game.with_name("paper_lvl0.txt"), "g_lvl0.txt")
    shutil.copy(SAMPLES / "rl/samples/policy-v1.json", "policy.json")
    shutil.copy(SAMPLES / "memory/samples/musique.jsonl", "questions.jsonl")
    Path("g.md").write_text(f"```\n{game.read_text()}```\n")
    Path("moves.txt").write_text("RIGHT")
    Path("guarded_player.py").write_text("def act(state): return 'UP'")
    Path("tries").mkdir()
    Path("tries/a.jsonl").write_text(json.dumps({"game": game.read_text()}))
    shutil.copy(game, "tries/b.txt")
    episode = cp.compile("paper", 0).run(["RIGHT"])
    episode.save("episode.json")
    Path("trace.json").write_text("{}")
    for link, target in {"level.svg": "g_lvl0.txt", "b.csv": "tries/b.txt"}.items():
        Path(link).symlink_to(target)
    for link, target in {"hard.json": "g_lvl0.txt", "code.json": "guarded_player.py"}.items():
        os.link(target, link)
    Path("later.json").symlink_to("new.json")
    return tmp_path


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "command",
    [
        "run g.txt 0 --policy random -o new.gif -o g_lvl0.txt",
        "run g.txt 0 --policy random -o tries/../g.txt",
        "run g.txt 0 --policy random -o hard.json",
        "run g.txt 0 --policy policy.json -o policy.json",
        "run g.txt 0 --policy guarded_player.py:act -o code.json",
        "run g.txt 0 --actions moves.txt -o moves.txt",
        "whatif episode.json --do score=1@0 -o episode.json",
        "whatif g.txt 0 --trace trace.json --do score=1@0 -o trace.json",
        "compile g.md -o g.md",
        "compile g.txt 0 -o level.svg",
        "check g.txt 0 -o new.csv --plot level.svg",
        "grade g.txt 0 tries -o tries/a.jsonl",
        "grade g.txt 0 tries -o b.csv",
        "train g.txt --steps 1000000000 -o hard.json",
        "agent compare g.txt:0 --brain rules --embedder hashing -o level.svg",
        "agent generate episode.json -o episode.json",
        "qa questions.jsonl --retrieval-only --embedder hashing --log questions.jsonl",
    ],
)
def test_an_output_that_is_an_input_is_refused_before_any_work(cli, folder, command):
    before, finished = contents(folder), cli(*command.split())
    assert (finished.status, "is an input of this command" in finished.err) == (1, True)
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run g.txt 0 --policy random -o new.json -o later.json", "another of the outputs"),
        ("compile g.txt -o new.json -o ./new.json", "another of the outputs"),
        ("train g.txt --steps 1000000000 -o tries", "it is a folder"),
        ("train g.txt --steps 1000000000 -o g.txt/new.json", "is not a folder"),
    ],
)
def test_an_output_that_would_be_lost_is_refused_before_any_work(cli, folder, command, cause):
    assert cause in cli(*command.split()).err
    assert not Path("new.json").exists()


def test_a_new_command_is_guarded_without_asking(folder):
    app = typer.Typer()
    app.command("shout")(lambda: write_text("moves.txt", read_text("moves.txt") + "!"))
    guard_commands(app)
    with pytest.raises(cp.CounterplayError, match="is an input"):
        app([])
    assert read_text("moves.txt") == "RIGHT"


def test_writing_keeps_a_link_and_a_mode(tmp_path):
    real, link = tmp_path / "real.json", tmp_path / "link.json"
    link.symlink_to(real.name)
    write_text(link, "first")
    real.chmod(0o640)
    write_text(link, "second")
    assert (link.is_symlink(), real.read_text(), stat.S_IMODE(real.stat().st_mode)) == (True, "second", 0o640)
