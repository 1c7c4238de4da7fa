import json
import re

import pytest

import counterplay as cp

BUNDLED = ["paper", "heist", "causeway", "embers", "orchard", "vigil"]


@pytest.fixture(scope="module")
def heist():
    """The avatar reaches the van with no gem, and then walks into a guard."""
    return cp.compile("heist").run(policy="random", seed=1)


def corridor(*draws):
    do = [f"enemy#0.noise.direction={draw}@{tick}" for tick, draw in enumerate(draws)]
    return cp.compile("paper").with_level_text("wwwwww\nwe Agw\nwwwwww").run(ticks=len(draws), do=do)


def test_a_loss_is_told_with_its_lines_and_its_draw():
    answer = corridor("RIGHT", "RIGHT").why("outcome")
    assert answer.headline == "lost at tick 2"
    assert list(map(str, answer.chain)) == [
        "tick 2: SpriteCounter stype=avatar limit=0 win=False held (line 19)",
        "tick 2: enemy#0 touched avatar#0: avatar#0 was killed (line 11)",
        "tick 2: enemy#0 moved from (2,1) to (3,1), by a random draw (line 7)",
    ]
    assert {cause.subject for cause in answer.causes} == {"enemy#0", "enemy#0.noise.direction", "action"}
    assert {"enemy#0.noise@1", "enemy#0.position@1", "avatar#0.position@1"} <= set(answer.fed)


@pytest.mark.parametrize("noise", ["keyed", "gvgai"])
@pytest.mark.parametrize("game", BUNDLED)
def test_every_named_cause_is_confirmed_by_its_counterfactual(game, noise):
    episode = cp.compile(game).run(policy="random", seed=5, noise=noise, ticks=150)
    confirmed = 0
    position = episode.why(f"{episode.states[0].avatars[0].name}.position")
    for answer, read in (
        (episode.why("outcome"), lambda state: state.outcomes),
        (episode.why("score"), lambda state: state.scores),
        (position, lambda state: state.snapshot().groups["avatar"][0].values["position"]),
    ):
        for cause in answer.causes:
            really = read(episode.states[cause.tick])
            assert read(episode.counterfactual(cause.do + cause.given, ticks=cause.tick).states[-1]) != really
            assert read(episode.counterfactual(cause.given, ticks=cause.tick).states[-1]) == really
            confirmed += 1
    assert confirmed


def test_each_gem_that_counted_is_a_cause_of_the_win():
    episode = cp.compile("heist").with_level_text("A***V").run(["RIGHT"] * 4)
    assert {"gem#0", "gem#1", "gem#2"} <= {cause.subject for cause in episode.why("win").causes}


DRESSED = """\
BasicGame
    SpriteSet
        hat > Immovable
        pit > Immovable
        avatar > MovingAvatar
            plain >
            smart >
    InteractionSet
        plain hat  > transformTo stype=smart
        avatar pit > killSprite
    LevelMapping
        A > plain
        h > hat
        p > pit
    TerminationSet
        SpriteCounter stype=avatar win=False
"""


def test_what_fed_a_value_is_kept_apart_from_what_made_a_difference():
    answer = cp.compile_text(DRESSED, "Ah p").run(["RIGHT"] * 3).why("outcome")
    assert any("plain#0 became smart" in step.text for step in answer.chain)
    assert "plain#0.type@2" in answer.fed
    assert answer.idle == ("hat#0",)
    assert {cause.subject for cause in answer.causes} == {"pit#0", "action"}


def test_values_that_no_rule_gave_say_so(heist):
    assert heist.why("van#0.alive").headline.endswith("as it has been from the start")
    assert heist.why("outcome@3").headline == "undecided at tick 3: no termination has held"
    moved = heist.counterfactual(["van#0.position=2,2@4"]).why("van.position", tick=6)
    assert str(moved.chain[0]) == "tick 4: an intervention made it so: van#0.position = (2,2)"
    assert (
        "Timeout limit=150" in cp.compile("heist").with_level_text("A V").run(ticks=200).why().chain[0].text
    )


def test_why_not_finds_the_failed_guard_and_a_remedy(heist):
    answer = heist.why_not("win")
    assert "avatar#0 touched van#0, but avatar#0.resource.gem was 0, and had to be at least 3" in str(answer)
    assert any("never touched gem" in step.text for step in answer.chain)
    assert answer.causes
    assert all(heist.counterfactual(each.do).states[-1].outcomes == (1,) for each in answer.causes)


def test_why_not_finds_the_near_miss_the_wall_and_the_switch():
    episode = corridor("UP", "DOWN")
    assert "avatar#0 never touched goal#0; they came no nearer than 1 cell" in str(episode.why_not())
    assert episode.why_not().causes[0].do == ("action=RIGHT@0",)
    blocked = episode.counterfactual(["action=UP@0"]).why_not("avatar.position=3,0@1")
    assert "avatar#0 touched wall#3: avatar#0 was put back from (3,0) to (3,1) (line 9)" in str(blocked)
    off = episode.counterfactual(["action=RIGHT@0", "rule.10=off@0.."]).why_not("goal#0.alive=false")
    assert "rule.10 was false" in str(off)


def test_why_not_follows_a_missing_type_to_the_rule_that_makes_it(shared):
    episode = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt", 0).run(ticks=20)
    answer = episode.why_not("win")
    assert [step.lines for step in answer.chain] == [(39,), (32,), (36,)]
    assert episode.counterfactual(answer.causes[0].do).states[-1].outcomes == (1,)


@pytest.mark.parametrize(
    ("ask", "question", "message"),
    [
        ("why", "scor", "did you mean score"),
        ("why", "avatar#0.colour", "not a variable of avatar#0"),
        ("why", "gem.alive", "name one sprite of the type gem: choose from gem#0"),
        ("why", "score@99", "ticks 0 to 30, not 99"),
        ("why", "score@1..2", "one tick"),
        ("why", "win", "outcome is lost at tick 30, so ask why-not"),
        ("why", "gem#0/gem:3.alive", "never born"),
        ("why_not", "lose", "so ask why"),
        ("why_not", "score", "say which value"),
        ("why_not", "score=high", "a number"),
    ],
)
def test_bad_questions_are_refused(heist, ask, question, message):
    with pytest.raises(cp.InterventionError, match=message):
        getattr(heist, ask)(question)


def test_the_commands_give_the_librarys_answers(cli, heist, tmp_path):
    heist.save(tmp_path / "heist.json")
    assert cli("why", tmp_path / "heist.json").out == f"{heist.why()}\n"
    played = ("heist", 0, "--policy", "random", "--seed", 1)
    document = json.loads(cli("why-not", *played, "--about", "van#0.alive", "--at", 25, "--json").out)
    assert (document["variable"], document["tick"], document["value"]) == ("van#0.alive", 25, True)
    assert document["causes"][0]["do"] == ["avatar#0.resource.gem=3@20"]
    refused = cli("why", *played, "--about", "nothing")
    assert (refused.status, refused.out) == (1, "")


def test_a_score_is_explained_whole_and_a_win_by_all_that_it_needed():
    episode = cp.compile("heist").with_level_text("A****V").run(["RIGHT"] * 5)
    gems = next(each for each in episode.why("win").tallies if each.variable == "avatar#0.resource.gem")
    assert (gems.text, gems.times, gems.change) == ("avatar touched gem", 3, 3)
    tallies = [each for each in episode.why("score").tallies if each.variable == "score"]
    assert sum(each.change for each in tallies) == episode.states[-1].scores[0]
    given = episode.counterfactual(["score=50@2"]).why("score").tallies
    assert (given[0].text, given[0].line) == ("an intervention set it", 0)


def test_what_happened_is_ranked_above_what_stood_there(heist):
    assert [each.subject for each in heist.why().causes] == ["pacer#0", "action", "wall#22"]


def test_a_remedy_that_a_player_could_carry_out_comes_first(heist):
    moves, other = heist.why_not("win").causes
    assert all(each.startswith("action=") for each in moves.do)
    assert other.do == ("avatar#0.resource.gem=3@20",)


BREEDING = """\
BasicGame
    SpriteSet
        avatar > MovingAvatar
        first  > SpawnPoint stype=second total=1
        second > SpawnPoint stype=third total=1
        third  > SpawnPoint stype=fourth total=1
        fourth > Missile orientation=DOWN
    InteractionSet
        avatar fourth > killSprite
    LevelMapping
        f > first
    TerminationSet
        SpriteCounter stype=avatar win=False
"""


def test_a_deeply_spawned_sprite_has_a_short_name_that_interventions_take():
    model = cp.compile_text(BREEDING, "f  \n   \nA  ")
    episode = model.run(ticks=9)
    cause = episode.why().causes[0]
    (full,) = (each.name for each in episode.states[-1].sprites if each.type == "fourth")
    assert full.count("/") == 3
    assert re.fullmatch("fourth~[0-9a-f]{16}", cause.subject)
    assert full not in str(episode.why())
    for do in (cause.do[0], cause.do[0].replace(cause.subject, full)):
        assert episode.counterfactual(do).states[-1].outcomes == (-1,)
        assert model.run(ticks=9, do=do).states[-1].outcomes == (-1,)
    assert episode.why(f"{cause.subject}.position") == episode.why(f"{full}.position")


@pytest.mark.parametrize("game", ["aliens", "butterflies", "missilecommand"])
def test_an_answer_fits_one_screen(shared, game):
    episode = cp.compile(shared / f"gvgai/games/gridphysics/{game}.txt", 0).run(policy="random")
    for answer in (episode.why(), episode.why("score")):
        lines = str(answer).splitlines()
        assert len(lines) <= 25
        assert max(map(len, lines)) <= 140
        assert all(str(each) in answer.in_full() for each in (*answer.chain, *answer.causes))
