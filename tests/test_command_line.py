import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

import counterplay
from counterplay.cli import build_app


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [(*path, name)]


def test_the_version_is_the_projects(cli):
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"counterplay {counterplay.__version__}\n")


@pytest.mark.parametrize("path", list(commands(typer.main.get_command(build_app()))), ids=" ".join)
def test_a_commands_help_has_an_example_and_offers_json(cli, path):
    text = re.sub(r"\s+", " ", cli(*path, "--help").out)
    assert f"Example: counterplay {' '.join(path)}" in text
    assert "--json" in text


@pytest.mark.parametrize("group", [(), ("agent",), ("study",)])
def test_no_summary_is_cut_short(cli, group, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "..." not in cli(*group, "--help").out.partition("Commands:")[2]


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("why episode.json score", "write --about score"),
        ("whatif episode.gif --do score=1@0", "give the .json episode"),
        ("agent play heist --brain rule", "write rules, openai:MODEL"),
    ],
)
def test_a_likely_slip_gets_advice(cli, arguments, advice):
    finished = cli(*arguments.split())
    assert finished.status == 1
    assert advice in finished.err


@pytest.mark.parametrize("command", ["run", "whatif", "effect --episodes 5"])
def test_a_speed_of_0_that_would_not_stop_a_sprite_is_refused(cli, command):
    def tried(game, do):
        return cli(*command.split(), game, "--policy", "random", "--ticks", 9, "--do", do)

    refused = tried("heist", "avatar.speed=0@0..")
    assert refused.status == 1
    assert "takes a speed of 0 for 1" in refused.err
    assert "hold its position" in refused.err
    assert tried("heist", "pacer.speed=0@0..").status == 0


def test_a_picture_is_drawn_in_silence(tmp_path):
    program = "from counterplay.cli import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, "compile", "paper", "-o", tmp_path / "graph.svg"], capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")


def test_a_missing_plot_library_is_named(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    finished = cli("agent", "compare", "heist", "--brain", "rules", "-o", tmp_path / "scores.svg")
    assert "counterplay[plot]" in finished.err


def test_check_names_what_it_wrote_and_what_it_left_out(cli, tmp_path):
    assert "No level was checked" in cli("check", "paper").err
    (tmp_path / "walled.txt").write_text("wwwww\nwAwgw\nwwwww\n")
    finished = cli("check", "paper", tmp_path / "walled.txt", "-o", tmp_path / "rows.csv")
    assert finished.out.endswith("1 level that cannot be won\n")
    assert all(f"wrote {tmp_path / name}" in finished.err for name in ("rows.csv", "rows.summary.png"))


def test_json_is_the_same_document_where_the_output_is_not_utf8(cli):
    done = subprocess.run(
        [sys.executable, "-c", "from counterplay.cli import main; main()", "compile", "paper", "--json"],
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    usual = cli("compile", "paper", "--json").out
    assert not usual.isascii()
    assert json.loads(done.stdout) == json.loads(usual)


def test_equations_print_where_the_output_is_ascii():
    command = [sys.executable, "-c", "from counterplay.cli import main; main()", "compile", "paper"]
    finished = subprocess.run(
        command, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"}, check=True
    )
    assert b"\\u" in finished.stdout


def test_h_is_short_for_help(cli):
    assert cli("run", "-h").out == cli("run", "--help").out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run paper 0 --actions UP*1000000000000", "at most 1,000,000 ticks"),
        ("run paper 0 --actions UP*-1", "by a whole number"),
        ("run paper 0 --actions 3*UP", "by a whole number"),
        ("dataset orchard 0 -o data --room 1000000000", "room is a count from 0 to"),
        ("dataset orchard 0 -o data --room wasp=-1", "room is a count from 0 to"),
        ("dataset orchard 0 -o data --room wasp=2.5", "'2.5' is not a whole number"),
        ("dataset orchard 0 -o data --room wasp=2,wasp=3", "wasp is given two values"),
        ("whatif paper 0 --trace trace.jsonl --do score=1@0", 't must be a number, not "0"'),
    ],
)
def test_a_refusal_names_its_cause(cli, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    Path("trace.jsonl").write_text('{"t": "0"}\n')
    assert cause in cli(*arguments.split()).err
