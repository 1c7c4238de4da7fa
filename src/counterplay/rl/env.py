"""The Gymnasium environment."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from counterplay._support.files import StrPath
from counterplay.engine.interventions import Do
from counterplay.engine.observation.kinds import CELL, RADIUS, Observation
from counterplay.engine.observation.room import Room
from counterplay.engine.policies import AnyPolicy
from counterplay.engine.state import State
from counterplay.mechanisms.choosing import Files
from counterplay.model import Episode, GameSettings, Model
from counterplay.rl.episodes import Episodes
from counterplay.rl.observations import (
    FRAMES_A_SECOND,
    RENDER_MODES,
    Observations,
    rendered,
    require_render_mode,
)
from counterplay.rl.registration import ENVIRONMENT
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels, Task


class EnvOptions(TypedDict, total=False):
    """The keyword arguments that every environment takes."""

    held_out: Levels
    """Levels that count towards the observation's shape, and are played only when `reset` asks."""
    observation: str
    """`grid`, the default, or `planes`, `egocentric`, `objects`, `variables` or `pixels`."""
    room: Room
    cell: int
    """Pixels to a cell, for `pixels`."""
    radius: int
    """Cells on each side of the avatar, for `egocentric`."""
    win_reward: float
    """It is added to the reward of the step in which a player wins."""
    do: Do
    """It applies to every episode."""
    max_ticks: int | None
    """It truncates every episode."""
    lenient: bool
    settings: GameSettings | None
    dialect: str | None
    mechanisms: Files
    tick_limit: int | None
    render_mode: str | None


class Playable:
    """What the three sorts of environment share."""

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels,
        player: int,
        *,
        held_out: Levels = None,
        observation: str = "grid",
        room: Room = None,
        cell: int = CELL,
        radius: int = RADIUS,
        win_reward: float = 0.0,
        do: Do = (),
        max_ticks: int | None = None,
        lenient: bool = False,
        settings: GameSettings | None = None,
        dialect: str | None = None,
        mechanisms: Files = (),
        tick_limit: int | None = None,
        render_mode: str | None = None,
    ) -> None:
        require_render_mode(render_mode)
        self._task = Task(
            game,
            level,
            held_out=held_out,
            do=do,
            max_ticks=max_ticks,
            win_reward=win_reward,
            lenient=lenient,
            settings=settings,
            dialect=dialect,
            mechanisms=mechanisms,
            tick_limit=tick_limit,
        )
        self._observations = Observations(self._task, Observation(observation, room, cell, radius, player))
        self.render_mode = render_mode
        self.levels = self._task.levels
        self.observation_kind = observation
        self.observation_names = self._observations.names
        self.sprite_types = self._observations.types


class OneWorld(Playable):
    def __init__(
        self, game: StrPath | Model, level: Levels, player: int, **options: Unpack[EnvOptions]
    ) -> None:
        super().__init__(game, level, player, **options)
        self._episodes = Episodes(self._task, 1)

    def get_state(self) -> State:
        """The whole world, with its hidden variables, noise, interventions and past."""
        return self._episodes.checkpoint(0)

    def episode(self) -> Episode:
        """The episode so far, to ask `why` of."""
        return self._episodes.episode(0)

    def render(self) -> Any:
        return rendered(self.get_state(), self.render_mode, self._task)

    def _info(self, player: int) -> dict[str, Any]:
        """Call this after observing."""
        return self._episodes.info(0, player) | {"crowded": bool(self._observations.crowded[0])}


class GameEnv(OneWorld, gymnasium.Env[np.ndarray, Any]):
    """`counterplay/Game-v0`. The reward is the change in score, and `win_reward` for a win.

    In a game for two, the agent is `player`, and the policy `opponent` plays the other side.
    """

    metadata: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels = None,
        *,
        player: int = 0,
        opponent: AnyPolicy | None = "random",
        **options: Unpack[EnvOptions],
    ) -> None:
        super().__init__(game, level, player, **options)
        self._seat = Seat(self._task, player, opponent)
        self.action_names = self._seat.names
        self.action_space, self.observation_space = (
            spaces.Discrete(len(self.action_names)),
            self._observations.space,
        )
        arguments = {"game": game, "level": level, "player": player, "opponent": opponent, **options}
        self.spec = replace(gymnasium.spec(ENVIRONMENT), kwargs=arguments)

    @property
    def spec(self) -> EnvSpec | None:
        """Gymnasium's wrappers learn from it how long an episode can be."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and replace(spec, max_episode_steps=self._task.max_ticks)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options` may give the `level`, as an index into `levels`, and interventions to `do`."""
        super().reset(seed=seed)
        self._episodes.begin(0, self.np_random, seed, options)
        return self._observed(), self._info(self._seat.player)

    def step(self, action: int | str) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        episodes, player, observer = self._episodes, self._seat.player, self._observations.observer
        if not episodes.has_begun:
            raise gymnasium.error.ResetNeeded("call reset before step")
        latest = episodes.latest
        if not latest.playing[0]:
            gymnasium.logger.warn("this episode is over, and a step does nothing: call reset")
        with episodes.runner.lock:
            seen = observer.aim(latest)
            self._seat.play(episodes, action)
            observer.collect(latest)
            reward, ends = (
                float(episodes.runner.rewards[0, player]),
                (latest.terminated[0], latest.truncated[0]),
            )
            return seen[0], reward, bool(ends[0]), bool(ends[1]), self._info(player)

    def set_state(self, state: State) -> np.ndarray:
        """Go on from a state of one of the levels, and give its observation."""
        self._episodes.restore(0, state)
        return self._observed()

    def intervene(self, do: Do) -> np.ndarray:
        """Give the new observation. With no WHEN an intervention is for now, and `@..` holds it from now."""
        return self.set_state(self._episodes.intervened(0, do))

    def get_action_meanings(self) -> list[str]:
        """`action_names`, as tools made for Atari ask for them."""
        return list(self.action_names)

    def _observed(self) -> np.ndarray:
        return self._observations(self._episodes)[0]
