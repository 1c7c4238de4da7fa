"""What a level's characters put into the world, and what its obstacles are."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from counterplay.mechanisms.kinds import Kind
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import is_true
from counterplay.vgdl.game import CharacterMapping, Level


class Occupant(NamedTuple):
    kind: str
    column: int
    row: int
    occurrence: int
    """How many of the same type the cell's character lists before it."""


def occupants_of(mapping: CharacterMapping | None, column: int, row: int) -> Iterator[Occupant]:
    seen: Counter[str] = Counter()
    for name in mapping.types if mapping else ():
        yield Occupant(name, column, row, seen[name])
        seen[name] += 1


def occupants(book: Rulebook, level: Level) -> Iterator[Occupant]:
    """In order of creation."""
    mappings = {**book.game.mappings, **level.mappings}
    for row, characters in enumerate(level.rows):
        for column, character in enumerate(characters):
            yield from occupants_of(mappings.get(character), column, row)


def obstacle_kinds(book: Rulebook) -> list[Kind]:
    """What routes go round.

    Quirk of PathFinder.isObstacle: only the exact types in `obs` block, and only as the level starts.
    """
    listed = map(book.kind, book.game.obstacles or ())
    return [kind for kind in listed if kind.can_exist and not is_true(kind.traits.hidden, 0)]
