"""A game's lines as a tree, and a line's words on either side of its `>`."""

from counterplay.vgdl.codes import Code
from counterplay.vgdl.lines import ARROW, SECTIONS, Line, check_length, game_lines
from counterplay.vgdl.reporter import Reporter, quote
from counterplay.vgdl.source import Word

_TAB_WIDTH = 8
_ROOT = "BasicGame"
_SECTIONS = tuple(name for name in SECTIONS if name != "ParameterSet")


def outline(text: str, report: Reporter) -> Line:
    """The root line. Its children are the headers of the sections that the engine reads."""
    lines = game_lines(text, report, python=True)
    if not lines:
        report.give_up(Code.EMPTY_FILE, report.whole_file, "the file holds only comments")
    root, *rest = lines
    if root.first.text != _ROOT:
        message = f"a game of {report.engine} starts with `{_ROOT}`, not {quote(root.first.text)}"
        report.give_up(Code.BAD_ROOT, root.first, message)
    path = [root]
    for line in rest:
        check_length(line, report)
        while path and _indent(path[-1]) >= _indent(line):
            path.pop()
        if not path:
            message = f"the line is not indented under `{_ROOT}`"
            report.give_up(
                Code.OUTSIDE_SECTION, line.first, message, "indent it, or make it a comment with `#`"
            )
        if (siblings := path[-1].children) and _indent(siblings[0]) != _indent(line):
            message = f"the line is indented unlike line {siblings[0].first.location.line}, its first sibling"
            report.error(
                Code.UNEVEN_INDENT, line.first, message, "align them; a tab counts as up to 8 columns"
            )
        siblings.append(line)
        path.append(line)
    root.children = [header for header in root.children if _is_section(header, report)]
    return root


def _indent(line: Line) -> int:
    return len(line.margin.expandtabs(_TAB_WIDTH))


def _is_section(header: Line, report: Reporter) -> bool:
    if len(header.words) == 1 and header.first.text in _SECTIONS:
        header.section = header.first.text
        return True
    suggestion = (
        report.did_you_mean(header.first.text, _SECTIONS) or f"the sections are {', '.join(_SECTIONS)}"
    )
    message = f"{quote(header.first.text)} is not a section, so it and any lines under it are ignored"
    report.warn(Code.UNKNOWN_SECTION, header.first, message, suggestion)
    return False


def entries(root: Line, section: str, report: Reporter) -> list[Line]:
    """The lines that lie directly under a header. Only a SpriteSet nests."""
    found = [line for header in root.children if header.section == section for line in header.children]
    for line in found if section != "SpriteSet" else ():
        for child in line.children:
            message = "the line is ignored, because it is indented more than the one above"
            report.warn(
                Code.OVER_INDENTED, child.first, message, f"align it with line {line.first.location.line}"
            )
    return found


def sides(line: Line) -> list[list[Word]]:
    """The words between the arrows, which need no spaces round them."""
    found: list[list[Word]] = [[]]
    for word in line.words:
        start = 0
        for index, piece in enumerate(word.text.split(ARROW)):
            found += [[]] if index else []
            found[-1] += [word.part(start, start + len(piece))] if piece else []
            start += len(piece) + 1
    return found


def two_sides(line: Line, form: str, report: Reporter) -> tuple[list[Word], list[Word]] | None:
    found = sides(line)
    if len(found) == 2 and found[0]:
        return found[0], found[1]
    problem = "has no `>`" if len(found) == 1 else "has more than one `>`" if found[2:] else "starts with `>`"
    report.error(Code.MISSING_ARROW, line.first, f"the line {problem}", f"write `{form}`")
    return None
