"""Text that would do nothing is reported."""

import pytest

import counterplay as cp
from counterplay import vgdl
from counterplay.mechanisms.gvgai import GVGAI


def reading(sprite="Immovable", rule="killSprite", lenient=False):
    text = f"""BasicGame
    SpriteSet
        a > {sprite}
    InteractionSet
        avatar a > {rule}
    LevelMapping
        a > a
    TerminationSet
        Timeout limit=5 use_counter=True compare=True limits=1,
"""
    return vgdl.read_game(text, GVGAI.vocabulary, lenient=lenient)


def unread(**parts):
    found = [each for each in reading(**parts).warnings if each.code == "unread-parameter"]
    return [each.location.text[each.location.column - 1 :][: each.length] for each in found]


@pytest.mark.parametrize(
    ("part", "line", "keys"),
    [
        ("rule", "killSprite prob=0.1 scoreChange=1", ["prob"]),
        ("rule", "transformTo stype=a prob=0.5 sequential=True", ["prob", "sequential"]),
        ("rule", "spawn stype=a prob=0.5", []),
        ("rule", "subtractHealthPoints scoreChangeIfKilled=2", []),
        ("rule", "addTimer ftype=killAll stype=a timer=2 prob=0.5", ["prob"]),
        ("sprite", "RandomNPC timeToLive=3 cons=2 img=bat", ["timeToLive"]),
        ("sprite", "Missile timeToLive=3 jump_strength=2 isFirstTick=False", ["jump_strength"]),
        ("sprite", "PathChaser stype=avatar maxDistance=3 fleeing=True", ["maxDistance", "fleeing"]),
        ("sprite", "AlternateChaser stype1=avatar stype2=wall", ["stype2"]),
        ("sprite", "ResourcePack resource_name=a limit=3 value=2", ["limit"]),
        ("sprite", "Resource limit=3 value=2", []),
        ("sprite", "Portal stype=wall", []),
        ("sprite", "WizardAvatar stype=wall facing_dir=LEFT last_block_time=2 jump_strength=3", []),
    ],
)
def test_a_parameter_that_is_never_read_is_reported(part, line, keys):
    assert unread(**{part: line}) == keys


def test_the_suggestion_names_what_does_read_it():
    (warning,) = reading(rule="killSprite prob=0.1").warnings
    assert "spawn" in warning.suggestion


def test_an_unknown_class_is_an_error_without_a_level():
    with pytest.raises(cp.VgdlError, match="did you mean `Missile`"):
        cp.compile_text("BasicGame\n  SpriteSet\n    dart > Misile\n")
    assert [each.code for each in reading("Misile", lenient=True).warnings] == ["unknown-class"]
