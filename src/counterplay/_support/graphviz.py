"""Running Graphviz."""

import os
import sys
import threading
from functools import cache
from pathlib import Path
from typing import Any

_STANDARD_ERROR = 2
_LOADING = threading.Lock()


def render(picture: Any, extension: str, program: str = "dot") -> bytes:
    """Lay out a `pygraphviz.AGraph`, and draw it in a format such as `svg`."""
    # Two threads that swapped standard error at once could leave it shut off.
    with _LOADING:
        _load_fonts_quietly()
    return picture.draw(format=extension, prog=program)


@cache
def _load_fonts_quietly() -> None:
    """The Fontconfig in pygraphviz's wheel complains, from C, of a newer system's sample settings."""
    import pygraphviz

    one_label = pygraphviz.AGraph("graph { a }")
    if sys.stderr:
        sys.stderr.flush()
    with Path(os.devnull).open("wb") as nowhere:
        kept = os.dup(_STANDARD_ERROR)
        try:
            os.dup2(nowhere.fileno(), _STANDARD_ERROR)
            one_label.draw(format="svg", prog="dot")
        finally:
            os.dup2(kept, _STANDARD_ERROR)
            os.close(kept)
