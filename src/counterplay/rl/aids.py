"""What the true model can tell any learner: what matters, and what else could have been."""

from typing import Any

import networkx as nx
import numpy as np

from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.rl.rollouts import Rollouts
from counterplay.rl.stepper import Stepper

NOISES = ("same", "fresh")
_GOALS = ("score", "terminal", "outcome")


def reward_ancestors(model: Model) -> tuple[str, ...]:
    """The variables that can, after any number of ticks, affect the score or the end of the game."""
    graph = model.graph()
    variables = dict(graph.nodes(data="variable"))
    across_time = nx.relabel_nodes(graph, variables)
    goals = {data["variable"] for _, data in graph.nodes(data=True) if _is_goal(data)}
    kept = goals.union(*(nx.ancestors(across_time, goal) for goal in goals))
    return tuple(name for name in dict.fromkeys(variables.values()) if name in kept)


def _is_goal(node: dict[str, Any]) -> bool:
    return not node["type"] and node["field"].partition(".")[0] in _GOALS


class Brancher:
    """Plays the actions that were not taken. Call `remember` before a step, and `play_others` after it."""

    def __init__(self, rollouts: Rollouts, player: int, noise: str = "same") -> None:
        if noise not in NOISES:
            raise CounterplayError(f"unknown noise {noise!r}: choose {' or '.join(NOISES)}")
        self._rollouts, self._player, self._noise = rollouts, player, noise
        self._codes = rollouts.task.codes[player]
        self.width = len(self._codes) - 1
        self.worlds = Stepper(rollouts.task, len(rollouts) * self.width)
        # By the code played, the indices of the other actions. A code that is not on the menu plays as NIL.
        self._others = np.tile(np.arange(self.width), (256, 1))
        for index, code in enumerate(self._codes):
            self._others[code] = np.delete(np.arange(len(self._codes)), index)

    def remember(self, rng: np.random.Generator) -> None:
        """`rng` is drawn from only for fresh noise."""
        if self.width:
            self.worlds.copy_from(
                self._rollouts, int(rng.integers(1, 2**63)) if self._noise == "fresh" else 0
            )

    def play_others(self) -> np.ndarray:
        """Step `worlds`, and give their actions as [original, other]."""
        played = self._rollouts.codes
        actions = self._others[played[:, self._player]]
        self.worlds.codes[:] = played.repeat(self.width, axis=0)
        self.worlds.codes[:, self._player] = self._codes[actions.ravel()]
        self.worlds.step()
        return actions

    def __reduce__(self) -> tuple[Any, ...]:
        return Brancher, (self._rollouts, self._player, self._noise)
