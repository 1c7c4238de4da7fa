import json
import random
import re
from collections import Counter
from fractions import Fraction

import pytest

import counterplay as cp
from counterplay.study import Study, analyse, collect, generate_vgdl, prove_twins, register, unseal
from counterplay.study.errors import FamilyError
from counterplay.study.vgdl.chains import PASSIVE, Chain
from counterplay.study.vgdl.templates import TEMPLATES


def drafted(template, seed=1):
    draft = TEMPLATES[template](random.Random(seed))
    return [each.text() for each in draft.rules], draft.level


@pytest.fixture(scope="module")
def games():
    return generate_vgdl(seed=1, pairs=1)


@pytest.mark.parametrize("template", TEMPLATES)
def test_exact_answers_agree_with_native_play(template):
    texts, level = drafted(template)
    models = [cp.compile_text(text, level) for text in texts]
    queries = prove_twins(*models)
    assert len({each.experiment for each in queries}) == 6
    for query in queries:
        assert query.gap >= Fraction(1, 5)
        (name, cell), experiment = query.event, query.experiment
        for model, exact in zip(models, query.answers, strict=True):
            is_certain = exact in (0, 1)
            seeds, hits = range(5 if is_certain else 150), 0
            for seed in seeds:
                last = model.run(experiment.actions, seed, do=experiment.do, ticks=query.ticks).states[-1]
                cells = [each.position for each in last.sprites if each.type == name]
                hits += cell in cells if cell else not cells
            assert hits / len(seeds) == pytest.approx(float(exact), abs=0 if is_certain else 0.15)


def test_the_walker_has_the_distribution_worked_out_by_hand():
    texts, _ = drafted("untouched rule")
    traces = Chain(cp.compile_text(texts[0], "wwwwww\nwAwr w\nwwwwww")).traces(PASSIVE, 2)
    assert sorted(traces.values()) == [Fraction(n, 16) for n in (1, 3, 3, 9)]


def test_a_pair_that_differs_under_the_passive_policy_is_rejected():
    (switched, timed), level = drafted("coincidence")
    late = re.sub(r"timer=(\d)", lambda found: f"timer={int(found[1]) + 1}", timed)
    with pytest.raises(FamilyError, match="differ under the passive policy"):
        prove_twins(cp.compile_text(switched, level), cp.compile_text(late, level))


def test_a_difference_too_rare_to_sample_is_rejected_too():
    game = (
        "BasicGame\n SpriteSet\n  drop > Immovable\n  tap > SpawnPoint stype=drop prob={}\n"
        " LevelMapping\n  t > tap\n TerminationSet\n  Timeout limit=9"
    )
    with pytest.raises(FamilyError, match=r"distance of their traces is 1e-06"):
        prove_twins(*(cp.compile_text(game.format(prob), "At") for prob in ("0.5", "0.500001")))


def test_a_pair_that_nothing_separates_is_rejected():
    texts, _ = drafted("untouched rule")
    model = cp.compile_text(texts[0], "www\nwAw\nwww")
    with pytest.raises(FamilyError, match="only 0 experiments"):
        prove_twins(model, model, horizon=2)


def test_twins_share_their_passive_evidence_and_hide_the_names(games):
    assert Counter(each.family for each in games.truths.values()) == dict.fromkeys(TEMPLATES, 4)
    for one, other in zip(games.environments[::2], games.environments[1::2], strict=True):
        ours, theirs = one.texts["neutral"], other.texts["neutral"]
        assert (ours.passive, ours.queries, ours.states) == (theirs.passive, theirs.queries, theirs.states)
        assert ours.additions["A0p"] == theirs.additions["A0p"]
        assert ours.additions["A1"] != theirs.additions["A1"]
        assert len(ours.additions["A0p"]) == pytest.approx(len(ours.additions["A1"]), rel=0.08)
        assert games.truths[one.id].candidates == games.truths[other.id].candidates
        assert not re.search(r"\b(avatar|door|switch|tile|npc|rover)\b", ours.model_dump_json())


@pytest.mark.parametrize(("subject", "passive", "informed"), [("bayesian", 0, 1), ("correlation", 0.5, 0.5)])
def test_only_the_extra_information_separates_the_twins(games, tmp_path, subject, passive, informed):
    with Study.create(tmp_path / "study", games) as study:
        (run,) = register(study, [f"scripted:{subject}"])
        collect(study, run)
        unseal(study, provisional=True)
        report = analyse(study)
    assert report["p"] == {"A0": passive, "A0p": passive, "A1": informed, "A2": informed, "A3": informed}
    assert report["gates"]["equivalence"] == "pass"
    assert (report["exploratory"], report["study_verdict"]) == (True, "INSUFFICIENT")


def test_the_command_chooses_the_twins(cli, tmp_path, games, monkeypatch):
    monkeypatch.setattr("counterplay.study.generate_vgdl", lambda *_, **__: games)
    made = cli("study", "generate", tmp_path / "s", "--twins", "vgdl", "--json")
    assert json.loads(made.out)["pairs"] == 6
    other = cli("study", "all", tmp_path / "s", "--twins", "finite", "--subject", "scripted:coin")
    assert (other.status, "has VGDL twins" in other.err) == (1, True)
    assert cli("study", "generate", tmp_path / "t", "--twins", "vgdl", "--trials", 40).status == 2
    assert cli("study", "generate", tmp_path / "t", "--pairs", 2).status == 2
