"""The causal aids as Gymnasium wrappers, for one environment and for a vector of them."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils import RecordConstructorArgs
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from counterplay.engine.interventions import Do
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.rl.aids import Counterfactuals, Masks, reward_ancestors
from counterplay.rl.env import GameEnv
from counterplay.rl.observations import Observations
from counterplay.rl.vector import GameVectorEnv, repeated

Step = tuple[Any, Any, Any, Any, dict[str, Any]]


def _game_under(env: Any, sort: type[GameEnv] | type[GameVectorEnv]) -> Any:
    if not isinstance(getattr(env, "unwrapped", None), sort):
        raise CounterplayError(
            f"this wrapper needs a {sort.__name__}, not {env}: those whose names start with Vector are "
            "for make_vec's native environment, and the others for make's"
        )
    return env.unwrapped


def _layers(env: Any) -> list[Any]:
    return [env] if env is env.unwrapped else [env, *_layers(env.env)]


def _observations_of(env: Any) -> Observations:
    """These wrappers look at the worlds themselves, so no other may have changed the observations."""
    layers = _layers(env)
    observations = next(vars(each)["_observations"] for each in layers if "_observations" in vars(each))
    space = env.single_observation_space if isinstance(env, VectorEnv) else env.observation_space
    reshapers = gymnasium.ObservationWrapper | gymnasium.vector.VectorObservationWrapper
    if space != observations.space or any(isinstance(each, reshapers) for each in layers):
        raise CounterplayError("put this wrapper inside those that change observations")
    return observations


class _Pruning:
    env: Any

    def _prune(self, sort: type[GameEnv] | type[GameVectorEnv]) -> None:
        self._game = _game_under(self.env, sort)
        if any(isinstance(each, _Branching) for each in _layers(self.env)):
            raise CounterplayError("put this wrapper inside the one that adds counterfactual transitions")
        self.variables = reward_ancestors(self._game.levels[0])
        self._observations = _observations_of(self.env).keeping(self.variables)
        self.observation_names, self.sprite_types = self._observations.names, self._observations.types

    def _observed(self) -> np.ndarray:
        seen = self._observations(self._game._episodes)
        return seen if isinstance(self._game, VectorEnv) else seen[0]

    def _flagged(self, info: dict[str, Any]) -> dict[str, Any]:
        """With `crowded` for the pruned observation, which has just been made."""
        flags = self._observations.crowded
        return info | {"crowded": flags & info["_crowded"] if "_crowded" in info else bool(flags[0])}

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        _, info = self.env.reset(seed=seed, options=options)
        return self._observed(), self._flagged(info)

    def step(self, actions: Any) -> Step:
        _, reward, terminated, truncated, info = self.env.step(actions)
        return self._observed(), reward, terminated, truncated, self._flagged(info)

    def set_state(self, state: State | list[State]) -> np.ndarray:
        """As the environment's, with the pruned observation."""
        self._game.set_state(state)
        return self._observed()

    def intervene(self, do: Do, *index: int) -> np.ndarray:
        """As the environment's, with the pruned observation."""
        self._game.intervene(do, *index)
        return self._observed()


class CausalObservation(_Pruning, gymnasium.Wrapper, RecordConstructorArgs):
    """Shows only `variables`, the ancestors of reward and termination, or the types that have one."""

    def __init__(self, env: gymnasium.Env) -> None:
        RecordConstructorArgs.__init__(self)
        gymnasium.Wrapper.__init__(self, env)
        self._prune(GameEnv)
        self.observation_space = self._observations.space


class VectorCausalObservation(_Pruning, VectorWrapper):
    """`CausalObservation` for a vector. Like Gymnasium's own, it refuses same-step autoreset."""

    def __init__(self, env: VectorEnv) -> None:
        VectorWrapper.__init__(self, env)
        self._prune(GameVectorEnv)
        if env.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
            raise CounterplayError("this wrapper needs next-step or disabled autoreset")
        self.single_observation_space = self._observations.space
        self.observation_space = repeated(self._observations.space, env.num_envs)


class InteractionMasks(gymnasium.Wrapper, RecordConstructorArgs):
    """`info["mask"][i, j]` says whether `mask_names[i]` acted on `mask_names[j]` in this step.

    It goes by the rules that fired, whose lines are `info["rules"]`. `exact` traces the tick instead.
    """

    def __init__(self, env: gymnasium.Env, exact: bool = False) -> None:
        RecordConstructorArgs.__init__(self, exact=exact)
        super().__init__(env)
        self._game, self._exact = _game_under(env, GameEnv), exact
        self._masks = Masks(self._game._episodes)
        self.mask_names = self._masks.names

    def step(self, action: Any) -> Step:
        ticks, masks = self._game._episodes.latest.ticks, self._masks.attach()
        tick = int(ticks[0])
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._masks.detach(masks)
        is_traced = self._exact and ticks[0] == tick + 1 and "fault" not in info
        mask = self._game.episode().masks(tick, tick + 1)[tick] if is_traced else masks[0]
        more = {"mask": mask, "rules": np.array(self._masks.lines_fired(0), int)}
        return observation, reward, terminated, truncated, info | more


class VectorInteractionMasks(VectorWrapper):
    """`InteractionMasks` for a vector. `info["_mask"]` is false where the step was only a reset."""

    def __init__(self, env: VectorEnv) -> None:
        super().__init__(env)
        self._game = _game_under(env, GameVectorEnv)
        self._masks = Masks(self._game._episodes)
        self.mask_names = self._masks.names

    def step(self, actions: Any) -> Step:
        more = {"mask": self._masks.attach(), "_mask": self._game._episodes.latest.playing.copy()}
        observation, reward, terminated, truncated, info = self.env.step(actions)
        self._masks.detach(more["mask"])
        return observation, reward, terminated, truncated, info | more


class _Branching:
    env: Any

    def _branch(self, sort: type[GameEnv] | type[GameVectorEnv], noise: str) -> None:
        self._game = _game_under(self.env, sort)
        self._seen_by = _observations_of(self.env)
        self._others = Counterfactuals(self._game._episodes, self._game._seat.player, noise)
        self._rng = np.random.default_rng()

    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        result = self.env.reset(seed=seed, options=options)
        if seed is not None:
            # A stream of its own, so that the wrapper leaves the environment's episodes as they were.
            self._rng = np.random.default_rng([1, *(each or 0 for each in np.ravel(seed).tolist())])
        return result

    def _step_with_others(self, actions: Any) -> tuple[Step, dict[str, np.ndarray]]:
        if not self._game._episodes.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")
        others, observer = self._others, self._seen_by.observer
        report = others.branches.latest
        runner = self._game._episodes.runner
        seen, steps = observer.aim(report), runner.steps
        others.attach(self._rng)
        result = self.env.step(actions)
        others.detach()
        observer.collect(report)
        columns = {
            "action": others.actions.copy(),
            "next_observation": seen,
            "crowded": observer.crowded,
            "reward": others.branches.rewards[:, self._game._seat.player].copy(),
            "terminated": report.terminated.copy(),
            "truncated": report.truncated.copy(),
        }
        if runner.steps == steps:  # A wrapper inside has reset instead, so nothing else could have happened.
            return result, {
                name: np.zeros_like(each, shape=(len(runner), 0, *each.shape[1:]))
                for name, each in columns.items()
            }
        rows = len(runner), others.width
        return result, {name: each.reshape(rows + each.shape[1:]) for name, each in columns.items()}


class CounterfactualTransitions(_Branching, gymnasium.Wrapper, RecordConstructorArgs):
    """`info["counterfactuals"]` has what each other action would have led to, under the same noise.

    It maps action, next_observation, crowded, reward, terminated and truncated to arrays with a row each.
    `noise="fresh"` draws new luck for each instead, as a control.
    """

    def __init__(self, env: gymnasium.Env, noise: str = "same") -> None:
        RecordConstructorArgs.__init__(self, noise=noise)
        gymnasium.Wrapper.__init__(self, env)
        self._branch(GameEnv, noise)

    def step(self, action: Any) -> Step:
        (observation, reward, terminated, truncated, info), others = self._step_with_others(action)
        more = {"counterfactuals": {name: each[0] for name, each in others.items()}}
        return observation, reward, terminated, truncated, info | more


class VectorCounterfactualTransitions(_Branching, VectorWrapper):
    """The same for a vector. `info["_counterfactuals"]` is false where the step was only a reset."""

    def __init__(self, env: VectorEnv, noise: str = "same") -> None:
        VectorWrapper.__init__(self, env)
        self._branch(GameVectorEnv, noise)

    def step(self, actions: Any) -> Step:
        playing = self._game._episodes.latest.playing.copy()
        (observation, reward, terminated, truncated, info), others = self._step_with_others(actions)
        flags = {f"_{name}": playing.copy() for name in others}
        more = {"counterfactuals": others | flags, "_counterfactuals": playing}
        return observation, reward, terminated, truncated, info | more
