"""The kinds of observation, by name."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from counterplay.engine.actions import require_player
from counterplay.engine.observation.features import Objects, Variables
from counterplay.engine.observation.observers import Observer
from counterplay.engine.observation.pixels import Pixels
from counterplay.engine.observation.planes import Egocentric, Grid, Planes
from counterplay.engine.observation.room import Room
from counterplay.engine.simulator import Simulator
from counterplay.errors import CounterplayError

KINDS = ("grid", "planes", "egocentric", "objects", "variables", "pixels")
CELL, RADIUS = 8, 5


@dataclass(frozen=True)
class Observation:
    """With `only`, it has those variables of the graph, or the types that they belong to."""

    kind: str
    room: Room = None
    cell: int = CELL
    radius: int = RADIUS
    player: int = 0
    only: Collection[str] | None = None

    def observer(self, levels: Sequence[Simulator]) -> Observer:
        match self.kind:
            case "grid":
                return Grid(levels, self.only)
            case "planes":
                return Planes(levels, self.only)
            case "egocentric":
                require_player(levels[0].players, self.player)
                return Egocentric(levels, self.radius, self.only, self.player)
            case "objects":
                return Objects(levels, self.room, self.only)
            case "variables":
                return Variables(levels, self.room, self.only)
            case "pixels":
                return Pixels(levels, self.cell, self.only)
        raise CounterplayError(f"unknown observation {self.kind!r}: choose from {', '.join(KINDS)}")
