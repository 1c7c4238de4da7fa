import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import counterplay as cp
from counterplay._support.intervals import Estimate


def test_a_known_effect_with_its_necessity_and_sufficiency():
    # The enemy steps onto the waiting avatar with chance 1/4.
    found = cp.compile("paper", 0).effect("enemy.alive=false@0", "loss", lambda _: "NIL", 600, ticks=1)
    assert found.difference.low < -0.25 < found.difference.high
    assert found.treated.value == found.sufficiency.value == 0
    found = cp.compile("paper", 0).effect(
        "enemy#0.noise.direction=LEFT@0", "loss", lambda _: "NIL", 600, ticks=1
    )
    assert found.necessity.low < 0.75 < found.necessity.high
    assert found.sufficiency.value == 1


def test_seeing_differs_from_doing():
    found = cp.compile("paper", 0).effect("enemy.position=1,1@1", "loss", ticks=1, episodes=2000, given=True)
    assert found.seen.low > 0.7 > 0.35 > found.treated.high


@pytest.mark.parametrize(
    ("on", "value"),
    [("avatar#0.position.x@1", 3), ("avatar.position=3,1@1", 1), ("enemy.count", 0), ("score>=2", 0)],
)
def test_any_variable_can_be_measured(on, value):
    do = ["enemy.alive=false@0", "avatar.position=3,1@1"]
    assert cp.compile("paper", 1).effect(do, on, episodes=20, ticks=2).treated.value == value


def test_the_result_does_not_depend_on_the_executor(cli):
    distributed = pytest.importorskip("distributed")
    with ThreadPoolExecutor(1) as one:
        alone = cp.compile("paper", 1).effect("enemy.alive=false@0", episodes=600, ticks=30, executor=one)
    command = "effect", "paper", 1, "--do", "enemy.alive=false@0", "--episodes", 600, "--ticks", 30, "--json"
    assert json.loads(cli(*command).out) == alone.to_json()
    with distributed.LocalCluster(
        n_workers=1, processes=False, host="127.0.0.1", protocol="tcp", dashboard_address=None
    ) as cluster:
        assert json.loads(cli(*command, "--scheduler", cluster.scheduler_address).out) == alone.to_json()


@pytest.mark.parametrize(
    ("numbers", "text"),
    [((0.096, 0.07317, 0.125), "0.096 [0.073, 0.125]"), ((0, -2e-4, 2e-4), "0.00000 [-0.00020, 0.00020]")],
)
def test_an_estimate_and_its_interval_have_the_same_decimals(numbers, text):
    assert str(Estimate(*numbers, 100)) == text


@pytest.mark.parametrize(
    ("do", "message"),
    [
        ("nest#0/apple:13.alive=false@14", "no rule lets any nest create any apple"),
        ("nest#0/wasp:5.alive=false@6", "applies in none of the 50 episodes: there is no nest#0/wasp:5 then"),
        ("wasp.speed=2@0", "there is no wasp in state 0"),
        ("nest#0/wasp:0/wasp:1.speed=2@3", "no rule lets any wasp"),
        ("avatar.speed=0@0..", "takes a speed of 0 for 1"),
    ],
)
def test_an_intervention_that_would_do_nothing_or_the_opposite_is_refused(do, message):
    model = cp.compile("orchard")
    with pytest.raises(cp.InterventionError, match=message):
        model.effect(do, "score", episodes=50, ticks=100)
    with pytest.raises(cp.InterventionError):
        model.run(policy="random", ticks=30).counterfactual(do)


def test_an_effect_says_in_how_many_episodes_it_applied():
    model = cp.compile("paper", 0)
    found = model.effect(["enemy.speed=2@1", "enemy#0.noise.direction=UP@1"], "loss", episodes=400, ticks=3)
    survivors = 400 * model.effect("score=0@0", "outcome=undecided@1", episodes=400, ticks=3).control.value
    assert found.applied == (400, round(survivors))
    assert f"direction=UP@1 applied in {found.applied[1]} of the 400 episodes" in str(found)
    assert "speed=2@1 applied" not in str(found)


def test_a_speed_of_0_is_taken_where_the_sprite_has_it_already_and_a_tiny_one_holds_it_still():
    model = cp.compile("paper", 1)
    still = model.run(ticks=9, do="enemy.speed=0.001@0..")
    assert len({s.position for state in still.states for s in state.sprites if s.type == "enemy"}) == 1
    text = model.game.text.replace("RandomNPC", "RandomNPC speed=0")
    zero = cp.compile_text(text, model.level.text)
    assert zero.run(ticks=9, do="enemy.speed=0@0..").states == zero.run(ticks=9).states
