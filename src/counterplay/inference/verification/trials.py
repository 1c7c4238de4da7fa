"""Playing one tick from a scene, and comparing two results variable by variable.

The tick is played by the evaluator of the IR, which shares nothing with the analysis behind the graph.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from counterplay.inference.verification.pruning import Pruner
from counterplay.ir import nodes as ir
from counterplay.ir import noise, walk
from counterplay.ir.evaluator import Evaluator, Offered, Record, Snapshot
from counterplay.ir.roles import INTERACTIONS, OWN_TURNS, Role
from counterplay.ir.routes import Routes
from counterplay.scm.dependence import Structure
from counterplay.scm.variables import Variable

Place = tuple[int, int]


@dataclass(frozen=True)
class Scene:
    """Everything that a tick depends on. The actions are among the world's fields."""

    state: Snapshot
    luck: dict[str, int]
    """By kind, what its draws are keyed by."""
    reached: tuple[int, int] | None = None
    """The seed and tick of the random play that led here, unless the scene was arranged."""

    def copy(self) -> "Scene":
        return replace(self, state=self.state.copy(), luck=dict(self.luck))

    @property
    def sprites(self) -> list[Record]:
        return [sprite for group in self.state.groups.values() for sprite in group]

    @cached_property
    def size(self) -> int:
        """For a scene that is complete."""
        return len(self.sprites)

    def find(self, lineage: int | None) -> Record | None:
        return next((each for each in self.sprites if each.values["lineage"] == lineage), None)

    def remove(self, sprite: Record) -> None:
        self.state.groups[sprite.kind].remove(sprite)


class Change(NamedTuple):
    """What a trial alters: a variable of the game or of one sprite, or the luck of a type."""

    variable: Variable
    lineage: int | None
    value: ir.Value


class Result(NamedTuple):
    world: dict[str, ir.Value]
    sprites: dict[str, dict[int, dict[str, ir.Value]]]
    """By kind and lineage."""
    born: set[int]
    places: dict[int, list[Place]]
    """By lineage, where each sprite was after its turn and after the collisions. Only for arranged scenes."""


class Difference(NamedTuple):
    before: ir.Value
    after: ir.Value
    """None where the sprite does not exist."""
    lineage: int | None = None


class ScenePlayer:
    def __init__(self, structure: Structure, routes: Routes | None) -> None:
        self._program, self._routes = structure.program, routes
        statements = walk.all_statements(self._program)
        self._sites = {id(each): n for n, each in enumerate(statements) if isinstance(each, ir.Create)}
        tick = self._program.tick
        ends = [
            max((index for index, each in enumerate(tick, 1) if each.phase in phases), default=0)
            for phases in (OWN_TURNS, OWN_TURNS + INTERACTIONS)
        ]
        stages = tick[: ends[0]], tick[ends[0] : ends[1]], tick[ends[1] :]
        self._stages = [[Pruner(procedure) for procedure in stage] for stage in stages]
        self._watched: dict[str, list[tuple[str, Variable]]] = {
            kind: [] for kind in ("", *self._program.kinds)
        }
        for (kind, name), variable in structure.slots.items():
            is_stored = name[0] != "#" and name != Role.PRESENT and not variable.is_exogenous
            if is_stored and variable.name in structure.variables:
                self._watched[kind].append((name, variable))

    def play(self, scene: Scene) -> Result | None:
        """None if the reference would crash in this tick, or one of its limits acts."""
        state = scene.state.copy()
        tick = _Tick(self._program, state, self._routes, scene.luck, self._sites)
        places: dict[int, list[Place]] = defaultdict(list)
        for stage in self._stages:
            tick.run_all(stage)
            for group in state.groups.values() if stage is not self._stages[-1] and not scene.reached else ():
                for values in (each.values for each in group if Role.POSITION in each.values):
                    places[values["lineage"]].append(values[Role.POSITION])
        if state.fault or state.world.values["crowded"]:
            return None
        sprites = {
            kind: {each.values["lineage"]: each.values for each in group}
            for kind, group in state.groups.items()
        }
        return Result(state.world.values, sprites, tick.born, places)

    def landing(self, scene: Scene, sprite: Record) -> Place:
        """Where a sprite's own turn takes it."""
        state = scene.state.copy()
        double = state.groups[sprite.kind][scene.state.groups[sprite.kind].index(sprite)]
        tick = _Tick(self._program, state, self._routes, scene.luck, self._sites)
        tick.run_all(each for each in self._stages[0] if each.procedure.kind == sprite.kind)
        place: Place = double.values[Role.POSITION]
        return place

    def differences(self, first: Result, second: Result) -> dict[Variable, Difference]:
        found = {
            variable: Difference(first.world[name], second.world[name])
            for name, variable in self._watched[""]
            if differ(first.world[name], second.world[name])
        }
        for kind, ours in first.sprites.items():
            theirs = second.sprites[kind]
            for lineage in ours | theirs if ours != theirs else ():
                one, other = ours.get(lineage), theirs.get(lineage)
                # A death changes only `alive`; a birth brings all of a sprite's variables into being.
                is_birth = (lineage in first.born) != (lineage in second.born)
                for name, variable in self._watched[kind] if one != other else ():
                    values = one and one[name], other and other[name]
                    if ((one and other) or is_birth or name == Role.ALIVE) and differ(*values):
                        found.setdefault(variable, Difference(*values, lineage))
        return found


def differ(first: ir.Value, second: ir.Value) -> bool:
    """As `!=`, but NaN equals itself."""
    return first != second and repr(first) != repr(second)


class _Tick(Evaluator):
    """Draws and the names of the newborn are held fixed, even when `time` is what has been changed."""

    def __init__(
        self,
        program: ir.Program,
        state: Snapshot,
        routes: Routes | None,
        luck: dict[str, int],
        sites: dict[int, int],
    ) -> None:
        super().__init__(program, state, routes)
        self._luck, self._sites = luck, sites
        self._births: Counter[tuple[int, int]] = Counter()
        self.born: set[int] = set()
        self._kinds = frozenset(kind for kind, group in state.groups.items() if group)

    def run_all(self, procedures: Iterable[Pruner]) -> None:
        for each in procedures:
            if procedure := each.among(self._kinds):
                self.run(procedure)

    def address(self, draw: ir.Draw) -> int:
        luck = self._luck.get(draw.site.kind, 0)
        return noise.address(draw.site.key, self.lineage(draw.owner), self.lineage(draw.partner), luck)

    def draw(self, draw: ir.Draw, offers: Sequence[Offered]) -> ir.Value:
        # What can happen at all happens half of the time.
        if draw.site.law is ir.Law.FLIP and not draw.chance and 0 < draw.site.probability < 1:
            return noise.keyed_flip(noise.mix(self.address(draw)), 0.5)
        return super().draw(draw, offers)

    def create(self, statement: ir.Create) -> Record:
        sprite = super().create(statement)
        site, parent = origin = self._sites[id(statement)], self.value(statement.parent)
        self._births[origin] += 1
        sprite.values["lineage"] = noise.mix(noise.address(site, noise.mix(parent), 0, self._births[origin]))
        self.born.add(sprite.values["lineage"])
        self._kinds |= {sprite.kind}
        return sprite
