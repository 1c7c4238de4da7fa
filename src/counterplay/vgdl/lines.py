"""A game's lines as words, without comments."""

import re
from dataclasses import dataclass, field

from counterplay.vgdl.codes import Code
from counterplay.vgdl.limits import MAX_GAME_SIZE, MAX_WORDS_IN_LINE
from counterplay.vgdl.reporter import Reporter, quote
from counterplay.vgdl.source import Word
from counterplay.vgdl.text import fenced_blocks, only_block, read_lines, without_pasted_characters

ROOTS = ("BasicGame", "GameSpace")
SECTIONS = ("SpriteSet", "InteractionSet", "LevelMapping", "TerminationSet", "ParameterSet")
ARROW = ">"

_WORD = re.compile(r"[^ \t\f\v]+")


@dataclass(frozen=True)
class Assignment:
    key: Word
    value: Word


Assignments = dict[str, Assignment]


@dataclass(eq=False)
class Line:
    margin: str
    words: list[Word]
    section: str | None = None
    """The last header at or above this line, which decides its grammar wherever it is indented."""
    children: list["Line"] = field(default_factory=list)

    @property
    def first(self) -> Word:
        return self.words[0]

    @property
    def header(self) -> str | None:
        """The section that this line names, in any case."""
        if len(self.words) > 1:
            return None
        return next((name for name in SECTIONS if name.lower() == self.first.text.lower()), None)

    @property
    def arrow(self) -> int | None:
        """The index of the first `>` after the first word."""
        return next((i for i, word in enumerate(self.words) if i and word.text == ARROW), None)


def game_lines(text: str, report: Reporter, *, python: bool = False) -> list[Line]:
    """The lines that count. A strict reading takes them from a Markdown fence, if the game is in one."""
    rows = read_lines(text, MAX_GAME_SIZE, report)
    if not report.lenient:
        blocks = [block for block in fenced_blocks(rows) if any(starts_game(row.text) for row in block[1])]
        rows = only_block(blocks, "game", report) if blocks else rows
    lines: list[Line] = []
    for row in rows:
        if row.text and not row.text.strip("#") and not python:
            report.forgive(
                Code.HASH_LINE, row, "GVGAI crashes on a line made only of `#`", "add a space to it"
            )
        code = row.spelt(row.text.partition("#")[0])
        if not report.lenient:
            code = without_pasted_characters(code, report)
        words = split_words(code)
        if words:
            lines.append(Line(code.text[: words[0].location.column - 1], words))
    return lines


def split_words(line: Word) -> list[Word]:
    return [line.part(*match.span()) for match in _WORD.finditer(line.text)]


def starts_game(text: str) -> bool:
    words = text.split(maxsplit=1)
    return bool(words) and words[0] in ROOTS


def check_length(line: Line, report: Reporter) -> None:
    report.check_limit(len(line.words), MAX_WORDS_IN_LINE, "words in a line", line.first)


def has_empty_value(word: Word) -> bool:
    _, equals, rest = word.text.partition("=")
    return bool(equals) and not rest.strip("=")


def bare_words(words: list[Word]) -> list[Word]:
    return [word for word in words if "=" not in word.text and word.text != ARROW]


def last_bare_word(words: list[Word], role: str, report: Reporter) -> Word | None:
    """The class or effect: of several bare words, the last one counts."""
    if not (bare := bare_words(words)):
        return None
    *ignored, last = bare
    for word in ignored:
        message = f"{quote(word.text)} is ignored: the last bare word, {quote(last.text)}, is the {role}"
        report.warn(Code.STRAY_WORD, word, message, "write a parameter as key=value, with no spaces")
    return last


def warn_of_bare_words(words: list[Word], report: Reporter) -> None:
    for word in bare_words(words):
        report.warn(Code.STRAY_WORD, word, f"{quote(word.text)} is ignored", "write a parameter as key=value")


def assignments(words: list[Word], report: Reporter) -> Assignments:
    found: Assignments = {}
    for word in words:
        if "=" not in word.text:
            continue
        key, value, *rest = word.text.split("=")
        assignment = Assignment(word.part(0, len(key)), word.part(len(key) + 1, len(key) + 1 + len(value)))
        if any(rest):
            message = f"the value of {quote(key)} ends at the second `=`"
            report.warn(Code.STRAY_WORD, word, message, "put a space between parameters")
        if key in found and found[key].value.text != value:
            message = f"{quote(key)} is given twice on the line, and the last value holds"
            report.warn(Code.REPEATED_PARAMETER, assignment.key, message)
        found[key] = assignment
    return found
