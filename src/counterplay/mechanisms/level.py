"""What a level's characters put into the world, and what its obstacles are."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import is_true
from counterplay.vgdl.game import Level


class Occupant(NamedTuple):
    kind: str
    column: int
    row: int
    occurrence: int
    """How many of the same type the cell's character lists before it."""


def occupants_of(book: Rulebook, character: str, column: int, row: int) -> Iterator[Occupant]:
    seen: Counter[str] = Counter()
    mapping = book.game.mappings.get(character)
    for name in mapping.types if mapping else ():
        yield Occupant(name, column, row, seen[name])
        seen[name] += 1


def occupants(book: Rulebook, level: Level) -> Iterator[Occupant]:
    """In order of creation."""
    for row, characters in enumerate(level.rows):
        for column, character in enumerate(characters):
            yield from occupants_of(book, character, column, row)


def free_cells(book: Rulebook, level: Level) -> list[list[bool]]:
    """Where routes may go. Quirk: only the exact types in `obs` block, and only as the level starts."""
    blocking = {name for name in book.game.obstacles or () if not is_true(book.kind(name).traits.hidden, 0)}
    blocked = {key for key, mapping in book.game.mappings.items() if blocking.intersection(mapping.types)}
    return [[character not in blocked for character in row] for row in level.rows]
