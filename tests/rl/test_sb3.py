import gymnasium
import numpy as np
import pytest

import counterplay as cp
from counterplay import rl

sb3 = pytest.importorskip("stable_baselines3")
OPTIONS = {"game": "heist", "level": [0, 1], "observation": "egocentric", "max_ticks": 25, "win_reward": 5}


def adapter(**options):
    return rl.SB3VecEnv(
        gymnasium.make_vec("counterplay/Game-v0", 3, autoreset_mode="SameStep", **OPTIONS | options)
    )


def test_it_gives_what_their_own_vector_gives():
    common = sb3.common
    ours = adapter()
    theirs = common.vec_env.DummyVecEnv([lambda: common.monitor.Monitor(rl.GameEnv(**OPTIONS))] * 3)
    for each in (ours, theirs):
        each.seed(4)
        each.set_options([{}, {"level": 1}, {}])
    np.testing.assert_array_equal(ours.reset(), theirs.reset())
    endings = set()
    for row in np.random.default_rng(0).integers(5, size=(150, 3)):
        (*found, infos), (*expected, wanted) = ours.step(row), theirs.step(row)
        np.testing.assert_equal(found, expected)
        for info, other in zip(infos, wanted, strict=True):
            if "episode" in other:
                del other["episode"]["t"]
                assert info.pop("is_success") == (other["outcome"] == 1)
                endings.add(other["TimeLimit.truncated"])
            np.testing.assert_equal({"TimeLimit.truncated": False} | info, other)
        assert ours.reset_infos == theirs.reset_infos
    assert endings == {True, False}


@pytest.mark.parametrize(("observation", "policy"), [("egocentric", "MlpPolicy"), ("pixels", "CnnPolicy")])
def test_ppo_learns_through_it_and_scales_only_pictures(observation, policy):
    env = adapter(observation=observation)
    agent = sb3.PPO(policy, env, n_steps=32, batch_size=96, n_epochs=1, seed=0).learn(96)
    assert agent.num_timesteps == 96
    assert len(agent.ep_info_buffer) >= 3
    assert sb3.common.preprocessing.is_image_space(env.observation_space) == (observation == "pixels")


def test_another_sort_of_vector_is_refused():
    with pytest.raises(cp.CounterplayError, match='autoreset_mode="SameStep"'):
        rl.SB3VecEnv(rl.GameVectorEnv("heist", num_envs=2))
    with pytest.raises(cp.CounterplayError, match="native environment"):
        rl.SB3VecEnv(rl.GameEnv("heist"))


def test_ppo_learns_and_its_policy_plays_anywhere(tmp_path):
    game = "BasicGame\n SpriteSet\n  gem > Immovable\n  avatar > MovingAvatar\n LevelMapping\n  g > gem\n"
    game += " InteractionSet\n  avatar wall > stepBack\n  gem avatar > killSprite\n"
    game += " TerminationSet\n  SpriteCounter stype=gem win=True"
    model = cp.compile_text(game, "wwwwwww\nwA    w\nw     w\nw    gw\nwwwwwww")
    policy = rl.train(model, learner="ppo", steps=30_000, max_ticks=12)
    moved = rl.randomise(model, count=16, vary=["positions"], seed=99)
    untrained = rl.train(model, learner="ppo", steps=1, aids=[])
    rates = [rl.evaluate(each, model, moved, max_ticks=12).win_rate for each in (untrained, policy)]
    assert rates[0] < 0.4 < 0.6 < rates[1]
    policy.save(tmp_path / "policy.json")
    loaded = rl.load_policy(tmp_path / "policy.json")
    episodes = [model.run(policy=each, seed=1, ticks=30) for each in (policy, loaded)]
    assert episodes[0].actions == episodes[1].actions
