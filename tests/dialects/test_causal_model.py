"""What holds in GVGAI's dialect holds in the Python ones: the graph, native code and keyed noise."""

import contextlib
import random

import pytest
from generated_python import python_game

import counterplay as cp
from counterplay import validate
from counterplay.engine.actions import action_code
from counterplay.engine.timeline import Cursor, Setting
from counterplay.ir.evaluator import Evaluator
from counterplay.ir.verifier import verify
from counterplay.native.worlds import decode

pytestmark = [
    pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning"),
    pytest.mark.parametrize("dialect", ["py-vgdl", "infer-vgdl"]),
]

MEADOW = """BasicGame block_size=2
    SpriteSet
        wall > Immovable
        hive > SpawnPoint stype=bee prob=0.3 cooldown=2
        bee > RandomNPC
        crate > Passive
        honey > Resource limit=2
        avatar > MovingAvatar
    InteractionSet
        bee wall > stepBack
        avatar wall > stepBack
        crate avatar > bounceForward
        crate wall > stepBack
        avatar honey > changeResource resource=honey
        honey avatar > killSprite scoreChange=1
    LevelMapping
        w > wall
        h > hive
        c > crate
        o > honey
        A > avatar
    TerminationSet
        SpriteCounter stype=honey win=True
        Timeout limit=40 win=False
"""
LEVEL = "wwwwwww\nwh..h.w\nwAc.o.w\nwwwwwww\n"


def ticks_that_agree(model, seed):
    """The evaluator and the optimised native tick, side by side."""
    cursor = Cursor(model, Setting(seed), long_work=True)
    oracle = Evaluator(model.program, decode(model.machine, cursor.save()))
    for tick, name in enumerate(random.Random(seed).choices(model.actions[0], k=12)):
        cursor.context.play(cursor.worlds, 0, bytes([action_code(name)]))
        oracle.tick([action_code(name)])
        native = decode(model.machine, cursor.save())
        assert native.fault == oracle.state.fault
        if native.fault:
            return tick
        ours, theirs = (
            [
                sorted(each.values.items())
                for group in ([state.world], *state.groups.values())
                for each in group
            ]
            for state in (native, oracle.state)
        )
        assert repr(ours) == repr(theirs), f"tick {tick}"
        if native.world.values["ended"] or len(ours) > 150:
            break
    return tick + 1


def generated(dialect, seeds):
    for seed in seeds:
        with contextlib.suppress(cp.VgdlError):
            yield cp.compile_text(*python_game(dialect, seed), dialect=dialect)


def test_native_code_equals_the_evaluator_on_generated_games(dialect):
    ticks = 0
    for model in generated(dialect, range(7)):
        verify(model.program)
        ticks += ticks_that_agree(model, 0) + ticks_that_agree(model, 1)
    assert ticks > 60


def test_verify_finds_no_missing_edge(dialect):
    for model in (cp.compile_text(MEADOW, LEVEL, dialect=dialect), *generated(dialect, (2, 3))):
        assert model.verify(400).missing_edges == ()


def test_bystanders_keep_their_luck(dialect):
    def bees(episode):
        return {
            (state.tick, s.name, s.position)
            for state in episode.states
            for s in state.sprites
            if s.type == "bee"
        }

    episode = cp.compile_text(MEADOW, LEVEL, dialect=dialect).run(ticks=40, seed=1)
    spared = bees(episode.counterfactual("hive#0.alive=false@0"))
    assert spared == {each for each in bees(episode) if each[1].startswith("hive#1/")}
    assert 50 < len(spared) < len(bees(episode))


def test_parameters_can_be_set(dialect):
    model = cp.compile_text(MEADOW, LEVEL, dialect=dialect)
    edited = MEADOW.replace("prob=0.3 cooldown=2", "prob=0.9 cooldown=3").replace("Change=1", "Change=2.5")
    do = ["hive.prob=0.9@0..", "hive.cooldown=3@0..", "rule.15.scoreChange=2.5@0.."]
    actions = ["NIL"] * 9 + ["UP", "RIGHT", "RIGHT", "RIGHT", "DOWN"]
    ours, theirs = model.run(actions, do=do), cp.compile_text(edited, LEVEL, dialect=dialect).run(actions)
    assert [each.sprites for each in ours.states] == [each.sprites for each in theirs.states]
    assert ours.states[-1].scores == (2.5,)


def test_it_is_solved_explained_and_blamed(dialect):
    model = cp.compile_text(MEADOW, LEVEL, dialect=dialect)
    witness = validate.check_level(model, validate.Budget(steps=20_000), measure=False).witness
    assert witness.actions == ("RIGHT",) * 3
    assert "avatar#0 touched honey#0" in str(model.run(witness.actions, witness.seed).why("win"))
    assert model.run(ticks=40).blame(steps=20_000).last_winnable == 37


def test_an_environment_plays_it(dialect):
    gymnasium = pytest.importorskip("gymnasium")
    game = cp.compile_text(MEADOW, LEVEL, dialect=dialect)
    env = gymnasium.make("counterplay/Game-v0", game=game, observation="egocentric")
    env.reset(seed=0)
    steps = [env.step(game.actions[0].index("RIGHT")) for _ in range(3)]
    assert [(reward, ended) for _, reward, ended, _, _ in steps] == [(0, False), (0, False), (1, True)]


def test_a_copy_with_other_names_is_the_same_game_and_a_faulty_one_is_not(dialect):
    text = MEADOW.replace("stype=honey win", "stype=honey limit=0 win")
    truth, copy = cp.compile_text(text, LEVEL, dialect=dialect), text.replace("wall", "hedge")
    same, faulty = validate.grade(truth, [copy, copy.replace("bounceForward", "killSprite")], states=20)
    assert (same.score, same.names) == (1, {"hedge": "wall"})
    assert faulty.rules.missed == ("crate avatar > bounceForward",)
    assert faulty.intervened.exact < 1


def test_a_new_avatar_is_no_fault_since_it_obeys_too(dialect):
    text = MEADOW.replace("changeResource resource=honey", "transformTo stype=bear")
    text = text.replace("    InteractionSet", "        bear > MovingAvatar\n    InteractionSet")
    model = cp.compile_text(text, LEVEL, dialect=dialect)
    assert not validate.check_game(model)
