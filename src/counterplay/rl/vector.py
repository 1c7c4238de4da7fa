"""Many environments, stepped, reset and observed by one native call."""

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
from counterplay.engine.runner import NEVER, NEXT_STEP, SAME_STEP, Report
from counterplay.engine.state import State
from counterplay.errors import CounterplayError
from counterplay.model import Episode, Model
from counterplay.rl.env import EnvOptions, GameEnv, Playable
from counterplay.rl.episodes import Episodes
from counterplay.rl.observations import rendered
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels

_RESETS = {
    AutoresetMode.NEXT_STEP: NEXT_STEP,
    AutoresetMode.SAME_STEP: SAME_STEP,
    AutoresetMode.DISABLED: NEVER,
}


class GameVectorEnv(Playable, VectorEnv):
    """It gives what a `SyncVectorEnv` of `GameEnv`s gives, in each of the three autoreset modes."""

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels = None,
        *,
        num_envs: int = 1,
        threads: int = 1,
        player: int = 0,
        opponent: AnyPolicy | None = "random",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Unpack[EnvOptions],
    ) -> None:
        limits = [each for each in (max_episode_steps, options.get("max_ticks")) if each is not None]
        options["max_ticks"] = min(limits, default=None)
        super().__init__(game, level, player, **options)
        self._mode, self._seat = AutoresetMode(autoreset_mode), Seat(self._task, player, opponent)
        self._episodes = Episodes(self._task, num_envs, threads, _RESETS[self._mode])
        self._all = np.ones(num_envs, bool)
        self.metadata = {**GameEnv.metadata, "autoreset_mode": self._mode}
        self.num_envs = num_envs
        self.action_names = self._seat.names
        self.single_action_space = spaces.Discrete(len(self.action_names))
        self.single_observation_space = self._observations.space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = repeated(self._observations.space, num_envs)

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
            self._episodes.begin(index, self._generator(index, seeds[index]), seeds[index], options)
        return self._observations(self._episodes), self._infos(self._episodes.latest, chosen)

    def _generator(self, index: int, seed: int | None = None) -> np.random.Generator:
        runner = self._episodes.runner
        generator = runner.generators[index]
        if seed is not None or generator is None:
            generator = seeding.np_random(seed)[0]
            runner.give_generator(index, generator)
        return generator

    def _each_seed(self, seed: int | Sequence[int | None] | None) -> Sequence[int | None]:
        if seed is None or isinstance(seed, int):
            return [None if seed is None else seed + index for index in range(self.num_envs)]
        if len(seed) != self.num_envs:
            raise CounterplayError(f"give one seed, or {self.num_envs}, not {len(seed)}")
        return seed

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        episodes, observer = self._episodes, self._observations.observer
        self._require_begun()
        runner, latest = episodes.runner, episodes.latest
        if self._mode is AutoresetMode.DISABLED and not latest.playing.all():
            waiting = np.flatnonzero(~latest.playing).tolist()
            raise gymnasium.error.ResetNeeded(f"environments {waiting} are over: give a reset_mask")
        with runner.lock:
            last = observer.aim(runner.final) if self._mode is AutoresetMode.SAME_STEP else None
            seen = observer.aim(latest)
            self._seat.play(episodes, actions)
            observer.collect(latest)
            rewards, infos = runner.rewards[:, self._seat.player].copy(), self._infos(latest)
            if last is None:
                return seen, rewards, latest.terminated.copy(), latest.truncated.copy(), infos
            over, final = runner.done.copy(), runner.final
            if np.count_nonzero(over):
                infos |= self._finals(over, last)
            return seen, rewards, over & final.terminated, over & final.truncated, infos

    def _finals(self, over: np.ndarray, last: np.ndarray) -> dict[str, Any]:
        observations, final = np.full(self.num_envs, None, object), self._episodes.runner.final
        self._observations.observer.warn_if_crowded(final.crowded & over)
        for index in np.flatnonzero(over).tolist():
            observations[index] = last[index].copy()
        return {
            "final_obs": observations,
            "_final_obs": over,
            "final_info": self._infos(final, over),
            "_final_info": over.copy(),
        }

    def _require_begun(self) -> None:
        if not self._episodes.has_begun:
            raise gymnasium.error.ResetNeeded("reset every environment first")

    def _infos(self, report: Report, chosen: np.ndarray | None = None) -> dict[str, Any]:
        """For the chosen environments, by default all."""
        player, flags = self._seat.player, self._all if chosen is None else chosen
        infos: dict[str, Any] = {
            "score": report.scores_of[player].copy(),
            "_score": flags.copy(),
            "outcome": report.outcomes_of[player].copy(),
            "_outcome": flags.copy(),
            "tick": report.ticks.copy(),
            "_tick": flags.copy(),
            "level": report.levels.copy(),
            "_level": flags.copy(),
            "crowded": report.crowded.copy(),
            "_crowded": flags.copy(),
        }
        if chosen is not None:
            infos = {name: column * chosen for name, column in infos.items()}
        if np.count_nonzero(report.faults):
            for index in np.flatnonzero(report.faults * flags).tolist():
                self._add_info(infos, {"fault": self._episodes.fault(report, index)}, index)
        return infos

    def get_state(self) -> list[State]:
        """Each whole world, with its hidden variables, noise, interventions and past."""
        return [self._episodes.checkpoint(index) for index in range(self.num_envs)]

    def set_state(self, states: Sequence[State | None]) -> np.ndarray:
        """A state for each environment, or None to leave it as it is. Gives the observations."""
        if not isinstance(states, Sequence) or len(states) != self.num_envs:
            raise CounterplayError(f"give a list of {self.num_envs} states")
        for index, state in enumerate(states):
            if state is not None:
                self._generator(index)
                self._episodes.restore(index, state)
        self._require_begun()
        return self._observations(self._episodes)

    def intervene(self, do: Do, index: int | None = None) -> np.ndarray:
        """As `GameEnv.intervene`, in one environment or in all whose episodes are not over."""
        self._require_begun()
        episodes = self._episodes
        chosen = episodes.latest.playing if index is None else np.arange(self.num_envs) == self._place(index)
        return self.set_state(
            [episodes.intervened(each, do) if chosen[each] else None for each in range(len(chosen))]
        )

    def episode(self, index: int) -> Episode:
        """One environment's episode so far. With next-step autoreset, a finished one stays for a step."""
        return self._episodes.episode(self._place(index))

    def _place(self, index: int) -> int:
        return range(self.num_envs)[index]

    def render(self) -> tuple[Any, ...] | None:
        if self.render_mode is None:
            return None
        return tuple(rendered(state, self.render_mode, self._task) for state in self.get_state())


def repeated(space: spaces.Box, count: int) -> spaces.Box:
    """`batch_space`, for a box with the same bounds everywhere, which is far quicker to make."""
    return spaces.Box(space.low.min(), space.high.max(), (count, *space.shape), space.dtype.type)
