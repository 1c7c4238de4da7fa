import pytest

import counterplay as cp
from counterplay.engine.state import State
from counterplay.learn import Learner
from counterplay.learn.frames import Frame, Look
from counterplay.learn.imagination import Imagined
from counterplay.learn.library import Library
from counterplay.learn.theory import Clause, Theory, named
from counterplay.mechanisms.choosing import dialect_named
from counterplay.mechanisms.kinds import ACTIONS
from counterplay.validate.learning import frame_of, learn_by_play

SPRITES = ["key > Resource limit=1", "door > Immovable", "spike > Immovable", "bat > RandomNPC cooldown=4"]
RULES = [
    "key avatar > collectResource",
    "door avatar > killIfOtherHasMore resource=key limit=1",
    "avatar spike > killSprite",
    "bat wall > stepBack",
]
ENDINGS = ["SpriteCounter stype=door win=True", "SpriteCounter stype=avatar win=False"]
FIRST = "wwwwwwwwwwwww wA..d...ww.bw w.www.w.ww..w w..s..wkwwwww wwwwwwwwwwwww"
SECOND = "wwwwwwwww wk.s...Aw w.w.www.w w.....s.w wwwww.d.w wwwwwwwww"


@pytest.fixture(scope="module")
def levels(game):
    return [game(SPRITES, RULES, each, ENDINGS) for each in (FIRST, SECOND)]


@pytest.fixture(scope="module")
def run(levels):
    return learn_by_play(levels, steps=600)


def test_it_wins_and_carries_its_theory_to_the_next_level(run):
    assert run.won
    assert [each.outcome for each in run.attempts if each.level == 1] == ["won"]
    assert "door avatar > killIfOtherHasMore resource=key limit=1" in run.theory
    assert run.revisions[-1].grade > run.revisions[0].grade


def test_the_record_plays_again(run, levels):
    assert run.steps == sum(len(each.actions) for each in run.attempts)
    for each in run.attempts:
        last = levels[each.level].run(each.actions, each.seed).states[-1]
        assert last.outcomes == ({"won": 1, "lost": 0}.get(each.outcome, -1),)


def test_its_theory_takes_the_true_levels(run, levels):
    winning = run.attempts[-1].actions
    assert cp.compile_text(run.theory, levels[1].level.text).run(winning).states[-1].outcomes == (1,)


def test_its_play_is_unchanged_when_names_are_permuted(levels):
    def played(names, peeks):
        learner, actions = Learner(levels[0].actions[0], seed=3), []
        for seed in range(1):
            state = levels[0].run(seed=seed).states[0]
            while (action := learner.act(frame_of(state, names))) and state.tick < 40:
                assert not peeks or learner.theory
                state = levels[0].step(state, action)
                actions.append(action)
        return actions

    true = ["wall", "avatar", "key", "door", "spike", "bat"]
    plain = played({}, peeks=False)
    assert len(plain) > 20
    assert played(dict(zip(true, true[1:] + true[:1], strict=True)), peeks=True) == plain


def test_it_stops_at_its_limits(game):
    hopeless = game(["spike > Immovable"], ["avatar spike > killSprite"], "wsw sAs wsw", ENDINGS[1:])
    assert learn_by_play(hopeless, steps=7, graded=False).steps == 7
    assert [each.life for each in learn_by_play(hopeless, lives=1, graded=False).attempts] == [1]


@pytest.mark.parametrize("dialect", ["gvgai", "infer-vgdl"])
def test_an_imagined_game_ends_before_its_sprites_heap_up(dialect):
    library = Library(dialect_named(dialect))
    types = {
        "avatar": library.walker,
        "nest": Clause("SpawnPoint").given(stype=named("egg"), prob=1.0),
        "egg": library.still,
    }
    game = Imagined(library, Theory(types, avatars=("avatar",)), crowds=[("egg", 5)])
    looks = {
        number: Look(kind, (100 * number, 0), (0.0, 0.0), 0.0, 0, ())
        for number, kind in enumerate(["avatar", "nest"])
    }
    frame = Frame(0, 100, 3, 1, 0.0, -1, False, looks)
    frame.index(None, looks, True)
    situation = game.situated(frame, {}, ["NIL"])
    (data,) = situation.after([bytes([ACTIONS.index("NIL")]) * 50], 0)
    last = State(situation, data, situation.level_names)
    assert (last.outcomes, sum(each.type == "egg" for each in last.sprites)) == ((0,), 6)
