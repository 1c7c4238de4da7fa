"""Every command runs under the guard that keeps its outputs from replacing its inputs."""

import os
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperCommand

from counterplay._support.files import is_file
from counterplay._support.guard import before_writing, guarding
from counterplay.errors import FileError

_OUTPUT_ENDINGS = ("output", "plot")
"""An option whose name ends so names a file to write, unless it shows FOLDER as its value."""
_LOG = "--log"


def guard_commands(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = _GuardedCommand
    for group in app.registered_groups:
        assert group.typer_instance
        guard_commands(group.typer_instance)


class _GuardedCommand(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        named: list[Path] = []
        outputs: list[Path] = []
        logs: list[Path] = []
        for parameter in self.params:
            paths = _paths_in(ctx.params.get(parameter.name))
            if _LOG in parameter.opts or parameter.metavar == "FOLDER":
                logs += paths
            elif any(name.endswith(_OUTPUT_ENDINGS) for name in parameter.opts):
                outputs += paths
            else:
                named += paths
        for path in outputs:
            _require_writable(path)
        inputs = [path for path in named if is_file(str(path))]
        with guarding(inputs, outputs, [*logs, *filter(os.path.isdir, named)]):
            for path in logs:
                before_writing(path)
            return super().invoke(ctx)


def _paths_in(value: object) -> list[Path]:
    values = value if isinstance(value, list | tuple) else [value]
    return [Path(each) for each in values if isinstance(each, str | Path) and each]


def _require_writable(path: Path) -> None:
    """Refuse now what would fail after the work."""
    target = Path(os.path.realpath(path))
    nearest = next(filter(os.path.exists, [target, *target.parents]))
    if nearest == target and target.is_dir():
        raise FileError(f"cannot write {path}: it is a folder")
    if nearest != target and not nearest.is_dir():
        raise FileError(f"cannot write {path}: {nearest} is not a folder")
    if not os.access(nearest, os.W_OK):
        raise FileError(f"cannot write {path}: {nearest} is read-only")
