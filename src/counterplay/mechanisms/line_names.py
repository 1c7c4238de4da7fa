"""Some variables and kinds are named after a rule's line, which a comment can move."""

import re
from collections.abc import Callable

from counterplay.vgdl import Game

_TABLES = r"(?:rule|interrupted|pulled)\.|gate_flipped\.(?:pay|count|countElse):"
_QUEUES = "timer:|delay:"
_LINE = re.compile(rf"\b({_TABLES}|{_QUEUES})([0-9]+)\b")


def line_free(game: Game) -> Callable[[str], str]:
    """A function that puts each rule's place among the rules for its line, in any text."""
    places = {str(rule.location.line): place for place, rule in enumerate(game.rules, 1)}

    def spell(found: re.Match[str]) -> str:
        return f"{found[1]}#{places[found[2]]}" if found[2] in places else found[0]

    return lambda text: _LINE.sub(spell, text)
