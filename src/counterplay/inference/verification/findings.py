"""What a test of the graph has found."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from counterplay.inference.verification.trials import Difference, Scene
from counterplay.ir import nodes as ir
from counterplay.ir.evaluator import Record
from counterplay.ir.roles import Role, role_of
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.scm.variables import NOISE, Variable


@dataclass(frozen=True)
class Witness:
    """Two ticks whose starts differ in one variable, and whose ends differ in `target`."""

    source: str
    target: str
    change: str
    """What was changed at t. For an edge within slice t+1, it is what changed the source."""
    effect: str
    _scenes: tuple[Scene, Scene] = field(repr=False, compare=False)

    @property
    def reached(self) -> tuple[int, int] | None:
        """The seed and tick of the random play whose state this was; None for an arranged scene."""
        return self._scenes[0].reached

    def __str__(self) -> str:
        where = (
            f"at tick {self.reached[1]} of play {self.reached[0]}" if self.reached else "in an arranged scene"
        )
        return f"{self.source} → {self.target}: {where}, changing {self.change} changed {self.effect}"

    def to_json(self) -> dict[str, object]:
        document: dict[str, object] = {
            name: getattr(self, name) for name in ("source", "target", "change", "effect")
        }
        if self.reached:
            return document | {"play": self.reached[0], "tick": self.reached[1]}
        state = self._scenes[0].state
        sprites = [{"type": each.kind, **_shown(each)} for group in state.groups.values() for each in group]
        world = {
            name: value
            for name, value in state.world.values.items()
            if role_of(name) in (Role.ACTION, Role.TIME)
        }
        return document | {
            "scene": {"world": {name: _spelt(name, world[name]) for name in world}, "sprites": sprites}
        }


@dataclass(frozen=True)
class Verification:
    """What `model.verify` found."""

    edges: tuple[tuple[str, str], ...]
    witnesses: Mapping[tuple[str, str], Witness]
    """For each edge that was seen to carry an effect."""
    missing_edges: tuple[Witness, ...]
    """The effects that the graph has no edge for."""
    trials: int

    @property
    def ok(self) -> bool:
        """Whether every effect that was seen has an edge."""
        return not self.missing_edges

    @property
    def witnessed(self) -> int:
        """The number of edges that were seen to carry an effect."""
        return len(self.witnesses)

    @property
    def unwitnessed(self) -> tuple[tuple[str, str], ...]:
        """The other edges, which may still be real."""
        return tuple(edge for edge in self.edges if edge not in self.witnesses)

    def __repr__(self) -> str:
        reached = sum(each.reached is not None for each in self.witnesses.values())
        share = self.witnessed / max(len(self.edges), 1)
        return (
            f"{len(self.missing_edges) or 'No'} missing edge{'s' * (len(self.missing_edges) != 1)} in "
            f"{self.trials:,} trials. Witnessed {self.witnessed:,} of {len(self.edges):,} edges "
            f"({share:.0%}): {reached:,} in states reached by random play, "
            f"and {self.witnessed - reached:,} in arranged scenes."
        )

    def to_json(self) -> dict[str, object]:
        return {
            "ok": self.ok,
            "missing_edges": [each.to_json() for each in self.missing_edges],
            "witnessed": self.witnessed,
            "edges": len(self.edges),
            "trials": self.trials,
            "unwitnessed": [{"source": source, "target": target} for source, target in self.unwitnessed],
            "witnesses": [self.witnesses[edge].to_json() for edge in self.edges if edge in self.witnesses],
        }


def describe(variable: Variable, difference: Difference, sprite: Record | None = None) -> str:
    if variable.field == NOISE:
        return f"the draws of {variable.type}"
    place = sprite.values.get("position") if sprite and variable.role is not Role.POSITION else None
    before, after = (_spelt(variable.field, value) for value in difference[:2])
    return f"{variable.name}{f' at {place}' if place else ''} from {before} to {after}"


def _spelt(name: str, value: ir.Value) -> ir.Value:
    if name.startswith("action"):
        return ACTIONS[value]
    return "absent" if value is None else value


def _shown(sprite: Record) -> dict[str, ir.Value]:
    # JSON has no NaN.
    values = ((name, value) for name, value in sprite.values.items() if name not in ("lineage", "id"))
    return {
        name: repr(value) if "nan" in repr(value) or "inf" in repr(value) else value for name, value in values
    }
