"""Which dialect a game is played in, and that what is stored keeps it."""

import json
import pickle
import shutil
from pathlib import Path

import pytest

import counterplay as cp
from counterplay import validate
from counterplay.mechanisms.signs import first_sign
from counterplay.rl.dataset import open_dataset, write_dataset

pytestmark = pytest.mark.filterwarnings("ignore::counterplay.VgdlWarning")

SAMPLES = Path(__file__).with_name("samples")
PUSH, LEVEL = (SAMPLES / "push.txt").read_text(), "wwwww\nwAcww\nwwgww\nwwwww\n"
PLAIN = PUSH.replace("img=colors/", "color=")
ENDLESS = PLAIN.replace("goal avatar > killSprite", "")


@pytest.mark.parametrize(
    ("old", "new", "dialect"),
    [
        ("", "", "gvgai"),
        ("color=GREEN", "img=colors/GREEN", "infer-vgdl"),
        ("color=GREEN", "# img=colors/GREEN", "gvgai"),
        ("BasicGame", "BasicGame block_size=3", "py-vgdl"),
        ("BasicGame", "BasicGame square_size=3", "gvgai"),
        ("avatar > killSprite", "avatar>addResource resource=gem", "infer-vgdl"),
        ("goal avatar > killSprite", "goal ANY > killSprite", "py-vgdl"),
        ("wall > Immovable", "wall > Immutable", "py-vgdl"),
        ("killSprite", "killIfScoreNegative", "gvgai-gym"),
        ("goal", "nothing", "gvgai"),
        ("goal", "ANY", "gvgai"),
    ],
)
def test_the_signs_decide(old, new, dialect):
    model = cp.compile_text(PLAIN.replace(old, new))
    assert model.dialect == dialect
    assert dialect == "gvgai" or model.dialect_reason.startswith("line ")


def test_the_first_row_of_signs_wins_and_the_user_outranks_it():
    both = PUSH.replace("BasicGame", "BasicGame block_size=100")
    assert cp.compile_text(both).dialect == "infer-vgdl"
    assert cp.compile_text(both, dialect="py-vgdl").dialect == "py-vgdl"
    assert cp.compile_text(both, lenient=True).dialect == "gvgai"
    assert cp.compile_text(f"Here it is:\n```\n{both}```\nIt has no bonus=1.").dialect == "infer-vgdl"
    with pytest.raises(cp.CounterplayError, match=r"unknown dialect 'pyvgdl'.*py-vgdl"):
        cp.compile_text(both, dialect="pyvgdl")


def test_every_recorded_game_is_told_right(shared):
    wrong = []
    for path in (*shared.glob("pyvgdl/games/*/*.txt"), *shared.glob("gvgai/games/*/*.txt")):
        text = path.read_text(errors="replace")
        if "SpriteSet" in text:
            sign, family = first_sign(text, path.name), path.parent.name.removeprefix("micro-")
            if (sign.dialect if sign else "gvgai") != (family if "vgdl" in family else "gvgai"):
                wrong.append(path.stem)
    # One has no sign at all, and the other has GVGAI_GYM's effect.
    assert wrong == ["chase", "invest"]


@pytest.mark.parametrize(
    ("case", "status", "words"),
    [
        ("dialect_push", 1, "winnable: no"),
        ("dialect_clamp", 0, "actions RIGHT RIGHT RIGHT RIGHT\n"),
        ("empa_noop", 1, "EMPA fork"),
        ("dots", 1, "Another dialect would allow it: --dialect py-vgdl"),
        ("gym_effect", 0, "--dialect gvgai-gym"),
        ("generated_level", 0, "winnable: yes"),
    ],
)
def test_the_known_faults_give_their_right_results(shared, cli, case, status, words):
    done = cli("check", shared / f"faults/files/{case}.txt", 0, "--no-measure")
    assert (done.status, words in done.out + done.err) == (status, True)


def test_a_command_says_which_dialect_and_why(cli):
    done = cli("compile", SAMPLES / "push.txt", "--json")
    assert "dialect: infer-vgdl, since line 3 has `img=colors/GRAY`" in done.err
    assert json.loads(done.out)["dialect"] == "infer-vgdl"
    assert cli("compile", SAMPLES / "push.txt", "--dialect", "infer-vgdl").err == ""


@pytest.mark.parametrize(
    ("text", "old", "new", "hint"),
    [
        (PLAIN, "killSprite", "slipForward", "--dialect py-vgdl or --dialect infer-vgdl"),
        (
            PLAIN,
            "crate wall > stepBack",
            "crate wall >stepBack",
            "reads the game with no error: --dialect py",
        ),
        (PUSH, "killSprite", "NullEffect", "pass --dialect py-vgdl"),
        (PUSH, "killSprite", "halfSpeed", "pass --dialect gvgai"),
    ],
)
def test_an_error_that_another_dialect_would_not_give_says_so(text, old, new, hint):
    with pytest.raises(cp.VgdlError, match=hint):
        cp.compile_text(text.replace(old, new))


def test_the_gyms_effect_kills_only_in_debt():
    game = PLAIN.replace("crate avatar > bounceForward", "avatar crate > killIfScoreNegative scoreChange=-1")
    states = cp.compile_text(game, LEVEL).run(["RIGHT", "NIL"]).states
    assert [(each.avatars[0] is None, each.scores) for each in states[1:]] == [(False, (-1,)), (True, (-2,))]


@pytest.mark.parametrize("dialect", ["gvgai-gym", "py-vgdl", "infer-vgdl"])
def test_our_limit_cuts_a_game_off_undecided(dialect):
    last = cp.compile_text(ENDLESS, LEVEL, dialect=dialect).run(policy="random").states[-1]
    assert (last.tick, last.truncated, last.outcomes) == (10_000, True, (-1,))
    short = cp.compile_text(ENDLESS, LEVEL, dialect=dialect, tick_limit=7)
    assert pickle.loads(pickle.dumps(short)).run(ticks=50).states[-1].tick == 7


def test_the_limit_leaves_room_for_the_games_own_and_for_interventions():
    model = cp.compile_text(ENDLESS + "        Timeout limit=12000 win=True\n", LEVEL, dialect="py-vgdl")
    last = model.run(ticks=20_000, do="crate#0.alive=false@11000").states[-1]
    assert (last.tick, last.outcomes, len(last.sprites)) == (12_000, (1,), len(model.placements) - 1)
    with pytest.raises(cp.CounterplayError, match="gvgai-gym"):
        cp.compile_text(PLAIN, tick_limit=5000)
    with pytest.raises(cp.LimitError, match="from 1 to 1,000,000"):
        cp.compile_text(PUSH, tick_limit=0)
    with pytest.raises(cp.CounterplayError, match="keyed noise"):
        model.run(noise="gvgai")


def test_diff_tells_two_dialects_apart_by_actions():
    first, second = (cp.compile_text(PLAIN, LEVEL, dialect=each) for each in ("py-vgdl", "infer-vgdl"))
    found = validate.diff(first, second)
    assert (found.witness.actions, found.witness.do) == (("RIGHT",), ())
    assert found.files == ("<game> (py-vgdl)", "<game> (infer-vgdl)")


def test_diff_does_not_count_pixels_or_actions_that_one_lacks():
    game = PLAIN.replace("MovingAvatar", "OrientedAvatar")
    first, second = (
        cp.compile_text(game, "wwww\nwAgw\nwwww", dialect=each) for each in ("py-vgdl", "infer-vgdl")
    )
    assert validate.diff(first, second, budget=300).witness is None


def test_what_the_first_release_stored_plays_as_gvgai(tmp_path):
    """Its text has the sign of infer-vgdl, in which the level cannot be won."""
    episode = cp.load_episode(SAMPLES / "episode-v1.json")
    assert (episode.model.dialect, episode.states[-1].outcomes) == ("gvgai", (1,))
    dataset = open_dataset(shutil.copytree(SAMPLES / "dataset-v1", tmp_path / "data"))
    assert (dataset.model.dialect, dataset.model.game.text) == ("gvgai", PUSH)
    with pytest.raises(cp.FileError, match="differs in its dialect"):
        write_dataset(cp.compile_text(PUSH, LEVEL), dataset.path, rows=20)
    rows = shutil.copy(SAMPLES / "screening-v1.jsonl", tmp_path)
    old = [
        validate.screen(cp.compile_text(PUSH, dialect=each), [LEVEL], output=rows, measure=False)[0]
        for each in ("gvgai", None)
    ]
    assert [(each.dialect, each.winnable) for each in old] == [("gvgai", "yes"), ("infer-vgdl", "no")]


@pytest.mark.parametrize("dialect", ["py-vgdl", "infer-vgdl"])
def test_a_stored_seed_gives_the_episode_that_it_gave(dialect):
    """Its game makes every sort of draw, so their labels and odds are frozen."""
    episode = cp.load_episode(SAMPLES / f"episode-v2-{dialect}.json")
    stored = json.loads((SAMPLES / f"episode-v2-{dialect}.sprites.json").read_text())
    assert episode.model.dialect == dialect
    assert [[each.name, each.x, each.y, *each.orientation] for each in episode.states[-1].sprites] == stored


def test_a_dataset_keeps_its_dialect_and_limit(tmp_path):
    model = cp.compile_text(PLAIN, LEVEL, dialect="py-vgdl", tick_limit=5)
    write_dataset(model, tmp_path, rows=20)
    for folder in (tmp_path, SAMPLES / "dataset-v2"):
        opened = open_dataset(folder)
        assert (opened.model.dialect, opened.model.last_state, len(opened.table())) == ("py-vgdl", 5, 20)


@pytest.mark.parametrize("name", ["rows.csv", "rows.jsonl"])
def test_a_screening_names_its_dialect_and_is_taken_up_again(tmp_path, name):
    first, again = (
        validate.screen(cp.compile_text(PUSH), [LEVEL], output=tmp_path / name, measure=False) for _ in "12"
    )
    assert "infer-vgdl" in (tmp_path / name).read_text()
    assert (again[0].dialect, again[0].to_json()) == ("infer-vgdl", first[0].to_json())
