"""`blame`, against games that can be worked out by hand or by brute force."""

import json
import math

import pytest
from explain.claims import Replay, check_turning_point

import counterplay as cp

PUSHING = """\
BasicGame
    SpriteSet
        pit    > Immovable
        avatar > MovingAvatar
        crate  > Passive
        wall   > Immovable
    InteractionSet
        avatar wall > stepBack
        crate avatar > bounceForward
        crate wall crate > undoAll
        crate pit > killSprite
    LevelMapping
        o > pit
        c > crate
    TerminationSet
        SpriteCounter stype=crate win=True
"""
STORE = "wwwwwww\nw     w\nw  c ow\nw     w\nwA    w\nwwwwwww"
PUSHED_TO_THE_WALL = ["RIGHT", "RIGHT", "UP", "UP", "LEFT", "DOWN"]

MINES = """\
BasicGame
    SpriteSet
        goal   > Immovable
        mine   > Immovable
        avatar > HorizontalAvatar
    InteractionSet
        avatar wall > stepBack
        avatar mine > killSprite
        goal avatar > killSprite
    LevelMapping
        g > goal
        m > mine
    TerminationSet
        SpriteCounter stype=avatar win=False
        {first}
        {second}
"""
WIN, TIMEOUT = "SpriteCounter stype=goal win=True", "Timeout limit=5 win=False"


def prowled(first=WIN, second=TIMEOUT):
    """A mine walks at random in a corridor."""
    game = MINES.format(first=first, second=second).replace("mine   > Immovable", "mine   > RandomNPC")
    game = game.replace("avatar wall > stepBack", "avatar wall > stepBack\n        mine wall > stepBack")
    return cp.compile_text(game, "wwwwwww\nwA mg w\nwwwwwww")


def brute_force(model, choose):
    """By `model.step` alone, over every action and every direction of the mine."""

    known = {}

    def after(state, action):
        draws = ({"mine#0.noise.direction": each} for each in ("UP", "DOWN", "LEFT", "RIGHT"))
        return sum(value(model.step(state, action, noise=each)) for each in draws) / 4

    def value(state):
        if state.ended:
            return float(state.outcomes[0] == 1)
        key = state.tick, *(each.x for each in state.sprites if each.type != "wall")
        if key not in known:
            known[key] = choose([after(state, each) for each in model.actions[0]])
        return known[key]

    return value, after


def assert_adds_up(blame):
    assert blame.values[0] + blame.player + blame.luck + blame.unsplit == pytest.approx(blame.values[-1])


def test_the_push_against_a_wall_is_the_worst_mistake():
    episode = cp.compile_text(PUSHING, STORE).run(PUSHED_TO_THE_WALL)
    blame = episode.blame()
    assert blame.values == (1, 1, 1, 1, 0, 0, 0)
    assert (blame.last_winnable, blame.turning_point.is_proved, blame.is_exact) == (3, True, True)
    assert [(each.tick, each.action, each.cost) for each in blame.mistakes] == [(3, "UP", 1)]
    assert (blame.player, blame.luck) == (-1, 0)
    assert "crate#0 moved from (3,2) to (3,1)" in str(blame)
    assert episode.counterfactual(blame.remedy).states[-1].outcomes == (1,)
    check_turning_point(Replay(episode), blame.turning_point)


def test_sokobans_third_move(shared):
    model = cp.compile(shared / "gvgai/games/gridphysics/sokoban.txt")
    level = "wwwwwwww\nw......w\nw..1.0.w\nwA..1..w\nw....0.w\nwwwwwwww"
    episode = model.with_level_text(level).run(["RIGHT", "RIGHT", "UP"], policy="random", seed=1)
    blame = episode.blame()
    assert (blame.mistakes[0].tick, blame.last_winnable, blame.is_exact) == (2, 2, True)
    for answer in (episode.why(), episode.why_not()):
        assert str(answer).splitlines()[1] == (
            "The last state from which a win was found is 2. After UP there, the game is proved lost."
        )
    assert episode.why_not().causes[0].do == blame.remedy


@pytest.mark.parametrize("order", [(WIN, TIMEOUT), (TIMEOUT, WIN)])
@pytest.mark.parametrize(("policy", "choose"), [(None, max), ("random", lambda each: sum(each) / len(each))])
def test_values_and_the_split_equal_brute_force(order, policy, choose):
    model = prowled(*order)
    value, after = brute_force(model, choose)
    for seed in range(6):
        episode = model.run(policy="random", seed=seed, noise="gvgai" if seed % 2 else "keyed")
        blame = episode.blame(policy)
        states = list(episode.counterfactual(["action=" + episode.actions[0] + "@0"]).states)
        values = list(map(value, states))
        chosen = list(map(after, states, episode.actions))
        assert blame.is_exact
        assert 0 < values[0] < 1
        assert blame.values == pytest.approx(values)
        assert blame.action_values == pytest.approx(chosen)
        assert blame.player == pytest.approx(sum(chosen) - sum(values[:-1]))
        assert blame.luck == pytest.approx(sum(values[1:]) - sum(chosen))
        costs = sorted((a - b for a, b in zip(values, chosen, strict=False) if a - b > 1e-9), reverse=True)
        assert [each.cost for each in blame.mistakes] == pytest.approx(costs)
        assert blame.last_winnable == max(tick for tick, each in enumerate(values) if each)
        check_turning_point(Replay(episode), blame.turning_point)


def test_a_game_with_no_timeout_is_enumerated_to_the_built_in_limit():
    """A random walk on three cells between a mine and a goal is the gambler's ruin."""
    model = cp.compile_text(MINES.format(first=WIN, second=""), "mA  g")
    blame = model.run(["RIGHT", "RIGHT", "LEFT", "LEFT", "LEFT"]).blame("random")
    assert blame.values == pytest.approx([1 / 4, 2 / 4, 3 / 4, 2 / 4, 1 / 4, 0])
    assert (blame.player, blame.luck) == pytest.approx((-1 / 4, 0))


def test_a_users_policy_is_estimated_with_intervals_that_hold_the_truth():
    model = prowled()
    value, _ = brute_force(model, lambda each: each[model.actions[0].index("RIGHT")])
    episode = model.run(["NIL", "LEFT", "RIGHT"], seed=4)
    blame = episode.blame(lambda state: "RIGHT", steps=1_000_000)
    assert (blame.method, blame.is_exact) == ("playouts", False)
    for state, estimate, count in zip(episode.states, blame.values, blame.playouts, strict=True):
        assert abs(estimate - value(state)) <= 2 / math.sqrt(count) if count else estimate == value(state)
    assert_adds_up(blame)
    assert "estimates" in str(blame)


@pytest.mark.parametrize("game", ["paper", "heist", "causeway", "embers", "orchard", "vigil"])
@pytest.mark.parametrize("noise", ["keyed", "gvgai"])
def test_every_remedy_replays_to_a_win(game, noise):
    model = cp.compile(game)
    played = (model.run(policy="random", seed=seed, noise=noise, ticks=60) for seed in range(50))
    episode = next(each for each in played if each.states[-1].outcomes != (1,))
    blame = episode.blame(steps=200_000)
    assert blame.remedy
    assert len(blame.values) == len(episode.states)
    check_turning_point(Replay(episode), blame.turning_point)
    assert_adds_up(blame)


def test_the_values_do_not_foresee_the_episodes_luck():
    model = cp.compile("paper", 1)
    starts = {model.run(ticks=0, seed=seed).blame("random", steps=300_000).values for seed in range(3)}
    assert len(starts) == 1
    assert 0.5 < starts.pop()[0] < 0.7


def test_states_that_were_not_measured_say_so():
    blame = cp.compile("orchard").run(ticks=40).blame(steps=1)
    assert blame.intervals[20] == (0, 1)
    assert (blame.playouts[20], blame.action_values[20]) == (0, None)
    assert "interpolated" in str(blame)


@pytest.mark.parametrize(
    ("do", "values"),
    [
        ("rule.8=off@0..", (1, 1, 1)),
        ("mine#0.alive=false@4", (1, 1, 1)),
        ("mine#0.alive=false@7", (0, 0, 0)),
        ("cell.3,0=@4", (1, 1, 1)),
        ("action=NIL@0..", (0, 0, 0)),
    ],
)
def test_an_episodes_interventions_stay_in_force(do, values):
    model = cp.compile_text(MINES.format(first=WIN, second="Timeout limit=7 win=False"), "wA mgw")
    episode = model.run(ticks=8, do=do)
    blame = episode.blame()
    assert (blame.values[:3], blame.is_exact, bool(blame.remedy)) == (values, True, bool(values[0]))
    check_turning_point(Replay(episode), blame.turning_point)


def test_a_set_parameter_stays_in_force():
    model = cp.compile_text(MINES.format(first=WIN, second=TIMEOUT), "wA  gw")
    assert model.run(ticks=20).blame().last_winnable == 3
    assert model.run(ticks=20, do="terminal.2.limit=9@0..").blame().last_winnable == 7


def test_a_win_a_lost_level_and_an_unfinished_game():
    model = cp.compile_text(MINES.format(first=WIN, second=TIMEOUT), "wA gw")
    won, unfinished = model.run(["RIGHT"] * 2).blame(), model.run(["NIL"]).blame()
    assert (won.values, won.last_winnable, won.mistakes, won.remedy) == ((1, 1, 1), 2, (), ())
    assert (unfinished.last_winnable, unfinished.remedy) == (1, ("action=NIL@0", "action=RIGHT@1..2"))
    hopeless = model.with_level_text("wAwgw").run(ticks=9).blame()
    assert (hopeless.last_winnable, hopeless.remedy, set(hopeless.values)) == (None, (), {0})
    assert "proved lost from the start" in str(hopeless)


def test_actions_past_the_end_are_played_only_if_they_carry_on_from_the_last():
    episode = cp.compile_text(PUSHING, STORE).run(["NIL", "NIL"])
    assert episode.counterfactual(["action=UP@1", "action=RIGHT@2..3"]).actions[1:] == (
        "UP",
        "RIGHT",
        "RIGHT",
    )
    for do in (["action=UP@2"], ["action=UP@1", "action=UP@3"]):
        with pytest.raises(cp.InterventionError, match="out of range"):
            episode.counterfactual(do)


def test_bad_input_is_refused():
    episode = cp.compile("heist").run(ticks=2)
    with pytest.raises(cp.ActionError, match="not a policy"):
        episode.blame("best")
    with pytest.raises(cp.LimitError, match="steps is 1 or more"):
        episode.blame(steps=0)


def test_the_command(cli, tmp_path):
    episode = cp.compile("heist").run(policy="random", seed=1)
    episode.save(path := tmp_path / "heist.json")
    assert cli("blame", path).out == f"{episode.blame()}\n"
    document = json.loads(cli("blame", path, "--json").out)
    assert (document["last_winnable"], document["mistakes"][0]["tick"]) == (29, 29)
    assert document["values"] == [1] * 30 + [0]
    assert episode.counterfactual(document["remedy"]).states[-1].outcomes == (1,)
    assert "With random play" in cli("blame", path, "--policy", "random", "--steps", 9999).out
    assert cli("blame", path, "--plot", tmp_path / "blame.gif").status == 1


def test_the_plot(cli, tmp_path):
    pytest.importorskip("matplotlib")
    played = ("paper", 1, "--policy", "random", "--seed", 2, "--steps", 100_000)
    assert cli("blame", *played, "--plot", tmp_path / "blame.svg").status == 0
    assert "chance of a win" in (tmp_path / "blame.svg").read_text()


RACE = """\
BasicGame no_players=2
    SpriteSet
        goal  > Immovable
            redGoal  >
            blueGoal >
        mine  > {mine}
        racer > MovingAvatar
            red  >
            blue >
    InteractionSet
        racer wall > stepBack
        mine wall racer > stepBack
        racer mine > stepBack
        red blue > stepBack
        blue red > stepBack
        redGoal red > killSprite
        blueGoal blue > killSprite
    LevelMapping
        A > red
        B > blue
        r > redGoal
        b > blueGoal
        m > mine
    TerminationSet
        MultiSpriteCounter stype1=redGoal win=True,False
        MultiSpriteCounter stype1=blueGoal win=False,True
        Timeout limit=5 win=False,False
"""


def race(mine="Immovable"):
    rules = RACE.format(mine=mine).replace("mine wall racer", "mine wall")
    return cp.compile_text(rules, "wwwwww\nwA  rw\nwwwwww\nwBm bw\nw    w\nwwwwww")


def against_the_record(episode, player, choose, menu=None):
    """By brute force: the player's every action, the other's recorded one, and the mine's every direction."""
    model, known = episode.model, {}

    def after(state, action):
        joint = list(episode.actions[state.tick] if state.tick < len(episode.actions) else ("NIL", "NIL"))
        joint[player] = action
        draws = ({"mine#0.noise.direction": each} for each in ("UP", "DOWN", "LEFT", "RIGHT"))
        return sum(value(model.step(state, tuple(joint), noise=each)) for each in draws) / 4

    def value(state):
        if state.ended:
            return float(state.outcomes[player] == 1)
        key = state.tick, *(each.position for each in state.sprites if each.type != "wall")
        if key not in known:
            known[key] = choose([after(state, each) for each in menu or model.actions[player]])
        return known[key]

    return [value(state) for state in episode.states]


DAWDLING = [("NIL", "RIGHT"), ("RIGHT", "NIL"), ("RIGHT", "RIGHT"), ("NIL", "RIGHT"), ("RIGHT", "UP")]


def test_with_two_players_the_values_are_those_against_the_others_record():
    episode = race("RandomNPC").run(DAWDLING, seed=2)
    for policy, choose in ((None, max), ("random", lambda each: sum(each) / len(each))):
        blame = episode.blame(policy, player=1)
        assert blame.is_exact
        assert blame.values == pytest.approx(against_the_record(episode, 1, choose))
        assert_adds_up(blame)
    assert 0 < blame.values[0] < 1


def test_the_second_players_mistake_and_remedy(cli, tmp_path):
    episode = race().run(
        [("NIL", "DOWN"), ("NIL", "RIGHT"), ("RIGHT", "LEFT"), ("RIGHT", "NIL"), ("RIGHT", "NIL")]
    )
    blame = episode.blame(player=1)
    assert (blame.values, blame.is_exact, blame.side) == ((0,) * 6, True, 1), "the way round is five moves"
    episode = race().run([("NIL", "DOWN"), ("NIL", "RIGHT"), ("NIL", "LEFT")], ticks=9)
    blame = episode.blame(player=1)
    assert [(each.tick, each.action, each.better) for each in blame.mistakes] == [(2, "LEFT", "RIGHT")]
    assert all(each.startswith("action.1=") for each in blame.remedy)
    assert episode.counterfactual(blame.remedy).states[-1].outcomes == (0, 1)
    episode.save(tmp_path / "race.json")
    assert cli("blame", tmp_path / "race.json", "--player", 1).out.startswith("player 1: lost at tick")
    with pytest.raises(cp.CounterplayError, match="no player 2"):
        episode.blame(player=2)


def test_playouts_judge_the_second_player():
    episode = race("RandomNPC").run(DAWDLING, seed=2)
    exact = against_the_record(episode, 1, max, ["RIGHT"])
    blame = episode.blame(lambda state: "RIGHT", player=1, steps=1_000_000)
    assert blame.method == "playouts"
    assert all(low <= value <= high for value, (low, high) in zip(exact, blame.intervals, strict=True))
    assert blame.intervals[0][0] > 0.3
    assert 0.2 < exact[0] < 0.9
