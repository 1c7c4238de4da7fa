import pickle

import pytest
from brute_force import game_text

import counterplay as cp
from counterplay.planning.static.subgoals import Subgoals
from counterplay.validate import SearchPolicy

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

RECIPE = game_text(
    "flour > Resource limit=1; dough > Resource limit=1; goal > Immovable",
    "flour avatar > collectResource; dough avatar > collectResourceIfHeld heldResource=flour;"
    "goal avatar > killIfOtherHasMore resource=dough limit=1",
    "SpriteCounter stype=goal win=True",
)
DODGING = game_text(
    "bat > RandomNPC",
    "bat wall EOS > stepBack; avatar bat > killSprite",
    "SpriteCounter stype=avatar win=False; Timeout limit=60 win=True",
)
RACE = """\
BasicGame no_players=2
    SpriteSet
        goal > Immovable
        avatar > MovingAvatar
            red >
            blue >
        redFlag > Immovable
        blueFlag > Immovable
    InteractionSet
        avatar EOS > stepBack
        goal red > transformTo stype=redFlag
        goal blue > transformTo stype=blueFlag
    TerminationSet
        SpriteCounterMore stype=redFlag limit=1 win=True,False
        SpriteCounterMore stype=blueFlag limit=1 win=False,True
        Timeout limit=30 win=False,False
    LevelMapping
        r > red
        b > blue
        g > goal
"""


def wins(model, policy, seeds, player=0):
    return sum(model.run(policy=policy, seed=seed).states[-1].outcomes[player] == 1 for seed in range(seeds))


def test_subgoals_follow_what_provides_what():
    subgoals = Subgoals(cp.compile_text(RECIPE).program)
    ((way,),) = (each.achievers for each in subgoals.aims)
    chain = [way.kinds[1]]
    while way.needs:
        (way,) = subgoals.achievers[way.needs]
        chain.append(way.kinds[1])
    assert chain == ["goal", "dough", "flour"]


def test_subgoals_lead_the_way_where_there_are_too_few_steps_to_search():
    rows = ["g" + " " * 18 + "d", *([" " * 20] * 4), " " + "w" * 19, *([" " * 20] * 4), "A" + " " * 18 + "f"]
    episode = cp.compile_text(RECIPE, "\n".join(rows)).run(policy=SearchPolicy(20_000), ticks=120)
    assert episode.states[-1].outcomes == (1,)


def test_it_stays_alive_where_time_wins():
    model = cp.compile_text(DODGING, "wb   w\nw    w\nw A  w\nw   bw")
    assert wins(model, SearchPolicy(), 6) >= 5
    assert wins(model, "random", 6) <= 1


def test_play_repeats_whatever_the_policy_has_played_before():
    model, used = cp.compile("paper", 1), SearchPolicy()
    model.run(policy=used, seed=1)
    policies = (used, SearchPolicy(), pickle.loads(pickle.dumps(used)))
    assert len({model.run(policy=each, seed=2).actions for each in policies}) == 1


def test_it_plans_again_after_an_intervention():
    model = cp.compile_text(RECIPE, "Af d  g\nww ww w")
    episode = model.run(policy=SearchPolicy(), do="goal.position=(2,1)@2", ticks=40)
    assert episode.states[-1].outcomes == (1,)


@pytest.mark.parametrize("player", [0, 1])
@pytest.mark.parametrize("opponent", ["random", None])
def test_it_plays_either_side(player, opponent):
    model = cp.compile_text(RACE, "r      g      b")
    assert wins(model, SearchPolicy(player=player, opponent=opponent), 2, player) == 2


def test_the_given_opponent_plays_the_other_side():
    model = cp.compile_text(RACE, "r    g   b")
    episode = model.run(policy=SearchPolicy(player=0, opponent=lambda _: "UP"))
    assert {other for _, other in episode.actions} == {"UP"}
    assert episode.states[-1].outcomes == (1, 0)
    duel = SearchPolicy(player=0, opponent=SearchPolicy(player=1))
    assert model.run(policy=duel).states[-1].outcomes == (0, 1)


def test_a_side_that_is_not_there_is_refused():
    with pytest.raises(cp.ActionError, match="which side"):
        SearchPolicy(opponent=None)
    with pytest.raises(cp.ActionError, match="no player 1"):
        cp.compile("paper", 0).run(policy=SearchPolicy(player=1))
