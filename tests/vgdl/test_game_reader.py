import pickle

import pytest

from counterplay.errors import CounterplayError
from counterplay.vgdl import VgdlError, limits

RULE = "goal avatar > killSprite scoreChange=1"
ENEMY = "enemy > RandomNPC cooldown=2"


def sprites(*lines):
    return "BasicGame\n SpriteSet\n" + "".join(f"  {line}\n" for line in lines)


def test_a_clean_game(read, game_text):
    reading = read(game_text, file="g.txt")
    game = reading.unwrap()
    assert reading.diagnostics == ()
    assert [(t.id, t.name) for t in game.types.values()] == list(
        enumerate(["wall", "avatar", "goal", "enemy", "coin"])
    )
    assert game.type_order == ("wall", "goal", "enemy", "coin", "avatar")
    assert game.types["wall"].parameters["solid"] is True
    assert game.rules[1].parameters == {"scoreChange": "1"}
    assert str(game.rules[1].location) == "g.txt:8:9"
    assert game.terminations[0].parameters == {"stype": "goal", "win": "True"}
    assert (game.players, game.counters, game.square_size, game.obstacles) == (1, 0, None, None)
    assert (game.logged, game.text) == (0, game_text)


def test_the_ancestors_class_wins_and_the_deepest_parameter_holds(read):
    types = read(sprites("a > Immovable speed=1 singleton=TRUE", " b > Door speed=2", "  c >")).value.types
    assert [types[name].class_name for name in "abc"] == ["Immovable", "Immovable", "Door"]
    assert [types[name].parameters["speed"] for name in "abc"] == [1.0, 2.0, 2.0]
    assert [types[name].singleton for name in "abc"] == [True, False, False]
    assert (types["b"].ancestors, types["b"].family) == (("a",), ("a", "b", "c"))


def test_a_name_defined_twice_keeps_its_id_and_its_old_families(read):
    game = read(sprites("a > Passive", " b >", "wall > Immovable", "b > Door")).value
    assert (game.types["b"].id, game.types["b"].class_name, game.types["b"].family) == (3, "Door", ("b",))
    assert game.types["a"].family == ("a", "b")
    assert game.type_order == ("wall", "b", "avatar")
    assert game.types["wall"].parameters == {}


def test_a_value_of_the_wrong_kind_does_not_bring_back_the_inherited_one(read):
    assert read(sprites("a > Passive cooldown=3", " b > cooldown=2.0")).value.types["b"].parameters == {}


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        ("speed=.5", 0.5),
        ("speed=2f", 2.0),
        ("speed=3", 3.0),
        ("speed=1/2", None),
        ("speed=1_0", None),
        ("cooldown=+007", 7),
        ("cooldown=2147483648", None),
        ("orientation=DUP", (0.0, -1.0)),
        ("orientation=up", None),
        ("physicstype=CONT", 1),
        ("is_static=tRUE", True),
        ("is_static=1", None),
        ("hidden=True", "True"),
        ("img=RED", None),
        ("color=RED", "RED"),
        ("maxDistance=4", 4.0),
        ("maxDistance=2.5", None),
    ],
)
def test_a_value_takes_its_kind_from_its_spelling(read, written, stored):
    reading = read(sprites(f"a > Chaser stype=wall {written}"))
    value = reading.value.types["a"].parameters.get(written.partition("=")[0])
    assert (value, type(value)) == (stored, type(stored))
    assert any(d.code == "wrong-kind" for d in reading.diagnostics) == (stored is None)


@pytest.mark.parametrize(
    ("names", "rules"),
    [
        ("goal avatar eos enemy EOS", [("goal", ("avatar", "enemy"), 2, False)]),
        ("EOS goal enemy", [("goal", (), 1, False), ("enemy", (), 1, False)]),
        ("goal TIME", [("goal", (), 0, True)]),
        ("time goal", [("goal", (), 0, True)]),
        ("TIME TIME", [(None, (), 0, True)]),
    ],
)
def test_forms_of_a_rule(edited, names, rules):
    read = edited("goal avatar >", f"{names} >").unwrap().rules[1:-1]
    assert [(rule.first, rule.seconds, rule.edges, rule.timed) for rule in read] == rules


def test_add_timer_takes_the_parameters_of_its_effect(edited):
    rule = edited("killSprite scoreChange=1", "addTimer timer=3 ftype=killAll stype=enemy").unwrap().rules[1]
    assert rule.parameters == {"timer": 3, "ftype": "killAll", "stype": "enemy"}


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "logged", "rules", "terminations"),
    [
        (RULE, "goal avatar > killSprit", "unknown-effect", 8, 1, 1, 0),
        (RULE, "goal avatar > windGust", "py-vgdl-only", 8, 1, 1, 0),
        (RULE, "gaol avatar > killSprite", "undefined-type", 8, 1, 1, 0),
        (RULE, "goal avatar ghost > killSprite", "undefined-type", 8, 1, 2, 0),
        (RULE, "goal avatar > transformTo stype=ghost", "undefined-type", 8, 1, 1, 0),
        (RULE, "goal avatar > transformTo", "missing-parameter", 8, 1, 1, 0),
        (RULE, "goal avatar > addTimer ftype=addTimer", "bad-value", 8, 1, 1, 0),
        (RULE, "goal avatar TIME > killSprite", "bad-rule", 8, 1, 2, 0),
        (RULE, "goal > killSprite", "bad-rule", 8, 1, 1, 0),
        (RULE, "goal", "bad-rule", 8, 1, 1, 0),
        (RULE, "goal avatar killSprite", "missing-arrow", 8, 1, 2, 2),
        (RULE, "goal avatar >killSprite", "missing-arrow", 8, 1, 2, 2),
        (RULE, "goal avatar >", "bad-rule", 8, 1, 2, 2),
        (RULE, "goal avatar > killSprite scoreChange = 1", "empty-value", 8, 1, 2, 2),
        (RULE, "goal avatar > spawnAbove stype=ghost", "undefined-type", 8, 0, 3, 2),
        (RULE, "goal TIME > killSprite repeating=True", "bad-value", 8, 0, 3, 2),
        (ENEMY, "enemy > Chaser stype=ghost", "undefined-type", 4, 0, 3, 2),
        ("limit=3", "resource_name=ghost", "undefined-type", 5, 1, 0, 0),
        ("SpriteCounter stype=goal", "SpriteCount stype=goal", "unknown-termination", 14, 1, 3, 0),
        ("stype=avatar ", "", "missing-parameter", 15, 1, 3, 1),
        ("win=False\n", "win=False\nThe end\n", "outside-section", 16, 1, 3, 2),
    ],
)
def test_strict_refuses_what_lenient_survives(
    edited, found, old, new, code, line, logged, rules, terminations
):
    assert found(edited(old, new)) == [("error", code, line)]
    lenient = edited(old, new, lenient=True)
    assert found(lenient) == [("warning", code, line)]
    game = lenient.unwrap()
    assert (game.logged, len(game.rules), len(game.terminations)) == (logged, rules, terminations)


@pytest.mark.parametrize(
    ("old", "new", "code", "line", "logged"),
    [
        ("BasicGame", "BasicGame colour=1", "unknown-parameter", 1, 2),
        ("BasicGame", "BasicGame block_size=10", "py-vgdl", 1, 2),
        ("limit=3", "limt=3", "unknown-parameter", 5, 1),
        ("cooldown=2", "cooldwn=2", "unknown-parameter", 4, 0),
        ("cooldown=2", "cooldown=2 cooldown=3", "repeated-parameter", 4, 0),
        ("scoreChange=1", "score=1", "unknown-parameter", 8, 1),
        ("scoreChange=1", "timer=1", "unknown-parameter", 8, 1),
        ("scoreChange=1", "scoreChange=0.5", "wrong-kind", 8, 0),
        ("scoreChange=1", "counter=1", "wrong-kind", 8, 0),
        (RULE, "goal TIME > killSprite x=1", "unknown-parameter", 8, 0),
        (RULE, "goal avatar > transformIfCount stype=coin stypeCount=coin x=1", "unknown-parameter", 8, 2),
        (RULE, "goal avatar > undoAll notStype=wall,ghost", "undefined-type", 8, 0),
        (RULE, "goal avatar > collectResource", "not-a-resource", 8, 0),
        (RULE, "goal avatar > then killSprite", "stray-word", 8, 0),
        (RULE, f"  {RULE}", "over-indented", 8, 0),
        ("        avatar enemy", "       avatar enemy", "uneven-indent", 9, 1),
        ("avatar enemy >", "avatar wall >", "runs-earlier", 9, 0),
        ("coin > Resource limit=3", "coin Resource", "missing-arrow", 5, 0),
        ("coin > Resource limit=3", "coin >", "missing-class", 5, 0),
        ("coin > Resource limit=3", "coin > SpawnPoint", "missing-parameter", 5, 0),
        ("coin > Resource limit=3", "coin > SpawnPoint stype=coin", "spawns-itself", 5, 0),
        ("coin > Resource limit=3", "  coin > Door", "masked-class", 5, 0),
        ("coin > Resource limit=3", "goal > Door", "defined-twice", 5, 0),
        ("g > goal", "goal > goal", "long-key", 11, 0),
        ("g > goal", "g > gaol", "undefined-type", 11, 0),
        ("LevelMapping", "levelmapping", "unknown-section", 10, 0),
        ("win=True", "win=Ture", "wrong-kind", 14, 0),
    ],
)
@pytest.mark.parametrize("lenient", [False, True])
def test_both_readings_warn(edited, found, old, new, code, line, logged, lenient):
    reading = edited(old, new, lenient=lenient)
    assert found(reading) == [("warning", code, line)]
    assert reading.unwrap().logged == logged


@pytest.mark.parametrize(
    ("old", "new", "code", "line"),
    [
        ("BasicGame", "Basicgame", "bad-root", 1),
        ("BasicGame", "Here is the game:\nBasicGame", "bad-root", 1),
        ("BasicGame", "BasicGame no_players=3", "bad-value", 1),
        ("BasicGame", "BasicGame square_size=0", "bad-value", 1),
        ("    SpriteSet", "    SpriteSet:", "unknown-section", 2),
        ("    InteractionSet", "        InteractionSet", "misplaced-section", 6),
        (RULE, "ghost EOS > killSprite", "undefined-type", 8),
        ("        avatar enemy", "    avatar enemy", "outside-section", 9),
        (
            "win=False\n",
            "win=False\n    ParameterSet\n        N > values=1:1:2 value=1",
            "misplaced-section",
            16,
        ),
    ],
)
def test_both_readings_refuse_what_crashes_the_reference(edited, found, old, new, code, line):
    assert found(edited(old, new)) == [("error", code, line)]
    assert edited(old, new, lenient=True).errors


def test_every_fault_is_reported_in_one_pass_and_the_valid_lines_are_kept(read, game_text, found):
    text = game_text.replace("stepBack", "stepback").replace("stype=goal", "stype=gaol")
    reading = read(text.replace("enemy > killSprite", "enemy > stepback"))
    assert found(reading) == [("error", "unknown-effect", 7), ("error", "undefined-type", 14)]
    assert [place.line for place in reading.diagnostics[0].repeats] == [9]
    assert [rule.location.line for rule in reading.value.rules] == [8]
    assert [termination.location.line for termination in reading.value.terminations] == [15]


def test_an_error_quotes_its_line(edited):
    with pytest.raises(VgdlError) as raised:
        edited("killSprite scoreChange", "killSprit scoreChange", file="g.txt").unwrap()
    assert isinstance(raised.value, CounterplayError)
    assert str(pickle.loads(pickle.dumps(raised.value))).splitlines() == [
        "g.txt:8:23: error: unknown effect `killSprit` [unknown-effect]",
        " 8 |         goal avatar > killSprit scoreChange=1",
        "   |                       ^^^^^^^^^",
        "   = help: did you mean `killSprite`?",
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "empty-file"),
        (" \n# a note\n", "empty-file"),
        ("www\nwAw\n", "wrong-file"),
        ("B\0a\0", "unreadable-file"),
    ],
)
def test_what_is_no_game_gets_one_message(read, text, code):
    reading = read(text)
    assert reading.value is None
    assert [d.code for d in reading.diagnostics] == [code]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (ENEMY, "#" * limits.MAX_GAME_SIZE),
        (ENEMY, "\n" * limits.MAX_LINES),
        (ENEMY, ENEMY + " a=1" * limits.MAX_WORDS_IN_LINE),
        (ENEMY, "enemy > Passive hidden=" + "True," * limits.MAX_LIST_ENTRIES),
        (ENEMY, "".join(f"t{n} > Passive\n        " for n in range(limits.MAX_TYPES))),
        (ENEMY, "".join(f"t > Passive\n{' ' * (9 + n)}" for n in range(limits.MAX_NESTING + 1))),
        (RULE, f"{RULE}\n        " * limits.MAX_RULES),
        (RULE, f"{RULE} repeat={limits.MAX_REPEAT + 1}"),
        ("win=False", "\n        Timeout" * limits.MAX_TERMINATIONS),
    ],
    ids=["size", "lines", "words", "list", "types", "nesting", "rules", "repeat", "terminations"],
)
def test_past_a_limit_the_game_is_refused(edited, old, new):
    reading = edited(old, new, lenient=True)
    assert reading.value is None
    assert [d.code for d in reading.errors] == ["past-limit"]


def test_a_flood_of_faults_is_cut_short(edited):
    reading = edited(RULE, "".join(f"goal ghost{n} > killSprite\n        " for n in range(300)))
    assert len(reading.diagnostics) == limits.MAX_DIAGNOSTICS + 1
    assert reading.diagnostics[-1].message == "100 more errors are not shown"
