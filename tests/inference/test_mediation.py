"""Textbook cases of mediation, and curves."""

import json

import pytest

import counterplay as cp

GAME = """BasicGame
    SpriteSet
        potion > Immovable
        trap > Immovable
        gem > Resource limit=9
        coin > Immovable
        shop > Immovable
        avatar > MovingAvatar healthPoints=2
    InteractionSet
        avatar potion > addHealthPoints value=1 killSecond=True scoreChange=1
        avatar trap > subtractHealthPoints value=1
        gem avatar > collectResource scoreChange=1
        shop avatar > killIfOtherHasMore resource=gem limit=1 scoreChange=10
    LevelMapping
        p > potion
        t > trap
        g > gem
        s > shop
    TerminationSet
        SpriteCounter stype=avatar limit=0 win=False
        Timeout limit=5 win=True
"""


def walk(state):
    return "RIGHT"


def split(level, do, through, on="score", game=GAME, policy=walk, episodes=2):
    found = cp.compile_text(game, level).effect(do, on, policy, episodes, through=through)
    assert found.direct.value + found.indirect.value == pytest.approx(found.difference.value)
    return found.direct.value, found.indirect.value


def test_an_effect_with_two_paths_splits_into_them():
    """The gem is worth 1 itself, and 10 through being held."""
    assert split("A g s  ", "gem.alive=false@0", "avatar.resource.gem") == (-1, -10)


def test_nothing_passes_through_a_variable_that_is_off_the_path():
    assert split("A g s  ", "gem.alive=false@0", "avatar.health") == (-11, 0)


def test_all_passes_through_a_variable_that_is_set():
    assert split("A   s  ", "avatar.resource.gem=1@1", "avatar#0.resource.gem") == (0, 10)


def test_a_path_within_one_rule_is_blocked():
    """The trap writes the health and tests it at once."""
    assert split("A t    ", "rule.11.value=5@0..", "avatar.health", "win") == (0, -1)
    assert split("A t    ", "rule.11.limit=5@0..", "avatar.health", "win") == (-1, 0)


def test_a_path_within_one_tick_is_blocked():
    assert split("A       g      ", "avatar.speed=2@0..", "avatar.position") == (0, 1)


def test_a_parameter_that_shapes_the_game_is_mediated():
    assert split("A t    ", "avatar.healthPoints=1@0..", "avatar.health", "win") == (0, -1)


def test_two_paths_can_cancel():
    do = ["gem.alive=false@0", "score+=10@0"]
    assert split("A g s  ", do, "avatar.resource.gem") == (9, -10)


@pytest.mark.parametrize("through", ["enemy.position", "avatar.position", "score", "goal.count"])
def test_an_intervention_that_changes_nothing_has_no_part(through):
    found = cp.compile("paper", 1).effect("score+=0@0", "length", episodes=40, ticks=80, through=through)
    assert (found.direct.low, found.direct.high, found.indirect.low, found.indirect.high) == (0, 0, 0, 0)


def test_a_speed_acts_only_through_the_position():
    found = cp.compile("paper", 1).effect(
        "enemy.speed=0.2@0..", "loss", episodes=200, ticks=30, through="enemy.position"
    )
    assert found.direct.value == 0
    assert found.indirect.value == found.difference.value != 0


@pytest.mark.parametrize(
    ("through", "message"),
    [("gem.alive", "cannot be carried"), ("action", "that the rules write"), ("score@3", "no value or tick")],
)
def test_what_is_no_mediator_is_refused(through, message):
    with pytest.raises(cp.InterventionError, match=message):
        split("A g", "gem.alive=false@0", through)


def test_a_sweep_gives_each_values_effect():
    curve = cp.compile_text(GAME, "A g s  ").sweep("rule.13.scoreChange", [0, 5, 20], "score", walk, 2)
    assert [each.treated.value for each in curve.effects] == [1, 6, 21]
    assert [each.difference.value for each in curve.effects] == [-10, -5, 10]


def test_the_command_sweeps_and_plots(cli, tmp_path):
    plot = tmp_path / "curve.svg"
    result = cli(
        *["effect", "paper", "1", "--sweep", "enemy.cooldown=1:9:3", "--on", "length", "--ticks", "60"],
        *["--episodes", "100", "--json", "--plot", plot],
    )
    found = json.loads(result.out)
    assert found["values"] == [1, 5, 9]
    assert "<svg" in plot.read_text()
    lengths = [each["treated"]["value"] for each in found["effects"]]
    alone = cp.compile("paper", 1).effect("enemy.cooldown=9@0..", "length", episodes=100, ticks=60)
    assert (lengths[0], lengths[2]) == (alone.control.value, alone.treated.value)
