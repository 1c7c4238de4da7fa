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


def analyse(simulator: Simulator, start: Snapshot | None = None, player: int | None = None) -> Analysis:
    """For one player or any, from a state or the level's start, with no intervention in force."""
    start = start or simulator.first_snapshot()
    possible = AbstractRun.of_level(simulator.program, start, action_codes(simulator))
    avatars = {kind.name for kind in simulator.compiled.book.avatars}
    apart, regions = confine(possible, start, avatars)
    if not possible.can_be_won(player):
        return Analysis(Argument(simulator.game, possible, apart).obstacles(player), [])
    found = DeadEnds(possible, regions, guide_for(simulator.arena).relevance, start, avatars, player)
    if not (found.floors or found.ceilings or found.confined) or (bounded := found.bounded()).can_be_won(
        player
    ):
        return Analysis([], found.traps)
    kinds = simulator.program.kinds
    apart |= {(first, second) for first in kinds for second in kinds if found.are_apart(first, second)}
    argument = Argument(simulator.game, bounded, apart, found.floors, found.ceilings, found.confined)
    return Analysis(argument.obstacles(player), [])


def action_codes(simulator: Simulator) -> Collection[int]:
    return sorted({code for menu in simulator.arena.menus for code in menu})
