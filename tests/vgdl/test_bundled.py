import json

import pytest

from counterplay.errors import FileError
from counterplay.vgdl import read_level, resolve_game, resolve_level
from counterplay.vgdl.bundled import bundled_games


@pytest.mark.parametrize("bundled", bundled_games(), ids=lambda bundled: bundled.name)
def test_a_bundled_game_has_no_diagnostics(read, bundled):
    reading = read(bundled.path.read_text())
    assert reading.diagnostics == ()
    assert len(bundled.levels) >= 2
    for level in bundled.levels:
        assert read_level(level.read_text(), reading.value).diagnostics == ()


def test_paper_is_the_papers_example(shared, read, meaning):
    theirs = shared / "gvgai/games/paper/basicgame.txt"
    ours = read(resolve_game("paper").read_text()).unwrap()
    assert meaning(ours) == meaning(read(theirs.read_text()).unwrap())
    assert resolve_level(0, "paper").read_text() == resolve_level(0, theirs).read_text()


def test_a_file_outranks_a_bundled_name_and_a_folder_does_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "heist").write_text("")
    (tmp_path / "paper").mkdir()
    assert str(resolve_game("heist")) == "heist"
    assert resolve_game("paper").name == "paper.txt"


def test_a_level_number_names_the_file_beside_the_game(tmp_path):
    for name in ("g[1].txt", "g[1]_lvl10.txt"):
        (tmp_path / name).write_text("")
    assert resolve_level("10", tmp_path / "g[1].txt") == tmp_path / "g[1]_lvl10.txt"
    with pytest.raises(FileError, match="no level 1: its levels are 10"):
        resolve_level(1, tmp_path / "g[1].txt")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(FileError, match="did you mean heist"):
        resolve_game("hiest")


def test_games_lists_them(cli):
    listed = json.loads(cli("games", "--json").out)["games"]
    names = ["causeway", "embers", "heist", "lure", "orchard", "paper", "vigil"]
    assert [game["name"] for game in listed] == names
    assert listed[5]["description"].startswith("The paper's example")
    assert listed[5]["description"] in cli("games").out


def test_a_file_named_without_its_ending_is_suggested(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.txt").touch()
    with pytest.raises(FileError, match=r"did you mean mine\.txt\?"):
        resolve_game("mine")
