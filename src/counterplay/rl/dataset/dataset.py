"""A dataset as users open it."""

from pathlib import Path

from counterplay._support.files import StrPath
from counterplay._support.progress import Progress
from counterplay.mechanisms.choosing import Files
from counterplay.rl.dataset.exports import export
from counterplay.rl.dataset.folder import Folder, read_manifest


class Dataset(Folder):
    """Made by `write_dataset` or `open_dataset`. Its tables list the transitions in the same order."""

    def export(
        self, tool: str, folder: StrPath | None = None, *, progress: Progress | None = None
    ) -> list[Path]:
        """Write the table and its graph as dowhy, pgmpy, tigramite, causal-learn or coda takes them."""
        return export(self, tool, Path(folder or self.path / "exports" / tool), progress)


def open_dataset(path: StrPath, *, mechanisms: Files | None = None) -> Dataset:
    """Open the folder that `write_dataset` or `counterplay dataset` wrote.

    Its `model` needs the files of any `mechanisms` of your own that it was made with.
    """
    return Dataset(Path(path), read_manifest(path), mechanisms)
