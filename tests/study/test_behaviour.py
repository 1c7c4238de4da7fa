"""A study outlives an upgrade. Each half-collected sample was made by the release of its format."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from study.support import Model, answer, collected, lamps, report_of, restored, sql, wavering

from counterplay.study import Limits, Listener, Study, StudyError, analyse, collect, unseal
from counterplay.study.parser import Answer
from counterplay.study.probes import IRREGULAR_REPLIES, current_behaviour
from counterplay.study.prompts import Prompts
from counterplay.study.report.page import study_page

SAMPLES = Path(__file__).with_name("samples")


@pytest.fixture
def upgrade(monkeypatch):
    """Replaces a part of the code, as a later release would."""

    def replace_part(name, value):
        monkeypatch.setattr(f"counterplay.study.{name}", value)
        current_behaviour.cache_clear()

    yield replace_part
    current_behaviour.cache_clear()


@pytest.fixture
def confirmatory(tmp_path):
    with Study.create(tmp_path / "study", replace(lamps(2), exploratory=False)) as study:
        collected(study, limits=Limits(max_calls=20))
        yield study


def half_collected(tmp_path, version=1):
    name = f"half-collected-v{version}"
    return Study(restored(name, tmp_path / "study"), key=shutil.copy(SAMPLES / f"{name}.key", tmp_path))


def finished(study, model, said=None):
    collect(study, "run-1", model, listener=Listener([].append if said is None else said.append))
    unseal(study, provisional=True)
    return analyse(study)


def assert_same_figures(stored, again, path=()):
    if isinstance(stored, dict | list):
        for key in stored.keys() - {"detail"} if isinstance(stored, dict) else range(len(stored)):
            assert_same_figures(stored[key], again[key], (*path, key))
    else:
        assert again == (pytest.approx(stored) if isinstance(stored, float) else stored), path


@pytest.mark.parametrize(("version", "changed"), [(1, [IRREGULAR_REPLIES]), (2, [])])
def test_a_half_collected_study_finishes_with_the_figures_of_its_own_release(tmp_path, version, changed):
    model, said = Model(wavering), []
    with half_collected(tmp_path, version) as study:
        stored = len(study._store.replies("run-1"))
        report = finished(study, model, said)
    expected = json.loads((SAMPLES / "half-collected-figures.json").read_text("utf-8"))
    assert_same_figures(expected, report)
    assert (stored, len(model.requests)) == (60, report["runs"][0]["replies"] - 60)
    assert [change["part"] for change in report["behaviour_changes"]] == changed
    assert all(part in said[0] and "has none" in study_page(report) for part in changed)
    assert (report["exploratory"], report["gates"]["integrity"]) == (False, "pass")


def test_a_parser_change_that_touches_a_reply_marks_the_analysis(tmp_path):
    with half_collected(tmp_path) as study:
        report = finished(study, Model(lambda request: answer("A", 0.9)))
    assert report["exploratory"]
    assert IRREGULAR_REPLIES in report["reasons"][1]
    assert "did not record their schema" in " ".join(report["notes"])


@pytest.mark.parametrize(
    ("part", "tamper"),
    [
        ("replies of run-1", lambda study: sql(study, "UPDATE replies SET text = 'x' WHERE row = 9")),
        ("templates", lambda study: (study.folder / "prompts/neutral/reminder.txt").write_text("Say A.")),
    ],
)
def test_tampering_with_an_old_study_is_caught(tmp_path, part, tamper):
    with half_collected(tmp_path) as study:
        tamper(study)
        with pytest.raises(StudyError, match=f"changed since registration: {part}"):
            collect(study, "run-1", Model())


def test_other_libraries_are_reported_and_change_nothing(confirmatory, upgrade):
    upgrade("analysis.dependency_versions", lambda: {"numpy": "99"})
    report = finished(confirmatory, Model())
    assert (report["exploratory"], report["behaviour_changes"]) == (False, [])
    assert "Analysed with numpy 99" in study_page(report)
    assert analyse(confirmatory) == report


@pytest.mark.parametrize(
    ("name", "value", "part"),
    [
        ("probes.parse_answer", lambda text: Answer("A", 1), "parser"),
        ("statistics.wilson", lambda rate, size: (0.0, 0.59), "rates and calibration"),
        ("contrasts.reaches", lambda difference, thresholds: False, "primary contrasts"),
        ("statistics.benjamini_hochberg", list, "secondary endpoints"),
        ("gates.within_margin", lambda estimate, thresholds: False, "gates"),
        ("verdict.Finding.same_model", lambda one, other: False, "rule for the verdict"),
        ("prompts.Prompts.schema", lambda *_: {}, "requests"),
    ],
)
def test_changed_behaviour_is_named_and_the_study_goes_on(confirmatory, upgrade, name, value, part):
    upgrade(name, value)
    report = finished(confirmatory, Model())
    assert f"Since registration, the {part} changed." in report["reasons"]
    assert (report["exploratory"], report["gates"]["integrity"]) == (True, "pass")


def test_prompts_that_changed_while_collecting_are_remembered(confirmatory, upgrade):
    usual = Prompts.prompt
    upgrade("prompts.Prompts.prompt", lambda *arguments: usual(*arguments) + " Think first.")
    collected(confirmatory, limits=Limits(max_calls=5))
    upgrade("prompts.Prompts.prompt", usual)
    changes = report_of(confirmatory)["behaviour_changes"]
    assert [(change["part"], change["matters"]) for change in changes] == [
        ("requests", True),
        ("prompts", True),
    ]
