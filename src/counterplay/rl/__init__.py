"""Environments, causal aids for any learner, and a small learner of our own."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from counterplay.rl._aids import reward_ancestors
    from counterplay.rl._env import GameEnv
    from counterplay.rl._learner.policy_file import load_policy
    from counterplay.rl._learner.training import evaluate, train
    from counterplay.rl._parallel import GameParallelEnv
    from counterplay.rl._vector import GameVectorEnv
    from counterplay.rl._wrappers import (
        CausalObservation,
        CounterfactualTransitions,
        InteractionMasks,
        VectorCausalObservation,
        VectorCounterfactualTransitions,
        VectorInteractionMasks,
    )

# Each is imported on first use: PettingZoo is an extra, and a saved policy needs no Gymnasium.
_HOMES = {
    "CausalObservation": "_wrappers",
    "CounterfactualTransitions": "_wrappers",
    "GameEnv": "_env",
    "GameParallelEnv": "_parallel",
    "GameVectorEnv": "_vector",
    "InteractionMasks": "_wrappers",
    "VectorCausalObservation": "_wrappers",
    "VectorCounterfactualTransitions": "_wrappers",
    "VectorInteractionMasks": "_wrappers",
    "evaluate": "_learner.training",
    "load_policy": "_learner.policy_file",
    "reward_ancestors": "_aids",
    "train": "_learner.training",
}

__all__ = [
    "CausalObservation",
    "CounterfactualTransitions",
    "GameEnv",
    "GameParallelEnv",
    "GameVectorEnv",
    "InteractionMasks",
    "VectorCausalObservation",
    "VectorCounterfactualTransitions",
    "VectorInteractionMasks",
    "evaluate",
    "load_policy",
    "reward_ancestors",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
