"""Pictures inside a page."""

import base64
import io

from PIL import Image


def data_uri(picture: Image.Image | bytes) -> str:
    """Of a picture, or of the bytes of an SVG."""
    if isinstance(picture, bytes):
        return f"data:image/svg+xml;base64,{base64.b64encode(picture).decode()}"
    buffer = io.BytesIO()
    picture.save(buffer, "PNG")
    return f"data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}"
