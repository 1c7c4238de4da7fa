"""What the page is told, without a browser."""

import pickle

import pytest

import counterplay as cp
from counterplay.engine.rendering import looks
from counterplay.explorer.bench import typed_interventions
from counterplay.explorer.editions import Editions, Texts
from counterplay.explorer.films import film
from counterplay.explorer.rules import describe_rules
from counterplay.explorer.session import Session

LANDER = """BasicGame
\tSpriteSet
\t\tpad > Passive
\t\tmoving >
\t\t\tavatar > LanderAvatar physicstype=CONT angle_diff=0.2 gravity=0.3
\tLevelMapping
\t\tp > pad
\tInteractionSet
\t\tavatar pad > killIfNotUpright
\tTerminationSet
\t\tSpriteCounter stype=avatar win=False
"""


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("avatar#0.position = (3, 1)", ["avatar#0.position=3,1@7"]),
        ("a.speed *= 2 @ 3 .. 9  b.alive=false", ["a.speed*=2@3..9", "b.alive=false@7"]),
        ("a.speed=2@0.. b.cooldown ~ uniform(2, 8)@..", ["a.speed=2@0..", "b.cooldown~uniform(2,8)@7.."]),
    ],
)
def test_spaces_part_interventions_only_between_them(typed, read):
    assert typed_interventions(typed, 7) == read


def test_moves_that_no_world_lasted_for_are_dropped():
    session = Session(cp.compile("paper").with_level_text("wwww\nwAgw\nwwww").run())
    assert session.worlds({"actions": ["RIGHT", "LEFT", "LEFT"]})["actions"] == ["RIGHT"]
    held = session.worlds({"actions": ["RIGHT", "LEFT"], "do": ["goal#0.alive=true@0.."]})
    assert held["actions"] == ["RIGHT", "LEFT"]


def test_an_intervention_that_misses_does_not_stop_the_others():
    session = Session(cp.compile("heist").run())
    do = ["gem#0.alive=false@0", "gem#9.position=3,3@1", "action=UP@9", "gem#1.alive=false@2"]
    played = session.worlds({"actions": ["NIL"] * 2, "do": do})
    assert [each["state"] for each in played["do"]] == ["applied", "refused", "waiting", "applied"]


@pytest.mark.parametrize("noise", ["keyed", "gvgai"])
def test_an_edited_game_is_played_on_the_same_luck(noise):
    start = cp.compile("paper", 1).run(["NIL"] * 6, seed=3, noise=noise)
    request = {"actions": list(start.actions), "new": {"game": start.model.game.text + "# a comment\n"}}
    old, new = Session(start).worlds(request)["worlds"]
    assert old["film"] == new["film"] == film(start.timeline)


def test_tabs_nest_as_they_were_read_and_a_rotation_is_drawn():
    model = cp.compile_text(LANDER, "wwww\nwA w\nw  w\nw  w\nwppw")
    assert [each["depth"] for each in describe_rules(model)["source"]] == [0, 1, 2, 2, 3, 1, 2, 1, 2, 1, 2]
    turned = film(model.run(["RIGHT"], do=["avatar#0.rotation=1@0"]).timeline)
    (row,) = turned["frames"][1][1]
    assert (row[-1], "rotation 1.2" in turned["texts"][row[2]]) == (1.2, True)


def test_no_two_types_look_alike(shared):
    players = shared / "gvgai/games/2player"
    for model in (
        cp.compile("heist"),
        cp.compile(players / "tron.txt", 0),
        cp.compile(players / "captureflag.txt", 0),
    ):
        drawn = [(each.shape, each.colour) for each in looks(model).values() if each.shape]
        assert len(set(drawn)) == len(drawn)


def test_an_edit_keeps_its_dialect_and_its_mechanisms(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from counterplay.mechanisms import Sprite, World, effect\n\n\n"
        '@effect("heal")\n'
        "def heal(world: World, first: Sprite, second: Sprite) -> None:\n"
        '    """Adds to its health."""\n'
        "    first.health += 1\n"
    )
    text = cp.compile("paper").game.text
    own = cp.compile_text(text, "wwww\nwAew\nwgww", mechanisms=[tmp_path / "mine.py"])
    edited = Editions(pickle.loads(pickle.dumps(own))).of(
        Texts(text.replace("enemy > killSprite", "enemy > heal"))
    )
    assert edited.playable().run(["RIGHT"]).states[-1].avatars[0] is not None
    assert Editions(cp.compile("paper")).of(Texts(edited.model.game.text)).model is None

    other = cp.compile("paper", dialect="gvgai-gym")
    assert Editions(other).of(Texts(text + "# a comment\n")).playable().dialect == "gvgai-gym"
