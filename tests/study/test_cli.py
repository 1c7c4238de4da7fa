import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest
from llm.chat_server import ChatServer, refusal
from study.support import Model, collected, lamps, report_of, restored, sensible

from counterplay.study import Study
from counterplay.study.report.page import study_page

SAMPLE = Path(__file__).with_name("samples") / "unsealed-v1"


@pytest.fixture
def small_data(monkeypatch):
    """Commands generate a small source here; test_reference runs the real one."""
    monkeypatch.setattr("counterplay.study.stages.generate", lambda seed, **_: lamps(2))
    monkeypatch.setattr("counterplay.study.generate", lambda seed, **_: lamps(2))


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr("counterplay.study.report.page.figures", lambda *_: {})


def test_the_stages_in_turn(cli, tmp_path, small_data, no_figures):
    def stage(name, *arguments):
        finished = cli("study", name, tmp_path, *arguments)
        assert finished.status == 0, finished.err
        return finished

    assert "Keep the key" in stage("generate").out
    stage("register", "--subject", "scripted:abstain", "--subject", "scripted:coin")
    assert "57 calls to make" in stage("run", "--max-calls", 0).err
    assert "Paused run-2" in stage("run", "--max-calls", 90).err
    assert "33 of 57" in stage("status").out
    stage("close", "--run", "run-2")
    assert "unsealed" in stage("unseal").out
    assert "Dropped pairs: 1" in stage("analyse").out
    assert "Not run: blind judge" in stage("report").out
    assert "Wrote 90 rows" in stage("export").out
    assert cli("study", "unseal", tmp_path).status == cli("study", "run", tmp_path).status == 1


def test_all_waits_for_a_second_run_and_can_be_repeated(cli, tmp_path, small_data, no_figures):
    def everything(folder, *subjects, seed=7):
        arguments = [word for subject in subjects for word in ("--subject", f"scripted:{subject}")]
        return cli("study", "all", tmp_path / folder, "--seed", seed, "--json", *arguments)

    stopped = everything("one", "coin")
    assert (stopped.status, "--provisional" in stopped.err) == (0, True)
    assert [json.loads(stopped.out)[key] for key in ("run_result", "study_verdict", "stage")] == [
        None,
        "INSUFFICIENT",
        "registered",
    ]
    finished = everything("one", "coin", "abstain")
    assert {"run_result", "study_verdict", "p", "gates"} <= set(json.loads(finished.out))
    assert finished.out == everything("one", "coin").out == everything("two", "coin", "abstain").out
    assert "another seed" in everything("one", "coin", seed=8).err


def test_a_paused_run_is_never_unsealed(cli, tmp_path, small_data):
    with ChatServer(lambda *_: refusal(429, "quota", retry_after="7200")) as server:
        finished = cli(
            "study", "all", tmp_path, "--subject", "openai:small", "--base-url", server.url, "--provisional"
        )
    assert finished.status == 1
    assert "add --wait" in finished.err
    assert "The study is registered" in finished.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("status",), "there is no study"),
        (("all", "--subject", "gpt"), "is not a subject"),
        (("all", "--subject", "scripted:oracle"), "choose from bayesian"),
        (("generate", "--families", "absent.json"), "cannot read absent.json"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(cli, tmp_path, arguments, cause):
    finished = cli("study", arguments[0], tmp_path / "new", *arguments[1:])
    assert (finished.status, cause in finished.err, list(tmp_path.iterdir())) == (1, True, [])


def test_a_missing_extra_is_named(tmp_path):
    program = "import sys; sys.modules['cryptography'] = None; from counterplay.cli import main; main()"
    finished = subprocess.run(
        [sys.executable, "-c", program, "study", "status", tmp_path], capture_output=True
    )
    assert (finished.returncode, b"counterplay[study]" in finished.stderr) == (1, True)


def test_power(cli):
    assert len(json.loads(cli("study", "power", "--simulations", 20, "--json").out)["rows"]) == 6
    assert "from 1 to 1,000,000" in cli("study", "power", "--simulations", 10**9).err


def test_the_page_leads_with_the_verdict_and_keeps_text_as_text(tiny):
    page = study_page(report_of(tiny, Model(version="<b>1</b>"), subject="cmd:<script>x</script>"))
    headings = [
        "Verdict: INSUFFICIENT",
        "Only leakage can give H0",
        "<h3>Arms",
        "<h3>Contrasts",
        "<h3>Calibration",
    ]
    headings += [
        "<h3>State against",
        "<h3>Gates",
        "<h3>Under the registered rule",
        "Departures from",
        ">Hashes<",
    ]
    places = [page.index(heading) for heading in headings]
    assert places == sorted(places)
    assert page.count('<img src="data:image/svg+xml') == 4
    assert "(exploratory)" in page
    assert not any(unsafe in page for unsafe in ("<script", "<b>1", "http://", "https://"))


def test_export_is_blind_until_unsealed_and_safe_in_a_spreadsheet(tiny, cli):
    def exported():
        assert cli("study", "export", tiny.folder).status == 0
        with (tiny.folder / "calls.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    collected(tiny, Model(lambda request: f"=1+1, so\n{sensible(request.prompt)}"))
    assert {
        row[column] for row in exported() for column in ("reply", "answer", "label", "twin", "family")
    } == {""}
    report_of(tiny)
    rows = exported()
    assert len(rows) == 57
    assert all(row["reply"].startswith("'=1+1") for row in rows)
    scored = [row for row in rows if row["scored"] == "True" and row["kind"] == "query"]
    assert (len(scored), sum(row["correct"] == "True" for row in scored)) == (20, 12)


@pytest.fixture
def sample(tmp_path):
    """A study stored in version 1 of every format."""
    return restored(SAMPLE.name, tmp_path / "sample")


def test_the_stored_sample_still_opens(sample, cli, no_figures):
    stored = json.loads((SAMPLE / "report.json").read_text("utf-8"))
    again = json.loads(cli("study", "analyse", sample, "--json").out)
    assert (again["p"], again["runs"][0]["arms"].keys()) == (stored["p"], stored["runs"][0]["arms"].keys())
    assert again["gates"]["integrity"] == "pass"
    assert "Verdict: INSUFFICIENT" in study_page(stored)
    cli("study", "export", sample)
    old, new = (
        csv.DictReader((each / "calls.csv").read_text("utf-8").splitlines()) for each in (SAMPLE, sample)
    )
    assert [row | {"sent": "", "cut_off": ""} for row in old] == list(new)
    with Study(sample) as study:
        assert study._development_truths() == {}


def test_a_later_format_is_refused(sample, cli):
    manifest = sample / "study.json"
    manifest.write_text(manifest.read_text().replace('"version": 1', '"version": 2'))
    assert "format version 2" in cli("study", "status", sample).err
