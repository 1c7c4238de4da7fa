"""One player's place in a game: its actions, and who plays the other side."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.engine.actions import action_array, action_code
from counterplay.engine.policies import AnyPolicy, is_random, plain_form
from counterplay.errors import ActionError
from counterplay.ir.edits import RANDOM
from counterplay.rl.rollouts import Rollouts
from counterplay.rl.task import Task


class Seat:
    """An `opponent` of None stands still."""

    def __init__(self, task: Task, player: int = 0, opponent: AnyPolicy | None = "random") -> None:
        if player not in range(task.players):
            raise ActionError(f"this game has {task.players} player(s), so there is no player {player!r}")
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

    def choose(self, rollouts: Rollouts, actions: ArrayLike) -> None:
        """Fill in the codes of the next step: these actions, and the opponent's."""
        codes = self.codes_of(actions)
        if len(codes) != len(rollouts):
            raise ActionError(f"give {len(rollouts)} action(s), one for each environment, not {len(codes)}")
        rollouts.codes[:, self.player] = codes
        if rollouts.task.players == 1:
            return
        other = 1 - self.player
        if self._fixed_code is not None:
            rollouts.codes[:, other] = self._fixed_code
            return
        assert self._opponent is not None
        for index in np.flatnonzero(rollouts.playing).tolist():
            state = rollouts.checkpoint(index)
            action = plain_form(self._opponent, state.simulator)(state)
            is_pair = isinstance(action, list | tuple) and len(action) == 2
            rollouts.codes[index, other] = action_code(action[other] if is_pair else action)
