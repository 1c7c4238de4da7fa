import pytest
from scenes import case, check, facts, play, scene

from counterplay.mechanisms.gvgai import GVGAI

WALLS = ("", "", "obs=wall")
MAZE = "awA; w ;   "
GROUND = "Immovable solid=True"
FALLER = "physicstype=CONT gravity=1 speed=3 orientation=DOWN"

CASES = {
    "Immovable": case("aA", "...", {"a": [(0, 0)]}, a="Immovable speed=1 orientation=RIGHT"),
    "Door": case("aA", "...", {"a": []}, a="Door timeToLive=2"),
    "Conveyor": case("aA", "L.", {"a": [(0, 0)], "avatar": [(0, 0)]}, a="Conveyor speed=1 orientation=RIGHT"),
    "Passive": case("aA", "...", {"a": [(0, 10)]}, a="Passive speed=0.5 orientation=DOWN"),
    "SpriteProducer": case("aA", "..", {"a": [(0, 10)]}, a="SpriteProducer speed=1 orientation=DOWN"),
    "Missile": case("aA", "....", {"a": [(0, 20)]}, a="Missile orientation=DOWN cooldown=2"),
    "ErraticMissile": case("aA", "...", {"a": [(0, 20)]}, a="ErraticMissile orientation=DOWN"),
    "RandomMissile": case("aA", "...", {"a": [(0, 20)]}, a="RandomMissile orientation=DOWN"),
    "Portal": case("aA", "L", {"avatar": []}, "avatar a > teleportToExit", a="Portal stype=b"),
    "Resource": case(
        "aA", "L", {"avatar_gems": 2}, "a avatar > collectResource", a="Resource resource_name=g value=2"
    ),
    "ResourcePack": case(
        "aA",
        "L",
        {"avatar_gems": 3},
        "a avatar > collectResource",
        a="ResourcePack resource_name=g value=9 limit=9",
    ),
    "Flicker": case("abA", "...", {"a": [], "b": [(10, 0)]}, a="Flicker", b="Flicker limit=2"),
    "OrientedFlicker": case("aA", "..", {"a": [(0, 10)]}, a="OrientedFlicker speed=1 orientation=DOWN"),
    "Spreader": case("aA", "..", {"b": [(0, -10), (-10, 0), (0, 10), (10, 0)]}, a="Spreader stype=b"),
    "SpawnPoint": case("aA", "....", {"a": [], "b": [(0, 0)] * 2}, a="SpawnPoint stype=b cooldown=3 total=2"),
    "Bomber": case(
        "aA", "...", {"b": [(0, 0), (0, 0), (10, 0)], "b_facing": (1, 0)}, a="Bomber stype=b speed=1"
    ),
    "RandomBomber": case(
        "aA", "..", {"b": [(0, 0)] * 2, "a": [(10, 0)]}, a="RandomBomber stype=b stationary=True"
    ),
    "BomberRandomMissile": case("aA", "..", {"c": [(0, 0)] * 2}, a="BomberRandomMissile stypeMissile=c,c"),
    "SpawnPointMultiSprite": case(
        "aA", "..", {"a": [], "b": [(0, 0)], "c": [(0, 0)]}, a="SpawnPointMultiSprite stypes=b,c total=1"
    ),
    "RandomNPC": case("aA", "...", {"a": [(0, 0)]}, a="RandomNPC cons=3"),
    "RandomInertial": case("aA", "..", {"a": [(0, 0)], "a_speed": 0}, a="RandomInertial cons=2"),
    "Chaser": case("a   A", "..", {"a": [(20, 0)]}, a="Chaser stype=avatar"),
    "Fleeing": case("a   A", "..", {"a": [(0, 0)]}, a="Fleeing stype=avatar maxDistance=39 cons=2"),
    "LOSChaser": case("a   A", "..", {"a": [(0, 0)]}, a="LOSChaser stype=avatar cons=2"),
    "PathChaser": case(MAZE, "...", {"a": [(10, 20)]}, *WALLS, a="PathChaser stype=avatar"),
    "AlternateChaser": case("a   A", "..", {"a": [(20, 0)]}, a="AlternateChaser stype1=avatar fleeing=True"),
    "RandomAltChaser": case("a   A", "..", {"a": [(20, 0)]}, a="RandomAltChaser stype1=avatar"),
    "PathAltChaser": case(MAZE, "...", {"a": [(10, 20)]}, *WALLS, a="PathAltChaser stype1=avatar"),
    "RandomPathAltChaser": case(
        MAZE, "....", {"a": [(20, 20)]}, *WALLS, a="RandomPathAltChaser stype1=avatar"
    ),
    "Walker": case(
        "aA", "...", {"a": [(-10, 0)], "a_speed": 5}, a="Walker physicstype=CONT orientation=LEFT"
    ),
    "WalkerJumper": case("aA;  ;b ", "....", {"a_facing": (0, 1)}, a=f"WalkerJumper {FALLER} probability=1"),
    "MovingAvatar": case("A", "RRD", {"avatar": [(20, 10)], "avatar_facing": (0, 0)}),
    "HorizontalAvatar": case("A", "RD", {"avatar": [(10, 0)]}, avatar="HorizontalAvatar"),
    "VerticalAvatar": case("A", "RD", {"avatar": [(0, 10)]}, avatar="VerticalAvatar"),
    "NullAvatar": case("A", "RD", {"avatar": [(0, 0)]}, avatar="NullAvatar"),
    "FlakAvatar": case(
        "Ag",
        "!R!!",
        {"a": [(10, 0)], "avatar_gems": -1},
        "g avatar > collectResource",
        avatar="FlakAvatar stype=a ammo=g ammoCost=2",
    ),
    "OrientedAvatar": case(
        "A", "RDD", {"avatar": [(10, 10)], "avatar_facing": (0, 1)}, avatar="OrientedAvatar"
    ),
    "ShootAvatar": case(
        "A",
        "D!",
        {"a": [], "b": [(0, 10)], "b_facing": (0, 1)},
        avatar="ShootAvatar stype=a,b ammo=g",
        b="Missile",
    ),
    "ShootOnlyAvatar": case(
        "A", "UR", {"avatar": [(0, 0)], "a": [], "b": [(10, 0)]}, avatar="ShootOnlyAvatar stype=a,b"
    ),
    "MissileAvatar": case("A", "DDD", {"avatar": [(20, 0)]}, avatar="MissileAvatar"),
    "OngoingAvatar": case("A", "..D.", {"avatar": [(10, 20)]}, avatar="OngoingAvatar"),
    "OngoingShootAvatar": case("A", ".!", {"a": [(20, 0)]}, avatar="OngoingShootAvatar stype=a"),
    "OngoingTurningAvatar": case(
        "A",
        ".LD",
        {"avatar": [(10, 10)], "a": [(0, 0), (10, 0)]},
        avatar="OngoingTurningAvatar spawnBehind=a",
    ),
    "AimedAvatar": case("A", "D!", {"a": [(8, 4)] * 2}, avatar="AimedAvatar stype=a angle_diff=0.5"),
    "BirdAvatar": case("A", "!", {"avatar_facing": (0.1, -0.995)}, avatar="BirdAvatar physicstype=CONT"),
    "CarAvatar": case(
        "A", "..D", {"avatar": [(12, 0)], "avatar_speed": 4}, avatar="CarAvatar physicstype=CONT"
    ),
    "LanderAvatar": case(
        "A",
        "RU",
        {"avatar_facing": (0.955, 0.296), "avatar_speed": 1},
        avatar="LanderAvatar physicstype=CONT",
    ),
    "SpaceshipAvatar": case(
        "A",
        "!D",
        {"a": [(10, 0)] * 2, "avatar_facing": (-1, 0)},
        avatar="SpaceshipAvatar physicstype=CONT stype=a",
    ),
    "PlatformerAvatar": case(
        "A;a",
        "..!",
        {"avatar_facing": (0, -1), "avatar_speed": 10},
        "avatar a > wallStop",
        avatar=f"PlatformerAvatar {FALLER}",
        a=GROUND,
    ),
    "WizardAvatar": case("A", "L....U", {"a": [(-12, 0)]}, avatar="WizardAvatar physicstype=CONT stype=a"),
}


@pytest.mark.parametrize("name", sorted(GVGAI.vocabulary.sprite_classes))
def test_sprite_class(name):
    check(*CASES[name])


@pytest.mark.parametrize("noise", ["keyed", "gvgai"])
@pytest.mark.parametrize(
    ("line", "reached"),
    [
        ("RandomNPC", {(0, 10), (10, 0), (0, -10), (-10, 0)}),
        ("Chaser stype=avatar", {(10, 0), (0, 10)}),
        ("Fleeing stype=avatar", {(-10, 0), (0, -10)}),
        ("AlternateChaser stype1=b,c", {(10, 0), (0, 10)}),
        ("RandomAltChaser stype1=b epsilon=0.5", {(0, 10), (10, 0), (0, -10), (-10, 0)}),
    ],
)
def test_random_steps_reach_every_option_and_no_other(line, reached, noise):
    model = scene("a b;   ;c A", a=line)
    assert {facts(play(model, ".", seed * 7919, noise))["a"][0] for seed in range(80)} == reached


@pytest.mark.parametrize(("probability", "rises"), [(0, False), (1, True)])
def test_a_walker_jumper_jumps_only_by_its_probability(probability, rises):
    line = f"WalkerJumper {FALLER} jump_strength=9 probability={probability}"
    states = scene("aA;b ", "a b > wallStop", a=line, b=GROUND).run(["NIL"] * 6).states
    assert any(facts(state)["a"][0][1] < 0 for state in states) == rises
