import pytest

SPACE = """\
GameSpace
    SpriteSet
        enemy > RandomNPC speed=PACE cooldown=WAIT singleton=ALONE
    InteractionSet
        avatar enemy > killSprite scoreChange=WAIT,-1
        enemy avatar > addTimer timer=WAIT ftype=setSpeedForAll stype=enemy value=PACE
    TerminationSet
        Timeout limit=END
    ParameterSet
        PACE  > values=0.5:0.25:1.0
        WAIT  > values=2:2:6 string=Wait
        ALONE > values=True:False
        END   > values=100:100:500 value=300
"""


def test_settings_replace_each_use_of_a_name(read):
    game = read(SPACE, settings={"PACE": "1", "WAIT": 4, "ALONE": "true"}).unwrap()
    assert game.settings == {"PACE": 1.0, "WAIT": 4, "ALONE": True, "END": 300}
    assert game.types["enemy"].parameters == {"speed": 1.0, "cooldown": 4, "singleton": True}
    assert game.rules[0].parameters == {"scoreChange": "4,-1"}
    assert game.terminations[0].parameters == {"limit": 300}


def test_the_singleton_mark_and_a_delayed_effect_get_no_substitution(read):
    game = read(SPACE, settings={"WAIT": 4, "ALONE": True}).unwrap()
    assert not game.types["enemy"].singleton
    assert game.rules[1].parameters == {"timer": 4, "ftype": "setSpeedForAll", "stype": "enemy"}


def test_unset_parameters_are_drawn_from_the_seed_and_reported(read):
    draws = [read(SPACE, seed=seed).value.settings for seed in range(30)]
    assert {draw["PACE"] for draw in draws} == {0.5, 0.75, 1.0}
    assert {draw["WAIT"] for draw in draws} == {2, 4, 6}
    assert {draw["ALONE"] for draw in draws} == {True, False}
    again = read(SPACE, seed=7, settings={"PACE": 0.5})
    assert again.value.settings == draws[7] | {"PACE": 0.5}
    assert any(f"WAIT={draws[7]['WAIT']}" in d.message for d in again.warnings)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"WAITS": 2}, "no parameter `WAITS`"),
        ({"WAIT": 2.5}, "takes a whole number from 2 to 6"),
        ({"PACE": "9"}, "takes a number from 0.5 to 1.0"),
        ({"ALONE": 1}, "takes False or True"),
    ],
)
def test_a_bad_setting_is_an_error(read, settings, message):
    (error,) = read(SPACE, settings=settings).errors
    assert message in error.message


def test_a_value_in_the_file_outranks_a_setting(read):
    reading = read(SPACE, settings={"END": 100})
    assert reading.unwrap().settings["END"] == 300
    assert "bad-setting" in [d.code for d in reading.warnings]


@pytest.mark.parametrize("values", ["2:0:6", "6:2:2", "a:b:c", "2", "0.:1e-300:1", "0.:NaN:1"])
def test_a_bad_range_is_an_error(read, values):
    assert [(d.code, d.location.line) for d in read(SPACE.replace("2:2:6", values)).errors] == [
        ("bad-value", 11)
    ]
