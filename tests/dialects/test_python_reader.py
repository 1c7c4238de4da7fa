"""The syntax of the Python dialects, by the engines' specification."""

import warnings
from pathlib import Path

import pytest

import counterplay as cp
from counterplay import vgdl
from counterplay.mechanisms.choosing import dialect_named

GAME = (Path(__file__).with_name("samples") / "push.txt").read_text()
LEVEL = "wwwww\nwAc.w\nwwgww\nwwwww\n"
PY, INFER = "py-vgdl", "infer-vgdl"


def read(old="", new="", dialect=PY, **options):
    assert old in GAME
    return vgdl.read_game(GAME.replace(old, new, 1), dialect_named(dialect).vocabulary, **options)


def faults(found):
    return [(each.code, each.location.line) for each in found]


@pytest.mark.parametrize(
    ("written", "value"),
    [("speed=1/3", 1 / 3), ("speed=.5", 0.5), ("speed=2**-1", 0.5), ("speed=-(1+2)*2", -6), ("speed=True", 1),
     ("orientation=(0.6,0.8)", (0.6, 0.8)), ("orientation=1,0", (1, 0)), ("orientation=UP", (0, -1))],
)  # fmt: skip
def test_values_are_parsed(written, value):
    crate = read("Passive", f"Passive {written}").unwrap().types["crate"]
    assert crate.parameters[written.partition("=")[0]] == value


@pytest.mark.parametrize(
    "value", ["open('ran','w')", "9**9**9", "1/0", "[1]*10**9", "1e999", "(" * 300, "fast"]
)
def test_nothing_is_evaluated(value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert read("Passive", f"Passive speed={value}").value.types["crate"].fault.code == "wrong-kind"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("old", "new", "dialect", "code", "line"),
    [
        ("        crate > ", "       crate > ", PY, "uneven-indent", 4),
        ("crate > Passive", "crate Passive", PY, "missing-arrow", 4),
        ("crate > Passive", "crate > > Passive", PY, "missing-arrow", 4),
        ("crate > Passive", "crate > Pasive", PY, "unknown-class", 4),
        ("crate > Passive", "crate >", INFER, "missing-class", 4),
        ("crate > Passive", "wall > Passive", PY, "defined-twice", 4),
        ("ORANGE", "ORANGE solid", PY, "stray-word", 4),
        ("Passive", "Passive solid", INFER, "stray-word", 4),
        ("MovingAvatar", "Passive", PY, "avatar-count", 3),
        ("c > crate", "cc > crate", PY, "long-key", 9),
        ("> bounceForward", "> scoreChange=1 bounceForward", PY, "bad-rule", 14),
        ("bounceForward", "bounceForward prob=1", INFER, "unknown-parameter", 14),
        ("bounceForward", "changeResource", PY, "missing-parameter", 14),
        ("bounceForward", "killSprite scoreChange=1,0", PY, "wrong-kind", 14),
        ("crate avatar", "crate ANY", INFER, "bad-rule", 14),
        (" win=True", "", PY, "missing-parameter", 18),
        ("win=True", "win=True count_score=True", PY, "unknown-parameter", 18),
        ("SpriteCounter", "ResourceCounter", INFER, "unknown-termination", 18),
    ],
)
def test_what_is_fatal_in_the_engine_is_an_error_at_its_line(old, new, dialect, code, line):
    assert faults(read(old, new, dialect).errors)[0] == (code, line)


@pytest.mark.parametrize(
    ("old", "new", "dialect", "code"),
    [
        ("ORANGE", "ORANGE solid", INFER, "stray-word"),
        ("ORANGE", "ORANGE cons=3", PY, "unknown-parameter"),
        ("crate avatar >", "crate TIME >", PY, "undefined-type"),
        ("crate avatar > bounceForward", "crate avatar bounceForward", PY, "missing-arrow"),
        ("crate avatar > bounceForward", "crate EOS > killSprite prob=1", INFER, "unknown-parameter"),
        ("win=True", "win=false", PY, "wrong-kind"),
        ("stype=goal", "stype=exit", PY, "undefined-type"),
    ],
)
def test_what_the_engine_lets_pass_is_a_warning(old, new, dialect, code):
    reading = read(old, new, dialect)
    assert (reading.errors, [each.code for each in reading.warnings]) == ((), [code])


@pytest.mark.parametrize(
    ("new", "dialect"),
    [("RandomMissile", PY), ("AStarChaser", INFER), ("Immutable", INFER), ("Passive id=3", PY)],
)
def test_a_class_that_crashes_is_an_error_only_in_a_level_that_has_it(new, dialect):
    game = read("Passive", new, dialect).unwrap()
    assert faults(vgdl.read_level(LEVEL, game).errors)[0][1] == 4
    assert vgdl.read_level(LEVEL.replace("c", "."), game).diagnostics == ()


@pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")
def test_the_engines_traps_are_kept():
    def first_tick(old, new, **options):
        return cp.compile_text(GAME.replace(old, new), LEVEL, dialect=PY, **options).run(["RIGHT"]).states[-1]

    assert first_tick("stype=goal limit=0 win=True", "stype=goal limit=1 win=false").outcomes == (1,)
    assert first_tick("goal", "exit").ended
    with pytest.raises(cp.PlayError, match=r"<game>:14: error: bounceForward has no parameter `prob`"):
        first_tick("bounceForward", "bounceForward prob=1", lenient=True)
    with pytest.raises(cp.PlayError, match="USE is not among the game's actions"):
        cp.compile_text(GAME, LEVEL, dialect=PY).run(["USE"])


def test_a_child_has_its_own_class_and_a_tab_is_eight_columns():
    nested = "group > Missile speed=2 singleton=True\n\t  crate > Passive\n\t  dart >"
    game = read("crate > Passive img=colors/ORANGE", nested).unwrap()
    crate, dart = game.types["crate"], game.types["dart"]
    assert (crate.class_name, dart.class_name, crate.parameters) == ("Passive", "Missile", {"speed": 2})
    assert (game.type_order, dart.singleton) == (("wall", "crate", "dart", "goal", "avatar"), False)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\n" + text.replace("\n", "  \n", 2) + " \n\n",
    ],
)
def test_files_as_people_save_them_read_as_clean_ones(change):
    with warnings.catch_warnings(action="ignore", category=cp.VgdlWarning):
        model = cp.compile_text(change(GAME), change(LEVEL))
    assert (model.dialect, model.level.rows) == (INFER, tuple(LEVEL.split()))


def test_levels():
    game = read().unwrap()
    assert faults(vgdl.read_level("wwww\nwAw\n", game).errors) == [("uneven-row", 2)]
    assert vgdl.read_level("A ?c \n\n.....\n", game).unwrap().rows == ("A ?c ", ".....")
    generated = "LevelMapping\n    z > avatar\n    y > crate goal\n\nLevelDescription\nzy\n"
    sprites = cp.compile_text(GAME, generated).run().states[0].sprites
    assert [each.type for each in sprites] == ["avatar", "crate", "goal"]
