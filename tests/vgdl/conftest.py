from dataclasses import asdict

import pytest

from counterplay.mechanisms.gvgai import GVGAI
from counterplay.vgdl import read_game

GAME = """\
BasicGame
    SpriteSet
        goal > Immovable
        enemy > RandomNPC cooldown=2
        coin > Resource limit=3
    InteractionSet
        avatar wall > stepBack
        goal avatar > killSprite scoreChange=1
        avatar enemy > killSprite
    LevelMapping
        g > goal
        e > enemy
    TerminationSet
        SpriteCounter stype=goal win=True
        SpriteCounter stype=avatar win=False
"""
LEVEL = "wwwww\nwAegw\nwwwww\n"


@pytest.fixture
def game_text():
    return GAME


@pytest.fixture
def level_text():
    return LEVEL


@pytest.fixture(scope="session")
def read():
    known = GVGAI.vocabulary
    return lambda text, **options: read_game(text, known, **options)


@pytest.fixture
def edited(read):
    """Read the small game with one piece of its text replaced."""

    def read_edited(old, new, **options):
        assert old in GAME
        return read(GAME.replace(old, new), **options)

    return read_edited


@pytest.fixture
def game(read):
    return read(GAME).unwrap()


@pytest.fixture
def found():
    """A reading's diagnostics as (severity, code, line)."""
    return lambda reading: [(d.severity, d.code, d.location.line) for d in reading.diagnostics]


@pytest.fixture
def meaning():
    """A game or level without its text and locations."""
    spelling = {"text", "location", "type_locations"}
    return lambda value: asdict(
        value, dict_factory=lambda pairs: {k: v for k, v in pairs if k not in spelling}
    )
