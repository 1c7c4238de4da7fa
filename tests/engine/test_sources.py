"""Values that are relative, kept or drawn."""

from collections import Counter

import numpy as np
import pytest

import counterplay as cp

GAME = """BasicGame
    SpriteSet
        floor > Immovable
        enemy > RandomNPC
        nest > SpawnPoint stype=egg cooldown=2
        egg > Missile orientation=DOWN speed=0.25
        key > Immovable
        avatar > MovingAvatar healthPoints=3
    InteractionSet
        enemy wall > stepBack
        avatar wall > stepBack
        key avatar > killSprite
    LevelMapping
        . > floor
        e > floor enemy
        n > floor nest
        k > floor key
        A > floor avatar
    TerminationSet
        Timeout limit=50 win=False
"""
LEVEL = "wwwwww\nwA..kw\nwe.e.w\nwwwwwn"


@pytest.fixture(scope="module")
def model():
    return cp.compile_text(GAME, LEVEL)


def values(episode, name, field):
    return [
        next((getattr(each, field) for each in state.sprites if each.name == name), None)
        for state in episode.states
    ]


@pytest.mark.parametrize(
    "text",
    [
        "enemy.speed*=2@0",
        "avatar.health+=1@5",
        "avatar.position-=1,0@5",
        "enemy.cooldown~uniform(2,8)@0..",
        "nest#0/egg:2~1f.position~free@3",
        "action~random@3..9",
        "enemy#0.position=hold@3..",
    ],
)
def test_the_text_comes_back(text):
    assert str(cp.Intervention.parse(text)) == text


def test_a_relative_value_is_worked_out_once(model):
    health = values(
        model.run(ticks=6, do=["avatar.health+=2@1", "avatar.health*=2@3..5"]), "avatar#0", "health"
    )
    assert health == [3, 5, 5, 10, 10, 10, 10]
    episode = model.run(ticks=6, do="egg.speed*=2@0..")
    assert {each.speed for state in episode.states for each in state.sprites if each.type == "egg"} == {0.5}
    moved = model.run(ticks=2, do=["avatar.position+=1,1@1", "avatar.position.x+=1@2"])
    assert values(moved, "avatar#0", "position") == [(1, 1), (2, 2), (3, 2)]


def test_hold_keeps_the_value_that_is_there(model):
    plain = model.run(seed=2, ticks=12)
    before, after = (
        values(each, "enemy#0", "position")
        for each in (plain, plain.counterfactual("enemy#0.position=hold@3.."))
    )
    assert after == before[:3] + [before[3]] * 10 != before


def test_a_drawn_value_is_one_for_each_episode_and_sprite(model):
    drawn = []
    for seed in range(200):
        episode = model.run(seed=seed, ticks=2, do="enemy.health~uniform(2,5)@0..")
        each = [values(episode, name, "health") for name in ("enemy#0", "enemy#1")]
        assert [len(set(one)) for one in each] == [1, 1]
        drawn.append((each[0][0], each[1][0]))
    assert set(drawn) == {(a, b) for a in range(2, 6) for b in range(2, 6)}
    assert all(70 < count < 130 for count in Counter(np.ravel(drawn)).values())


def test_a_free_cell_is_any_that_only_scenery_is_in(model):
    cells = Counter(
        values(model.run(seed=seed, do="key.position~free@0"), "key#0", "position")[0] for seed in range(250)
    )
    assert set(cells) == {(2, 1), (3, 1), (4, 1), (2, 2), (4, 2), (5, 3)}
    assert min(cells.values()) > 25


def test_a_random_action_is_drawn_in_each_tick_and_disturbs_no_one(model):
    plain = model.run(seed=1, ticks=45)
    other = plain.counterfactual("action~random@3..42")
    assert other.actions[:3] + other.actions[43:] == ("NIL",) * 5
    assert set(other.actions[3:43]) == set(model.actions[0])
    assert values(other, "enemy#0", "position") == values(plain, "enemy#0", "position")


@pytest.mark.parametrize(
    "do",
    [
        "egg.speed~uniform(0.1,2)@0..",
        "egg.orientation~random@0..",
        "egg.speed*=3@0..",
        "egg.position=hold@0..",
    ],
)
def test_a_batch_and_the_explanations_follow(model, do):
    batch = model.batch(3, seed=1, do=do)
    for _ in range(9):
        batch.step([model.actions[0].index("NIL")] * 3)
    for index, seed in enumerate(batch.seeds):
        episode = model.run(seed=seed, ticks=9, do=do)
        assert batch.state(index) == episode.states[-1]
    history = episode._history()
    for tick in range(9):
        played = history.trace(tick).state.groups["egg"]
        wanted = episode.states[tick + 1].snapshot().groups["egg"]
        assert [each.values for each in played] == [each.values for each in wanted]


def test_abduction_follows_a_relative_value(model):
    episode = model.run(seed=1, ticks=8, do=["egg.speed*=3@0..", "enemy#0.position=hold@2..5"])
    assert model.abduct(episode).sample(3).states[-1].sprites == episode.states[-1].sprites


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("enemy.speed*=0@0", "takes a speed of 0 for 1"),
        ("enemy.speed-=1@0", "takes a speed of 0 for 1"),
        ("avatar.health-=9@0", "0 or more"),
        ("avatar.health~uniform(5,1)@0", "in that order"),
        ("avatar.health~uniform(0.5,1)@0", "whole number"),
        ("avatar.health~normal(0,1)@0", "draw a number with"),
        ("avatar.position*=2@0", "moved with"),
        ("avatar.position+=1@0", "a pair"),
        ("avatar.alive+=1@0", "set with ="),
        ("key.position~free@0..", "drawn in one state"),
        ("action+=1@0", "~random"),
        ("cell.1,1~random@0", "is given"),
    ],
)
def test_what_makes_no_sense_is_refused(model, do, message):
    with pytest.raises(cp.InterventionError, match=message):
        model.run(ticks=3, do=do)


@pytest.mark.parametrize("amount", [1, 3])
def test_a_batch_refuses_a_relative_speed_that_leaves_the_domain(model, amount):
    with pytest.raises(cp.InterventionError, match="speed"):
        model.batch(2, do=f"enemy.speed-={amount}@2")
    assert len(model.batch(2, do=["enemy.speed=4@0", f"enemy.speed-={amount}@2"])) == 2
