"""The files that Matplotlib's plots go to."""

from pathlib import Path

from counterplay._extras import require
from counterplay.errors import FileError


def require_plot_path(path: Path, extra: str) -> None:
    """Refuse now what would fail after long work. `extra` is the one that should have brought Matplotlib."""
    if path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise FileError(f"cannot write {path}: a plot is saved as .svg, .png or .pdf")
    require("matplotlib.figure", extra)
