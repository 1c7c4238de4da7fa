"""Policies in both forms: one state to an action, or a whole batch to indices of actions."""

from typing import Literal, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from counterplay.engine.actions import Action
from counterplay.engine.batch import Batch
from counterplay.engine.simulator import Simulator
from counterplay.engine.state import State
from counterplay.engine.timeline import Setting
from counterplay.errors import ActionError
from counterplay.ir import noise
from counterplay.native.runtime import records
from counterplay.native.runtime.play import POLICY_KEY
from counterplay.native.worlds import read_word


class Policy(Protocol):
    """Any callable from a state to an action."""

    def __call__(self, state: State, /) -> Action: ...


@runtime_checkable
class BatchedPolicy(Protocol):
    """A policy that decides for many worlds at once. It may also be callable, as a plain one is."""

    def act(self, batch: Batch, /) -> ArrayLike:
        """What `batch.step` takes: indices into `model.actions`."""


AnyPolicy = Policy | BatchedPolicy | Literal["random"]


def random_policy(state: State) -> Action:
    """What `"random"` plays in native code: uniform over `model.actions`, keyed by the seed and the tick."""
    key = read_word(state.own, records.SEED_KEY)
    names = [
        menu[
            noise.keyed_uniform(noise.mix(noise.address(POLICY_KEY, 0, player, state.tick) + key), len(menu))
        ]
        for player, menu in enumerate(state.simulator.actions)
    ]
    return names[0] if len(names) == 1 else names


def is_random(policy: object) -> bool:
    """Whether native code can play the policy by itself. Refuses what is no policy at all."""
    if policy is random_policy or (isinstance(policy, str) and policy == "random"):
        return True
    if not (callable(policy) or isinstance(policy, BatchedPolicy)):
        raise ActionError(
            f"{policy!r} is not a policy: give 'random', counterplay.validate.SearchPolicy(), a function "
            "from a state to an action, or an object whose act(batch) gives indices"
        )
    return False


def plain_form(policy: AnyPolicy, simulator: Simulator) -> Policy:
    if is_random(policy):
        return random_policy
    if callable(policy):
        return policy
    assert isinstance(policy, BatchedPolicy)
    batch = Batch(simulator, 1, Setting(0))

    def decide(state: State) -> Action:
        batch.runner.restore(0, batch.runner.stages[0], state.own)
        indices = np.asarray(policy.act(batch)).ravel().tolist()
        menus = simulator.actions
        if len(indices) != len(menus) or not all(
            isinstance(index, int) and 0 <= index < len(menu)
            for index, menu in zip(indices, menus, strict=True)
        ):
            raise ActionError(f"the policy gave {indices}, and not one index into model.actions a player")
        return [menu[index] for index, menu in zip(indices, menus, strict=True)]

    return decide
