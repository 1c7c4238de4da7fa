import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test
from pettingzoo.utils import parallel_to_aec

import counterplay as cp
from counterplay import rl

ID = "counterplay/Game-v0"
KINDS = ["grid", "planes", "egocentric", "objects", "variables", "pixels"]


def play(env, ticks, seed=0):
    """Random steps, up to the end of the episode."""
    steps = []
    for action in np.random.default_rng(seed).integers(env.action_space.n, size=ticks):
        steps.append(env.step(action))
        if any(steps[-1][2:4]):
            break
    return steps


@pytest.mark.parametrize("imports", ["counterplay, gymnasium", "gymnasium, counterplay"])
def test_the_environment_is_registered_in_either_order(imports):
    code = f"import {imports}; print(gymnasium.spec({ID!r}).name, type(gymnasium.__loader__).__name__)"
    printed = subprocess.check_output([sys.executable, "-W", "error", "-c", code], text=True)
    assert printed == "Game SourceFileLoader\n"


def test_the_command_imports_neither_gymnasium_nor_numpy():
    code = "import sys, counterplay.cli as c; c.build_app(); print({'gymnasium', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("observation", KINDS)
def test_gymnasiums_checker_passes(observation):
    check_env(gymnasium.make(ID, game="vigil", level=[0, 1], observation=observation).unwrapped)


@pytest.mark.parametrize("observation", KINDS)
def test_pettingzoos_checkers_pass(duel, observation):
    parallel_api_test(rl.GameParallelEnv(duel, observation=observation), 50)
    parallel_seed_test(lambda: rl.GameParallelEnv(duel, observation=observation), 50)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_pettingzoo_can_take_turns(duel):
    api_test(parallel_to_aec(rl.GameParallelEnv(duel)), 50)


def test_each_of_two_players_gets_its_own_reward(duel):
    env = rl.GameParallelEnv(duel)
    env.reset(seed=3)
    assert env.step({"player_0": "RIGHT"})[1] == {"player_0": 1, "player_1": 0}
    _, rewards, terminated, _, infos = env.step({"player_1": env.action_names["player_1"].index("LEFT")})
    assert (rewards, all(terminated.values()), env.agents) == ({"player_0": 0, "player_1": 1}, True, [])
    assert infos["player_1"]["outcome"] == 1
    assert env.episode().actions == (("RIGHT", "NIL"), ("NIL", "LEFT"))


def test_an_opponent_plays_the_other_side(duel):
    def other_side(opponent):
        env = rl.GameEnv(duel, player=1, opponent=opponent)
        env.reset(seed=2)
        rewards = [env.step(action)[1] for action in ("LEFT", "NIL", "NIL")[: 1 if callable(opponent) else 3]]
        assert rewards[0] == 1
        return [first for first, _ in env.episode().actions]

    assert other_side(None) == ["NIL"] * 3
    assert other_side(lambda state: "DOWN") == other_side(lambda state: ("DOWN", "UP")) == ["DOWN"]
    assert other_side("random") == [first for first, _ in duel.run(policy="random", seed=2, ticks=3).actions]


@pytest.mark.parametrize("seed", range(4))
def test_a_rollout_is_the_models_own_episode(seed):
    env = gymnasium.make(ID, game="vigil", level=1)
    env.reset(seed=seed)
    steps, episode = play(env, 200, seed), env.unwrapped.episode()
    expected = cp.compile("vigil", 1).run(episode.actions, seed)
    assert episode.states == expected.states
    assert env.unwrapped.get_state() == expected.states[-1]
    assert env.unwrapped.get_state().sprites == expected.states[-1].sprites
    assert [step[1] for step in steps] == np.diff([state.scores[0] for state in expected.states]).tolist()
    assert steps[-1][2:4] == (True, False)
    assert str(episode.why("outcome")) == str(expected.why("outcome"))


def test_only_a_step_limit_truncates():
    def ending(**options):
        env = rl.GameEnv("lure", **options)
        env.reset()
        while not any((step := env.step("NIL"))[2:4]):
            pass
        return *step[2:4], step[4]["outcome"]

    assert ending() == (True, False, 0)
    assert ending(max_ticks=5) == (False, True, -1)


@pytest.mark.parametrize("observation", KINDS)
def test_a_held_out_level_has_the_same_shape_and_is_never_drawn(observation):
    env = rl.GameEnv("heist", 0, held_out=1, observation=observation)
    assert {env.reset(seed=seed)[1]["level"] for seed in range(10)} == {0}
    seen, info = env.reset(options={"level": 1})
    assert seen in env.observation_space
    assert info["level"] == 1
    assert env.get_state().sprites == cp.compile("heist", 1).run().states[0].sprites
    assert env.observation_space == rl.GameEnv("heist", [1, 0], observation=observation).observation_space
    assert np.array_equal(
        env.reset()[0], rl.GameEnv("heist", 0, held_out=1, observation=observation).reset()[0]
    )


def test_a_state_restores_hidden_variables_noise_interventions_and_past():
    env, other = (rl.GameEnv("vigil", [0, 1], observation="variables") for _ in range(2))
    env.reset(seed=4, options={"level": 1, "do": "avatar.health=9@0..50"})
    seen = play(env, 25)[-1][0]
    state, future = env.get_state(), play(env, 60, 1)
    for player, saved in ((env, state), (other, pickle.loads(pickle.dumps(state)))):
        assert np.array_equal(player.set_state(saved), seen)
        assert data_equivalence(play(player, 60, 1), future, exact=True)
        assert player.episode().states[25] == state


def test_a_plain_state_goes_on_as_the_model_steps():
    model = cp.compile("vigil")
    state = model.run(ticks=20, seed=1, do=["ghost.speed=0.001@0..", "rule.12=off@0.."]).states[-1]
    env = rl.GameEnv("vigil")
    env.set_state(state)
    for _ in range(8):
        env.step("UP")
        state = model.step(state, "UP")
        assert env.get_state() == state
    env.intervene("avatar.health=2")
    assert env.get_state().avatars[0].health == 2
    with pytest.raises(cp.CounterplayError, match="past is unknown"):
        env.episode()
    with pytest.raises(cp.CounterplayError, match="another game or level"):
        env.set_state(cp.compile("vigil", 1).run().states[0])


@pytest.mark.parametrize("duplicate", [lambda env: pickle.loads(pickle.dumps(env)), copy.deepcopy])
def test_a_copy_plays_on_alike_across_resets(duplicate):
    env = rl.InteractionMasks(rl.CounterfactualTransitions(gymnasium.make(ID, game="vigil", level=[0, 1])))
    env.reset(seed=1)
    play(env, 20)
    twin = duplicate(env)
    assert data_equivalence(
        *([*play(each, 30), each.reset(), *play(each, 30)] for each in (env, twin)), exact=True
    )


def test_interventions_in_mid_episode_are_those_of_the_exported_episode():
    env = rl.GameEnv("heist", do="gem#0.alive=false@0")
    env.reset(seed=1, options={"do": ["avatar.resource.gem=2@0"]})
    env.step("DOWN")
    seen = env.intervene(["pacer#0.position=7,3", "sentry.speed=0@..", "action=DOWN@2"])
    assert seen[env.sprite_types.index("pacer"), 3, 7] == 1
    for _ in range(3):
        env.step("NIL")
    do = ["gem#0.alive=false@0", "avatar.resource.gem=2@0", "pacer#0.position=7,3@1", "sentry.speed=0@1.."]
    expected = cp.compile("heist").run(["DOWN", "NIL", "DOWN", "NIL"], 1, do=do)
    assert env.get_state() == expected.states[-1]
    assert env.episode().states == expected.states
    env.reset()
    assert list(map(str, env.episode().interventions)) == do[:1]


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_vector_equals_gymnasiums_vector_of_single_environments(mode):
    options = {"game": "vigil", "level": [0, 1], "max_ticks": 50, "num_envs": 4}
    native = gymnasium.make_vec(ID, **options, autoreset_mode=mode)
    sync = gymnasium.make_vec(
        ID, **options, vectorization_mode="sync", vector_kwargs={"autoreset_mode": mode}
    )
    assert isinstance(native, rl.GameVectorEnv)
    assert (native.observation_space, native.action_space) == (sync.observation_space, sync.action_space)
    assert data_equivalence(native.reset(seed=7), sync.reset(seed=7), exact=True)
    endings = 0
    for actions in np.random.default_rng(0).integers(native.single_action_space.n, size=(130, 4)):
        step = native.step(actions)
        assert data_equivalence(step, sync.step(actions), exact=True)
        over = step[2] | step[3]
        endings += over.sum()
        if mode is AutoresetMode.DISABLED and over.any():
            assert data_equivalence(*(each.reset(options={"reset_mask": over}) for each in (native, sync)))
    assert endings >= 8


def test_one_environment_of_a_vector_can_be_changed_saved_and_exported():
    envs = gymnasium.make_vec(ID, 3, game="heist", render_mode="rgb_array")
    envs.reset(seed=0)
    states = envs.get_state()
    gems = envs.intervene("gem.alive=false", 1)[:, envs.sprite_types.index("gem")].sum(axis=(1, 2))
    assert gems.tolist() == [3, 0, 3]
    twin = pickle.loads(pickle.dumps(envs))
    assert data_equivalence(envs.step([0, 1, 2]), twin.step([0, 1, 2]), exact=True)
    assert (len(envs.episode(1).interventions), envs.episode(2).seed, len(envs.render())) == (1, 2, 3)
    envs.set_state(states)
    assert envs.get_state() == states


def test_text_rendering_gives_the_level_back():
    env = rl.GameEnv("heist", render_mode="ansi")
    env.reset()
    assert env.render().splitlines() == list(env.levels[0].level.rows)


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_a_fault_ends_the_episode_and_names_its_line():
    game = """BasicGame
    SpriteSet
        trap > Immovable
        avatar > MovingAvatar
    InteractionSet
        avatar trap > changeResource resource=gold value=1
    LevelMapping
        t > trap
    TerminationSet
        SpriteCounter stype=avatar limit=0 win=False
"""
    model = cp.compile_text(game, "At\n  \n", lenient=True)
    with pytest.raises(cp.PlayError) as expected:
        model.run(["RIGHT"])
    env, envs = rl.GameEnv(model), rl.GameVectorEnv(model, num_envs=2)
    env.reset()
    envs.reset()
    assert env.step("RIGHT")[2:4] == (True, False)
    assert envs.step(["NIL", "RIGHT"])[4]["fault"].tolist() == [None, str(expected.value)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": []}, "list of levels is empty"),
        ({"level": 7}, "no level 7"),
        ({"level": 1.5}, "a level is a path"),
        ({"observation": "image"}, "choose from grid, planes, egocentric, objects, variables, pixels"),
        ({"observation": "pixels", "cell": 0}, "1 pixel a cell"),
        ({"render_mode": "human"}, "choose from rgb_array, ansi"),
        ({"max_ticks": 0}, "at least 1"),
        ({"player": 1}, "no player 1"),
        ({"do": "gem#9.alive=false@0"}, "gem#9"),
    ],
)
def test_a_bad_argument_is_named(options, message):
    with pytest.raises(cp.CounterplayError, match=message):
        rl.GameEnv("heist", **options)


def test_misuse_is_named():
    env, envs = rl.GameEnv("heist"), rl.GameVectorEnv("heist", num_envs=2)
    for each, action in ((env, 0), (envs, [0, 0])):
        with pytest.raises(gymnasium.error.ResetNeeded):
            each.step(action)
        each.reset()
    for action in (5, -1, 1.0, "JUMP", [0, 1], None):
        with pytest.raises(cp.ActionError):
            env.step(action)
    with pytest.raises(cp.ActionError, match="give 2 action"):
        envs.step([0])
    with pytest.raises(cp.ActionError, match="differ in length"):
        envs.step([0, [0, 1]])
    env.step(0)
    with pytest.raises(cp.InterventionError, match="already in state 1"):
        env.intervene("gem.alive=false@0")
    with pytest.raises(cp.CounterplayError, match="from 0 to 0, not 1"):
        env.reset(options={"level": 1})
