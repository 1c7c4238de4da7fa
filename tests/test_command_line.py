import re
import tomllib
from pathlib import Path

import pytest
import typer

from counterplay.cli import build_app


def commands(group, path=()):
    for name, command in group.commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [(*path, name)]


def test_the_version_is_the_projects(cli):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text(encoding="utf-8"))
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"counterplay {project['project']['version']}\n")


@pytest.mark.parametrize("path", list(commands(typer.main.get_command(build_app()))), ids=" ".join)
def test_a_commands_help_has_an_example_and_offers_json(cli, path):
    text = re.sub(r"\s+", " ", cli(*path, "--help").out)
    assert f"Example: counterplay {' '.join(path)}" in text
    assert "--json" in text
