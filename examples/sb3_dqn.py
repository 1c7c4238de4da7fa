"""Train Stable-Baselines3's DQN through the causal wrappers, and ask why it lost an episode.

pip install stable-baselines3; python examples/sb3_dqn.py
"""

import argparse
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3 import DQN
from stable_baselines3.common.buffers import ReplayBuffer

import counterplay as cp
from counterplay import rl


class CounterfactualBuffer(ReplayBuffer):
    """Stores, beside each transition, what the other actions would have led to."""

    def add(
        self,
        obs: np.ndarray,
        next_obs: np.ndarray,
        action: np.ndarray,
        reward: np.ndarray,
        done: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        super().add(obs, next_obs, action, reward, done, infos)
        others = infos[0]["counterfactuals"]
        for row, other in enumerate(others["action"]):
            ended, cut_off = others["terminated"][row], others["truncated"][row]
            after = others["next_observation"][row].ravel()
            super().add(
                obs, after, other, others["reward"][row], ended | cut_off, [{"TimeLimit.truncated": cut_off}]
            )


def make(game: str) -> gymnasium.Env:
    env = rl.CounterfactualTransitions(rl.CausalObservation(gymnasium.make("counterplay/Game-v0", game=game)))
    # Left in three dimensions, a grid of bytes would be taken for a picture and divided by 255.
    return gymnasium.wrappers.FlattenObservation(env)


def play(agent: DQN, env: gymnasium.Env, seed: int) -> cp.Episode:
    observation, _ = env.reset(seed=seed)
    over = False
    while not over:
        observation, _, terminated, truncated, _ = env.step(agent.predict(observation)[0])
        over = terminated or truncated
    return env.unwrapped.episode()


def summary(episodes: list[cp.Episode]) -> str:
    ends = [episode.states[-1] for episode in episodes]
    wins = sum(end.outcomes[0] == 1 for end in ends)
    return f"mean score {np.mean([end.scores[0] for end in ends]):.2f}, {wins} wins in {len(ends)} episodes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--game", default="vigil")
    parser.add_argument("--steps", type=int, default=8_000)
    arguments = parser.parse_args()
    env = make(arguments.game)
    print(
        "at random:", summary([env.unwrapped.levels[0].run(policy="random", seed=seed) for seed in range(50)])
    )
    agent = DQN(
        "MlpPolicy",
        env,
        replay_buffer_class=CounterfactualBuffer,
        buffer_size=100_000,
        learning_rate=1e-3,
        batch_size=64,
        gamma=0.95,
        target_update_interval=250,
        exploration_fraction=0.5,
        seed=0,
    )
    agent.learn(arguments.steps)
    episodes = [play(agent, env, seed) for seed in range(50)]
    print("trained:  ", summary(episodes))
    losses = [episode for episode in episodes if episode.states[-1].outcomes[0] == 0]
    print(min(losses, key=lambda each: len(each.states)).why("outcome") if losses else "It never lost.")


if __name__ == "__main__":
    main()
