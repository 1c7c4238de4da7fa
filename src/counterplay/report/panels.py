"""Pictures of a level side by side, each under its caption."""

from collections.abc import Iterable, Sequence

from PIL import Image, ImageDraw, ImageFont

from counterplay.engine.rendering import BACKGROUND, cell_size
from counterplay.engine.simulator import Simulator

_MARGIN, _LINE, _NARROWEST, _LARGEST_CELL = 8, 18, 230, 56
_INKS = (238, 240, 244), (160, 166, 178)


def panel_cell_size(simulator: Simulator) -> int:
    """A small level is enlarged to about the width of a caption."""
    return max(cell_size(simulator), min(_LARGEST_CELL, _NARROWEST // simulator.arena.plan.columns))


def captioned(panels: Iterable[tuple[Sequence[str], Image.Image]]) -> Image.Image:
    """A caption is a title, and perhaps a fainter line beneath it."""
    captions, pictures = zip(*panels, strict=True)
    width = max(_NARROWEST, *(each.width for each in pictures)) + 2 * _MARGIN
    top = _LINE * max(map(len, captions)) + _MARGIN
    sheet = Image.new("RGB", (width * len(pictures), top + pictures[0].height + _MARGIN), BACKGROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for place, (caption, picture) in enumerate(zip(captions, pictures, strict=True)):
        left = place * width + _MARGIN
        for row, text in enumerate(caption):
            pen.text((left, _MARGIN - 2 + (_LINE - 1) * row), text, font=font, fill=_INKS[row])
        sheet.paste(picture, (left, top))
    return sheet
