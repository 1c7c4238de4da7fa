"""Places in a game or level file."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A 1-based line and column, with the whole line's text for quoting."""

    file: str
    line: int
    column: int = 1
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Word:
    """A piece of a line, and where it starts."""

    text: str
    location: Location

    def part(self, start: int, stop: int | None = None) -> "Word":
        at = self.location
        return Word(self.text[start:stop], Location(at.file, at.line, at.column + start, at.text))

    def spelt(self, text: str) -> "Word":
        """Other text in this word's place."""
        return Word(text, self.location)
