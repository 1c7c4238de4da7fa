"""What the true model can tell any learner: what matters, and what else could have been."""

from typing import Any

import networkx as nx
import numpy as np

from counterplay.engine.lookahead import Branches, MaskWriter, lines_fired
from counterplay.errors import CounterplayError
from counterplay.model import Model
from counterplay.rl.episodes import Episodes
from counterplay.scm.quick_masks import quick_masks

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


class Counterfactuals:
    """Has the steps between `attach` and `detach` also play the actions that were not taken."""

    def __init__(
        self, episodes: Episodes, player: int, noise: str = "same", keeps_worlds: bool = False
    ) -> None:
        if noise not in NOISES:
            raise CounterplayError(f"unknown noise {noise!r}: choose {' or '.join(NOISES)}")
        self._arguments, self._is_fresh = (episodes, player, noise, keeps_worlds), noise == "fresh"
        self.branches = Branches(episodes.runner, player, keeps_worlds=keeps_worlds)
        self.width, self.detach = self.branches.width, self.branches.detach
        self.actions = self.branches.actions.reshape(-1, episodes.task.players)[:, player]
        """The player's, in each branch."""

    def attach(self, rng: np.random.Generator) -> None:
        """`rng` is drawn from only for fresh noise."""
        self.branches.attach(int(rng.integers(1, 2**63)) if self._is_fresh and self.width else 0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Counterfactuals, self._arguments


class Masks:
    """Has the steps between `attach` and `detach` also write each world's quick mask."""

    def __init__(self, episodes: Episodes) -> None:
        self._episodes, masks = episodes, quick_masks(episodes.task.levels[0].structure)
        writer = MaskWriter(episodes.runner, masks)
        self.names, self.attach, self.detach = masks.names, writer.attach, writer.detach

    def lines_fired(self, index: int) -> list[int]:
        runner = self._episodes.runner
        return lines_fired(runner.machine.layout.rule_lines, runner.table.record_firings()[index])

    def __reduce__(self) -> tuple[Any, ...]:
        return Masks, (self._episodes,)
