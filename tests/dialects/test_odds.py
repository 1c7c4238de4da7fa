"""Each draw against the odds in the engines' specification, judged by what happens in one tick."""

from collections import Counter

import pytest
from scipy.stats import chisquare

import counterplay as cp
from counterplay.ir import nodes as ir
from counterplay.ir.language import operate
from counterplay.mechanisms.world import World

GAME = """BasicGame block_size=100
    SpriteSet
        seed > Immovable
        nest > SpawnPoint stype=seed prob=0.3
        spark > Immovable
        fire > Spreader name=spark limit=9 spreadprob=0.4
        wanderer > RandomNPC
        prey > Immovable
        hunter > Chaser stype=prey
        fox > Immovable
        hare > Fleeing stype=fox
        idler > Chaser stype=idler
        walker > Walker orientation=UP only_active=True
        jumper > WalkJumper prob=0.3 strength=1 only_active=True
        pad > Conveyor orientation=DOWN strength=2
        sail > Passive
        skate > Immovable orientation=LEFT
        owl > Immovable orientation=LEFT
        top > Immovable orientation=LEFT
        door > Portal stype=gate
        gate > Immovable
        traveller > Passive
        avatar > MovingAvatar
    InteractionSet
        sail pad > windGust
        skate pad > slipForward prob=0.7
        owl pad > attractGaze prob=0.2
        top pad > flipDirection
        traveller door > teleportToExit
    LevelMapping
        A > avatar
        x > nest fire wanderer hunter hare idler walker jumper pad sail skate owl top door traveller
        p > prey
        f > fox
        g > gate
    TerminationSet
        Timeout limit=9 win=False
"""
LEVEL = "A.p..\n.p...\n..x.p\n..f..\nggg..\n"
UP, LEFT, DOWN, RIGHT, HERE = (2, 1), (1, 2), (2, 3), (3, 2), (2, 2)
ODDS = {
    "nest": {True: 0.3, False: 0.7},
    "fire": {True: 0.4, False: 0.6},
    "wanderer": dict.fromkeys((UP, LEFT, DOWN, RIGHT), 1 / 4),
    # Three are as near: one up, one up and to the left, and one to the right.
    "hunter": {UP: 2 / 4, LEFT: 1 / 4, RIGHT: 1 / 4},
    "hare": dict.fromkeys((UP, LEFT, RIGHT), 1 / 3),
    "idler": dict.fromkeys((UP, LEFT, DOWN, RIGHT), 1 / 4),
    "walker": {LEFT: 1 / 2, RIGHT: 1 / 2},
    "jumper": {(3, 1): 0.7, RIGHT: 0.3},
    "sail": dict.fromkeys(((2, 3), (2, 4), (2, 5)), 1 / 3),
    "skate": {LEFT: 0.7, HERE: 0.3},
    "owl": {(0, 1): 0.2, (-1, 0): 0.8},
    "top": dict.fromkeys(((0, -1), (-1, 0), (0, 1), (1, 0)), 1 / 4),
    "traveller": dict.fromkeys(((0, 4), (1, 4), (2, 4)), 1 / 3),
}
SEEDS, LEVEL_OF_THE_TEST = 1200, 1e-4


def rejected(game, dialect):
    model, seen = cp.compile_text(game, LEVEL, dialect=dialect), {name: Counter() for name in ODDS}
    for seed in range(SEEDS):
        _, first, second = model.run(ticks=2, seed=seed).states
        sprites = {each.type: each for each in first.sprites}
        seen["nest"]["seed" in sprites] += 1
        sparks = {each.position for each in second.sprites if each.type == "spark"}
        seen["fire"].update(side in sparks for side in (UP, LEFT, DOWN, RIGHT))
        for name in ODDS.keys() - {"nest", "fire"}:
            seen[name][sprites[name].orientation if name in ("owl", "top") else sprites[name].position] += 1
    assert all(seen[name].keys() <= ODDS[name].keys() for name in ODDS)
    tests = {
        name: chisquare([seen[name][each] for each in odds], [seen[name].total() * p for p in odds.values()])
        for name, odds in ODDS.items()
    }
    return {name for name, test in tests.items() if test.pvalue < LEVEL_OF_THE_TEST}


@pytest.mark.parametrize("dialect", ["py-vgdl", "infer-vgdl"])
def test_each_draw_has_the_odds_of_the_specification(dialect):
    assert rejected(GAME, dialect) == set()


def test_each_draw_fails_the_test_once_it_is_biased(monkeypatch):
    flip, uniform, offer = World.flip, World.uniform, World.offer

    def often_first(world, label, options, **details):
        """The first option takes a sixth of the others' share."""
        return operate("select", flip(world, "bias", 1 / 6), 0, uniform(world, label, options, **details))

    def some_twice(world, value, identity=None):
        offer(world, value, identity)
        if identity:
            # The gate in the first column is offered again, with other luck.
            is_first = operate("eq", operate("x", identity.position), 0)
            world._builder.emit(ir.If(is_first, (ir.Offer(value, world.scene.actor.local),)))
        elif value == 1:
            offer(world, value)

    monkeypatch.setattr(World, "flip", lambda world, label, chance: flip(world, label, chance + 0.08))
    monkeypatch.setattr(World, "uniform", often_first)
    monkeypatch.setattr(World, "offer", some_twice)
    # The comment keeps this code apart from the game's own in the cache.
    assert rejected(GAME + "# biased\n", "py-vgdl") == set(ODDS)
