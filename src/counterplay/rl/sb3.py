"""The native vector as Stable-Baselines3 takes it. Import this only when that package is wanted."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv

from counterplay._support.extras import require
from counterplay.errors import CounterplayError
from counterplay.mechanisms.terminations import WON
from counterplay.rl.vector import GameVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv
else:
    VecEnv = require("stable_baselines3.common.vec_env", "sb3").VecEnv


class SB3VecEnv(VecEnv):
    """Wraps a vector from `make_vec`, which must have same-step autoreset, as Stable-Baselines3 expects.

    That package would take planes of bytes for a picture and divide them by 255, so they come as floats.
    A finished episode's `info` has `terminal_observation`, `episode` and `is_success`.
    """

    def __init__(self, env: VectorEnv) -> None:
        game = getattr(env, "unwrapped", None)
        if not isinstance(game, GameVectorEnv):
            raise CounterplayError(f"SB3VecEnv takes the native environment that make_vec gives, not {env}")
        if env.metadata["autoreset_mode"] is not AutoresetMode.SAME_STEP:
            raise CounterplayError('Stable-Baselines3 needs make_vec(..., autoreset_mode="SameStep")')
        self.env, self._game, space = env, game, env.single_observation_space
        if isinstance(space, spaces.Box) and game.observation_kind != "pixels":
            space = spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))
        self._returns, self._lengths = np.zeros(env.num_envs), np.zeros(env.num_envs, int)
        super().__init__(env.num_envs, space, env.single_action_space)

    def reset(self) -> np.ndarray:
        """With the seeds and options that `seed` and `set_options` have given."""
        seeds: Any = self._seeds
        seen, info = self.env.reset(seed=seeds)
        self.reset_infos = _by_environment(info, self.num_envs)
        for index, options in enumerate(self._options):
            if options:
                only = {"reset_mask": np.arange(self.num_envs) == index}
                seen, info = self.env.reset(seed=seeds, options=options | only)
                self.reset_infos[index] = _by_environment(info, self.num_envs)[index]
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return self._converted(seen)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        seen, rewards, terminated, truncated, info = self.env.step(self._actions)
        done, last, finals = terminated | truncated, info.pop("final_obs", ()), info.pop("final_info", {})
        infos = _by_environment(info, self.num_envs)
        self._returns += rewards
        self._lengths += 1
        for index in np.flatnonzero(done).tolist():
            final = {
                name: each[index]
                for name, each in finals.items()
                if name[0] != "_" and finals[f"_{name}"][index]
            }
            self.reset_infos[index] = {name: each for name, each in infos[index].items() if name in final}
            infos[index] |= final | {
                "terminal_observation": self._converted(last[index]),
                "TimeLimit.truncated": bool(truncated[index]),
                "episode": {"r": float(self._returns[index]), "l": int(self._lengths[index])},
                "is_success": bool(final["outcome"] == WON),
            }
        self._returns[done] = self._lengths[done] = 0
        return self._converted(seen), rewards.astype(np.float32), done, infos

    def _converted(self, seen: np.ndarray) -> np.ndarray:
        return seen.astype(self.observation_space.dtype, copy=False)

    def close(self) -> None:
        self.env.close()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self._game.render() or [None] * self.num_envs

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        """All the environments are one object, and so give the same."""
        return [getattr(self._game, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        self._require_all(indices)
        setattr(self._game, attr_name, value)

    def env_method(self, method_name: str, *arguments: Any, indices: Any = None, **options: Any) -> list[Any]:
        """The vector's method is called once."""
        self._require_all(indices)
        return [getattr(self._game, method_name)(*arguments, **options)] * self.num_envs

    def env_is_wrapped(self, wrapper_class: type, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def _require_all(self, indices: Any) -> None:
        if set(self._get_indices(indices)) != set(range(self.num_envs)):
            raise CounterplayError("the environments of a native vector are one object: leave out indices")


def _by_environment(info: dict[str, Any], count: int) -> list[dict[str, Any]]:
    """From Gymnasium's columns, each of which has flags that say where it holds."""
    rows: list[dict[str, Any]] = [{} for _ in range(count)]
    for name, column in info.items():
        if name[0] != "_":
            if isinstance(column, dict):
                values: Any = _by_environment(column, count)
            else:
                values = column.tolist() if column.ndim == 1 else column
            for index in np.flatnonzero(info[f"_{name}"]).tolist():
                rows[index][name] = values[index]
    return rows
