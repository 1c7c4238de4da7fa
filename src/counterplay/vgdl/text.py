"""Splits a file into lines, and removes what editors and chat windows add to them."""

import re
import unicodedata

from counterplay.vgdl.codes import Code
from counterplay.vgdl.limits import MAX_LINES
from counterplay.vgdl.reporter import Reporter
from counterplay.vgdl.source import Location, Word

_LINE_END = re.compile(r"\r\n|\r|\n")
_FENCE = re.compile(r"(?:`{3,}|~{3,})[ \t]*[\w+-]*")
_PASTED_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_INVISIBLE = re.compile("[\u200b\u2060\ufeff]")


def split_lines(text: str) -> list[str]:
    """Only LF, CR and CRLF end a line, and the last line end adds no line."""
    lines = _LINE_END.split(text)
    return lines[:-1] if lines[-1] == "" else lines


def read_lines(text: str, limit: int, report: Reporter) -> list[Word]:
    """Each line as one word, without a byte-order mark."""
    report.check_limit(len(text), limit, "characters in the file", report.whole_file)
    file = report.whole_file.location.file
    unmarked = text.removeprefix("\ufeff")
    if not unmarked.strip():
        report.give_up(Code.EMPTY_FILE, report.whole_file, "the file is empty")
    if "\0" in text:
        report.give_up(
            Code.UNREADABLE_FILE, report.whole_file, "the file holds NUL bytes", "save it as UTF-8 text"
        )
    if "\x1b[" in text:
        message = "the file holds a terminal's colour codes"
        report.give_up(Code.UNREADABLE_FILE, report.whole_file, message, "copy it again as plain text")
    report.check_limit(max(text.count("\n"), text.count("\r")), MAX_LINES, "lines", report.whole_file)
    lines = [Word(line, Location(file, n, 1, line)) for n, line in enumerate(split_lines(unmarked), 1)]
    if unmarked != text:
        report.forgive(
            Code.BYTE_ORDER_MARK,
            lines[0].part(0, 1),
            f"{report.engine} cannot read a byte-order mark",
            "save the file as UTF-8 without one",
        )
    return lines


def without_pasted_characters(line: Word, report: Reporter, *, keep: str = "") -> Word:
    """The line with plain spaces, no invisible characters, and each accent joined to its letter."""
    if line.text.isascii():
        return line
    text = line.text
    for pattern, replacement in ((_PASTED_SPACE, " "), (_INVISIBLE, "")):
        for character in sorted(set(pattern.findall(text)).difference(keep)):
            at = line.text.index(character)
            outcome = "read as a space" if replacement else "left out"
            message = f"the character U+{ord(character):04X} is {outcome}; {report.engine} would keep it"
            report.warn(Code.PASTED_CHARACTER, line.part(at, at + 1), message)
            text = text.replace(character, replacement)
    return line.spelt(unicodedata.normalize("NFC", text))


def fenced_blocks(lines: list[Word]) -> list[tuple[Word, list[Word]]]:
    """Each Markdown fence with the lines that it opens. An unclosed one runs to the end."""
    blocks: list[tuple[Word, list[Word]]] = []
    inside = False
    for line in lines:
        if _FENCE.fullmatch(line.text.strip()):
            inside = not inside
            if inside:
                blocks.append((line, []))
        elif inside:
            blocks[-1][1].append(line)
    return blocks


def only_block(blocks: list[tuple[Word, list[Word]]], what: str, report: Reporter) -> list[Word]:
    """The lines of the first block; a second one leaves the meaning open."""
    fence, lines = blocks[0]
    if len(blocks) > 1:
        report.error(Code.FENCE, blocks[1][0], f"a second Markdown fence holds a {what}", "keep only one")
    message = f"only the text inside the Markdown fence is read; {report.engine} would fail on it"
    report.warn(Code.FENCE, fence, message)
    return lines
