"""Many environments, stepped and observed by one native call each."""

from collections.abc import Sequence
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from counterplay._support.files import StrPath
from counterplay.engine.interventions import Do
from counterplay.engine.policies import AnyPolicy
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.model import Episode, Model
from counterplay.native.runtime import mixed
from counterplay.rl.env import EnvOptions, GameEnv, Playable
from counterplay.rl.observations import rendered
from counterplay.rl.rollouts import Rollouts
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels


class GameVectorEnv(Playable, VectorEnv):
    """It gives what a `SyncVectorEnv` of `GameEnv`s gives, in each of the three autoreset modes."""

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels = None,
        *,
        num_envs: int = 1,
        player: int = 0,
        opponent: AnyPolicy | None = "random",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        limits = [each for each in (max_episode_steps, options.get("max_ticks")) if each is not None]
        options["max_ticks"] = min(limits, default=None)
        super().__init__(game, level, **options)
        self._rollouts, self._seat = Rollouts(self._task, num_envs), Seat(self._task, player, opponent)
        self._mode = AutoresetMode(autoreset_mode)
        self._rngs: list[Any] = [None] * num_envs
        self.metadata = {**GameEnv.metadata, "autoreset_mode": self._mode}
        self.num_envs, self.action_names = num_envs, self._seat.names
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.single_observation_space = self._sight.space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = repeated(self._sight.space, num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` are those of `GameEnv`, for the episodes that start now, and `reset_mask`."""
        if isinstance(seed, int):
            super().reset(seed=seed)
        seeds = self._each_seed(seed)
        chosen = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        if (chosen.shape, chosen.dtype) != ((self.num_envs,), bool):
            raise CounterplayError(f"reset_mask is an array of {self.num_envs} bools")
        if not chosen.all():
            self._require_begun()
        for index in np.flatnonzero(chosen).tolist():
            if seeds[index] is not None or self._rngs[index] is None:
                self._rngs[index] = seeding.np_random(seeds[index])[0]
            self._rollouts.begin(index, self._rngs[index], seeds[index], options)
        return self._sight(self._rollouts), self._infos(chosen)

    def _each_seed(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None or isinstance(seed, int):
            return [None if seed is None else seed + index for index in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise CounterplayError(f"give one seed, or {self.num_envs}, not {len(seed)}")
        return seed

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        rollouts = self._rollouts
        self._require_begun()
        waiting = np.flatnonzero(rollouts.status)
        if len(waiting) and self._mode is AutoresetMode.DISABLED:
            raise gymnasium.error.ResetNeeded(f"environments {waiting.tolist()} are over: give a reset_mask")
        self._seat.choose(rollouts, actions)
        rollouts.step()
        if self._mode is AutoresetMode.NEXT_STEP:
            self._restart(waiting)
        results = rollouts.rewards[:, self._seat.player].copy(), rollouts.terminated, rollouts.truncated
        finals = self._finish() if self._mode is AutoresetMode.SAME_STEP and rollouts.status.any() else {}
        return self._sight(rollouts), *results, self._infos(np.ones(self.num_envs, bool)) | finals

    def _finish(self) -> dict[str, Any]:
        over, last = ~self._rollouts.playing, self._sight(self._rollouts)
        observations = np.full(self.num_envs, None, object)
        for index in np.flatnonzero(over):
            observations[index] = last[index].copy()
        infos = self._infos(over)
        self._restart(np.flatnonzero(over))
        return {
            "final_obs": observations,
            "_final_obs": over,
            "final_info": infos,
            "_final_info": over.copy(),
        }

    def _restart(self, indices: np.ndarray) -> None:
        for index in indices.tolist():
            self._rngs[index] = self._rngs[index] or seeding.np_random()[0]
            self._rollouts.begin(index, self._rngs[index])

    def _require_begun(self) -> None:
        if not self._rollouts.has_begun:
            raise gymnasium.error.ResetNeeded("reset every environment first")

    def _infos(self, chosen: np.ndarray) -> dict[str, Any]:
        rollouts, player = self._rollouts, self._seat.player
        columns = {
            "score": rollouts.scores[:, player],
            "outcome": rollouts.outcomes[:, player].astype(int),
            "tick": rollouts.ticks.astype(int),
            "level": rollouts.levels,
            "crowded": self._sight.crowded,
        }
        infos: dict[str, Any] = {}
        for name, column in columns.items():
            infos[name], infos[f"_{name}"] = column * chosen, chosen.copy()
        for index in np.flatnonzero(chosen & (rollouts.status == mixed.FAULTED)).tolist():
            self._add_info(infos, {"fault": rollouts.info(index, player)["fault"]}, index)
        return infos

    def get_state(self) -> list[State]:
        """Each whole world, with its hidden variables, noise, interventions and past."""
        return [self._rollouts.checkpoint(index) for index in range(self.num_envs)]

    def set_state(self, states: Sequence[State | None]) -> np.ndarray:
        """A state for each environment, or None to leave it as it is. Gives the observations."""
        if not isinstance(states, Sequence) or len(states) != self.num_envs:
            raise CounterplayError(f"give a list of {self.num_envs} states")
        for index, state in enumerate(states):
            if state is not None:
                self._rollouts.restore(index, state)
        self._require_begun()
        return self._sight(self._rollouts)

    def intervene(self, do: Do, index: int | None = None) -> np.ndarray:
        """As `GameEnv.intervene`, in one environment or in all whose episodes are not over."""
        self._require_begun()
        rollouts = self._rollouts
        chosen = rollouts.playing if index is None else np.arange(self.num_envs) == self._place(index)
        return self.set_state(
            [rollouts.intervened(each, do) if chosen[each] else None for each in range(len(chosen))]
        )

    def episode(self, index: int) -> Episode:
        """One environment's episode so far. With next-step autoreset, a finished one stays for a step."""
        return self._rollouts.episode(self._place(index))

    def _place(self, index: int) -> int:
        return range(self.num_envs)[index]

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(rendered(state, self.render_mode, self._task) for state in self.get_state())


def repeated(space: spaces.Box, count: int) -> spaces.Box:
    """`batch_space`, for a box with the same bounds everywhere, which is far quicker to make."""
    return spaces.Box(space.low.min(), space.high.max(), (count, *space.shape), space.dtype.type)
