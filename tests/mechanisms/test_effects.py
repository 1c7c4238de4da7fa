import pytest
from scenes import case, check, facts, play, scene

import counterplay as cp
from counterplay.mechanisms.gvgai import GVGAI

GEM = "g avatar > collectResource;"
EAST = "Missile orientation=RIGHT"
WEST = "Missile orientation=LEFT"
BALL = "Missile physicstype=CONT orientation=RIGHT speed=4"

CASES = {
    "killSprite": case("Aa", "R", {"a": [], "score": 2}, "a avatar > killSprite scoreChange=2"),
    "killBoth": case("Aa", "R", {"a": [], "avatar": []}, "a avatar > killBoth"),
    "killAll": case("Aabb", "R", {"a": [(10, 0)], "b": []}, "a avatar > killAll stype=b"),
    "killIfHasLess": case("Aga", "RR", {"avatar": []}, GEM + "avatar a > killIfHasLess resource=g limit=1"),
    "killIfHasMore": case(
        "Aaga",
        "RRR",
        {"avatar": [], "score": 1},
        GEM + "avatar a > killIfHasMore resource=g limit=1 scoreChange=1",
    ),
    "killIfOtherHasMore": case(
        "Agaa",
        "RRR",
        {"a": [(30, 0)], "avatar_gems": 0},
        GEM + "a avatar > killIfOtherHasMore resource=g limit=1 subtract=True",
    ),
    "killIfFromAbove": case("Aa; a", "RD", {"a": [(10, 0)]}, "a avatar > killIfFromAbove"),
    "killIfFrontal": case("a bA", "..", {"a": []}, "a b > killIfFrontal", a=EAST, b=WEST),
    "killIfNotFrontal": case("a bA", "..", {"a": [(10, 0)]}, "a b > killIfNotFrontal", a=EAST, b=WEST),
    "killIfAlive": case(
        "Aa",
        "R",
        {"avatar": [(10, 0)], "score": 1},
        "a avatar > killSprite; avatar a > killIfAlive scoreChange=1",
    ),
    "killIfSlow": case("Aa", "R", {"a": []}, "a avatar > killIfSlow limspeed=1.5"),
    "killIfFast": case("Aa", "R", {"a": [(10, 0)]}, "a avatar > killIfFast limspeed=1.5"),
    "killIfNotUpright": case(
        "Aab",
        "RR",
        {"a": [(10, 0)], "b": []},
        "a avatar > killIfNotUpright; b avatar > killIfNotUpright",
        a="Immovable rotation=-1.57",
    ),
    "spawn": case("Aa", "R.", {"b": [(10, 0)] * 2}, "a avatar > spawn stype=b"),
    "spawnIfHasMore": case(
        "Aga",
        "RR.",
        {"b": [(20, 0)], "avatar_gems": 0},
        GEM + "avatar a > spawnIfHasMore stype=b resource=g limit=1 spend=1",
    ),
    "spawnIfHasLess": case(
        "Aaga", "RRR", {"b": [(10, 0)]}, GEM + "avatar a > spawnIfHasLess stype=b resource=g"
    ),
    "spawnBehind": case("Aa", "R.", {"b": [(0, 0)]}, "a avatar > spawnBehind stype=b"),
    "spawnAbove": case("Aa", "R", {"b": [(10, -10)]}, "a avatar > spawnAbove stype=b"),
    "spawnBelow": case("Aa", "R", {"b": [(0, 10)]}, "a avatar > spawnBelow stype=b stepBack=True"),
    "spawnLeft": case("Aa", "R", {"b": [(0, 0)]}, "a avatar > spawnLeft stype=b"),
    "spawnRight": case("Aa", "R", {"b": [(20, 0)]}, "a avatar > spawnRight stype=b"),
    "cloneSprite": case("Aa", "R.", {"a": [(10, 0)] * 4}, "a avatar > cloneSprite"),
    "spawnIfCounterSubTypes": case(
        "Aa",
        "R",
        {"b": [(10, 0)], "c": []},
        "a avatar > spawnIfCounterSubTypes stype=b estype=c stypeCount=a limit=1 subTypesNum=0",
    ),
    "updateSpawnType": case(
        "Aa",
        "R.",
        {"b": [(10, 0)], "c": [(10, 0)]},
        "a avatar > updateSpawnType spawnPoint=a stype=c",
        a="SpawnPoint stype=b",
    ),
    "transformTo": case(
        "Aa",
        "R",
        {"a": [], "b": [(10, 0)], "b_health": 4},
        "a avatar > transformTo stype=b",
        a="Immovable healthPoints=4",
    ),
    "transformToRandomChild": case(
        "Aa", "R", {"a": [], "b": []}, "a avatar > transformToRandomChild stype=x", x="Immovable\n      y >"
    ),
    "transformToAll": case(
        "Aabb", "R", {"b": [], "c": [(20, 0), (30, 0)]}, "a avatar > transformToAll stype=b stypeTo=c"
    ),
    "transformIfCount": case(
        "Aaa",
        "RR",
        {"b": [(20, 0)], "c": [(10, 0)]},
        "a avatar > transformIfCount stypeCount=a leq=1 stype=b estype=c",
    ),
    "transformToSingleton": case(
        "Aab", "R", {"b": [(10, 0)], "c": [(20, 0)]}, "a avatar > transformToSingleton stype=b stype_other=c"
    ),
    "collectResource": case("Agggg", "RRRR", {"avatar_gems": 3, "g": [(40, 0)]}, GEM),
    "collectResourceIfHeld": case(
        "Ag", "R", {"avatar_gems": 0, "g": [(10, 0)]}, "g avatar > collectResourceIfHeld heldResource=g"
    ),
    "changeResource": case("Aa", "R.", {"avatar_gems": 2}, "avatar a > changeResource resource=g value=2"),
    "addHealthPoints": case(
        "Aa",
        "R..",
        {"avatar_health": 2},
        "avatar a > addHealthPoints",
        avatar="MovingAvatar limitHealthPoints=3",
    ),
    "addHealthPointsToMax": case(
        "Aa",
        "R.",
        {"avatar_health": 3},
        "avatar a > addHealthPointsToMax value=2",
        avatar="MovingAvatar limitHealthPoints=3",
    ),
    "subtractHealthPoints": case(
        "Aa",
        "R.",
        {"a": [], "score": 6},
        "a avatar > subtractHealthPoints scoreChange=1 scoreChangeIfKilled=5",
        a="Immovable healthPoints=2",
    ),
    "removeScore": case(
        "Aab", "RR", {"score": 1}, "a avatar > killSprite scoreChange=5; avatar b > removeScore scoreChange=1"
    ),
    "stepBack": case(
        "A a",
        "RRR",
        {"avatar": [(10, 0)]},
        "avatar a > stepBack pixelPerfect=True",
        avatar="MovingAvatar speed=0.7",
    ),
    "undoAll": case("A a;b  ", "RR", {"avatar": [(10, 0)], "b": [(0, 10)]}, "avatar a > undoAll", b=EAST),
    "reverseDirection": case(
        "abA", "...", {"a": [(0, 0)], "a_facing": (-1, 0)}, "a b > reverseDirection", a=EAST
    ),
    "flipDirection": case("Aa", "R", {"a": [(10, 0)]}, "a avatar > flipDirection"),
    "turnAround": case(
        "Aa;  ;  ", "..", {"a": [(10, 20)], "a_facing": (-1, 0)}, "a EOS > turnAround", a=EAST
    ),
    "wrapAround": case("A a", "..", {"a": [(5, 0)]}, "a EOS > wrapAround offset=0.5", a=EAST),
    "bounceForward": case("Aa ", "R", {"a": [(20, 0)], "a_facing": (1, 0)}, "a avatar > bounceForward"),
    "pullWithIt": case("aA ", "...", {"avatar": [(30, 0)]}, "avatar a > pullWithIt", a=EAST),
    "teleportToExit": case(
        "Aa b", "R", {"avatar": [(30, 0)]}, "avatar a > teleportToExit", a="Portal stype=b"
    ),
    "align": case(
        "Aa",
        "R",
        {"avatar": [(10, 0)], "avatar_facing": (0, -1)},
        "avatar a > align",
        avatar="MovingAvatar speed=0.3",
        a="Immovable orientation=UP",
    ),
    "attractGaze": case(
        "abA", "...", {"a": [(10, 10)]}, "a b > attractGaze", a=EAST, b="Immovable orientation=DOWN"
    ),
    "halfSpeed": case("Aa", "R.", {"avatar_speed": 0.25}, "avatar a > halfSpeed"),
    "waterPhysics": case("abA", "...", {"a_facing": (0.999, 0.05)}, "a b > waterPhysics", a=BALL),
    "increaseSpeedToAll": case("Aab", "R", {"b_speed": 0.1}, "a avatar > increaseSpeedToAll stype=b"),
    "decreaseSpeedToAll": case(
        "Aa", "R", {"avatar_speed": 0}, "a avatar > decreaseSpeedToAll stype=avatar value=2"
    ),
    "setSpeedForAll": case("Aab", "R", {"b_speed": 3}, "a avatar > setSpeedForAll stype=b value=3"),
    "wallStop": case("a bA", "....", {"a": [(10, 0)], "a_speed": 0}, "a b > wallStop", a=BALL),
    "wallBounce": case("a bA", "....", {"a": [(8, 0)], "a_facing": (-1, 0)}, "a b > wallBounce", a=BALL),
    "wallReverse": case(
        "a bA", "....", {"a": [(8, 0)], "a_facing": (-1, 0), "a_speed": 4}, "a b > wallReverse", a=BALL
    ),
    "bounceDirection": case(
        "a bA", "....", {"a": [(12, 0)], "a_facing": (-1, 0)}, "a b > bounceDirection", a=BALL
    ),
    "shieldFrom": case(
        "Aa",
        "R",
        {"avatar": [(10, 0)]},
        "a avatar > shieldFrom stype=avatar ftype=killBoth; a avatar > killBoth",
    ),
    "addTimer": case(
        "Aab",
        "R..",
        {"b": [], "score": 2},
        "a avatar > addTimer ftype=killAll stype=b timer=2 scoreChange=1; a avatar > killSprite",
    ),
}


@pytest.mark.parametrize("effect", sorted(GVGAI.vocabulary.effects))
def test_effect(effect):
    check(*CASES[effect])


def test_flip_direction_reaches_all_four():
    model = scene("Aa", "a avatar > flipDirection")
    assert {facts(play(model, "R", seed))["a_facing"] for seed in range(40)} == {
        (0, 1),
        (1, 0),
        (0, -1),
        (-1, 0),
    }


def test_a_random_child_is_any_other_type_of_the_family():
    model = scene("Aa", "a avatar > transformToRandomChild stype=x", x="Immovable\n      y >\n      z >")
    assert {play(model, "R", seed).sprites[-1].type for seed in range(20)} == {"y", "z"}


QUIRKS = {
    "a dead avatar goes on scoring": case("Aa", "R..", {"score": 3}, "avatar a > killSprite scoreChange=1"),
    "a pair's effects run at its first mention": case(
        "Aa", "R", {"b": [(10, 0)]}, "a avatar > halfSpeed; avatar a > stepBack; a avatar > spawn stype=b"
    ),
    "two edge rules each run twice": case(
        "A", "L", {"avatar_health": 4}, "avatar EOS > addHealthPoints; avatar EOS > addHealthPoints"
    ),
    "timers that are due together run last first": case(
        "Aa",
        ".",
        {"a_speed": 1},
        "a TIME > setSpeedForAll stype=a value=1; a TIME > setSpeedForAll stype=a value=2",
    ),
    "a timer pays whatever its effect decides": case(
        "A", ".", {"score": 1}, "avatar TIME > killIfHasMore resource=g limit=1 scoreChange=1"
    ),
    "counters need a comma": case(
        "Aab",
        "RR",
        {"counters": (2, 3)},
        "a avatar > killSprite counter=1; b avatar > killSprite counter=2,3",
        "",
        "no_counters=2",
    ),
    "warnings end the game": case("A", "L" + "." * 40, {"tick": 26, "outcome": -1}, "avatar EOS > killBoth"),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_quirk(quirk):
    check(*QUIRKS[quirk])


@pytest.mark.parametrize(
    ("rule", "complaint"),
    [
        ("a TIME > cloneSprite", "is created while"),
        ("a TIME > halfSpeed repeating=True timer=0", "never ends"),
        (
            "a avatar > transformTo stype=b killSecond=True; b TIME > halfSpeed repeating=True timer=1",
            "has been removed",
        ),
    ],
)
def test_where_the_reference_crashes_a_run_raises_and_a_batch_flags_it(rule, complaint):
    model = scene("Aa", rule)
    with pytest.raises(cp.PlayError, match=rf"<game>:\d+: error: .*{complaint}"):
        play(model, "R..")
    batch = model.batch(1)
    right = model.actions[0].index("RIGHT")
    assert any(batch.step([right])[1][0] for _ in range(3))
    assert complaint in batch.faults[0]
    assert batch.state(0).tick == 0


def test_a_sprite_born_during_a_pass_meets_that_pass_in_the_next_tick():
    model = scene(
        "Aab",
        "x avatar > transformTo stype=z",
        x="Immovable\n      y >\n      z >",
        a="SpawnPoint stype=y total=1",
    )
    first, second = (play(model, keys).sprites[-1] for keys in ("R", "R."))
    assert (first.type, second.type, second.id) == ("z", "z", first.id + 1)
