"""Worlds share what no rule writes, until an intervention changes it."""

import numpy as np
import pytest
from scenes import scene

import counterplay as cp
from counterplay.native.runtime import records

WALLED = "wwwwww;wA a w;wwwwww"
RULES = "avatar wall > stepBack;a wall > stepBack"


def shares(batch, index=0):
    return bool(batch.runner.worlds.read(index, records.SHARED_FROM))


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_a_zelda_worlds_own_part_is_at_most_six_kilobytes(shared):
    batch = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt", 0).batch(16)
    for row in np.random.default_rng(0).integers(6, size=(500, 16)):
        batch.step(row)
        assert max(len(batch.state(index).own) for index in range(16)) <= 6_000


@pytest.mark.parametrize(
    ("do", "is_shared"),
    [
        ("a.position=2,1@1", True),
        ("a.speed=0.5@0..", True),
        ("wall#7.alive=false@1", False),
        ("wall#7.position=2,1@1", False),
        ("cell.2,1=w@1", False),
        ("cell.0,1=@1", False),
    ],
)
def test_only_an_intervention_on_scenery_copies_it_and_only_for_that_episode(do, is_shared):
    model = scene(WALLED, RULES, a="RandomNPC")
    template, batch = bytes(bytearray(model.arena.template)), model.batch(1, do=do, max_ticks=6)
    right = [model.actions[0].index("RIGHT")]
    for _ in range(2):
        assert shares(batch)
        for _ in range(5):
            batch.step(right)
        assert shares(batch) is is_shared
        assert batch.state(0) == model.run(["RIGHT"] * 5, batch.seeds[0], do=do).states[-1]
        batch.step(right)
    assert model.arena.template == template


def test_a_world_with_its_own_scenery_leaves_its_neighbours_theirs():
    model = scene(WALLED, RULES, a="RandomNPC")
    batch, left = model.batch(2), [model.actions[0].index("LEFT")] * 2
    batch.load([model.run(do=do).states[0] for do in ("cell.0,1=@0", ())])
    batch.step(left)
    assert [batch.state(index).avatars[0].position for index in range(2)] == [(0, 1), (1, 1)]
    assert [shares(batch, index) for index in range(2)] == [False, True]


def test_a_world_that_outgrows_its_reserve_keeps_the_scenery():
    model = scene(WALLED, "b wall > stepBack", a="SpawnPoint stype=b", b="RandomNPC")
    batch = model.batch(1)
    for _ in range(300):
        batch.step([model.actions[0].index("NIL")])
    sprites = batch.state(0).sprites
    assert not shares(batch)
    assert sum(each.type == "wall" for each in sprites) == 14
    assert [1 <= each.position[0] <= 4 and each.position[1] == 1 for each in sprites if each.type == "b"] == [
        True
    ] * 300
