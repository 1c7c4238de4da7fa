"""Whatever names a variable in an intervention, a measure or a question does in all three."""

import pytest

import counterplay as cp


@pytest.fixture(scope="module")
def heist():
    return cp.compile("heist")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("avatar#0.position.x", 3),
        ("pacer#0.position.y", 1.5),
        ("pacer#0.orientation.y", 1),
        ("avatar.position", "3,1"),
        ("avatar.resource.gem", 2),
        ("gem#0.alive", "false"),
        ("van.count", 1),
        ("score", 4),
        ("score.0", 4),
        ("terminal.1", "true"),
        ("rule.16", "off"),
    ],
)
def test_what_is_set_can_be_measured_and_asked_about(heist, name, value):
    text = f"{name}={value}@2"
    assert heist.effect(text, text, episodes=10, ticks=2).treated.value == 1
    answer = heist.run(ticks=3, do=text).why(text)
    assert (answer.tick, answer.variable.removesuffix(".0")) == (
        2,
        name.replace("avatar.", "avatar#0.").removesuffix(".0"),
    )


def test_one_coordinate_leaves_the_other_alone(heist):
    before, after = (
        heist.run(["DOWN"], do=do).states[1].avatars[0] for do in ((), "avatar.position.x=4.5@1")
    )
    assert after.position == (4.5, before.position[1])
    episode = heist.run(["DOWN", "NIL"], do="avatar.position.x=4.5@1")
    assert heist.abduct(episode).sample().states[1].avatars[0].position == after.position
    with pytest.raises(cp.InterventionError, match="only the whole of position can be held"):
        heist.run(ticks=2, do="avatar.position.x=4@0..")


@pytest.mark.parametrize("word", ["lose", "loss", "lost", "outcome=lost", "outcome == 0"])
def test_every_word_for_a_loss_serves_everywhere(heist, word):
    assert heist.run(policy="random", seed=1).why(word).headline == "lost at tick 30"
    assert heist.effect(f"{word}@1", word, episodes=5, ticks=1).treated.value == 1


def test_a_type_a_length_and_a_comparison_are_measures_and_questions(shared):
    zelda = cp.compile(shared / "gvgai/games/gridphysics/zelda.txt").with_level_text("wA+ gw")
    right = "action=RIGHT@0.."
    for on, value in [
        ("avatar#0.type=withkey", 1),
        ("avatar.count", 1),
        ("length<3", 0),
        ("action=RIGHT@1", 1),
    ]:
        assert zelda.effect(right, on, episodes=5, ticks=9).treated.value == value
    episode = zelda.run(["RIGHT"] * 3)
    assert episode.why("avatar.count").value == 1
    assert episode.why("length").headline == episode.why("win").headline
    assert episode.why("score>=1").value == 2
    assert episode.why("avatar#0.position.x").headline == "nokey#0.position.x = 4 at tick 3"
    assert episode.why_not("score>2").headline.startswith("why not score > 2: score is 2")
    with pytest.raises(cp.InterventionError, match="only a rule can change"):
        episode.counterfactual("avatar#0.type=withkey@0")


@pytest.mark.parametrize(
    ("text", "target", "value"),
    [("<b!~#0.position=2,1@0", "<b!~#0.position", (2, 1)), ("cell.3,1==@0", "cell.3,1", "=")],
)
def test_a_name_or_a_character_may_be_a_sign(text, target, value):
    found = cp.Intervention.parse(text)
    assert (found.target, found.relation, found.value) == (target, "=", value)
