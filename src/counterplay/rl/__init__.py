"""Environments, causal aids for any learner, and a small learner of our own."""

from typing import TYPE_CHECKING

from counterplay._support.lazy import on_first_use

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
    "rl.aids": ("reward_ancestors",),
    "rl.env": ("GameEnv",),
    "rl.learner.policy": ("load_policy",),
    "rl.learner.training": ("evaluate", "train"),
    "rl.parallel": ("GameParallelEnv",),
    "rl.sb3": ("SB3VecEnv",),
    "rl.task": ("Variation",),
    "rl.variations.cues": ("with_cue",),
    "rl.variations.distribution": ("randomise",),
    "rl.vector": ("GameVectorEnv",),
    "rl.wrappers": (
        "CausalObservation",
        "CounterfactualTransitions",
        "InteractionMasks",
        "VectorCausalObservation",
        "VectorCounterfactualTransitions",
        "VectorInteractionMasks",
    ),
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

__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
