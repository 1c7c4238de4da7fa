"""Stable-Baselines3's PPO on the native vector. Import this only when that package is wanted."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces

from counterplay._support.extras import require
from counterplay.rl.aids import reward_ancestors
from counterplay.rl.learner.inputs import InputEncoder, Inputs, learning_signal
from counterplay.rl.learner.policy import LearnedPolicy
from counterplay.rl.sb3 import SB3VecEnv
from counterplay.rl.task import Task
from counterplay.rl.vector import GameVectorEnv

if TYPE_CHECKING:
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
else:
    torch, PPO = require("torch", "sb3"), require("stable_baselines3", "sb3").PPO
    BaseFeaturesExtractor = require("stable_baselines3.common.torch_layers", "sb3").BaseFeaturesExtractor

_RADIUS, _HIDDEN = 4, (128, 128)
_MOST_WORLDS, _TICKS_A_ROLLOUT, _LEAST_ROLLOUTS = 256, 16, 32
_RATE, _LEAST_SHARE = 7e-4, 0.02
_MINIBATCHES, _FEW_MINIBATCHES = 16, 4
_SETTINGS: dict[str, Any] = {"n_epochs": 2, "gamma": 0.98, "gae_lambda": 0.9, "ent_coef": 0.01}


class _Trunk(BaseFeaturesExtractor):
    """The hidden layers, which the policy and its critic share."""

    def __init__(self, space: spaces.Box, centre: np.ndarray, scale: np.ndarray) -> None:
        super().__init__(space, _HIDDEN[1])
        self._centre, self._scale = torch.from_numpy(centre), torch.from_numpy(scale)
        self.first, self.second = torch.nn.Linear(space.shape[0], _HIDDEN[0]), torch.nn.Linear(*_HIDDEN)

    def standardising(self) -> tuple["torch.Tensor", "torch.Tensor"]:
        """The first layer's weights and biases, for inputs as they come."""
        weights = self.first.weight * self._scale
        return weights, self.first.bias - weights @ self._centre

    def forward(self, inputs: "torch.Tensor") -> "torch.Tensor":
        return self.second(torch.nn.functional.linear(inputs, *self.standardising()).relu()).relu()


def _standardisation(sample: np.ndarray, inputs: Inputs) -> dict[str, np.ndarray]:
    """Walls fill most of the view, and would drown the one key unless each plane had the same spread."""
    centre, area = sample.mean(axis=0), (2 * inputs.radius + 1) ** 2
    shares, planes = np.full(inputs.size, 0.5, np.float32), len(inputs.types) * area
    shares[:planes] = centre[:planes].reshape(-1, area).mean(axis=1).repeat(area)
    return {"centre": centre, "scale": (shares + _LEAST_SHARE) ** -0.5}


class _Environment(SB3VecEnv):
    """It shows the learner's inputs and pays its signal, as the Q-learner has them."""

    def __init__(self, task: Task, inputs: Inputs, worlds: int) -> None:
        options: dict[str, Any] = {"max_ticks": task.max_ticks, "autoreset_mode": "SameStep"}
        vector = GameVectorEnv(
            task.levels[0], task.variations, num_envs=worlds, observation="egocentric", radius=0, **options
        )
        super().__init__(vector)
        self._encoder, self._table = InputEncoder(inputs, vector.levels), vector._episodes.runner.table
        self.observation_space = spaces.Box(0, 1, (inputs.size,), np.float32)

    def _inputs(self) -> np.ndarray:
        return self._encoder(lambda observer: observer.of_all(self._table)).astype(np.float32)

    def reset(self) -> np.ndarray:
        super().reset()
        return self._inputs()

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        _, rewards, terminated, truncated, info = self.env.step(self._actions)
        outcomes = info.get("final_info", info)["outcome"]
        signal = learning_signal(rewards, terminated, outcomes)
        return self._inputs(), signal, terminated | truncated, [{}] * self.num_envs


class PPOLearner:
    """It plays whole rollouts, and stops before one that would pass the budget."""

    def __init__(self, task: Task, aids: Collection[str], seed: int, steps: int) -> None:
        model, self._budget = task.levels[0], steps
        self._inputs = Inputs.of(model, _RADIUS, reward_ancestors(model) if "prune" in aids else None)
        self._actions = task.actions[0]
        worlds = min(max(steps // (_TICKS_A_ROLLOUT * _LEAST_ROLLOUTS), 1), _MOST_WORLDS)
        self._rollout = worlds * _TICKS_A_ROLLOUT
        environment = _Environment(task, self._inputs, worlds)
        environment.seed(seed % 2**32)
        trunk = _standardisation(environment.reset(), self._inputs)
        self._ppo = PPO(
            "MlpPolicy",
            environment,
            learning_rate=lambda _: _RATE * (1 - self.steps / (steps + self._rollout)),
            n_steps=_TICKS_A_ROLLOUT,
            batch_size=self._rollout // (_MINIBATCHES if worlds > _MOST_WORLDS // 2 else _FEW_MINIBATCHES),
            policy_kwargs={
                "features_extractor_class": _Trunk,
                "features_extractor_kwargs": trunk,
                "net_arch": [],
            },
            seed=seed % 2**32,
            device="cpu",
            **_SETTINGS,
        )

    @property
    def steps(self) -> int:
        return self._ppo.num_timesteps if hasattr(self, "_ppo") else 0

    def run_to(self, steps: int) -> None:
        while self.steps < steps and self.steps + self._rollout <= self._budget:
            self._ppo.learn(self._rollout, reset_num_timesteps=False)

    def policy(self) -> LearnedPolicy:
        network: Any = self._ppo.policy
        trunk, head = network.features_extractor, network.action_net
        layers = *trunk.standardising(), trunk.second.weight, trunk.second.bias, head.weight, head.bias
        arrays = tuple(each.detach().numpy().T for each in layers)
        return LearnedPolicy.rounded(self._inputs, self._actions, arrays, samples=True)
