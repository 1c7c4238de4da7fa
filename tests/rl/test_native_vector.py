import pickle

import gymnasium
import numpy as np
import pytest
from fast_paths import (
    assert_masks_follow_the_journal,
    assert_observations_equal_the_sprites,
    assert_vector_equals_singles,
    planes_of,
    window_of,
)
from gymnasium.utils.env_checker import data_equivalence
from scenes import scene

import counterplay as cp
from counterplay import rl
from counterplay.engine.observation.planes import Planes
from counterplay.engine.rendering import draw_state
from counterplay.scm.quick_masks import quick_masks


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("observation", ["planes", "egocentric", "pixels", "variables"])
def test_native_resets_draw_the_levels_and_seeds_that_numpy_would(mode, observation):
    options = {"level": [0, 1, 0], "observation": observation, "win_reward": 3}
    assert_vector_equals_singles(cp.compile("heist"), "wall#3.alive=false@2", mode, 80, **options)


@pytest.mark.parametrize("game", ["heist", "vigil", "paper"])
def test_masks_from_optimised_code_are_those_of_the_journal(game):
    assert_masks_follow_the_journal(cp.compile(game), 60)


def test_threads_change_no_mask_and_no_counterfactual():
    def history(threads):
        env = rl.GameVectorEnv(
            "vigil", [0, 1], num_envs=9, threads=threads, observation="pixels", max_ticks=9
        )
        env = rl.VectorCounterfactualTransitions(rl.VectorInteractionMasks(env), "fresh")
        env.reset(seed=1)
        return [env.step(row) for row in np.random.default_rng(0).integers(5, size=(30, 9))]

    assert data_equivalence(history(1), history(3), exact=True)


def test_a_pickled_vector_goes_on_to_the_same_episodes():
    env = rl.GameVectorEnv("heist", [0, 1], num_envs=4, max_ticks=3, threads=2)
    env.reset(seed=0)
    env.step([0] * 4)
    copy = pickle.loads(pickle.dumps(env))
    for _ in range(12):
        assert data_equivalence(env.step([1] * 4), copy.step([1] * 4), exact=True)
    assert [each.seed_key for each in env.get_state()] == [each.seed_key for each in copy.get_state()]


def test_a_long_episode_keeps_all_its_actions():
    env, actions = rl.GameVectorEnv(scene("A  "), num_envs=2), ["LEFT", "RIGHT", "NIL"] * 300
    env.reset(seed=0)
    for action in actions:
        env.step(np.full(2, env.action_names.index(action)))
    assert list(env.episode(1).actions) == actions


def test_an_episode_after_one_with_no_past_has_its_own():
    model = cp.compile("heist")
    env = rl.GameVectorEnv(model, num_envs=1, max_ticks=3)
    env.set_state([model.run(ticks=2).states[-1]])
    for _ in range(3):
        env.step(["NIL"])
    assert env.episode(0).actions == ("NIL",)


def test_a_win_is_rewarded_once_and_in_counterfactuals(duel):
    env = rl.CounterfactualTransitions(rl.GameEnv(duel, opponent=lambda state: "LEFT", win_reward=10))
    env.reset(seed=0)
    _, reward, _, _, info = env.step("NIL")
    others = dict(zip(info["counterfactuals"]["action"], info["counterfactuals"]["reward"], strict=True))
    assert (reward, others[env.unwrapped.action_names.index("RIGHT")], sum(others.values())) == (0, 11, 11)
    assert env.step("RIGHT")[1:3] == (11, True)
    with pytest.warns(UserWarning, match="episode is over"):
        assert env.step("NIL")[1] == 0


def test_each_player_is_the_centre_of_its_own_view(duel):
    env = rl.GameParallelEnv(duel, observation="egocentric", radius=2)
    seen, state = env.reset(seed=0)[0], env.get_state()
    planes = planes_of(state, Planes([duel]))
    for player in range(2):
        np.testing.assert_array_equal(seen[f"player_{player}"], window_of(planes, state, 2, player))
    second = rl.GameEnv(duel, player=1, observation="egocentric", radius=2)
    np.testing.assert_array_equal(second.reset(seed=0)[0], seen["player_1"])


@pytest.mark.parametrize("cell", [1, 3, 8, 11, 24])
def test_pixels_are_the_picture_of_shrunken_turned_and_departing_sprites(cell):
    model = scene(
        "Aa b;wwww", a="Missile orientation=LEFT speed=0.3 shrinkfactor=0.6", b="RandomNPC speed=0.4"
    )
    for steps in (1, 5, 9):
        assert_observations_equal_the_sprites(model, "a.orientation=-0.6,-0.7@2", cell, steps)


def test_a_smaller_levels_picture_is_padded_with_black():
    small, large = scene("Aw"), scene("Aww;www")
    env = rl.GameEnv(small, held_out=large, observation="pixels")
    seen = env.reset()[0]
    np.testing.assert_array_equal(seen[:8, :16], draw_state(env.get_state(), 8))
    assert not seen[8:].any()
    assert not seen[:, 16:].any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"observation": "egocentric", "radius": -1}, "radius is a whole number"),
        ({"observation": "egocentric", "radius": 10**6}, "more than the limit"),
        ({"observation": "pixels", "cell": 1.5}, "cell is a whole number"),
        ({"win_reward": float("nan")}, "win_reward is a number"),
        ({"threads": 0}, "from 1 to 256 threads"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(cp.CounterplayError, match=message):
        gymnasium.make_vec("counterplay/Game-v0", 2, game="heist", **options)


def test_a_step_that_an_inner_wrapper_turns_into_a_reset_has_no_contact_and_no_other_action():
    env = gymnasium.wrappers.Autoreset(rl.GameEnv("heist", max_ticks=1))
    env = rl.CounterfactualTransitions(rl.InteractionMasks(env))
    env.reset(seed=0)
    assert len(env.step(0)[4]["counterfactuals"]["reward"]) == env.action_space.n - 1
    info = env.step(0)[4]
    assert (len(info["counterfactuals"]["next_observation"]), len(info["rules"])) == (0, 0)
    np.testing.assert_array_equal(info["mask"], quick_masks(env.unwrapped.levels[0].structure)(()))
