"""Small pieces of wording that messages and reports share."""

from collections.abc import Sequence

OUTCOMES = {-1: "undecided", 0: "lost", 1: "won"}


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
