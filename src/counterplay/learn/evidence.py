"""What going through the episodes has gathered, and which ticks are worth keeping."""

from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from enum import IntEnum

from counterplay.learn.frames import Held
from counterplay.learn.history import Tick
from counterplay.learn.scenes import Pair, Scene

_EXAMPLES, _EXAMPLES_OF_CONDITIONS, _RESERVES = 3, 3, 20
_STILLBIRTHS = 8


class Rank(IntEnum):
    STALE = 0
    RESERVE = 1
    EXAMPLE = 2


@dataclass
class Evidence:
    scenes: list[Scene] = field(default_factory=list)
    reserve: list[Scene] = field(default_factory=list)
    """Scenes that matter only if the rules turn out to have them wrong."""
    met: Counter[Pair] = field(default_factory=Counter)
    """By unordered pair of types, the ticks in which they touched."""
    tried: dict[Pair, set[Held]] = field(default_factory=dict)
    """What the avatar held at each of its contacts."""
    entered: set[Pair] = field(default_factory=set)
    """The types that each type's sprites have been seen to stay on."""
    shunned: dict[Pair, float] = field(default_factory=dict)
    """For the others, how many of its stalls they can have caused."""
    appointments: set[int] = field(default_factory=set)
    """Ticks that count even if nothing happens in them."""
    latest: set[Pair] = field(default_factory=set)
    """The contacts of the last tick."""
    stillbirths: dict[str, dict[Tick, int]] = field(default_factory=dict)
    """By type, the first few ticks in which a sprite's class has it create what is never seen."""
    _seen: Counter[Hashable] = field(default_factory=Counter)
    _widened: Counter[Hashable] = field(default_factory=Counter)
    _conditions: dict[Hashable, dict[str, tuple[int, int]]] = field(default_factory=dict)

    def note_stillbirth(self, tick: Tick, parent: int) -> None:
        noted = self.stillbirths.setdefault(tick.before.sprites[parent].kind, {})
        if len(noted) < _STILLBIRTHS:
            noted[tick] = parent

    def rank(self, situation: Hashable, amounts: Mapping[str, int]) -> Rank:
        """A situation is worth a few examples, and more while they widen the range of what was held in it."""
        self._seen[situation] = seen = self._seen[situation] + 1
        is_wider = False
        if amounts:
            ranges = self._conditions.setdefault(situation, {})
            for name, amount in amounts.items():
                low, high = old = ranges.get(name, (amount, amount) if seen == 1 else (0, 0))
                ranges[name] = min(low, amount), max(high, amount)
                is_wider |= ranges[name] != old
        self._widened[situation] += is_wider
        if seen <= _EXAMPLES or (is_wider and self._widened[situation] <= _EXAMPLES_OF_CONDITIONS):
            return Rank.EXAMPLE
        return Rank.RESERVE if seen <= _RESERVES or is_wider or seen.bit_count() == 1 else Rank.STALE
