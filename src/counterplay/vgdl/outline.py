"""Arranges a game's lines into a tree by their indentation."""

from collections import Counter

from counterplay.vgdl.codes import Code
from counterplay.vgdl.lines import ARROW, ROOTS, SECTIONS, Line, check_length, has_empty_value
from counterplay.vgdl.reporter import Reporter, quote
from counterplay.vgdl.source import Word

_OPENINGS = (*ROOTS, *SECTIONS, *(f"{name}:" for name in SECTIONS))
_EDITORS_TAB_WIDTHS = (4, 8, 2)
_SECTIONS_WITH_ARROWS = ("SpriteSet", "InteractionSet", "LevelMapping", "ParameterSet")


def outline(lines: list[Line], report: Reporter) -> Line:
    """The root line, whose children are the section headers."""
    root, *rest = _from_root(lines, report)
    if not _is_well_formed(root, report):
        report.error(Code.BAD_ROOT, root.first, "GVGAI crashes if the first line is dropped")
    section = None
    kept = []
    for line in rest:
        check_length(line, report)
        if not report.lenient:
            _mend_header(line, report)
        section = line.section = line.header or section
        if _is_well_formed(line, report):
            kept.append(line)
    tab_width = _tab_width([root, *kept], report)
    _nest(root, kept, tab_width, report)
    return root


def _from_root(lines: list[Line], report: Reporter) -> list[Line]:
    """The lines from the root on. Without a root, one is supplied so that other faults can be found."""
    if not lines:
        report.give_up(Code.EMPTY_FILE, report.whole_file, "the file holds only comments")
    first = lines[0].first
    if first.text in ROOTS:
        check_length(lines[0], report)
        return lines
    start = next((i for i, line in enumerate(lines) if line.first.text in _OPENINGS), None)
    if start is None and _looks_like_level(lines):
        report.give_up(
            Code.WRONG_FILE,
            first,
            "this looks like a level, not a game",
            "give the game first, then the level",
        )
    message = f"a game starts with `BasicGame` or `GameSpace`, not {quote(first.text)}"
    suggestion = report.did_you_mean(first.text, ROOTS)
    if start is None:
        report.give_up(Code.BAD_ROOT, first, message, suggestion or "this does not look like VGDL")
    if lines[start].first.text in ROOTS:
        line = lines[start].first.location.line
        report.error(Code.BAD_ROOT, first, message, f"remove the text above line {line}")
        check_length(lines[start], report)
        return lines[start:]
    report.error(Code.BAD_ROOT, first, message, suggestion or "add the line `BasicGame` above the sections")
    for line_below in lines[start:]:
        line_below.margin = " " + line_below.margin
    return [Line("", [first.spelt(ROOTS[0])]), *lines[start:]]


def _looks_like_level(lines: list[Line]) -> bool:
    widths = [len(line.first.location.text.rstrip()) for line in lines]
    commonest = max(Counter(widths).values())
    unbroken = all(len(line.words) == 1 for line in lines)
    return unbroken or (len(lines) > 1 and 3 * commonest >= 2 * len(lines))


def _mend_header(line: Line, report: Reporter) -> None:
    """Report a header with a colon or other words, and take it for the header that was meant."""
    name = line.first.text.removesuffix(":")
    if name in SECTIONS and not line.header and line.arrow is None:
        message = "a section header stands alone on its line"
        report.error(Code.UNKNOWN_SECTION, line.words[-1], message, f"write only {quote(name)}")
        line.words = [line.first.spelt(name)]


def _is_well_formed(line: Line, report: Reporter) -> bool:
    """Report what makes the reference drop a line. A strict reading mends it, to spare later messages."""
    if line.header:
        return True
    if not report.lenient and line.section in _SECTIONS_WITH_ARROWS and line.arrow is None:
        _split_off_arrow(line, report)
    if line.section == "LevelMapping":
        return True
    arrow, parameters = line.arrow, line.words[1:]
    if line.section == "InteractionSet" and len(line.words) > 1:
        if arrow is None:
            report.drop(
                Code.MISSING_ARROW, line.first, "the rule has no `>`", "write `first second > effect`"
            )
            return False
        parameters = line.words[arrow + 1 :]
        if all("=" in word.text or word.text == ARROW for word in parameters):
            report.drop(Code.BAD_RULE, line.words[arrow], "the rule names no effect after `>`")
            return False
    empty = next(filter(has_empty_value, parameters), None)
    if empty is None:
        return True
    report.drop(Code.EMPTY_VALUE, empty, "a parameter has no value", "write key=value, with no spaces")
    if report.lenient or line.section not in (None, "SpriteSet"):
        return False
    # Keep the type's name and class, or every rule about it would be reported too.
    stop = line.words.index(empty) - (empty.text == "=")
    line.words = line.words[: max(stop, 1)]
    return True


def _split_off_arrow(line: Line, report: Reporter) -> None:
    for index, word in enumerate(line.words):
        at = word.text.find(ARROW, 0 if index else 1)
        if at >= 0:
            arrow = word.part(at, at + 1)
            report.error(Code.MISSING_ARROW, arrow, "`>` needs a space on each side")
            before = word.part(0, len(word.text[:at].rstrip("-=")) if index else at)
            line.words[index : index + 1] = [part for part in (before, arrow, word.part(at + 1)) if part.text]
            return


def _tab_width(lines: list[Line], report: Reporter) -> int:
    """One column, unless that misplaces lines and the tab stops of editors agree on a sound tree."""
    tabbed = [line for line in lines if "\t" in line.margin]
    if not tabbed:
        return 1
    narrow = _parents(lines, 1)
    sound = {width: tree for width in _EDITORS_TAB_WIDTHS if (tree := _parents(lines, width))}
    if all(tree == narrow for tree in sound.values()) and narrow:
        return 1
    at = min((tabbed, [line for line in lines if " " in line.margin] or tabbed), key=len)[0].first
    suggestion = "indent with spaces only"
    if not report.lenient and not narrow and len({tuple(tree) for tree in sound.values()}) == 1:
        width = next(iter(sound))
        message = f"tabs are read as {width} columns; GVGAI counts one, and would misplace lines"
        report.warn(Code.TAB_INDENT, at, message, suggestion)
        return width
    if any(" " in line.margin for line in lines):
        message = "tabs and spaces are mixed, and a tab counts as one column"
        report.warn(Code.TAB_INDENT, at, message, suggestion)
    return 1


def _parents(lines: list[Line], tab_width: int) -> list[int] | None:
    """The index of each line's parent, or None if some line is misplaced at this width."""
    indents = [len(line.margin.expandtabs(tab_width)) for line in lines]
    path, parents = [0], [0]
    child_indents: dict[int, int] = {}
    for index, line in enumerate(lines[1:], 1):
        while path and indents[path[-1]] >= indents[index]:
            path.pop()
        if not path or (len(path) == 1) != bool(line.header):
            return None
        if len(path) > 2 and line.section != "SpriteSet":
            return None
        if child_indents.setdefault(path[-1], indents[index]) != indents[index]:
            return None
        parents.append(path[-1])
        path.append(index)
    return parents


def _nest(root: Line, lines: list[Line], tab_width: int, report: Reporter) -> None:
    indents = {line: len(line.margin.expandtabs(tab_width)) for line in (root, *lines)}
    path = [root]
    for line in lines:
        depth = len(path)
        while depth and indents[path[depth - 1]] >= indents[line]:
            depth -= 1
        if not report.lenient and line.first.text == line.header and depth != 1:
            _report_misplaced_header(line.first, too_deep=depth > 1, report=report)
            if depth > 1:
                indents[line] = indents[path[1]]
            depth = 1
        elif depth == 0:
            message = f"the line is not indented under {quote(root.first.text)}"
            report.drop(Code.OUTSIDE_SECTION, line.first, message, "indent it, or make it a comment with `#`")
            if report.lenient or len(path) == 1 or line.arrow is None:
                continue
            depth = 2
        elif (siblings := path[depth - 1].children) and indents[siblings[0]] != indents[line]:
            report.logged += 1
            if depth > 1 or line.header:
                message = (
                    f"the line is indented unlike line {siblings[0].first.location.line}, its first sibling"
                )
                report.warn(Code.UNEVEN_INDENT, line.first, message)
        del path[depth:]
        path[-1].children.append(line)
        path.append(line)


def _report_misplaced_header(header: Word, *, too_deep: bool, report: Reporter) -> None:
    where = "is inside another section" if too_deep else "is not indented under the first line"
    suggestion = "indent every section header alike, one step from the first line"
    report.error(Code.MISPLACED_SECTION, header, f"the section header {where}", suggestion)
