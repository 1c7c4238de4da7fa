"""Small pieces of wording that messages and reports share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

OUTCOMES = {-1: "undecided", 0: "lost", 1: "won"}
_MOST_LISTED = 24


def counted(count: int, noun: str) -> str:
    """`1 tick`, `2,000 ticks`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    """`a, b and c`."""
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)


def numbered(noun: str, numbers: Sequence[object]) -> str:
    """`line 3`, `lines 3, 5`."""
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def citing(lines: Sequence[int]) -> str:
    """What follows a statement that rests on these lines of a game: ` (line 3)`, or nothing."""
    return f" ({numbered('line', lines)})" if lines else ""


def printable(text: str) -> str:
    """Keep a file's control characters away from terminals and pictures."""
    return "".join(character if character.isprintable() else "?" for character in text)


def choices(wrong: str, valid: Iterable[str]) -> str:
    """The valid choices in words, with the closest first."""
    names = list(dict.fromkeys(valid))
    close = get_close_matches(wrong, names, n=1)
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    listed = f"choose from {', '.join(names[:_MOST_LISTED])}{more}" if names else "there are none"
    return f"did you mean {close[0]}? Otherwise {listed}" if close else listed
