"""A trained policy. It plays any level of its game, one state or a whole batch at a time."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from counterplay._support.files import StrPath
from counterplay.engine.actions import Action
from counterplay.engine.batch import Batch
from counterplay.engine.policies import random_policy
from counterplay.engine.state import State
from counterplay.model import Model
from counterplay.rl.learner.inputs import InputEncoder, Inputs
from counterplay.rl.learner.network import Layers
from counterplay.rl.learner.policy_file import UNIT, read_policy, save_policy


@dataclass(frozen=True, eq=False)
class LearnedPolicy:
    """Takes the action of greatest value or, if it `samples`, draws one by the softmax of the values.

    In a game for two it is player 0, and the other plays at random.
    """

    inputs: Inputs
    actions: tuple[str, ...]
    layers: Layers
    samples: bool = False

    @classmethod
    def rounded(
        cls, inputs: Inputs, actions: Sequence[str], layers: Layers, samples: bool = False
    ) -> "LearnedPolicy":
        return cls(inputs, tuple(actions), tuple(_rounded(each.astype(float)) for each in layers), samples)

    def __call__(self, state: State) -> Action:
        model = state.simulator
        encoded = _encoder(self.inputs, model)(lambda observer: observer(state)[None])
        name = self.actions[self.choose(encoded, lambda: np.array([_luck_in(state)]))[0]]
        return name if model.players == 1 else (name, random_policy(state)[1])

    def act(self, batch: Batch) -> np.ndarray:
        """What `batch.step` takes. For one state, call the policy itself."""
        menus = batch.model.actions
        places = np.array([menus[0].index(name if name in menus[0] else "NIL") for name in self.actions])
        encoded = _encoder(self.inputs, batch.model)(lambda observer: observer.of_all(batch.runner.table))
        states = map(batch.state, range(len(batch)))
        own = places[self.choose(encoded, lambda: np.array([_luck_in(state) for state in states]))]
        if len(menus) == 1:
            return own
        other = [menus[1].index(random_policy(batch.state(index))[1]) for index in range(len(batch))]
        return np.stack([own, other], axis=1)

    def choose(self, encoded: np.ndarray, luck: Callable[[], np.ndarray] | None = None) -> np.ndarray:
        """For each row of inputs, an index into `actions`. `luck` gives each a number to sample by."""
        values = encoded.astype(float) @ self.layers[0] + self.layers[1]
        for weights, biases in zip(self.layers[2::2], self.layers[3::2], strict=True):
            values = _rounded(np.maximum(values, 0)) @ weights + biases
        if not (self.samples and luck):
            return values.argmax(axis=1)
        bounds = np.exp(values - values.max(axis=1, keepdims=True)).cumsum(axis=1)
        return (bounds[:, :-1] <= luck()[:, None] * bounds[:, -1:]).sum(axis=1)

    def require_fit(self, model: Model) -> None:
        """Refuse a game that lacks a type or a resource that the policy looks at."""
        _encoder(self.inputs, model)

    def save(self, path: StrPath) -> None:
        """Write a policy file. `load_policy` and `--policy` read it."""
        save_policy(path, self.inputs, self.actions, self.layers, self.samples)

    def __repr__(self) -> str:
        return f"LearnedPolicy(sees {', '.join(self.inputs.types)})"


def load_policy(path: StrPath) -> LearnedPolicy:
    """Read what `LearnedPolicy.save` or `counterplay train -o` wrote."""
    return LearnedPolicy(*read_policy(path))


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values / UNIT) * UNIT


def _luck_in(state: State) -> float:
    return state.rng().random()


@functools.lru_cache(maxsize=32)
def _encoder(inputs: Inputs, model: Model) -> InputEncoder:
    return InputEncoder(inputs, [model])
