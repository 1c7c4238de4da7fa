"""One player's place in a game: its actions, and who plays the other side."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.engine.actions import action_array, action_code, require_player
from counterplay.engine.policies import AnyPolicy, is_random, plain_form
from counterplay.errors import ActionError
from counterplay.ir.edits import RANDOM
from counterplay.rl.episodes import Episodes
from counterplay.rl.task import Task


class Seat:
    """An `opponent` of None stands still."""

    def __init__(self, task: Task, player: int = 0, opponent: AnyPolicy | None = "random") -> None:
        require_player(task.players, player)
        self.player, self.names, self._codes = player, task.actions[player], task.codes[player]
        self._opponent = opponent
        self._fixed_code = action_code("NIL") if opponent is None else RANDOM if is_random(opponent) else None

    def codes_of(self, actions: ArrayLike) -> np.ndarray:
        """Of indices into `names`, or of the names themselves."""
        given = action_array(actions)
        if given.dtype.kind == "U":
            return np.array([action_code(str(name)) for name in given.flat], np.uint8)
        if given.dtype.kind not in "iu" or (
            given.size and not 0 <= given.min() <= given.max() < len(self.names)
        ):
            raise ActionError(
                f"an action is an int from 0 to {len(self.names) - 1}, for {', '.join(self.names)}, "
                f"not {actions!r}"
            )
        return self._codes[given.ravel()]

    def play(self, episodes: Episodes, actions: ArrayLike) -> None:
        """One step with these actions, and the opponent's."""
        if episodes.task.players > 1 or not (type(actions) is np.ndarray and episodes.runner.play(actions)):
            episodes.runner.play_codes(self._with_opponent(episodes, self.codes_of(actions)))

    def _with_opponent(self, episodes: Episodes, own: np.ndarray) -> np.ndarray:
        if len(own) != len(episodes):
            raise ActionError(f"give {len(episodes)} action(s), one for each environment, not {len(own)}")
        if episodes.task.players == 1:
            return own[:, None]
        codes, other = np.full((len(own), 2), self._fixed_code or 0, np.uint8), 1 - self.player
        codes[:, self.player] = own
        if self._fixed_code is None:
            assert self._opponent is not None
            for index in np.flatnonzero(episodes.latest.playing).tolist():
                state = episodes.checkpoint(index)
                action = plain_form(self._opponent, state.simulator)(state)
                is_pair = isinstance(action, list | tuple) and len(action) == 2
                codes[index, other] = action_code(action[other] if is_pair else action)
        return codes
