"""The smallest trials that have shown each edge. New scenes are made from them."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from counterplay.inference.verification.trials import Change, Place, Scene
from counterplay.scm.variables import Variable

_KEPT_PER_EDGE = 3


class Example(NamedTuple):
    scene: Scene
    change: Change
    changed_at: tuple[Place, ...]
    """Where the sprite that was changed went in the tick."""
    target: Variable
    affected: int | None
    """The lineage of a sprite in which the target differed."""
    affected_at: tuple[Place, ...]


class Corpus:
    def __init__(self, chance: random.Random) -> None:
        self._chance = chance
        self._by_target: dict[Variable, dict[Variable, list[Example]]] = defaultdict(dict)
        self._by_cause: dict[Variable, dict[Variable, list[Example]]] = defaultdict(dict)

    def add(self, example: Example) -> None:
        cause, target = example.change.variable, example.target
        kept = self._by_cause[cause][target] = self._by_target[target].setdefault(cause, [])
        # Of equal sizes the newest stays, which keeps the scenes varied.
        kept[:] = sorted([example, *kept], key=lambda each: each.scene.size)[:_KEPT_PER_EDGE]

    def causes_of(self, target: Variable) -> Iterable[Variable]:
        return self._by_target[target]

    def into(self, target: Variable, suits: Callable[[Variable], object] = bool) -> Example | None:
        """An example in which the target changed, for a cause that suits."""
        return self._pick(self._by_target[target], suits)

    def out_of(self, cause: Variable, suits: Callable[[Variable], object] = bool) -> Example | None:
        """An example in which the cause changed a target that suits."""
        return self._pick(self._by_cause[cause], suits)

    def _pick(
        self, examples: dict[Variable, list[Example]], suits: Callable[[Variable], object]
    ) -> Example | None:
        found = [kept for variable, kept in examples.items() if suits(variable)]
        return self._chance.choice(self._chance.choice(found)) if found else None
