import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from counterplay.cli import main
from counterplay.llm import ModelError, open_embedder

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party test data beside the project."""
    if not SHARED.is_dir():
        (pytest.fail if os.environ.get("COUNTERPLAY_NEEDS_SHARED") else pytest.skip)("needs ../shared")
    return SHARED


@dataclass
class Finished:
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run `counterplay ARGUMENTS` in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        return Finished(stop.value.code or 0, captured.out, captured.err)

    return run


@pytest.fixture(scope="session")
def minilm():
    embedder = open_embedder()
    try:
        embedder.embed(["ready"])
    except ModelError as error:
        pytest.skip(str(error))
    return embedder
