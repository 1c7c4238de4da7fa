"""Matplotlib's figures, and the files that they go to."""

from pathlib import Path
from typing import Any

from counterplay._support.extras import require
from counterplay._support.files import replacing
from counterplay.errors import FileError


def require_plot_path(path: Path) -> None:
    """Refuse now what would fail after long work."""
    if path.suffix.lower() not in (".svg", ".png", ".pdf"):
        raise FileError(f"cannot write {path}: a plot is saved as .svg, .png or .pdf")
    require("matplotlib.figure", "plot")


def new_figure(width: float, height: float) -> Any:
    """The sizes are in inches."""
    return require("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def save_figure(figure: Any, path: Path) -> None:
    with replacing(path) as temporary:
        figure.savefig(temporary)
