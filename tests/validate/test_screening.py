import csv
import json
import shutil
from concurrent.futures import BrokenExecutor, Executor
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

import counterplay as cp
from counterplay.validate import Budget, screen, screening
from counterplay.validate.results import ResultsFile

SAMPLES = Path(__file__).parent / "samples"
LEVELS = {"=open.txt": "wwwww\nwAegw\nwwwww\n", "shut.txt": "wwwww\nwAwgw\nwwwww\n", "empty.txt": ""}
STEPS = Budget(steps=5_000)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("levels").mkdir()
    for name, text in LEVELS.items():
        Path("levels", name).write_text(text)
    Path("levels/latin.txt").write_bytes(b"caf\xe9")


def documents(verdicts):
    return [each.to_json() for each in verdicts]


def test_level_strings_give_verdicts_in_order():
    verdicts = screen(cp.compile("paper"), LEVELS.values(), STEPS)
    assert [(each.winnable, each.ok) for each in verdicts] == [
        ("yes", True),
        ("no", True),
        ("unknown", False),
    ]
    assert 0 < verdicts[0].random.share < 1


def test_a_folder_is_screened_past_its_bad_files(cli, folder):
    finished = cli("check", "paper", "levels", "--steps", 5000, "-o", "out.jsonl", "--json")
    document = json.loads(finished.out)
    assert (finished.status, document["summary"]) == (1, {"yes": 1, "no": 1, "unknown": 0, "broken": 2})
    rows = [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]
    assert [row["witness"] for row in rows] == [each["witness"] for each in document["levels"]]
    assert len(Image.open("out.summary.png").getcolors(2**16)) > 3


def test_a_glob_and_a_vector_plot(cli, folder):
    finished = cli("check", "paper", "levels/*open*", "--plot", "out.svg")
    assert finished.status == 0
    assert "witness: seed 0, actions RIGHT RIGHT" in finished.out
    assert "Levels by verdict" in ElementTree.parse("out.svg").getroot().itertext()


@pytest.mark.parametrize("arguments", [["nothing*"], ["0", "-o", "out.xlsx"], ["0", "--plot", "out.gif"]])
def test_a_fault_still_gives_a_document(cli, folder, arguments):
    finished = cli("check", "paper", *arguments, "--json")
    assert finished.status == 1
    assert [each["severity"] for each in json.loads(finished.out)["diagnostics"]] == ["error"]


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_run_that_was_cut_short_goes_on_where_it_stopped(tmp_path, monkeypatch, name):
    model, output, checked = cp.compile("paper"), tmp_path / name, []
    first = screen(model, LEVELS, STEPS, output=output)
    output.write_bytes(output.read_bytes()[:-12])
    check = screening._check_text
    monkeypatch.setattr(screening, "_check_text", lambda *job: checked.append(job[1]) or check(*job))
    assert documents(screen(model, LEVELS, STEPS, output=output)) == documents(first)
    assert checked == ["empty.txt"]
    assert screen(model, {"shut.txt": LEVELS["=open.txt"]}, STEPS, output=output)[0].winnable == "yes"
    assert output.read_text().count("counterplay-screening/1") == 3


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_file_that_is_cut_at_any_byte_goes_on(tmp_path, name):
    model, output, levels = cp.compile("paper"), tmp_path / name, {"関\n門": "", "é": ""}
    first, whole = screen(model, levels, STEPS, output=output), output.read_bytes()
    for size in range(len(whole)):
        output.write_bytes(whole[:size])
        ResultsFile(output, "paper")
        assert whole.startswith(output.read_bytes()[:60])
    output.write_bytes(whole[: len(whole) // 2])
    assert documents(screen(model, levels, STEPS, output=output)) == documents(first)


def test_another_builds_verdict_is_worked_out_again(tmp_path):
    model, output, levels = cp.compile("paper"), tmp_path / "out.jsonl", [LEVELS["=open.txt"]]
    screen(model, levels, STEPS, output=output)
    row = json.loads(output.read_text())
    output.write_text(json.dumps(row | {"key": row["key"][:24], "winnable": "no", "witness": None}) + "\n")
    assert screen(model, levels, STEPS, output=output)[0].winnable == "yes"
    assert json.loads(output.read_text())["key"] == row["key"]


@pytest.mark.parametrize(("actions", "is_kept"), [(["RIGHT", "RIGHT"], True), (["LEFT", "LEFT"], False)])
def test_another_builds_win_is_kept_if_it_still_wins(tmp_path, actions, is_kept):
    model, output, levels = cp.compile("paper"), tmp_path / "out.jsonl", ["wwwww\nwA gw\nwwwww\n"]
    screen(model, levels, STEPS, measure=False, output=output)
    row, witness = json.loads(output.read_text()), {"seed": 0, "actions": actions, "shortest": False}
    output.write_text(json.dumps(row | {"key": row["key"][:24], "reason": "old", "witness": witness}) + "\n")
    assert (screen(model, levels, STEPS, measure=False, output=output)[0].reason == "old") == is_kept


def test_names_stay_text_in_a_spreadsheet(tmp_path):
    screen(cp.compile("paper"), LEVELS, STEPS, output=tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="") as file:
        assert next(csv.DictReader(file))["level"] == "'=open.txt"


@pytest.mark.parametrize(("name", "text"), [("notes.csv", "a,b\n1,2\n"), ("notes.jsonl", '{"a": 1}')])
def test_a_file_of_something_else_is_left_alone(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(cp.FileError, match="cannot add to"):
        screen(cp.compile("paper"), LEVELS, STEPS, output=tmp_path / name)
    assert (tmp_path / name).read_text() == text


@pytest.mark.parametrize("name", ["screening.csv", "screening.jsonl"])
def test_the_first_format_is_still_read(tmp_path, name):
    shutil.copy(SAMPLES / name, tmp_path)
    screen(cp.compile("paper"), [], output=tmp_path / name)
    assert (tmp_path / name).read_text() == (SAMPLES / name).read_text()


def test_a_cluster_gives_the_same_witnesses(cli, folder):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False, "n_workers": 1}
    with distributed.LocalCluster(**options, protocol="tcp://") as cluster:
        there = cli("check", "paper", "levels", "--json", "--scheduler", cluster.scheduler_address)
    here = cli("check", "paper", "levels", "--json")
    witnesses = [[each["witness"] for each in json.loads(run.out)["levels"]] for run in (here, there)]
    assert witnesses[0] == witnesses[1]
    assert any(witnesses[0])


def test_search_is_a_policy_on_the_command_line(cli):
    assert json.loads(cli("run", "heist", 0, "--policy", "search", "--json").out)["outcomes"] == [1]


def test_lost_workers_are_reported_as_such():
    class Broken(Executor):
        def submit(self, *_):
            raise BrokenExecutor

    with pytest.raises(cp.CounterplayError, match="the workers were lost"):
        screen(cp.compile("paper"), ["Ag"], executor=Broken())
