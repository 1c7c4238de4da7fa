"""Training distributions, test shifts and cues."""

import json
import pickle
from collections import Counter

import gymnasium
import pytest

import counterplay as cp
from counterplay import rl
from counterplay.validate import check_level

GAME = """BasicGame
    SpriteSet
        floor > Immovable hidden=True
        door > Immovable
        key > Immovable
        lamp > Immovable
        foe >
            bat > RandomNPC cooldown=4
            slug > RandomNPC cooldown=12
        avatar > MovingAvatar
            empty >
            laden >
    InteractionSet
        avatar wall > stepBack
        foe wall > stepBack
        avatar foe > killSprite
        empty key > transformTo stype=laden killSecond=True scoreChange=1
        door laden > killSprite
    LevelMapping
        . > floor
        d > floor door  # the way out
        k > floor key
        l > floor lamp
        b > floor bat
        s > floor slug
        A > floor empty
    TerminationSet
        SpriteCounter stype=door win=True
        SpriteCounter stype=avatar win=False
"""
LEVEL = "wwwwwwwww\nwA..w..dw\nw.w.w.w.w\nw.w...wlw\nwkwww..bw\nwwwwwwwww"


@pytest.fixture(scope="module")
def model():
    return cp.compile_text(GAME, LEVEL)


@pytest.fixture(scope="module")
def variations(model):
    return rl.randomise(model, count=24)


def start(variation, seed=0):
    return variation.level.run(do=variation.do, seed=seed, ticks=0).states[0].sprites


def places(sprites, *types):
    return frozenset(each.position for each in sprites if each.type in types)


def test_the_causes_vary_and_the_task_stays(variations):
    starts = [start(each) for each in variations]
    for kind in ("door", "key", "empty", "wall"):
        assert len({places(each, kind) for each in starts}) > 8
    for sprites in starts:
        counts = Counter(each.type for each in sprites)
        assert (counts["door"], counts["key"], counts["empty"], counts["bat"] + counts["slug"]) == (
            1,
            1,
            1,
            1,
        )
        assert len(places(sprites, "wall", "floor")) == 54 == counts["wall"] + counts["floor"]
    assert any(places(each, "slug") for each in starts)
    set_ = {(each.target, each.value) for variation in variations for each in variation.do}
    assert len({value for target, value in set_ if target == "bat.cooldown"}) > 1


def test_every_variation_can_be_won(model, variations):
    marks = {"wall": "w", "door": "d", "key": "k", "empty": "A"}
    for variation in variations:
        cells = {each.position: marks[each.type] for each in start(variation) if each.type in marks}
        text = "\n".join("".join(cells.get((x, y), ".") for x in range(9)) for y in range(6))
        assert check_level(model.with_level_text(text)).winnable == "yes"


def test_a_variation_says_how_long_the_solver_took(model, variations):
    assert all(each.won_in >= 2 for each in variations)
    assert rl.Variation(model).won_in is None


def test_what_is_no_cause_is_scrambled_in_each_episode(model):
    (variation,) = rl.randomise(model, count=1, vary=["bystanders"])
    assert [str(each) for each in variation.do] == ["lamp.position~free@0"]
    assert len({places(start(variation, seed), "lamp") for seed in range(10)}) > 4


@pytest.mark.parametrize(
    ("shift", "moved"),
    [("positions", {"door", "key", "empty", "bat", "lamp"}), ("layout", {"wall"}), ("parameters", set())],
)
def test_a_shift_changes_one_thing(model, shift, moved):
    plain, kinds = start(rl.Variation(model)), ("door", "key", "empty", "bat", "lamp", "wall")
    starts = [start(each) for each in rl.randomise(model, count=6, vary=[shift])]
    assert {kind for kind in kinds for each in starts if places(each, kind) != places(plain, kind)} == moved


def test_a_seed_fixes_the_variations(model, variations):
    assert rl.randomise(model, count=3) == variations[:3] != rl.randomise(model, count=3, seed=1)


def test_the_vector_plays_each_variation_as_a_run_does(model, variations):
    env = gymnasium.make_vec("counterplay/Game-v0", 8, game=model, level=variations, max_ticks=5)
    env.reset(seed=0)
    for _ in range(9):
        info = env.step([3] * 8)[-1]
    assert len(set(info["level"])) > 3
    for index, level in enumerate(info["level"]):
        episode = (
            pickle.loads(pickle.dumps(env.unwrapped)).episode(index)
            if not index
            else env.unwrapped.episode(index)
        )
        again = model.run(episode.actions, episode.seed, do=variations[level].do)
        assert again.states[-1].sprites == episode.states[-1].sprites


def test_a_cue_lies_on_a_cause_and_does_nothing(model):
    cued = rl.with_cue(model)
    first = start(rl.Variation(cued))
    assert places(first, "cue") == places(first, "door")
    assert not any(name.startswith("cue.") for name in rl.reward_ancestors(cued))
    one, other = (each.run(policy="random", seed=3, ticks=60).states[-1] for each in (model, cued))
    assert [(each.name, each.position) for each in one.sprites] == [
        (each.name, each.position) for each in other.sprites if each.type != "cue"
    ]
    (shifted,) = rl.randomise(cued, count=1, vary=["bystanders"])
    assert any(places(start(shifted, seed), "cue") != places(first, "door") for seed in range(3))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: rl.randomise(model, vary=["walls"]), "choose from positions"),
        (lambda model: rl.randomise(model, count=0), "from 1 to"),
        (lambda model: rl.randomise(model, solver_steps=1), "won none of 40"),
        (lambda model: rl.with_cue(model, "dor"), "door"),
        (lambda model: rl.with_cue(model, name="key"), "not yet a type"),
        (lambda model: rl.train(model, learner="ppo", aids=["masks"]), "for the learner ppo"),
    ],
)
def test_refusals(model, call, message):
    with pytest.raises(cp.CounterplayError, match=message):
        call(model)


def test_the_command_tests_on_a_shift_and_a_cue(cli):
    arguments = "train", "heist", "--steps", "300", "--episodes", "2", "--ticks", "20", "--json"
    found = json.loads(cli(*arguments, "--aid", "randomise", "--cue", "--shift", "positions").out)
    assert found["learners"]["causal"].keys() == {"aids", "training", "test"}
