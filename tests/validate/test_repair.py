import json
from pathlib import Path

import pytest
from brute_force import TINY, fewest_edits, game_text

import counterplay as cp
from counterplay.validate import Budget, check_level, repair, screen

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

STEPS = Budget(steps=5_000_000)
REACH = "SpriteCounter stype=goal win=True"
SHUT = "wwwww\nwAwgw\nwwwww\n"


def assert_is_mended(game, found):
    model = (cp.compile_text(found.game) if found.game else game).with_level_text(found.level)
    assert model.run(found.witness.actions, seed=found.witness.seed).states[-1].outcomes == (1,)
    assert model.run([], seed=found.witness.seed, ticks=2001).states[-1].outcomes != (1,)


@pytest.mark.parametrize(
    ("name", "counted", "level"),
    [
        ("push", "b", "Awbwh\n"),
        ("push", "b", "hbwwA\n"),
        ("push", "b", "hAbww\n"),
        ("toll", "g", "Awwg\n"),
        ("toll", "g", "Atcg\n"),
        ("toll", "g", "Accg\n"),
    ],
)
def test_the_number_of_edits_is_the_least_that_brute_force_finds(name, counted, level):
    rules = cp.compile_text(TINY[name].text)
    found = repair(rules, level, STEPS)
    assert (len(found.edits), found.fewest) == (fewest_edits(rules, TINY[name], level, counted, 2), True)
    assert_is_mended(rules, found)


@pytest.mark.parametrize(
    ("old", "new"), [("w.g.w\nw.2.........w", "wwgww\nw.2.......w.w"), ("+", "."), ("A", ".")]
)
def test_one_edit_mends_zelda(shared, old, new):
    game = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt")
    level = (shared / "gvgai/games/gridphysics/zelda_lvl0.txt").read_text().replace(old, new)
    found = repair(game, level, STEPS)
    assert (len(found.edits), found.fewest, found.level.count("g")) == (1, True, 1)
    assert_is_mended(game, found)


def test_only_the_given_characters_and_cells_change():
    game, level = cp.compile_text(TINY["toll"].text), "Awwwg\nwcwcw\n"
    found = repair(game, level, STEPS, characters=" ")
    assert ({each.new for each in found.edits}, len(found.edits), found.fewest) == ({" "}, 3, True)
    assert_is_mended(game, found)
    stuck = repair(game, level, STEPS, cells=[(1, 0), (0, 1)])
    assert (stuck.level, stuck.reason) == (None, "no edits that are allowed make the level winnable")
    with pytest.raises(cp.CounterplayError, match="not a character"):
        repair(game, level, characters="?")
    with pytest.raises(cp.CounterplayError, match="no cell of the level"):
        repair(game, level, cells=[(5, 0)])


def test_a_level_that_doing_nothing_wins_is_made_a_task():
    game = cp.compile_text(TINY["toll"].text)
    found = repair(game, "Acc \n", STEPS)
    assert [each.new for each in found.edits] == ["g"]
    assert_is_mended(game, found)


def test_a_level_keeps_its_own_mapping():
    game = cp.compile_text(game_text("goal > Immovable", "goal avatar > killSprite", REACH))
    found = repair(
        game, "LevelMapping\n  x > wall\n  y > goal\n  z > avatar\n\nLevelDescription\nzxy\n", STEPS
    )
    assert found.level.endswith("LevelDescription\nz y\n")
    assert_is_mended(game, found)


@pytest.mark.parametrize(
    ("rule", "ending", "mended"),
    [
        ("avatar goal > killSprite", "win=True", "goal avatar > killSprite"),
        ("", "win=True", "goal avatar > killSprite"),
        ("goal avatar > killSprite", "win=False", "SpriteCounter stype=goal win=True"),
    ],
)
def test_a_game_that_no_level_can_win_gets_one_rule_changed(rule, ending, mended):
    game = cp.compile_text(game_text("goal > Immovable", rule, f"SpriteCounter stype=goal {ending}"))
    found = repair(game, "A g\n", STEPS)
    assert ([each.new for each in found.edits], found.level) == ([mended], "A g\n")
    assert_is_mended(game, found)
    assert repair(game, "A g\n", STEPS, rules=False).level is None


def test_the_command_prints_and_writes_the_level_and_its_picture(cli, tmp_path):
    (tmp_path / "shut.txt").write_text(SHUT)
    output, plot = tmp_path / "mended.txt", tmp_path / "mended.png"
    answer = json.loads(
        cli("repair", "paper", tmp_path / "shut.txt", "-o", output, "--plot", plot, "--json").out
    )
    assert answer["level"] == output.read_text()
    assert [(each["column"], each["row"], each["old"]) for each in answer["edits"]] == [(2, 1, "w")]
    episode = cp.compile("paper", output).run(answer["witness"]["actions"], seed=answer["witness"]["seed"])
    assert episode.states[-1].outcomes == (1,)
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["out.csv", "out.jsonl"])
def test_a_screening_keeps_its_repairs(tmp_path, name):
    game, levels, output = cp.compile("paper"), ["wAgw\n", SHUT], Path(tmp_path, name)
    first, again = (screen(game, levels, STEPS, measure=False, repair=True, output=output) for _ in range(2))
    assert [each.to_json() for each in first] == [each.to_json() for each in again]
    assert again[0].repair is None
    assert check_level(game.with_level_text(again[1].repair.level), measure=False).winnable == "yes"
    assert screen(game, levels, STEPS, measure=False, output=output)[1].repair is None
