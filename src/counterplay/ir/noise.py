"""Both sources of chance. Stored seeds depend on every constant and formula here: they are frozen."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Sequence

MASK = 2**64 - 1
PER_TICK = 0x9E3779B97F4A7C15
PER_PARTNER = 0xD1342543DE82EF95
PER_OPTION = 0xA0761D6478BD642F
MIX_FIRST = 0xBF58476D1CE4E5B9
MIX_SECOND = 0x94D049BB133111EB

JAVA_MULTIPLIER = 0x5DEECE66D
JAVA_MASK = 2**48 - 1


def mix(value: int) -> int:
    """The finaliser of SplitMix64."""
    value &= MASK
    value = (value ^ value >> 30) * MIX_FIRST & MASK
    value = (value ^ value >> 27) * MIX_SECOND & MASK
    return value ^ value >> 31


def text_key(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def seed_key(seed: int) -> int:
    return mix(mix(seed + PER_OPTION))


def level_lineage(kind: str, column: int, row: int, occurrence: int) -> int:
    return text_key(f"{kind} {column} {row} {occurrence}")


def child_lineage(parent: int, kind: str, tick: int, tag: int) -> int:
    return parent if tag < 0 else mix(parent + text_key(kind) + tick * PER_TICK + tag * PER_OPTION)


def birth_tag(site: int, partner: int, occurrence: int) -> int:
    """24 bits, so that a sprite's name can spell it out."""
    return mix(site + partner * PER_PARTNER + occurrence * PER_OPTION) >> 40


def address(site: int, owner: int, partner: int, tick: int) -> int:
    """What identifies a draw in every world, whatever the seed."""
    return (site + owner + partner * PER_PARTNER + tick * PER_TICK) & MASK


def flip_threshold(probability: float, bits: int) -> int:
    """A roll of `bits` bits is below `probability` exactly when its integer is below this."""
    return -int(-probability * 2**bits // 1)


def keyed_flip(random: int, probability: float) -> bool:
    return random >> 11 < flip_threshold(probability, 53)


def keyed_uniform(random: int, options: int) -> int:
    return (random >> 32) * options >> 32


def option_identities(offers: Iterable[tuple[int, int | None]]) -> list[int]:
    """An option is known by its sprite, or else by its value and by how often that value came before."""
    seen: Counter[int] = Counter()
    identities = []
    for value, lineage in offers:
        identities.append(value + 4 * seen[value] if lineage is None else lineage)
        seen[value] += 1
    return identities


def keyed_pick(random: int, identities: Sequence[int]) -> int:
    """The index of the option with the best luck of its own: Gumbel-max over equal weights."""
    return max(range(len(identities)), key=lambda index: mix(random + identities[index] * PER_OPTION) >> 1)


class JavaRandom:
    """The stream of `java.util.Random`, with a count of its steps."""

    def __init__(self, state: int, steps: int = 0) -> None:
        self.state = state
        self.steps = steps

    @classmethod
    def seeded(cls, seed: int) -> "JavaRandom":
        return cls((seed ^ JAVA_MULTIPLIER) & JAVA_MASK)

    def bits(self, count: int) -> int:
        self.state = (self.state * JAVA_MULTIPLIER + 11) & JAVA_MASK
        self.steps += 1
        return self.state >> 48 - count

    def flip(self, probability: float, bits: int) -> bool:
        roll = self.bits(24) if bits == 24 else (self.bits(26) << 27) + self.bits(27)
        return roll / 2**bits < probability

    def below(self, bound: int) -> int:
        if bound & bound - 1 == 0:
            return bound * self.bits(31) >> 31
        while True:
            roll = self.bits(31)
            if roll - roll % bound + bound - 1 < 2**31:
                return roll % bound
