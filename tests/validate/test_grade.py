import csv
import json

import planted
import pytest

import counterplay as cp
from counterplay import validate


@pytest.fixture(scope="module")
def heist():
    return cp.compile("heist")


def graded(model, *texts, states=4):
    return validate.grade(model, texts, states=states)


@pytest.mark.parametrize("name", ["heist", "embers", "vigil"])
def test_the_true_game_scores_one_under_any_names_and_looks(name):
    model = cp.compile(name)
    text, names = planted.with_other_names(model.game)
    grades = graded(model, model.game.text, planted.restyled(model.game.text), text, states=12)
    assert [(each.score, each.compiles, each.loads_level) for each in grades] == [(1, True, True)] * 3
    assert grades[2].names == {new: old for old, new in names.items()}
    assert grades[0].observed.transitions == grades[0].intervened.transitions == 12


def test_misleading_names_are_seen_through_in_an_exact_copy(heist):
    text = heist.game.text.replace("pacer", "?").replace("sentry", "pacer").replace("?", "sentry")
    (grade,) = graded(heist, text)
    assert (grade.score, grade.names) == (1, {"pacer": "sentry", "sentry": "pacer"})


def test_each_planted_fault_lowers_the_score(heist):
    faults = list(planted.faults(heist.game, sprites=True))
    grades = graded(heist, *(text for _, _, text in faults), states=1)
    assert len(faults) > 20
    assert [fault[:2] for fault, grade in zip(faults, grades, strict=True) if grade.score == 1] == []


def test_interventions_find_what_random_play_misses(heist):
    (grade,) = graded(
        heist, heist.game.text.replace("limit=3 scoreChange=5", "limit=3 scoreChange=4"), states=40
    )
    assert grade.observed.exact == 1
    assert grade.intervened.exact < 1
    assert grade.rules.missed == ("van avatar > killIfOtherHasMore limit=3 resource=gem scoreChange=5",)


def test_a_candidate_plays_with_its_own_speed(heist):
    (grade,) = graded(heist, heist.game.text.replace("Missile", "Missile speed=0.5"), states=12)
    assert grade.observed.exact < 1


def test_grouping_and_defaults_do_not_matter(heist):
    split = "avatar pacer > killSprite scoreChange=0\n        avatar sentry > killSprite"
    text = heist.game.text.replace("avatar guard > killSprite", split).replace("limit=0 win=False", "")
    assert graded(heist, text)[0].score == 1


def test_the_valid_lines_of_a_broken_game_are_scored(heist):
    (grade,) = graded(heist, heist.game.text.replace("avatar guard > killSprite", "avatar guard > arrest"))
    assert not grade.compiles
    assert "arrest" in grade.errors[0]
    assert (grade.rules.precision, grade.rules.recall) == (7 / 8, 7 / 9)


def test_a_game_without_a_heading_or_margins_is_salvaged(heist):
    text = "Here it is:\nSpriteSet:\navatar > MovingAvatar\nInteractionSet:\navatar wall > stepBack\n"
    (grade,) = graded(heist, text)
    assert not grade.compiles
    assert (grade.rules.precision, grade.rules.recall) == (1, 1 / 9)


def test_no_level_mapping_is_needed(heist):
    (grade,) = graded(heist, heist.game.text.replace("V > van", "Z > van").replace("* > gem", ""))
    assert (grade.score, grade.loads_level) == (1, False)


def test_timers_go_on_from_the_true_state(heist):
    rule = "        gem TIME > killSprite timer={} nextExecution=1\n    LevelMapping"
    true, late = (heist.game.text.replace("\n    LevelMapping", rule.format(ticks)) for ticks in (2, 4))
    model = cp.compile_text(true.replace("limit=150", "limit=6"), heist.level.text)
    same, other = graded(model, planted.restyled(model.game.text), late.replace("=150", "=6"), states=30)
    assert same.score == 1
    assert other.observed.exact < 1


def test_what_is_no_game_scores_nothing(heist):
    assert [(each.score, each.compiles) for each in graded(heist, "", "I cannot help.")] == [(0, False)] * 2


def test_files_folders_and_json_lines_give_a_row_each(cli, heist, tmp_path):
    folder = tmp_path / "attempts"
    folder.mkdir()
    (folder / "good.txt").write_text(f"Sure:\n```\n{heist.game.text}```\n")
    (folder / "good_lvl0.txt").write_text(heist.level.text)
    (folder / "latin.txt").write_bytes(b"caf\xe9")
    lines = [json.dumps({"name": "=1+1", "game": heist.game.text}), "{broken", json.dumps({"game": None})]
    (tmp_path / "more.jsonl").write_text("\r\n".join(lines), encoding="utf-8-sig")
    sheet = tmp_path / "grades.csv"
    done = cli("grade", "heist", 0, folder, tmp_path / "more.jsonl", "--states", 2, "-o", sheet, "--json")
    rows = json.loads(done.out)["rows"]
    assert [row["score"] for row in rows] == [1, 0, 1, 0, 0]
    assert "not UTF-8" in rows[1]["errors"][0]
    assert "more.jsonl:2 is not JSON" in rows[3]["errors"][0]
    assert "more.jsonl:2 is not JSON" in done.err
    assert list(csv.DictReader(sheet.read_text().splitlines()))[2]["name"] == "'=1+1"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.txt"], "nothing.txt"),
        (["a.jsonl", "--field", "reply"], "its keys are game, target"),
        (["a.jsonl", "--target", "zelda"], "the targets are heist"),
        (["a.jsonl", "-o", "a.jsonl"], "is an input"),
        (["a.jsonl", "-o", "a.xlsx"], ".csv or .jsonl"),
        (["a.jsonl", "--states", "9999999"], "from 1 to 2,000"),
    ],
)
def test_bad_input_is_named(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.jsonl").write_text('{"game": "", "target": "heist"}\n')
    done = cli("grade", "heist", 0, *arguments)
    assert done.status == 1
    assert message in done.err


def test_model_written_games_are_graded_against_their_targets(cli, shared, tmp_path):
    lines = (shared / "wild/model-written.jsonl").read_text().splitlines()
    kept = [line for line in lines if json.loads(line)["target"] in ("brainman", "racebet", "iceandfire")]
    (tmp_path / "some.jsonl").write_text("\n".join(kept))
    done = cli(
        "grade", shared / "gvgai/games/gridphysics", 0, tmp_path / "some.jsonl", "--states", 1, "--json"
    )
    rows = json.loads(done.out)["rows"]
    assert len(rows) == 25
    assert 0 < max(row["score"] for row in rows) < 1
    assert "13 of 38 candidates left out" in done.err


def test_a_partial_copy_scores_alike_in_disguise_however_its_lines_are_grouped():
    truth = cp.compile_text(
        """BasicGame
    SpriteSet
        floor > Immovable img=floor color=GRAY
        wall > Immovable img=brick autotiling=True
        gem > Immovable img=gem shrinkfactor=0.5
        enemy > RandomNPC img=bat
            bat > cooldown=2
            rat > cooldown=3
    LevelMapping
        . > floor
        g > floor gem
        b > floor bat
        r > floor rat
    InteractionSet
        avatar wall > stepBack
        enemy wall gem enemy > stepBack
        avatar enemy > killSprite
        gem avatar > killSprite scoreChange=1
    TerminationSet
        SpriteCounter stype=gem win=True
""",
        "wwwwwww\nwA.g.bw\nw..r..w\nwwwwwww",
    )
    copy = """BasicGame
    SpriteSet
        {rat} > RandomNPC cooldown=3
        {wall} > Immovable
        {bat} > RandomNPC cooldown=2
        {gem} > Immovable
        {floor} > Immovable
        {avatar} > MovingAvatar
    LevelMapping
        1 > {floor} {gem}
        2 > {wall}
    InteractionSet
        {bat} {wall} > stepBack
        {rat} {wall} > stepBack
        {gem} {avatar} > killSprite scoreChange=1
"""
    names = ["floor", "wall", "gem", "bat", "rat", "avatar"]
    disguise = {name: f"x{index}" for index, name in enumerate(names)}
    texts = copy.format_map({name: name for name in names}), copy.format_map(disguise)
    plain, disguised = validate.grade(truth, texts, states=6)
    assert disguised.names == {new: old for old, new in disguise.items()}
    assert disguised.score == plain.score
