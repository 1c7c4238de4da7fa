"""What the player can see, and the word that it is given for each sprite type and resource."""

import itertools
import random
import re

from counterplay.agent.mechanics import EDGE, HEALTH, NOTHING, SCORE
from counterplay.mechanisms.rulebook import Rulebook
from counterplay.mechanisms.rules import is_true
from counterplay.memory.names import clean_name

PLAYER = 0

# The memory drops articles, and the rest have a meaning in a mechanic.
_RESERVED = (NOTHING, EDGE, SCORE, HEALTH, "a", "an", "the", "if", "sometimes")
_SYLLABLES = [first + vowel for first in "bdfgkmnptvz" for vowel in "aeiou"]
_RESOURCE_FIELD = "resource."


class Names:
    """With a `disguise` seed, every word is made up. A resource and a type of one name share their word."""

    def __init__(self, book: Rulebook, disguise: int | None) -> None:
        self._visible = {
            kind.name
            for kind in book.kinds.values()
            if not (is_true(kind.traits.invisible, PLAYER) or is_true(kind.traits.hidden, PLAYER))
        }
        self.words: dict[str, str] = {}
        taken, luck = set(_RESERVED), random.Random(disguise)
        for name in dict.fromkeys([*book.kinds, *book.resources]):
            if disguise is None:
                stem = re.sub(r"\W", "_", clean_name(name)) or "_"
                options = (stem + "_" * marks for marks in itertools.count())
            else:
                options = (
                    "".join(luck.choices(_SYLLABLES, k=2)) + luck.choice("kvxz") for _ in itertools.count()
                )
            self.words[name] = next(word for word in options if word not in taken)
            taken.add(self.words[name])

    def __getitem__(self, name: str) -> str:
        return self.words.get(name, NOTHING)

    def shows(self, kind: str) -> bool:
        return kind in self._visible

    def seen(self, kind: str) -> str:
        """The word for a type, or `nothing` if it cannot be seen."""
        return self[kind] if self.shows(kind) else NOTHING

    def quantity(self, field: str) -> str | None:
        """The word for a field that holds health or a resource."""
        if field.startswith(_RESOURCE_FIELD):
            return self[field.removeprefix(_RESOURCE_FIELD)]
        return HEALTH if field == "health" else None
