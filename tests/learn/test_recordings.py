"""Theories from recordings, against the games that made them."""

import json
import re

import pytest

import counterplay as cp
from counterplay.errors import FileError
from counterplay.learn import FrameError, Learner, Recording, read_recordings
from counterplay.mechanisms.declarations import effect, sprite_class
from counterplay.mechanisms.gvgai import GVGAI
from counterplay.mechanisms.kinds import DOWN, RIGHT
from counterplay.mechanisms.physics import active_move
from counterplay.mechanisms.state import Sprite
from counterplay.mechanisms.world import World
from counterplay.validate import grade
from counterplay.validate.learning import frame_of

ROOM = "wwwwwww wA.t..w w.t.t.w w..t..w wwwwwww"


def lines_of(learner):
    findings = learner.findings()
    return {each.line for each in (*findings.types, *findings.rules, *findings.terminations)}


@pytest.mark.parametrize(
    ("sprites", "rules", "level"),
    [
        (["tile > Immovable"], ["tile avatar > killSprite scoreChange=3"], ROOM),
        (["tile > Passive"], ["tile avatar > bounceForward", "tile wall > undoAll"], ROOM),
        (["tile > Immovable", "mud > Immovable"], ["tile avatar > transformTo stype=mud"], ROOM),
        (["tile > RandomNPC cons=3 cooldown=2"], ["tile wall > stepBack"], ROOM),
        (["tile > Chaser stype=avatar cooldown=3"], [], ROOM),
        (["tile > Missile orientation=LEFT speed=0.5"], ["tile wall > reverseDirection"], ROOM),
        (
            ["tile > Portal stype=exit", "exit > Immovable"],
            ["avatar tile > teleportToExit"],
            "wwwwww wAt..w w...ew wwwwww",
        ),
        (["dart > Flicker limit=3", "tile > SpawnPoint stype=dart cooldown=7 total=4"], [], ROOM),
        (
            ["dart > Missile singleton=True speed=0.25", "avatar > ShootAvatar stype=dart"],
            ["dart EOS > killSprite"],
            "wwwww w...w w.A.w w...w wwwww",
        ),
        (
            ["tile > Immovable", "raft > Immovable"],
            ["avatar raft > shieldFrom stype=tile ftype=killSprite", "avatar tile > killSprite"],
            "wwwwwww wA*.*tw w*.*.tw wwwwwww",
        ),
        (["tile > Resource limit=2"], ["tile avatar > collectResource"], ROOM),
        (
            ["tile > Immovable", "dam > Immovable"],
            ["avatar tile > killAll stype=dam"],
            "wwwwwwww wA..twdw w...twdw wwwwwwww",
        ),
    ],
)
def test_a_mechanism_is_recovered_from_random_play(game, watched, sprites, rules, level):
    learned = lines_of(watched(game(sprites, rules, level)))
    assert {line.replace(" limit=2", "") for line in (*sprites, *rules, "avatar wall > stepBack")} <= learned


def test_what_turns_into_another_untouched_is_a_spawner(game, watched):
    learner = watched(game(["dart > Immovable", "tile > SpawnPoint stype=dart prob=0.1 total=1"], [], ROOM))
    assert re.search(r"tile > SpawnPoint stype=dart prob=0\.(08|1|15) total=1", learner.theory)


def test_one_death_that_nothing_explains_is_not_put_down_to_a_timer(game):
    model = game(["tile > Immovable"], [], ROOM)
    episode = model.run(["DOWN", "UP"] * 5, do=["avatar.alive=false@7"])
    learner = Learner(model.actions[0])
    learner.watch([Recording([frame_of(each) for each in episode.states], list(episode.actions))] * 2)
    assert "TIME" not in learner.theory


def test_a_conjecture_counts_no_type_that_has_nothing_to_do_with_the_rest(game, watched):
    sprites = ["dart > Flicker limit=2", "tile > Immovable", "avatar > ShootAvatar stype=dart"]
    learner = watched(game(sprites, ["tile dart > killSprite scoreChange=1"], "wwwww wAt.w wwwww"))
    assert not learner.findings().terminations


def test_a_win_that_depends_on_what_the_avatar_has_become_is_told_from_the_loss(game, watched):
    sprites = ["avatar > MovingAvatar", "hero > MovingAvatar", "tile > Immovable", "flag > Immovable"]
    sprites += ["end > Immovable", "runner > Missile orientation=RIGHT speed=0.25"]
    rules = [
        "avatar tile > transformTo stype=hero",
        "hero wall > stepBack",
        "runner flag > transformTo stype=end",
    ]
    endings = [
        "MultiSpriteCounter stype1=end stype2=hero limit=2 win=True",
        "MultiSpriteCounter stype1=end limit=1",
    ]
    model = game(sprites, rules, "wwwwww wAt..w wwwwww wr..fw wwwwww", endings)
    theory = cp.compile_text((learner := watched(model, episodes=8)).theory, learner.levels[0])
    assert [theory.run([first] + ["NIL"] * 20).states[-1].outcomes for first in ("RIGHT", "NIL")] == [
        (1,),
        (0,),
    ]


def test_many_births_in_a_sprites_first_tick_are_no_trouble(game, watched):
    sprites = ["dart > Immovable", "tile > Immovable", "seed > Flicker limit=3"]
    rules = ["tile avatar > transformTo stype=seed", *["seed avatar > spawn stype=dart"] * 6]
    assert "tile avatar > transformTo stype=seed" in lines_of(watched(game(sprites, rules, ROOM), ticks=20))


@effect("tire")
def tire(world: World, first: Sprite, *, toll: int = 1) -> None:
    """Takes `toll` from the first sprite's health, and halves its speed."""
    first.health -= toll
    first.speed *= 0.5


@sprite_class("Stairs", speed=1.0)
def stairs(world: World, me: Sprite, *, tread: int = 1) -> None:
    """Goes `tread` steps to the right, and then one down."""
    me.age += 1
    if me.age > tread:
        me.age = 0
    active_move(world, me, RIGHT if me.age > 0 else DOWN)


def test_new_mechanisms_are_learnable_with_no_new_case(game, watched):
    sprites = ["tile > Immovable", "snail > Stairs tread=3", "avatar > MovingAvatar healthPoints=900"]
    level = "wwwwwww wA.t..w w.t.t.w ws....w wwwwwww"
    model = game(sprites, ["avatar tile > tire toll=2"], level, dialect=GVGAI.including(tire, stairs))
    assert {"snail > Stairs tread=3", "avatar tile > tire toll=2"} <= lines_of(watched(model, ticks=20))


def test_a_theory_compiles_plays_its_levels_and_lists_what_it_lacks(game, watched):
    endings = ["SpriteCounter stype=tile win=True"]
    model = game(
        ["tile > Immovable", "gem > Immovable"],
        ["tile avatar > killSprite"],
        "wwwwwww wAt.wgw wwwwwww",
        endings,
    )
    learner = watched(model)
    (level,) = learner.levels
    assert cp.compile_text(learner.theory, level).run(["RIGHT"]).states[-1].outcomes == (1,)
    findings = learner.findings()
    assert ("avatar", "gem") in findings.unknown
    assert ("avatar", "tile") not in findings.unknown
    (rule,) = (each for each in findings.rules if each.line == "tile avatar > killSprite")
    assert rule.evidence == 6
    assert "tile avatar > killIfAlive" in rule.rivals


def test_a_guess_by_analogy_says_so(game, watched):
    sprites = ["bat > RandomNPC cooldown=2", "rat > RandomNPC cooldown=3", "tile > Immovable"]
    rules = ["bat wall tile > stepBack", "rat wall tile > stepBack"]
    learner = watched(game(sprites, rules, "wwwwwwwwww wA.wbtwr.w w..w..w..w wwwwwwwwww"))
    assert {each.line: each.basis for each in learner.findings().rules}["rat tile > stepBack"] == "analogy"


@pytest.mark.parametrize("name", ["sokoban", "zelda"])
def test_a_reference_recording_gives_nearly_the_game(shared, name):
    recordings = list(read_recordings(shared / f"gvgai/traces/gridphysics/{name}.jsonl.xz"))
    learner = Learner(recordings[0].available)
    learner.watch(recordings)
    (row,) = grade(cp.compile(shared / f"gvgai/games/gridphysics/{name}.txt", 0), [learner.theory], states=10)
    assert row.compiles
    assert row.score > 0.85


def test_names_that_vgdl_would_misread_still_give_a_game(game):
    model = game(["tile > Immovable"], ["tile avatar > killSprite"], ROOM)
    for names in (
        {"wall": "avatar", "avatar": "wall", "tile": "EOS"},
        {"wall": "a b", "avatar": "UP", "tile": "#>="},
    ):
        episode = model.run(["RIGHT", "RIGHT", "UP", "DOWN", "LEFT"])
        learner = Learner(model.actions[0])
        learner.watch([Recording([frame_of(each, names) for each in episode.states], list(episode.actions))])
        again = cp.compile_text(learner.theory, learner.levels[0]).run(episode.actions)
        assert (
            len(again.states[-1].sprites) == len(episode.states[-1].sprites) < len(episode.states[0].sprites)
        )


HEADER = {"block_size": 10, "width": 2, "height": 1}
STATE = {"t": 0, "score": [0], "winner": [-1], "ended": False, "set": [], "del": []}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([], "holds no episode"),
        ([{"width": 2}], "it lacks 'block_size'"),
        ([STATE], "starts with a header"),
        ([HEADER, STATE | {"t": 3}], "t is 3, where 0 comes next"),
    ],
)
def test_a_damaged_trace_is_refused_with_its_cause(tmp_path, lines, message):
    (path := tmp_path / "trace.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    with pytest.raises(FileError, match=message):
        list(read_recordings(path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"score": [0, 0]}, "one player"),
        ({"score": [float("nan")]}, "score must be a number"),
        ({"sprites": [[0, "a"]]}, "not a frame"),
        ({"t": 4}, "t=4"),
    ],
)
def test_a_bad_frame_is_refused_with_its_cause(change, message):
    with pytest.raises(FrameError, match=message):
        Learner(["LEFT", "NIL"]).act(HEADER | STATE | {"sprites": []} | change)


def test_a_bad_frame_in_a_trace_is_located(tmp_path):
    lines = [HEADER, STATE, HEADER, STATE | {"set": [[0, "a"]]}]
    (path := tmp_path / "trace.jsonl").write_text("".join(json.dumps(each) + "\n" for each in lines))
    with pytest.raises(FrameError, match=r"trace.jsonl:3, this is not a frame"):
        Learner(["NIL"]).watch(read_recordings(path))
