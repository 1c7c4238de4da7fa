import pytest
from scenes import case, check

from counterplay.mechanisms.gvgai import GVGAI

EAT = "a avatar > killSprite scoreChange=1"

CASES = {
    "SpriteCounter": case("Aaa", "RRR", {"tick": 2, "outcome": 1}, EAT, "SpriteCounter stype=a win=True"),
    "SpriteCounterMore": case(
        "Aa",
        "....",
        {"tick": 3, "outcome": 0},
        "",
        "SpriteCounterMore stype=b limit=3",
        a="SpawnPoint stype=b",
    ),
    "MultiSpriteCounter": case(
        "Aaab", "RRR", {"tick": 2, "outcome": 1}, EAT, "MultiSpriteCounter stype1=a stype2=b limit=1 win=True"
    ),
    "MultiSpriteCounterSubTypes": case(
        "Aaa", ".RR", {"tick": 2}, EAT, "MultiSpriteCounterSubTypes stype1=a limit=1 subTypesNum=1"
    ),
    "Timeout": case("Aa", "R....", {"tick": 3, "outcome": 1}, EAT, "Timeout limit=2 count_score=True"),
    "StopCounter": case(
        "Aa", "..R.", {"tick": 3}, EAT, "StopCounter stype1=a limit=1; SpriteCounter stype=b"
    ),
}


@pytest.mark.parametrize("name", sorted(GVGAI.vocabulary.terminations))
def test_termination(name):
    check(*CASES[name])


def test_a_game_is_lost_at_the_built_in_limit():
    check(*case("A", "." * 2005, {"tick": 2001, "outcome": 0}))
