"""Levels as GVGAI's generators save them."""

import pytest

import counterplay as cp

GAME = """BasicGame
    SpriteSet
        flag > Immovable
        ghost > Immovable
        avatar > MovingAvatar
    InteractionSet
        avatar wall > stepBack
        flag avatar > killSprite scoreChange=1
    TerminationSet
        SpriteCounter stype=flag limit=0 win=True
    LevelMapping
        f > flag
"""
SAVED = "LevelMapping\n  f > wall \n  b > avatar \n  w > flag flag \nLevelDescription\nfffff\nfb wf\nfffff\n"


@pytest.mark.parametrize("text", [SAVED, "\n" + SAVED.replace("\n", "\r\n")])
def test_its_own_characters_hold(text, tmp_path):
    episode = cp.compile_text(GAME, text).run(["RIGHT"] * 2)
    assert (episode.states[-1].outcomes, episode.states[-1].scores) == ((1,), (2,))
    episode.save(tmp_path / "episode.json")
    assert cp.load_episode(tmp_path / "episode.json").states == episode.states


def test_a_cell_is_set_in_the_games_characters():
    assert cp.compile_text(GAME, SAVED).run(["RIGHT"] * 2, do="cell.2,1=w@0").states[-1].scores == (0,)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LevelDescription\n", "", "needs a LevelDescription"),
        ("b > avatar", "b avatar", "no mapping"),
        ("flag flag", "flog", "undefined sprite type `flog`"),
        ("flag flag", "ghost", "give `ghost` a character"),
    ],
)
def test_a_fault_is_named(old, new, message):
    with pytest.raises(cp.CounterplayError, match=message):
        cp.compile_text(GAME, SAVED.replace(old, new))
