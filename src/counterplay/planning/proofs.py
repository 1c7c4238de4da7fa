"""Proofs, from the IR alone, that a state is lost."""

from collections.abc import Collection
from typing import NamedTuple

from counterplay.engine.simulator import Simulator
from counterplay.ir.evaluator import Snapshot
from counterplay.planning.guide import guide_for
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.arguments import Argument, Obstacle
from counterplay.planning.static.dead_ends import DeadEnds, Traps
from counterplay.planning.static.regions import confine


class Analysis(NamedTuple):
    obstacles: list[Obstacle]
    """Why there is no win. Empty without a proof."""
    traps: list[Traps]
    """They hold in every state that can follow."""


class Prover:
    """For one player or any, from a state or the level's start, with no intervention in force."""

    def __init__(
        self, simulator: Simulator, start: Snapshot | None = None, player: int | None = None
    ) -> None:
        self._simulator, self._start, self._player = simulator, start or simulator.first_snapshot(), player
        self._possible = AbstractRun.of_level(simulator.program, self._start, action_codes(simulator))
        self._avatars = {kind.name for kind in simulator.compiled.book.avatars}
        self._apart, self._regions = confine(self._possible, self._start, self._avatars)

    def at_a_glance(self) -> Analysis:
        """By kinds alone, without the dead ends of single sprites, which take longer."""
        if self._possible.can_be_won(self._player):
            return Analysis([], [])
        return Analysis(
            Argument(self._simulator.compiled.book, self._possible, self._apart).obstacles(self._player), []
        )

    def in_full(self) -> Analysis:
        if (glance := self.at_a_glance()).obstacles:
            return glance
        simulator, player = self._simulator, self._player
        relevance, kinds = guide_for(simulator.arena).relevance, simulator.program.kinds
        found = DeadEnds(self._possible, self._regions, relevance, self._start, self._avatars, player)
        has_bounds = found.floors or found.ceilings or found.confined
        if not has_bounds or (bounded := found.bounded()).can_be_won(player):
            return Analysis([], found.traps)
        apart = self._apart | {
            (first, second) for first in kinds for second in kinds if found.are_apart(first, second)
        }
        argument = Argument(
            simulator.compiled.book, bounded, apart, found.floors, found.ceilings, found.confined
        )
        return Analysis(argument.obstacles(player), [])


def analyse(simulator: Simulator, start: Snapshot | None = None, player: int | None = None) -> Analysis:
    return Prover(simulator, start, player).in_full()


def action_codes(simulator: Simulator) -> Collection[int]:
    return sorted({code for menu in simulator.arena.menus for code in menu})
