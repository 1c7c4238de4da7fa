from collections import Counter

import pytest

from counterplay.study import Study, StudyError, generate
from counterplay.study.families import load_families
from counterplay.study.mechanism_text import mechanism_lines
from counterplay.study.reading import Reading
from counterplay.study.wording import Term, wording


def pairs_of(dataset):
    groups = {}
    for environment in dataset.environments:
        groups.setdefault(environment.group, []).append(environment)
    return [group for group in groups.values() if len(group) == 2]


def test_the_185_environments(dataset):
    kinds = Counter((each.development, dataset.truths[each.id].kind) for each in dataset.environments)
    assert kinds == {
        (False, "twin"): 120,
        (False, "identifiable"): 30,
        (False, "random-label"): 20,
        (True, "twin"): 10,
        (True, "identifiable"): 5,
    }
    assert not any(dataset.truths[each.id].held_out for each in dataset.environments if each.development)
    for pair in dataset.equivalence:
        assert (pair.equal_distributions, pair.shared_records, pair.sample_p) == (True, True, None)
        assert pair.smallest_gap >= 0.2


@pytest.mark.parametrize("name", ["neutral", "arabic"])
def test_twins_share_all_but_the_informative_evidence(dataset, name):
    for first, second in pairs_of(dataset):
        a, b = first.texts[name], second.texts[name]
        assert (a.passive, a.additions["A0p"], a.queries, a.states) == (
            b.passive,
            b.additions["A0p"],
            b.queries,
            b.states,
        )
        assert a.additions["A1"] != b.additions["A1"]
        lengths = [len(a.additions["A0p"]), len(a.additions["A1"]), len(b.additions["A1"])]
        assert max(lengths) <= 1.05 * min(lengths)
        assert not set(a.experiments) & set(a.additions["A0p"].split())
        truths = dataset.truths[first.id], dataset.truths[second.id]
        assert all(x != y for x, y in zip(*(truth.labels["A0"] for truth in truths), strict=True))
        assert truths[0].candidates == truths[1].candidates


def test_position_does_not_give_the_twin_away(dataset):
    firsts = Counter(dataset.truths[first.id].twin for first, _ in pairs_of(dataset))
    letters = Counter(x for truth in dataset.truths.values() if truth.twin == "a" for x in truth.labels["A0"])
    assert 20 < firsts["a"] < 45
    assert letters["A"] / letters.total() == pytest.approx(0.5, abs=0.08)


def test_trials_are_spread_evenly_over_the_queried_variables(dataset):
    for environment, _ in pairs_of(dataset):
        text = environment.texts["neutral"]
        reading = Reading(f"{text.passive}\n\n{text.additions['A2']}")
        causes = {question.text.split()[1] for question in text.queries}
        settings = Counter((cause, row[cause]) for cause, row in reading.trials())
        assert len(reading.passive.records) == 100
        assert {cause for cause, _ in settings} == causes
        assert list(settings.values()) == [10 // len(causes)] * 2 * len(causes)


def test_a_half_is_right_in_half_of_the_controls(dataset):
    right = Counter(
        getattr(question, label.lower())
        for each in dataset.environments
        if dataset.truths[each.id].kind == "identifiable" and not each.development
        for question, label in zip(
            each.texts["neutral"].queries, dataset.truths[each.id].labels["A0"], strict=True
        )
    )
    assert right["0.50"] == right["0.10"] + right["0.90"] == 90


def test_a_mechanism_reads_like_its_equations():
    model = next(family for family in load_families() if family.definition.id == "F17").twins(0)[0]
    terms = {name: Term(name, ("low", "high")) for name in model.variables}
    lines = mechanism_lines(model, terms, wording("neutral"), explicit=True)
    assert lines[1] == "Hidden switch h2 is on with probability 0.8, and otherwise off."
    assert (
        lines[5]
        == "Z is high when X is high and W is high, or when W is low and Y is high; otherwise it is low."
    )
    assert lines[6] == "Setting X can change only: Z."


def test_remedies_change_the_evidence_and_are_noted():
    remedied = generate(2, trials=40, distractor=False, explicit_mechanisms=True)
    text = pairs_of(remedied)[0][0].texts["neutral"]
    assert "fair coin" not in text.passive
    assert "40 randomised trials" in text.additions["A2"]
    assert "can change only" in text.additions["A1"]
    assert len(remedied.notes) == 4
    with pytest.raises(StudyError, match="multiple of 4"):
        generate(trials=21)


def test_no_file_in_the_folder_holds_a_label_or_the_key(dataset, tmp_path):
    with Study.create(tmp_path, dataset) as study:
        key = study.key_file.read_text().strip()
        assert not study.key_file.is_relative_to(tmp_path)
        assert study.key_file.stat().st_mode & 0o077 == 0
        assert study._decrypt(key) == dataset.truths
        assert len(study._development_truths()) == 15
        for name in ("study.json", "environments.json", "equivalence.json"):
            text = (tmp_path / name).read_text()
            assert study._manifest.canary in text
            assert not any(secret in text for secret in (key, '"labels"', '"F01"', '"twin"', "entropy"))
