"""The evidence for a win."""

from dataclasses import dataclass
from typing import Any

from counterplay.engine.actions import decode_actions


@dataclass(frozen=True)
class Witness:
    """`model.run(actions, seed=seed)` ends in a win. From a state, `model.step(state, action, seed)` does."""

    seed: int
    actions: tuple[str | tuple[str, ...], ...]
    shortest: bool = False
    """Whether it is proved that no win comes sooner."""

    @classmethod
    def of(cls, seed: int, script: bytes, players: int, shortest: bool = False) -> "Witness":
        return cls(seed, decode_actions(script, players), shortest)

    def to_json(self) -> dict[str, Any]:
        actions = [each if isinstance(each, str) else list(each) for each in self.actions]
        return {"seed": self.seed, "actions": actions, "shortest": self.shortest}

    @classmethod
    def from_json(cls, entry: dict[str, Any] | None) -> "Witness | None":
        if not entry:
            return None
        actions = tuple(each if isinstance(each, str) else tuple(each) for each in entry["actions"])
        return cls(entry["seed"], actions, entry["shortest"])

    def __str__(self) -> str:
        moves = (each if isinstance(each, str) else ",".join(each) for each in self.actions)
        return f"seed {self.seed}, actions {' '.join(moves)}"
