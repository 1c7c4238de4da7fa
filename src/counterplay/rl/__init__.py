"""Environments, causal aids for any learner, and a small learner of our own."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from counterplay.rl.aids import reward_ancestors
    from counterplay.rl.env import GameEnv
    from counterplay.rl.learner.policy import load_policy
    from counterplay.rl.learner.training import evaluate, train
    from counterplay.rl.parallel import GameParallelEnv
    from counterplay.rl.sb3 import SB3VecEnv
    from counterplay.rl.task import Variation
    from counterplay.rl.variations.cues import with_cue
    from counterplay.rl.variations.distribution import randomise
    from counterplay.rl.vector import GameVectorEnv
    from counterplay.rl.wrappers import (
        CausalObservation,
        CounterfactualTransitions,
        InteractionMasks,
        VectorCausalObservation,
        VectorCounterfactualTransitions,
        VectorInteractionMasks,
    )

# Each is imported on first use: two of them need extras, and a saved policy needs no Gymnasium.
_HOMES = {
    "CausalObservation": "wrappers",
    "CounterfactualTransitions": "wrappers",
    "GameEnv": "env",
    "GameParallelEnv": "parallel",
    "GameVectorEnv": "vector",
    "InteractionMasks": "wrappers",
    "SB3VecEnv": "sb3",
    "Variation": "task",
    "VectorCausalObservation": "wrappers",
    "VectorCounterfactualTransitions": "wrappers",
    "VectorInteractionMasks": "wrappers",
    "evaluate": "learner.training",
    "load_policy": "learner.policy",
    "randomise": "variations.distribution",
    "reward_ancestors": "aids",
    "train": "learner.training",
    "with_cue": "variations.cues",
}

__all__ = [
    "CausalObservation",
    "CounterfactualTransitions",
    "GameEnv",
    "GameParallelEnv",
    "GameVectorEnv",
    "InteractionMasks",
    "SB3VecEnv",
    "Variation",
    "VectorCausalObservation",
    "VectorCounterfactualTransitions",
    "VectorInteractionMasks",
    "evaluate",
    "load_policy",
    "randomise",
    "reward_ancestors",
    "train",
    "with_cue",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
