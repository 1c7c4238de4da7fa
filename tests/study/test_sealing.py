import shutil
from dataclasses import replace

import pytest
from study.support import Model, collected, lamps, report_of, sql

from counterplay.errors import FileError
from counterplay.study import Limits, Study, StudyError, analyse, collect, register, unseal


def edit(name, old, new):
    def tamper(study):
        text = (study.folder / name).read_text()
        assert old in text
        (study.folder / name).write_text(text.replace(old, new, 1))

    return tamper


EDITS = {
    "thresholds": edit("thresholds.json", '"minimum_gain": 0.15', '"minimum_gain": 0.01'),
    "templates": edit("prompts/neutral/question.txt", "Question:", "Hint:"),
    "prompts": edit("environments.json", "Wiring: Lamp", "Wiring: Bulb"),
    "manifest": edit("study.json", '"exploratory": true', '"exploratory": false'),
    "registration": edit("registration.json", "0.15", "0.01"),
    "replies of run-1": lambda study: sql(study, "UPDATE replies SET text = text || ' ' WHERE row = 9"),
    "replies": lambda study: sql(study, "UPDATE replies SET sent = NULL, cut_off = NULL WHERE row = 9"),
    "log": lambda study: sql(study, "UPDATE events SET time = time - 1e6 WHERE kind = 'run'"),
}


@pytest.mark.parametrize("part", EDITS)
def test_an_edit_stops_collection(tiny, part):
    collected(tiny, limits=Limits(max_calls=20))
    EDITS[part](tiny)
    with (
        Study(tiny.folder) as study,
        pytest.raises(StudyError, match=f"changed since registration: .*{part}"),
    ):
        collect(study, "run-1", Model())


@pytest.mark.parametrize("part", EDITS)
def test_an_edit_stops_unsealing_and_fails_the_gate(tiny, part):
    collected(tiny)
    EDITS[part](tiny)
    with Study(tiny.folder) as study:
        with pytest.raises(StudyError, match=part):
            unseal(study, provisional=True)
        unseal(study, provisional=True, despite_changes=True)
        report = analyse(study)
    assert (report["gates"]["integrity"], report["run_result"]) == ("fail", "INSUFFICIENT")
    assert part in " ".join(report["runs"][0]["gates"]["integrity"]["changed"])
    assert report["thresholds"]["minimum_gain"] == 0.15


def test_a_reply_deleted_after_unsealing_is_caught(tiny):
    assert report_of(tiny)["gates"]["integrity"] == "pass"
    sql(tiny, "DELETE FROM replies WHERE row = (SELECT max(row) FROM replies)")
    assert analyse(tiny)["gates"]["integrity"] == "fail"


def test_windows_line_ends_are_no_edit(tiny):
    collected(tiny)
    for path in [
        *tiny.folder.rglob("*.json"),
        *tiny.folder.rglob("*.txt"),
        tiny.folder / "labels.sealed",
        tiny.key_file,
    ]:
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    with Study(tiny.folder) as study:
        assert report_of(study)["gates"]["integrity"] == "pass"


def test_a_threshold_set_before_registration_is_a_reported_departure(tiny):
    EDITS["thresholds"](tiny)
    assert (
        "The threshold minimum_gain was registered as 0.01; the protocol has 0.15."
        in report_of(tiny)["notes"]
    )


def test_unsealing_happens_once_and_ends_collection(tiny):
    register(tiny, ["cmd:stand-in", "cmd:another"])
    with pytest.raises(StudyError, match="no run has closed"):
        unseal(tiny, provisional=True)
    collected(tiny, limits=Limits(max_calls=3))
    with pytest.raises(StudyError, match="run-1 is unfinished"):
        unseal(tiny, provisional=True)
    collected(tiny)
    with pytest.raises(StudyError, match="still sealed"):
        analyse(tiny)
    with pytest.raises(StudyError, match="only one run has closed"):
        unseal(tiny)
    unseal(tiny, provisional=True)
    with pytest.raises(StudyError, match="second unsealing is refused"):
        unseal(tiny, provisional=True)
    with pytest.raises(StudyError, match="ends collection"):
        collect(tiny, "run-2", Model())
    with pytest.raises(StudyError, match="ends collection"):
        register(tiny, ["cmd:a-third"])
    assert "run-2 (cmd:another) was registered and never run." in analyse(tiny)["notes"]


def test_a_sealed_copy_cannot_collect_more_and_unseal_again(tiny, tmp_path):
    collected(tiny)
    shutil.copytree(tiny.folder, tmp_path / "copy")
    unseal(tiny, provisional=True)
    with Study(tmp_path / "copy") as copy:
        collected(copy, subject="cmd:another")
        with pytest.raises(StudyError, match="another copy"):
            unseal(copy)


def test_a_wrong_key_or_ciphertext_does_not_use_up_the_unsealing(tiny, tmp_path):
    collected(tiny)
    (tmp_path / "wrong.key").write_text("not the key")
    with (
        Study(tiny.folder, key=tmp_path / "wrong.key") as study,
        pytest.raises(StudyError, match="not this study's"),
    ):
        unseal(study, provisional=True)
    edit("labels.sealed", "gAAAA", "gBAAA")(tiny)
    with pytest.raises(StudyError, match="sealed labels were changed"):
        unseal(tiny, provisional=True, despite_changes=True)
    edit("labels.sealed", "gBAAA", "gAAAA")(tiny)
    assert report_of(tiny)["gates"]["integrity"] == "pass"


def test_creating_a_study_overwrites_nothing(tiny, tmp_path):
    with pytest.raises(StudyError, match="already holds study"):
        Study.create(tiny.folder, lamps(2))
    with pytest.raises(StudyError, match="outside the study's folder"):
        Study.create(tmp_path / "new", lamps(2), key=tmp_path / "new/secret.key")
    with pytest.raises(FileError, match="File exists"):
        Study.create(tmp_path / "new", lamps(2), key=tiny.key_file)


def test_a_remedy_needs_fresh_data_and_reports_the_earlier_attempt(tiny, tmp_path):
    report_of(tiny)
    with pytest.raises(StudyError, match="fresh data"):
        Study.create(tmp_path / "again", lamps(2), after=[tiny.folder])
    with Study.create(tmp_path / "again", replace(lamps(2), entropy=8), after=[tiny.folder]) as study:
        (attempt,) = report_of(study)["earlier_attempts"]
    assert (attempt["name"], attempt["verdict"]) == ("tiny", "INSUFFICIENT")


def test_a_template_without_its_blanks_cannot_be_registered(tiny):
    edit("prompts/neutral/question.txt", "$evidence", "$evidense")(tiny)
    with pytest.raises(StudyError, match="must have exactly these blanks"):
        register(tiny, ["scripted:coin"])
