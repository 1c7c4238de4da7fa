"""Pictures inside a page."""

import base64
import io
from collections.abc import Iterable
from html import escape

from PIL import Image

MOST_FIGURES = 6


def data_uri(picture: Image.Image | bytes) -> str:
    """Of a picture, or of the bytes of an SVG."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"


def figure(picture: Image.Image | bytes, caption: str, widest: int = 300) -> str:
    image = f'<img src="{data_uri(picture)}" alt="{escape(caption)}" style="max-width:min({widest}px,100%)">'
    return f'<figure style="margin:0">{image}<figcaption>{escape(caption)}</figcaption></figure>'


def sheet(figures: Iterable[str], text: str) -> str:
    row = f'<div style="display:flex;flex-wrap:wrap;gap:8px;align-items:flex-start">{"".join(figures)}</div>'
    return f'<div>{row}<pre style="white-space:pre-wrap">{escape(text)}</pre></div>'
