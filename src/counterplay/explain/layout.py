"""Fitting an answer on one screen."""

import textwrap
from collections.abc import Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 140, 25


class Section(NamedTuple):
    title: str
    items: Sequence[object]
    """The most important first."""
    most: int
    """How many are shown where there is room."""


def wrapped(line: str) -> list[str]:
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.wrap(line, WIDTH, subsequent_indent=indent, break_on_hyphens=False)


def in_full(head: Sequence[str], sections: Sequence[Section]) -> str:
    return "\n".join([*head, *(line for each in sections for line in _lines(each, len(each.items)))])


def on_one_screen(head: Sequence[str], sections: Sequence[Section]) -> str:
    """The longest section gives up its last item, until all fits."""
    shown = [min(each.most, len(each.items)) for each in sections]
    while True:
        blocks = [head, *map(_lines, sections, shown)]
        blocks = [[part for line in block for part in wrapped(line)] for block in blocks]
        cuttable = [index for index, count in enumerate(shown) if count]
        if sum(map(len, blocks)) <= HEIGHT or not cuttable:
            return "\n".join(line for block in blocks for line in block)
        shown[max(cuttable, key=lambda index: len(blocks[index + 1]))] -= 1


def _lines(section: Section, count: int) -> list[str]:
    title, items, _ = section
    lines = [title] * bool(title and items) + [f"  {each}" for each in items[:count]]
    return lines + [f"  and {len(items) - count:,} more"] * (count < len(items))
