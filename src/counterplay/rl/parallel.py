"""The PettingZoo environment. Import this only when PettingZoo is wanted."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from gymnasium import spaces
from gymnasium.utils import seeding

from counterplay._support.extras import require
from counterplay._support.files import StrPath
from counterplay.engine.interventions import Do
from counterplay.engine.state import State
from counterplay.errors import ActionError
from counterplay.model import Model
from counterplay.rl.env import EnvOptions, GameEnv, OneWorld
from counterplay.rl.observations import Observations
from counterplay.rl.seat import Seat
from counterplay.rl.task import Levels

if TYPE_CHECKING:
    from pettingzoo import ParallelEnv
else:
    ParallelEnv = require("pettingzoo", "rl").ParallelEnv

ByAgent = dict[str, np.ndarray]
Infos = dict[str, dict[str, Any]]


class GameParallelEnv(OneWorld, ParallelEnv):
    """Both players move at once. Both stay until the game ends, dead or alive."""

    metadata = {**GameEnv.metadata, "name": "counterplay_game_v0", "is_parallelizable": True}  # noqa: RUF012

    def __init__(self, game: StrPath | Model, level: Levels = None, **options: Unpack[EnvOptions]) -> None:
        super().__init__(game, level, 0, **options)
        self._seats = {f"player_{player}": Seat(self._task, player) for player in range(self._task.players)}
        self.possible_agents, self.agents = list(self._seats), list[str]()
        self.action_names = {agent: seat.names for agent, seat in self._seats.items()}
        self.action_spaces = {
            agent: spaces.Discrete(len(names)) for agent, names in self.action_names.items()
        }
        self.observation_spaces = dict.fromkeys(self._seats, self._observations.space)
        self.state_space = self._observations.space
        self.np_random = seeding.np_random()[0]
        wanted = self._observations.wanted
        self._own_views = {
            agent: Observations(self._task, replace(wanted, player=seat.player))
            for agent, seat in self._seats.items()
            if seat.player and wanted.kind == "egocentric"
        }

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, Infos]:
        if seed is not None:
            self.np_random = seeding.np_random(seed)[0]
        self._episodes.begin(0, self.np_random, seed, options)
        return self._observed(), self._infos()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[ByAgent, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """An agent that is left out plays NIL."""
        episodes = self._episodes
        if not self.agents:
            raise ActionError("no agent is playing: call reset")
        if unknown := actions.keys() - self._seats.keys():
            raise ActionError(f"there is no agent {unknown.pop()!r}: the agents are {', '.join(self._seats)}")
        codes = [seat.codes_of(actions.get(agent, "NIL")) for agent, seat in self._seats.items()]
        episodes.runner.play_codes(np.stack(codes, axis=1))
        return (
            self._observed(),
            dict(zip(self._seats, episodes.runner.rewards[0].tolist(), strict=True)),
            dict.fromkeys(self._seats, bool(episodes.latest.terminated[0])),
            dict.fromkeys(self._seats, bool(episodes.latest.truncated[0])),
            self._infos(),
        )

    def state(self) -> np.ndarray:
        if not self._episodes.has_begun:
            raise ActionError("there is no episode yet: call reset")
        return self._observations(self._episodes)[0]

    def set_state(self, state: State) -> ByAgent:
        """Go on from a state of one of the levels, and give each player's observation."""
        self._episodes.restore(0, state)
        return self._observed()

    def intervene(self, do: Do) -> ByAgent:
        """As `GameEnv.intervene`, with each player's observation."""
        return self.set_state(self._episodes.intervened(0, do))

    def _observed(self) -> ByAgent:
        self.agents = list(self._seats) if self._episodes.latest.playing[0] else []
        seen = self.state()
        return {
            agent: self._own_views[agent](self._episodes)[0] if agent in self._own_views else seen.copy()
            for agent in self._seats
        }

    def _infos(self) -> Infos:
        return {agent: self._info(seat.player) for agent, seat in self._seats.items()}
