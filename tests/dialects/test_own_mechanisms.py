"""A user's file of mechanisms, starting from the one in the guide."""

import json
import re
import warnings
from pathlib import Path

import numpy as np
import pytest
from distributed import Client, LocalCluster

import counterplay as cp
from counterplay.rl.dataset import open_dataset, write_dataset

GUIDE = (Path(__file__).parents[2] / "docs" / "mechanisms.md").read_text(encoding="utf-8")
FILES = dict(re.findall(r"^cat > (\S+) <<'END'\n(.*?)^END$", GUIDE, re.M | re.S))
HEAD = "import math, random\nfrom counterplay.mechanisms import *\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in (FILES | {"grove_lvl0.txt": "At"}).items():
        Path(name).write_text(text)


def compiled(**options):
    return cp.compile("grove.txt", 0, mechanisms=["mine.py"], **options)


def test_the_guides_effect_goes_through_the_commands(cli):
    given = "grove.txt", 0, "--mechanisms", "mine.py"
    edges = json.loads(cli("compile", *given, "--json").out)
    assert "tree.knocks@t" in json.dumps(edges)
    assert "avatar#0 touched tree#0" in cli("why", *given, "--actions", "RIGHT*4").out
    verdict = json.loads(cli("check", *given, "--json", "--no-measure").out)["levels"][0]
    assert verdict["witness"]["actions"] == ["RIGHT"] * 4
    assert "unknown effect `yieldAfter`" in cli("check", "grove.txt", 0).err


def test_it_plays_in_a_batch_with_its_odds():
    batch = compiled().batch(2000)
    right = np.full(2000, batch.model.actions[0].index("RIGHT"))
    rewards = [batch.step(right)[0].sum() for _ in range(4)]
    assert rewards[:3] == [0, 0, 0]
    assert rewards[3] == pytest.approx(0.9 * 2000, abs=60)


def test_a_worker_needs_no_copy_of_the_file(tmp_path):
    model = compiled()
    Path("mine.py").unlink()
    local = model.effect("tree.knocks=2@0", episodes=200)
    place = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with LocalCluster(n_workers=1, threads_per_worker=1, **place) as cluster, Client(cluster) as client:
        remote = model.effect("tree.knocks=2@0", episodes=200, executor=client.get_executor(pure=False))
    assert remote.to_json() == local.to_json()
    assert local.difference.low > 0


@pytest.mark.parametrize("dialect", ["py-vgdl", "infer-vgdl"])
def test_it_works_in_the_other_dialects(dialect):
    Path("grove.txt").write_text(
        FILES["grove.txt"]
        .replace("t > tree", "t > tree\n        A > avatar")
        .replace("avatar tree > stepBack", "")
    )
    model = compiled(dialect=dialect)
    assert model.run(["RIGHT"], ticks=9, do="rule.7.prob=1@0..").states[-1].outcomes == (1,)
    assert model.verify(300).ok


def test_an_edit_of_the_file_or_of_what_it_reads_recompiles():
    def length():
        return compiled().run(["RIGHT"] * 9).states[-1].tick

    before = length()
    Path("mine.py").write_text(FILES["mine.py"].replace("knocks += 1", "knocks += 3"))
    assert (before, length()) == (4, 2)
    Path("mine.py").write_text(
        FILES["mine.py"].replace("+= 1", "+= STEP") + "STEP = int(open('step').read())\n"
    )
    lengths = []
    for step in "13":
        Path("step").write_text(step)
        lengths.append(length())
    assert lengths == [4, 2]


def test_what_is_stored_names_the_file_and_runs_nothing(cli):
    Path("mine.py").write_text(FILES["mine.py"] + "open('ran', 'w').close()\n")
    model = compiled()
    model.run(["RIGHT"] * 4).save("episode.json")
    write_dataset(model, "data", rows=10)
    Path("ran").unlink()
    (named,) = json.loads(Path("episode.json").read_text())["game"]["mechanisms"]
    assert (named["file"], len(named["sha256"])) == ("mine.py", 64)
    for opening in (lambda: cp.load_episode("episode.json"), lambda: open_dataset("data").model):
        with pytest.raises(cp.FileError, match=r"'mine\.py'.*--mechanisms"):
            opening()
    assert len(open_dataset("data").table()) == 10
    Path("other").mkdir()
    Path("other/mine.py").write_text(FILES["mine.py"] + "open('ran', 'a').close()\n")
    with pytest.raises(cp.FileError, match="another version"):
        cp.load_episode("episode.json", mechanisms="other/mine.py")
    assert not Path("ran").exists()
    Path("moved.py").write_bytes(b"\xef\xbb\xbf" + Path("mine.py").read_bytes().replace(b"\n", b"\r\n"))
    assert cli("why", "episode.json", "--mechanisms", "moved.py").status == 0
    assert open_dataset("data", mechanisms="mine.py").model.dialect == "gvgai"


def with_body(body, head="def f(world, first, second, *, prize: Offspring, needed=1, prob=1.0):"):
    Path("mine.py").write_text(f"{HEAD}@effect('yieldAfter')\n{head}\n    {body}\n")
    with warnings.catch_warnings(action="ignore", category=cp.VgdlWarning):
        return compiled()


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("first.health = = 1", "invalid syntax"),
        ("first.helth = 1", "no field 'helth'"),
        ("first.health = amount", "`amount` is not defined"),
        ("first.health = 0.5", "`health` holds a whole number, and is given a real"),
        ("first.position = first.position + 1", "cannot take a Point and a whole number"),
        ("first.position.x = 1", "no variable"),
        ("world.time = 1", "`time` cannot be assigned"),
        ("if first.health: kill(world, first)", "a condition is a truth value"),
        ("first.health = sum([each for each in (1, 2)])", "cannot stage"),
        ("first.health = round(first.speed)", "known only in play"),
        ("first.health = first.health ** 2", "cannot stage the operator Pow"),
        ("first.health = random.randrange(3)", "draw with world.flip"),
        ("first.health = 1 // 0", "ZeroDivisionError"),
        ("kill(first)", "missing a required argument"),
        ("spawn(world, prize, first.orientation)", "created at a Point"),
    ],
)
def test_a_slip_is_an_error_at_the_users_line(body, message):
    with pytest.raises(cp.MechanismError, match=rf"(?s)mine\.py:5: error: .*{re.escape(message)}.* 5 \| "):
        with_body(body)


@pytest.mark.parametrize(
    ("head", "message"),
    [
        ("def f(world, a, b, *, prize=''):", "write its arguments as"),
        ("def f(world, *, prize):", "annotate `prize`"),
    ],
)
def test_so_is_a_wrong_signature(head, message):
    with pytest.raises(cp.MechanismError, match=rf"mine\.py:3: error: {message}"):
        with_body("pass", head)


def test_a_type_that_is_created_must_be_declared_so():
    with pytest.raises(cp.MechanismError, match=r"mine\.py:5: error: .*annotated as Offspring"):
        with_body(
            "spawn(world, prize, first.position)",
            "def f(world, first, *, prize: Target, needed=1, prob=1.0):",
        )


def test_its_arithmetic_is_pythons_and_its_helpers_are_compiled():
    body = """n = first.health - 7
    first.health = helper(n % 3, n // 2) + int(n in (-7, 1)) + max(1, n, 3)


def helper(a, b):
    return 100 if a == 2 and b == -4 else 0"""
    assert with_body(body).run(["RIGHT"]).states[-1].sprites[1].health == 104


def test_a_loop_that_never_ends_stops_the_game():
    with pytest.raises(cp.PlayError, match=r"the loop at mine\.py:5 does not end"):
        with_body("while first.health >= 0: first.speed += 1").run(["RIGHT"])


@pytest.mark.filterwarnings("error")
def test_its_own_words_are_no_signs_of_another_dialect():
    Path("grove.txt").write_text(FILES["grove.txt"].replace("needed=", "bonus="))
    Path("mine.py").write_text(FILES["mine.py"].replace("needed", "bonus"))
    assert compiled().dialect == "gvgai"


@pytest.mark.parametrize("dialect", ["gvgai", "py-vgdl", "infer-vgdl"])
def test_an_avatar_of_ones_own_and_the_other_verbs(dialect):
    Path("mine.py").write_text(
        HEAD
        + """
@avatar("Leaper", "RIGHT USE")
def leaper(world, me, keys, *, stype: Offspring, fuel: Resource):
    move(world, me, keys.direction, 2.0)
    if keys.pressed("USE") and count(world, stype) == 0:
        spawn(world, stype, me.position)
        change_resource(world, me, fuel, 1)

@sprite_class("Shy", orientation=RIGHT, speed=1.0, isFirstTick=False)
def shy(world, me, *, of: Target):
    drift(world, me)
    for other in sprites_of(world, of):
        if is_alive(other) and overlapping(me, other):
            step_back(world, me)
"""
    )
    game = """BasicGame
    SpriteSet
        oil > Resource limit=5
        mouse > Shy of=avatar
        avatar > Leaper stype=oil fuel=oil
    LevelMapping
        A > avatar
        m > mouse
    TerminationSet
        Timeout limit=9 win=True
"""
    model = cp.compile_text(game, "mA     ", mechanisms="mine.py", dialect=dialect)
    last = {each.type: each for each in model.run(["USE", "USE"]).states[-1].sprites}
    assert (last["mouse"].position, last["oil"].position, last["avatar"].resources) == (
        (0, 0),
        (1, 0),
        {"oil": 1},
    )
    assert model.run(["RIGHT"]).states[-1].avatars[0].position == (3, 0)
