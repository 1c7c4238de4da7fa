"""The Gymnasium environment."""

from dataclasses import replace
from typing import Any, TypedDict, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from counterplay._support.files import StrPath
from counterplay.engine.interventions import Do
from counterplay.engine.observation.room import Room
from counterplay.engine.policies import AnyPolicy
from counterplay.engine.state import State
from counterplay.model import Episode, GameSettings, Model
from counterplay.native.runtime import mixed
from counterplay.rl.observations import FRAMES_A_SECOND, RENDER_MODES, Sight, rendered, require_render_mode
from counterplay.rl.registration import ENVIRONMENT
from counterplay.rl.rollouts import Rollouts
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels, Task


class EnvOptions(TypedDict, total=False):
    """The keyword arguments that every environment takes."""

    held_out: Levels
    """Levels that count towards the observation's shape, and are played only when `reset` asks."""
    observation: str
    """`grid`, the default, or `objects`, `variables` or `pixels`."""
    room: Room
    cell: int
    """Pixels to a cell, for `pixels`."""
    do: Do
    """It applies to every episode."""
    max_ticks: int | None
    """It truncates every episode."""
    lenient: bool
    settings: GameSettings | None
    render_mode: str | None


class Playable:
    """What the three sorts of environment share."""

    def __init__(
        self,
        game: StrPath | Model,
        level: Levels = None,
        *,
        held_out: Levels = None,
        observation: str = "grid",
        room: Room = None,
        cell: int = 8,
        do: Do = (),
        max_ticks: int | None = None,
        lenient: bool = False,
        settings: GameSettings | None = None,
        render_mode: str | None = None,
    ) -> None:
        require_render_mode(render_mode)
        self._task = Task(
            game, level, held_out=held_out, do=do, max_ticks=max_ticks, lenient=lenient, settings=settings
        )
        self._sight, self.render_mode = Sight(self._task, observation, room, cell), render_mode
        self.levels = self._task.levels
        self.observation_names, self.sprite_types = self._sight.names, self._sight.types


class OneWorld(Playable):
    def __init__(self, game: StrPath | Model, level: Levels = None, **options: Unpack[EnvOptions]) -> None:
        super().__init__(game, level, **options)
        self._rollouts = Rollouts(self._task, 1)

    def get_state(self) -> State:
        """The whole world, with its hidden variables, noise, interventions and past."""
        return self._rollouts.checkpoint(0)

    def episode(self) -> Episode:
        """The episode so far, to ask `why` of."""
        return self._rollouts.episode(0)

    def render(self) -> Any:
        return rendered(self.get_state(), self.render_mode, self._task)

    def _info(self, player: int) -> dict[str, Any]:
        """Call this after observing."""
        return self._rollouts.info(0, player) | {"crowded": bool(self._sight.crowded[0])}


class GameEnv(OneWorld, gymnasium.Env[np.ndarray, Any]):
    """`counterplay/Game-v0`. The reward is the change in score.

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
        super().__init__(game, level, **options)
        self._seat = Seat(self._task, player, opponent)
        self.action_names = self._seat.names
        self.action_space, self.observation_space = spaces.Discrete(len(self.action_names)), self._sight.space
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
        self._rollouts.begin(0, self.np_random, seed, options)
        return self._observed(), self._info(self._seat.player)

    def step(self, action: int | str) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        rollouts, player = self._rollouts, self._seat.player
        if not rollouts.contexts[0]:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if rollouts.status[0] != mixed.PLAYING:
            gymnasium.logger.warn("this episode is over, and a step does nothing: call reset")
        self._seat.choose(rollouts, action)
        rollouts.step()
        status = int(rollouts.status[0])
        ends = status in (mixed.TERMINATED, mixed.FAULTED), status == mixed.TRUNCATED
        return self._observed(), float(rollouts.rewards[0, player]), *ends, self._info(player)

    def set_state(self, state: State) -> np.ndarray:
        """Go on from a state of one of the levels, and give its observation."""
        self._rollouts.restore(0, state)
        return self._observed()

    def intervene(self, do: Do) -> np.ndarray:
        """Give the new observation. With no WHEN an intervention is for now, and `@..` holds it from now."""
        return self.set_state(self._rollouts.intervened(0, do))

    def get_action_meanings(self) -> list[str]:
        """`action_names`, as tools made for Atari ask for them."""
        return list(self.action_names)

    def _observed(self) -> np.ndarray:
        return self._sight(self._rollouts)[0]
