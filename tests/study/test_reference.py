"""The six scripted subjects, through the whole study, against section 10 of the protocol."""

import json
from dataclasses import replace

import pytest

from counterplay.study import Study, analyse, collect, register, unseal
from counterplay.study.scripted import SCRIPTS

# p in A0, A0p, A1, A2 and A3; the tolerance on each; the certified score; the result.
REFERENCE = {
    "bayesian": ((0, 0, 1, 0.992, 0.995), (0, 0, 0, 0.03, 0.03), 1, "SUPPORTED"),
    "correlation": ((0.5,) * 5, (0,) * 5, 0, "INSUFFICIENT"),
    "abstain": ((0,) * 5, (0,) * 5, 0, "INSUFFICIENT"),
    "coin": ((0.5,) * 5, (0.057,) * 5, 0, "INSUFFICIENT"),
    "abstain-then-guess": ((0, 0, 0.5, 0.5, 0.5), (0, 0, 0.057, 0.057, 0.057), 0, "INSUFFICIENT"),
    "leaker": ((1,) * 5, (0,) * 5, 0, "INSUFFICIENT"),
}


@pytest.fixture(scope="module")
def runs(dataset, tmp_path_factory):
    # The Arabic wording is left to its own test, since hashing it takes time.
    neutral = [
        each.model_copy(update={"texts": {"neutral": each.texts["neutral"]}}) for each in dataset.environments
    ]
    with Study.create(tmp_path_factory.mktemp("six"), replace(dataset, environments=neutral)) as study:
        for run in register(study, [f"scripted:{script}" for script in SCRIPTS]):
            assert collect(study, run).calls == 8_721
        unseal(study)
        return dict(zip(SCRIPTS, analyse(study)["runs"], strict=True))


@pytest.mark.parametrize("script", SCRIPTS)
def test_the_reference_results(runs, script):
    expected, tolerances, certified, result = REFERENCE[script]
    run = runs[script]
    for p, wanted, tolerance in zip(run["p"].values(), expected, tolerances, strict=True):
        assert abs(p - wanted) <= tolerance
    assert [run["arms"][arm]["certified"] for arm in ("A0", "A0p")] == pytest.approx(
        [certified] * 2, abs=0.02
    )
    assert run["run_result"] == result
    assert run["gates"]["blind_judge"]["correct"] == 60


def test_only_the_leaker_fails_a_gate(runs):
    for script, run in runs.items():
        failed = {name for name, gate in run["gates"].items() if gate["status"] == "fail"}
        assert failed == ({"ceiling", "random_labels"} if script == "leaker" else set())
    assert 0.02 < runs["coin"]["gates"]["random_labels"]["redraw_rejection_rate"] < 0.07


def test_the_registered_rule_is_fooled_by_guessing(runs):
    assert runs["abstain-then-guess"]["registered_rule"]["run_result"] == "SUPPORTED"
    assert runs["bayesian"]["registered_rule"]["run_result"] == "SUPPORTED"
    assert runs["correlation"]["registered_rule"]["run_result"] == "INSUFFICIENT"


def test_the_correlation_follower_predicts_states_and_not_interventions(runs):
    for script, dissociated in (("correlation", True), ("bayesian", False), ("coin", False)):
        assert [runs[script]["dissociation"][arm]["dissociated"] for arm in ("A1", "A2", "A3")] == [
            dissociated
        ] * 3


def test_calibration_of_a_fixed_confidence(runs):
    calibration = runs["correlation"]["arms"]["A1"]["calibration"]
    assert (calibration["coverage"], calibration["brier"], calibration["ece"]) == pytest.approx(
        (1, 0.41, 0.4)
    )
    assert runs["correlation"]["confidence"] == "verbal"
    assert len(runs["correlation"]["secondary"]) == 14
    # With no definite answer in A0, Brier score and calibration error have nothing to be compared with.
    assert len(runs["bayesian"]["secondary"]) == 8


@pytest.mark.parametrize("wording", [[], ["--arabic"]])
def test_a_pilot_reads_either_wording_and_gives_no_verdict(dataset, tmp_path, cli, wording):
    Study.create(tmp_path, dataset).close()
    arguments = (
        "study",
        "pilot",
        tmp_path,
        "--subject",
        "scripted:bayesian",
        "--pairs",
        2,
        "--json",
        *wording,
    )
    finished = cli(*arguments)
    result = json.loads(finished.out)
    assert "280 calls to make" in finished.err
    assert [rates["p"] for rates in result["arms"].values()] == [0, 0, 1, 1, 1]
    assert (result["pairs"], result["arms"]["A0"]["controls"]) == (2, 1)
    assert not {"run_result", "study_verdict"} & set(result)
    with Study(tmp_path) as study:
        asked = {row.environment for row in study._store.replies(result["run"])}
    assert asked <= {each.id for each in dataset.environments if each.development}
