"""Gymnasium's own wrappers, around our environments."""

from functools import partial

import gymnasium
import pytest
from gymnasium import wrappers

from counterplay import rl

make = partial(gymnasium.make, "counterplay/Game-v0")


@pytest.mark.parametrize("maker", [make, rl.GameEnv])
@pytest.mark.parametrize(("max_ticks", "limit"), [(4, 4), (None, 2001)])
def test_the_time_limit_is_known(maker, max_ticks, limit):
    env = wrappers.TimeAwareObservation(
        maker(game="orchard", max_ticks=max_ticks), flatten=False, normalize_time=True
    )
    env.reset(seed=0)
    assert env.step(0)[0]["time"] == pytest.approx(1 / limit)


@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.TimeAwareObservation,
        wrappers.Autoreset,
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        wrappers.RecordEpisodeStatistics,
        wrappers.RenderCollection,
        partial(wrappers.FrameStackObservation, stack_size=2),
        partial(wrappers.DelayObservation, delay=1),
        partial(wrappers.MaxAndSkipObservation, skip=2),
        partial(wrappers.StickyAction, repeat_action_probability=0.5),
        partial(wrappers.AddRenderObservation, render_only=False),
    ],
)
@pytest.mark.parametrize("observation", ["grid", "variables"])
def test_a_wrapped_episode_stays_in_its_space(wrap, observation):
    env = wrap(make(game="orchard", observation=observation, max_ticks=4, render_mode="rgb_array"))
    seen, is_over = [env.reset(seed=0)[0]], False
    while not is_over:
        last, _, _, is_over, info = env.step(0)
        seen.append(last)
    assert info["tick"] == 4
    assert all(each in env.observation_space for each in seen)


@pytest.mark.parametrize("name", ["RecordEpisodeStatistics", "FlattenObservation", "NormalizeObservation"])
def test_a_wrapped_vector_is_truncated_on_time(name):
    env = getattr(wrappers.vector, name)(
        gymnasium.make_vec("counterplay/Game-v0", 2, game="orchard", max_ticks=2)
    )
    env.reset(seed=0)
    assert [env.step([0, 0])[3].all() for _ in range(3)] == [False, True, False]
