"""Cases of actual causation with known answers. Missiles fly one cell a tick, and the avatar looks on."""

import pytest

import counterplay as cp

GAME = """\
BasicGame
    SpriteSet
        bottle > Immovable
        lamp   > Immovable
        fuse   > Immovable
        switch > Immovable
        rock > Missile
            suzy  > orientation=RIGHT
            billy > orientation=LEFT
            spark > orientation=DOWN
        fighter > Missile orientation=LEFT
        escort  > Missile orientation=DOWN
        avatar  > MovingAvatar
    InteractionSet
        fuse suzy      > transformTo stype=spark killSecond=True
        switch suzy    > killAll stype=lamp
        switch suzy    > killAll stype=bottle
        fighter escort > killBoth
        suzy fighter   > killBoth
        bottle rock    > killSprite
        avatar rock    > killSprite
    LevelMapping
        o > bottle
        l > lamp
        f > fuse
        x > switch
        s > suzy
        b > billy
        v > spark
        t > fighter
        e > escort
    TerminationSet
        SpriteCounter stype=avatar win=False
"""


@pytest.fixture(scope="module")
def play():
    model = cp.compile_text(GAME)
    return lambda *rows: model.with_level_text("\n".join(rows).replace(".", " ")).run(ticks=8)


def roles(answer):
    return {cause.subject: cause.role for cause in answer.causes}


def test_a_chain_is_followed_to_its_start(play):
    answer = play("s.f..", ".....", "..o.A").why("bottle#0.alive")
    assert roles(answer) == {"fuse#0": "but-for", "suzy#0": "but-for"}
    texts = [step.text for step in answer.chain]
    assert texts[0] == "fuse#0 (now spark) touched bottle#0: bottle#0 was killed"
    assert any("fuse#0 became spark" in text for text in texts)
    assert answer.chain[0].lines == (20,)


def test_effects_of_a_common_cause_do_not_cause_each_other(play):
    episode = play("s.x..", "l...o", "A....")
    for effect, sibling in (("bottle#0", "lamp#0"), ("lamp#0", "bottle#0")):
        answer = episode.why(f"{effect}.alive")
        assert roles(answer) == {"suzy#0": "but-for", "switch#0": "but-for"}
        assert sibling not in str(answer) + " ".join(answer.fed)


def test_the_first_rock_is_the_cause_and_the_preempted_one_is_not(play):
    episode = play("s.o....b", "A.......")
    assert not episode.counterfactual(["suzy#0.alive=false@0"]).why("bottle#0.alive").value
    answer = episode.why("bottle#0.alive")
    assert roles(answer) == {"suzy#0": "pre-empting"}
    assert [each.partition("@")[0] for each in answer.causes[0].given] == ["billy#0.alive=false"]


@pytest.mark.parametrize(
    ("rows", "question"), [(("s.o.b", "A...."), "bottle#0.alive"), (("s.A.b", "o...."), "outcome")]
)
def test_rocks_that_arrive_together_are_both_causes(play, rows, question):
    assert roles(play(*rows).why(question)) == {"suzy#0": "joint", "billy#0": "joint"} | (
        {"action": "but-for"} if question == "outcome" else {}
    )


def test_three_rocks_that_arrive_together_are_all_causes(play):
    answer = play("..v..", ".....", "s.o.b", "A....").why("bottle#0.alive")
    assert roles(answer) == dict.fromkeys(("suzy#0", "billy#0", "spark#0"), "joint")
    assert all(len(cause.given) == 2 for cause in answer.causes)


def test_preventing_a_preventer_is_a_cause_though_it_feeds_nothing(play):
    answer = play(".......e.", "s.....o.t", "A........").why("bottle#0.alive")
    assert roles(answer) == {"suzy#0": "but-for", "escort#0": "preventing"}
    assert "or else fighter#0 touched suzy#0" in answer.causes[-1].text
    assert not any("escort" in node for node in answer.fed)


def test_stopping_what_was_no_threat_is_no_cause(play):
    answer = play("s.....o..", ".......e.", "A.......t").why("bottle#0.alive")
    assert roles(answer) == {"suzy#0": "but-for"}
