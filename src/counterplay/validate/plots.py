"""A screening as one picture: the verdicts, the solutions' lengths, and how a random player does."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

from PIL import Image, ImageDraw, ImageFont

from counterplay._support.files import replacing, write_text
from counterplay._support.words import printable
from counterplay.errors import FileError
from counterplay.validate.verdict import Verdict, tally

_PANEL, _HEIGHT, _MARGIN = 380, 320, 24
_FLOOR, _TALLEST = 266, 170
_BINS, _TEXT_SIZE, _PNG_SCALE = 8, 12, 2
_INK, _BLUE = "#22252b", "#4477aa"
_VERDICTS = {"yes": "#228833", "no": "#cc3311", "unknown": "#ddaa33", "broken": "#888888"}
_RATE_BINS = {"0": 0.0, "to 5%": 0.05, "to 25%": 0.25, "to 50%": 0.5, "to 75%": 0.75, "to 100%": 1.0}


class _Bar(NamedTuple):
    left: float
    top: float
    right: float
    colour: str


class _Label(NamedTuple):
    centre: float
    baseline: float
    text: str
    size: int = _TEXT_SIZE


def check_plot_path(path: Path) -> None:
    """Refuse now what would fail after a long screening."""
    if path.suffix.lower() not in (".png", ".svg"):
        raise FileError(f"cannot write {path}: a plot is saved as .png or .svg")


def plot_screening(verdicts: Sequence[Verdict], title: str, path: Path) -> None:
    check_plot_path(path)
    rates = [each.random.share for each in verdicts if each.random]
    binned = Counter(next(name for name, top in _RATE_BINS.items() if rate <= top) for rate in rates)
    panels = {
        "Levels by verdict": tally(verdicts),
        "Solved levels by ticks in the solution": _lengths(
            [n for each in verdicts if (n := each.solution_length)]
        ),
        "Levels by a random player's win rate": {name: binned[name] for name in _RATE_BINS},
    }
    width = _PANEL * len(panels)
    shapes: list[_Bar | _Label] = [_Label(width / 2, 28, f"{printable(title)}: {len(verdicts):,} levels", 17)]
    for index, (heading, counts) in enumerate(panels.items()):
        shapes += _panel(index * _PANEL, heading, counts)
    (_write_svg if path.suffix.lower() == ".svg" else _write_png)(shapes, width, path)


def _lengths(lengths: list[int]) -> dict[str, int]:
    if not lengths:
        return {"none solved": 0}
    step = math.ceil(max(lengths) / _BINS)
    counts = Counter(math.ceil(each / step) for each in lengths)
    return {f"{'to ' * (step > 1)}{index * step}": counts[index] for index in range(1, max(counts) + 1)}


def _panel(left: int, heading: str, counts: dict[str, int]) -> Iterator[_Bar | _Label]:
    yield _Label(left + _PANEL / 2, 62, heading, 14)
    width, most = (_PANEL - 2 * _MARGIN) / len(counts), max(1, *counts.values())
    for index, (name, count) in enumerate(counts.items()):
        start, top = left + _MARGIN + index * width, _FLOOR - max(_TALLEST * count / most, 1)
        yield _Bar(start + 3, top, start + width - 3, _VERDICTS.get(name, _BLUE))
        yield _Label(start + width / 2, top - 5, f"{count:,}")
        yield _Label(start + width / 2, _FLOOR + 18, name, _TEXT_SIZE - 1)


def _write_svg(shapes: list[_Bar | _Label], width: int, path: Path) -> None:
    elements = (
        f'<rect x="{each.left:.1f}" y="{each.top:.1f}" width="{each.right - each.left:.1f}" '
        f'height="{_FLOOR - each.top:.1f}" fill="{each.colour}"/>'
        if isinstance(each, _Bar)
        else f'<text x="{each.centre:.1f}" y="{each.baseline:.1f}" font-size="{each.size}">'
        f"{escape(each.text)}</text>"
        for each in shapes
    )
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {_HEIGHT}" font-family="sans-serif" '
        f'text-anchor="middle" fill="{_INK}">\n<rect width="100%" height="100%" fill="white"/>'
    )
    write_text(path, "\n".join([opening, *elements, "</svg>\n"]))


def _write_png(shapes: list[_Bar | _Label], width: int, path: Path) -> None:
    image = Image.new("RGB", (width * _PNG_SCALE, _HEIGHT * _PNG_SCALE), "white")
    canvas = ImageDraw.Draw(image)
    for each in shapes:
        if isinstance(each, _Bar):
            canvas.rectangle([edge * _PNG_SCALE for edge in (*each[:3], _FLOOR)], each.colour)
        else:
            place, font = (
                (each.centre * _PNG_SCALE, each.baseline * _PNG_SCALE),
                ImageFont.load_default(each.size * _PNG_SCALE),
            )
            canvas.text(place, each.text, _INK, font, anchor="ms")
    with replacing(path) as temporary:
        image.save(temporary)
