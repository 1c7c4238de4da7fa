"""Proofs, from the IR alone, that a state is lost."""

from collections.abc import Collection

from counterplay.engine.simulator import Simulator
from counterplay.ir.evaluator import Snapshot
from counterplay.planning.static.abstract_interpreter import AbstractRun
from counterplay.planning.static.arguments import Argument, Obstacle
from counterplay.planning.static.regions import confine


def obstacles(
    simulator: Simulator, start: Snapshot | None = None, player: int | None = None
) -> list[Obstacle]:
    """Why one player, or any, cannot win from a state or from the level's start. Empty without a proof."""
    start = start or simulator.first_snapshot()
    possible = AbstractRun.of_level(simulator.program, start, action_codes(simulator))
    avatars = {kind.name for kind in simulator.compiled.book.avatars}
    apart = confine(possible, start, avatars)
    return [] if possible.can_be_won(player) else Argument(simulator.game, possible, apart).obstacles(player)


def action_codes(simulator: Simulator) -> Collection[int]:
    return sorted({code for menu in simulator.arena.menus for code in menu})
