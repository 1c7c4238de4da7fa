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
