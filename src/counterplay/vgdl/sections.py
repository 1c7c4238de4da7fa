"""Picks out the sections of a game, and reports the lines that belong to none."""

from collections.abc import Iterator

from counterplay.vgdl.codes import Code
from counterplay.vgdl.lines import SECTIONS, Line
from counterplay.vgdl.reporter import Reporter, quote


def section_headers(root: Line, report: Reporter) -> list[Line]:
    """The headers in file order. Exactly one of them is a SpriteSet."""
    headers = []
    for line in root.children:
        # The reference crashes on these lines, and passes over other strays.
        crashes = line.section is None or (line.section == "InteractionSet" and len(line.words) > 1)
        if line.first.text in SECTIONS and line.header:
            headers.append(line)
        elif line.first.text in SECTIONS and not crashes:
            # The reference takes it for the section, but reads its lines by the grammar of the one before.
            report.refuse(Code.UNKNOWN_SECTION, line.words[1], "a section header stands alone on its line")
            line.section = line.first.text
            headers.append(line)
        else:
            _report_stray(line, crashes, report)
    sprite_sets = [header for header in headers if header.section == "SpriteSet"]
    if not sprite_sets:
        report.give_up(Code.MISSING_SECTION, root.first, "the game has no SpriteSet")
    for extra in sprite_sets[1:]:
        report.error(Code.MISPLACED_SECTION, extra.first, "a game has one SpriteSet", "merge the two")
        sprite_sets[0].children += extra.children
        headers.remove(extra)
    return headers


def entries(header: Line, report: Reporter) -> Iterator[Line]:
    """The lines of a flat section, up to the point where a lenient reading stops."""
    for line in header.children:
        if line.section != header.section:
            message = f"the line is under the {header.section}, but belongs to the {line.section}"
            report.abandon(Code.MISPLACED_SECTION, line.first, message, "indent every section header alike")
        if report.abandoned:
            return
        if line.section == header.section:
            yield line
        for child in line.children:
            report.warn(
                Code.OVER_INDENTED,
                child.first,
                "the line is ignored, because it is indented more than the one above",
                f"only a SpriteSet nests: align it with line {line.first.location.line}",
            )


def _report_stray(line: Line, crashes: bool, report: Reporter) -> None:
    emit = report.error if crashes else report.warn
    lost = f"; it and the {len(line.children)} line(s) under it are ignored" if line.children else ""
    outcome = "" if crashes else lost or " and is ignored"
    suggestion = report.did_you_mean(line.first.text, SECTIONS)
    if suggestion or (len(line.words) == 1 and line.children):
        message = f"{quote(line.first.text)} is not a section{outcome}"
        emit(
            Code.UNKNOWN_SECTION, line.first, message, suggestion or f"the sections are {', '.join(SECTIONS)}"
        )
    else:
        message = f"the line is outside every section{outcome}"
        emit(Code.OUTSIDE_SECTION, line.first, message, "indent it under a section header")
