"""The briefing and the score of each of the AriGraph paper's tasks."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from counterplay._support.files import read_text
from counterplay.agent.settings import AgentError
from counterplay.agent.textworld.truth import INVENTORY, Truth
from counterplay.errors import FileError
from counterplay.memory.names import clean_name

TASKS = ("hunt", "cook", "clean")

GUIDANCE = (
    "Use 'is in' or 'is on' for places (inventory for what is taken) and 'is' for states. "
    "Keep what a note or recipe says. Leave out the player and the exits."
)
COOK_BRIEFING = (
    "Read the recipe in the kitchen's cookbook. Gather, cut and cook each ingredient just as it says: the "
    "stove fries, the oven roasts, the BBQ grills. Then prepare the meal in the kitchen and eat it."
)
CLEAN_BRIEFING = (
    "Tidy the house. Some things are out of place: take each one and put it where it belongs. "
    "Moving a thing that is already in its place costs points. Finish when you are done."
)


def recognise(game: Any) -> str | None:
    """Which of the three tasks a game is, if any."""
    kinds = {info.type for info in game.infos.values()}
    if "meal" in kinds:
        return "cook"
    if "k" in kinds and any((info.name or "").lower() == "treasure" for info in game.infos.values()):
        return "hunt"
    return None if game.quests else "clean"


def hunt_briefing(facts: list[list[str]], start: Truth) -> str:
    opens = {clean_name(fact[1]): clean_name(fact[2]) for fact in facts if fact[0] == "match"}
    first = [key for key in sorted(opens) if start.holders.get(key) not in opens.values()]
    last = [key for key, lock in opens.items() if lock == start.holders.get("treasure")]
    if not (first and last):
        raise AgentError("this game has no chain of keys that ends at a treasure: pass your own briefing")
    return (
        f"Get the treasure from the {opens[last[0]]}. The {last[0]} unlocks the {opens[last[0]]}. Each "
        f"locker that you unlock holds the next key: read the note beside it. The {first[0]} unlocks the "
        f"{opens[first[0]]}."
    )


class Tidiness:
    """Cleaning's score: 1 for lifting a misplaced thing and 1 for putting it home; the reverse costs."""

    def __init__(self, start: Truth, misplaced_homes: Mapping[str, str]) -> None:
        known = {*start.holders, *start.holders.values()}
        if strange := [name for pair in misplaced_homes.items() for name in pair if name not in known]:
            raise AgentError(f"the table of homes names {strange[0]!r}, which is not in this game")
        self.homes = start.holders | dict(misplaced_homes)
        self._at_start = self._order(start)
        self.best = len(self.homes) - self._at_start

    def _order(self, truth: Truth) -> int:
        places = ((truth.holders.get(thing), home) for thing, home in self.homes.items())
        return sum(1 if place == home else 0 if place == INVENTORY else -1 for place, home in places)

    def score(self, truth: Truth) -> int:
        return self._order(truth) - self._at_start


def find_homes(game: Any, source: Path, homes: Path | None) -> dict[str, str]:
    """Each misplaced thing's home: from `homes`, the game's metadata, or a `solutions.json` beside it."""
    table, file = game.metadata.get("homes"), homes or source.with_name("solutions.json")
    if homes or (table is None and file.is_file()):
        try:
            table = json.loads(read_text(file))
            entry = table.get(source.stem)
            table = entry.get("misplaced_items_home") if isinstance(entry, dict) else table if homes else None
        except (ValueError, AttributeError) as error:
            raise FileError(f"{file} is not a JSON table of homes: {error}") from error
    if not table:
        raise AgentError(
            "Cleaning is scored from the homes of the misplaced things: give them as a JSON file (--homes), "
            'such as {"wet towel": "towel rack"}'
        )
    # The AriGraph paper's table gives each home with its preposition.
    names = {thing: home[-1] if isinstance(home, list) and home else home for thing, home in table.items()}
    if not all(isinstance(home, str) for home in names.values()):
        raise FileError(f"{file} must map each thing's name to the name of its home")
    return {clean_name(thing): clean_name(home) for thing, home in names.items()}
